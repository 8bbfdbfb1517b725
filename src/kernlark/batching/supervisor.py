"""The process that runs one item under its caps.

It reads a Job from standard input and prints the outcome as JSON. Once that input closes, as it does
however the batch ends, it ends everything that the item started.
"""

import json
import logging
import os
import pickle
import signal
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any, NoReturn

from kernlark import api
from kernlark.batching import family
from kernlark.errors import OutOfMemoryError, OutOfTimeError, UndecidedError
from kernlark.report.recorder import Recorder
from kernlark.report.result import Result
from kernlark.sources import PathLike

_SECONDS_BETWEEN_LOOKS = 0.25
# A run that keeps its own deadline reports more than one that is killed, so it gets a moment to do so.
_GRACE_SECONDS = 3.0


@dataclass(frozen=True)
class Job:
    """`options` are more keywords for `verify`. `memory` is in bytes."""

    problem: PathLike
    solution: PathLike
    out: Path | None
    options: Mapping[str, Any]
    timeout: float
    memory: int
    log_level: int


class LostError(UndecidedError):
    """A process ended with no result."""

    kind = "internal"


def outcome(result: Result, usage: family.Usage) -> dict[str, Any]:
    costs = {"cpu_seconds": round(usage.cpu_seconds, 2), "peak_memory": usage.memory}
    return {**json.loads(result.to_json()), **costs}


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, EOFError, BrokenPipeError):
        job: Job = pickle.load(sys.stdin.buffer)
        logging.basicConfig(format="kernlark: %(message)s")
        logging.getLogger("kernlark").setLevel(job.log_level)
        print(json.dumps(_supervise(job)), flush=True)


def _supervise(job: Job) -> dict[str, Any]:
    family.adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="kernlark-", ignore_cleanup_errors=True) as scratch:
        messages, sender = Pipe(duplex=False)
        if os.fork() == 0:
            _verify(job, scratch, sender)
        sender.close()
        try:
            result, usage = _watch(job, messages)
        finally:
            family.end_all()
    return outcome(result, usage.peak(family.measure()))


def _verify(job: Job, scratch: str, sender: Connection) -> NoReturn:
    """Sends the name of each stage, and then the result."""
    try:
        family.end_with_parent()
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        tempfile.tempdir = scratch
        keywords = {"out": job.out, "timeout": job.timeout, "progress": sender.send, **job.options}
        sender.send(api.verify(job.problem, job.solution, **keywords))
    except Exception:
        logging.getLogger(__name__).debug("internal error", exc_info=True)
    finally:
        os._exit(0)


def _watch(job: Job, messages: Connection) -> tuple[Result, family.Usage]:
    run = Recorder(job.options.get("arith", "exact"), job.timeout, None)
    end = time.monotonic() + job.timeout + _GRACE_SECONDS
    usage = family.Usage()
    while True:
        ready = wait([messages, sys.stdin.fileno()], _SECONDS_BETWEEN_LOOKS)
        if sys.stdin.fileno() in ready:
            raise EOFError
        now = family.measure()
        if now.memory > job.memory:
            now = family.measure()  # a process that is starting another is counted twice, for an instant
        usage = usage.peak(now)
        if now.memory > job.memory:
            cap = f"{job.memory / 2**30:.3g} GB"
            return run.stopped(OutOfMemoryError(f"out of memory at {cap}; --memory allows more")), usage
        if ready:
            try:
                message = messages.recv()
            except (EOFError, OSError):
                return run.stopped(LostError("the run was killed, or crashed")), usage
            if isinstance(message, Result):
                return message, usage
            run.start(message)
        if time.monotonic() > end:
            return run.stopped(OutOfTimeError("out of time; --timeout allows more")), usage
