"""The confined process that runs the user's Python."""

import socket
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from kernlark.capture.diagnostics import input_error, one_line
from kernlark.capture.protocol import Failure, Job, Recording, Reply, Result
from kernlark.capture.serialize import from_json, to_json
from kernlark.capture.validation import validate
from kernlark.deadline import Deadline
from kernlark.errors import OutOfTimeError, UnsupportedError
from kernlark.toolchain import sandbox
from kernlark.toolchain.recorder import Recorder

# Starts the worker without kernlark/__init__.py, which would import the whole prover.
# Collecting garbage would be a quarter of the time that PyTorch takes to load; `main` turns it on again.
_BOOTSTRAP = """
import gc, sys, types
gc.disable()
sys.modules["kernlark"] = package = types.ModuleType("kernlark")
package.__path__ = [sys.argv[1]]
sys.path += sys.argv[2:]
from kernlark.capture.worker.serve import serve
serve()
"""
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", "USER": "kernlark"}
_LONGEST_REPLY = 128 << 20
_GRACE_SECONDS = 3


class Worker:
    """Loads PyTorch once for a problem's reference and then one solution, whose job runs the problem too.

    A solution's text is sent only after the reference's trace has been received. Any other job gets a new
    sandbox, so nothing that has met one solution, or another problem, serves again.
    """

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._reference: Job | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._reference:
            self._dismiss()
        self._stack.close()

    def record(self, job: Job, deadline: Deadline) -> Recording:
        earlier, self._reference = self._reference, None
        if not (earlier and (earlier.problem, earlier.libraries) == (job.problem, job.libraries)):
            self._start(job)
        try:
            reply = self._exchange(job, deadline)
        except TimeoutError:
            raise OutOfTimeError("out of time; --timeout allows more") from None
        if job.solution is None and reply.result is not None:
            self._reference = job
        else:
            self._dismiss()
        return _recording(job, reply)

    def _dismiss(self) -> None:
        """An idle worker is given time to end by itself: a kill would hide its CPU time from accounting."""
        self._channel.close()
        with suppress(OutOfTimeError):
            sandbox.wait(self._process, Deadline.after(_GRACE_SECONDS))
        self._stack.close()

    def _start(self, job: Job) -> None:
        self._stack.close()
        enter = self._stack.enter_context
        package, libraries = Path(__file__).resolve().parent.parent, library_folders(job.tools)
        interpreter = Path(sys.executable).resolve()
        python = [interpreter, Path(sys.base_prefix, "lib"), interpreter.parent.parent / "lib"]
        scratch = enter(tempfile.TemporaryDirectory(prefix="kernlark-", ignore_cleanup_errors=True))
        self._errors = enter(tempfile.TemporaryFile())  # noqa: SIM115
        self._channel, theirs = map(enter, socket.socketpair())
        command = [str(interpreter), "-S", "-P", "-B", "-c", _BOOTSTRAP, *map(str, [package, *libraries])]
        readable = [*python, package, *libraries, *job.tools.readable, *map(Path, job.libraries)]
        streams = theirs.fileno(), theirs.fileno(), self._errors.fileno()
        self._process = enter(sandbox.started(command, Path(scratch), readable, _ENVIRONMENT, streams))
        theirs.close()

    def _exchange(self, job: Job, deadline: Deadline) -> Reply:
        line = bytearray()
        try:
            self._channel.settimeout(deadline.remaining())
            self._channel.sendall(to_json(job).encode())
            while not line.endswith(b"\n"):
                if len(line) > _LONGEST_REPLY:
                    return Reply(0, "Its trace is too long.", None)
                self._channel.settimeout(deadline.remaining())
                if not (part := self._channel.recv(1 << 20)):
                    raise ConnectionError
                line += part
        except ConnectionError:
            return self._last_words(deadline)
        return from_json(Reply, line.decode(errors="replace"))

    def _last_words(self, deadline: Deadline) -> Reply:
        code = sandbox.wait(self._process, deadline)
        return Reply(code, sandbox.beginning(self._errors).strip().rpartition("\n")[2], None)


def library_folders(tools: Recorder) -> list[Path]:
    """The installed packages, and not the rest of `sys.path`, which may hold the user's own folders."""
    folders = [Path(entry) for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    return list(dict.fromkeys(folder.resolve() for folder in [*folders, Path(tools.torch).parent]))


def _recording(job: Job, reply: Reply) -> Recording:
    if reply.result is None:
        name = (job.solution or job.problem).name
        raise input_error(f"running {name} ended with exit code {reply.exit_code}. {reply.last_line}", None)
    outcome = from_json(Result, reply.result).outcome
    if isinstance(outcome, Failure):
        if outcome.unsupported:
            raise UnsupportedError(one_line(outcome.message), outcome.location)
        raise input_error(outcome.message, outcome.location)
    validate(outcome)
    return outcome
