"""Run a command, and measure its whole tree of processes."""

import ctypes
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.02
_POLLS_IN_A_SAMPLE = 10


@dataclass(frozen=True)
class Cost:
    """`peak` is in bytes, and counts a page twice if two processes share it. `load` is the machine's."""

    cpu: float
    wall: float
    peak: int
    load: float
    finished: bool


def measure(command: Sequence[str | Path], cap: float, folder: Path | None = None) -> tuple[Cost, int, str]:
    """The cost, the exit code and the standard output. The command is stopped after `cap` CPU seconds.

    The caller must have no other child process.
    """
    # A sandbox's first process outlives its parent, and its time is reported only to whoever adopts it.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryFile("w+") as output:
        start = time.monotonic()
        first = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.DEVNULL)
        cpu, wall, peak, polls, finished = 0.0, 0.0, 0, 0, True
        with suppress(ChildProcessError):
            while True:
                ended, status, usage = os.wait4(-1, os.WNOHANG)
                if ended:
                    cpu += usage.ru_utime + usage.ru_stime
                    peak = max(peak, usage.ru_maxrss * 1024)
                    if ended == first.pid:
                        wall, first.returncode = time.monotonic() - start, os.waitstatus_to_exitcode(status)
                    continue
                if (polls := polls + 1) % _POLLS_IN_A_SAMPLE == 0:
                    resident, running = _sample()
                    peak = max(peak, resident)
                    if cpu + running > cap:
                        finished = False
                        _kill_descendants()
                time.sleep(_POLL_SECONDS)
        output.seek(0)
        cost = Cost(round(cpu, 2), round(wall, 2), peak, round(os.getloadavg()[0], 1), finished)
        return cost, first.returncode, output.read()


def _sample() -> tuple[int, float]:
    """The resident bytes and the CPU seconds of the processes that still run."""
    resident, seconds = 0, 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess), process.oneshot():
            resident += process.memory_info().rss
            seconds += sum(process.cpu_times()[:4])
    return resident, seconds


def _kill_descendants() -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL)
