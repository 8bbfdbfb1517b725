"""Load PyTorch once, and carry out each job that arrives on standard input in a copy of this process."""

import contextlib
import os
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

import torch.fx.experimental.symbolic_shapes  # noqa: F401 (every job would load it)

from kernlark.capture.protocol import JOB_FILE, RESULT_FILE, Reply
from kernlark.capture.serialize import to_json
from kernlark.capture.worker import dynamo
from kernlark.capture.worker.main import main

_LAST_WORDS = 4096


def serve() -> NoReturn:
    while job := sys.stdin.readline():
        reply = _attempt(job, with_dynamo=False)
        if reply.exit_code == dynamo.NEEDED:
            reply = _attempt(job, with_dynamo=True)
        print(to_json(reply), end="", flush=True)
    os._exit(0)  # unloading PyTorch is slow


def _attempt(job: str, with_dynamo: bool) -> Reply:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, tempfile.TemporaryFile() as errors:
        folder = Path(name)
        (folder / JOB_FILE).write_text(job)
        if not (child := os.fork()):
            try:
                os.chdir(folder)
                nothing = os.open(os.devnull, os.O_RDWR)
                for stream, target in enumerate((nothing, nothing, errors.fileno())):
                    os.dup2(target, stream)
                if not with_dynamo:
                    dynamo.stand_in()
                main()
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - _LAST_WORDS))
        last_line = errors.read(_LAST_WORDS).decode(errors="replace").strip().rpartition("\n")[2]
        result = None
        with contextlib.suppress(OSError):
            if (folder / RESULT_FILE).is_file():
                result = (folder / RESULT_FILE).read_text(errors="replace")
        return Reply(code if code >= 0 else 128 - code, last_line, result)
