"""A confined Lean that keeps the library loaded, as `lean/Session/Main.lean` runs it."""

import json
import os
import select
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from kernlark.deadline import Deadline
from kernlark.errors import OutOfTimeError
from kernlark.toolchain import lean, sandbox

_BUILD_SECONDS = 3600
_START_SECONDS = 300
_LONGEST_REPLY = 16 << 20


class SessionError(Exception):
    """Lean gave no reply. The next request starts it afresh."""


class Session:
    def __init__(self) -> None:
        self._resources = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._process = None
        self._resources.close()

    def check(self, text: str, theorem: str, seconds: float) -> Any:
        return self._ask({"text": text, "theorem": theorem}, seconds)

    def catalogue(self) -> Any:
        return self._ask({}, _START_SECONDS)

    def _ask(self, request: dict[str, str], seconds: float) -> Any:
        try:
            if self._process is None:
                self._start()
            return self._exchange(request, Deadline.after(seconds))
        except OutOfTimeError:
            self.stop()
            raise SessionError(f"Lean was stopped after {seconds:.0f} s; a tactic may be looping") from None
        except (OSError, ValueError, RecursionError):
            self.stop()
            raise SessionError("Lean ended without a reply; it may have run out of memory") from None

    def _start(self) -> None:
        library = lean.build_library(["Kernlark.Goals", "Session.Main"], Deadline.after(_BUILD_SECONDS))
        scratch = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="kernlark-")))
        (scratch / "Main.lean").write_text("import Session.Main", encoding="utf-8")
        prefix = lean.lean_prefix()
        command = [str(prefix / "bin" / "lean"), *lean.THREAD_OPTIONS, "--run", "Main.lean"]
        pipes = subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL
        confined = sandbox.started(command, scratch, [prefix, library], lean.environment(library), pipes)
        self._process = self._resources.enter_context(confined)
        self._exchange({"text": "", "theorem": ""}, Deadline.after(_START_SECONDS))

    def _exchange(self, request: dict[str, str], deadline: Deadline) -> Any:
        """An answer's code may take over both pipes, so no read or write waits past the deadline."""
        assert self._process and self._process.stdin and self._process.stdout
        sink, source = self._process.stdin.fileno(), self._process.stdout.fileno()
        unsent = memoryview(json.dumps(request, ensure_ascii=False).encode(errors="replace") + b"\n")
        reply = bytearray()
        while not reply.endswith(b"\n"):
            readable, writable, _ = select.select(
                [source], [sink] if unsent else [], [], deadline.remaining()
            )
            if writable:
                unsent = unsent[os.write(sink, unsent[: select.PIPE_BUF]) :]
            if readable:
                reply += (chunk := os.read(source, 1 << 16))
                if not chunk or len(reply) > _LONGEST_REPLY:
                    raise BrokenPipeError
        return json.loads(reply)
