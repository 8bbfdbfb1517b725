"""Runs jobs side by side, each under a supervisor."""

import itertools
import json
import os
import pickle
import selectors
import subprocess
import sys
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import Any

from kernlark.batching.family import Usage
from kernlark.batching.supervisor import Job, LostError, outcome
from kernlark.errors import InputError, UndecidedError
from kernlark.report.recorder import Recorder
from kernlark.toolchain.components import ALL_COMPONENTS, install
from kernlark.toolchain.lean import LeanError

_SUPERVISOR = "from kernlark.batching.supervisor import main; main()"


def install_tools() -> None:
    """Before any item, whose caps would otherwise cover it."""
    try:
        install(ALL_COMPONENTS)
    except (LeanError, UndecidedError) as error:
        raise InputError(f"cannot install the tools: {' '.join(str(error).split())[:400]}") from error


def run_jobs(
    jobs: Iterable[tuple[str, Job]], width: int
) -> Generator[tuple[str, dict[str, Any]], None, None]:
    """Yields each job's name and outcome as it ends. Closing the generator ends the jobs that still run."""
    waiting = iter(jobs)
    running: dict[subprocess.Popen[bytes], tuple[str, Job]] = {}
    try:
        while True:
            for name, job in itertools.islice(waiting, width - len(running)):
                running[_start(job)] = name, job
            if not running:
                return
            process = _first_to_speak(running)
            assert process.stdout
            text = process.stdout.read()
            name, job = running.pop(process)
            _stop([process])
            yield name, _parse(text, job)
    finally:
        _stop(list(running))


def _start(job: Job) -> "subprocess.Popen[bytes]":
    # In a session of its own, a supervisor outlives a signal to the batch's group, and so can clean up.
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _SUPERVISOR],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,
    )
    assert process.stdin
    with suppress(BrokenPipeError):
        process.stdin.write(pickle.dumps(job))
        process.stdin.flush()
    return process


def _first_to_speak(processes: Iterable["subprocess.Popen[bytes]"]) -> "subprocess.Popen[bytes]":
    with selectors.DefaultSelector() as selector:
        for process in processes:
            assert process.stdout
            selector.register(process.stdout, selectors.EVENT_READ, process)
        first: subprocess.Popen[bytes] = selector.select()[0][0].data
        return first


def _stop(processes: list["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(BrokenPipeError):
                pipe.close()
    for process in processes:
        process.wait()


def _parse(text: bytes, job: Job) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except ValueError:
        return lost(job, "the run's supervisor was killed, or crashed")


def lost(job: Job, why: str) -> dict[str, Any]:
    run = Recorder(job.options.get("arith", "exact"), job.timeout, None)
    return outcome(run.stopped(LostError(why)), Usage())
