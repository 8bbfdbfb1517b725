"""Measures and ends all the descendants of this process, whatever session or namespace they are in."""

import ctypes
import os
import resource
import signal
from contextlib import suppress
from dataclasses import dataclass

import psutil

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Usage:
    """`memory` is resident bytes, less the mapped files, which processes share and the system can drop."""

    cpu_seconds: float = 0.0
    memory: int = 0

    def peak(self, other: "Usage") -> "Usage":
        return Usage(max(self.cpu_seconds, other.cpu_seconds), max(self.memory, other.memory))


def adopt_orphans() -> None:
    """From now on a descendant whose parent ends stays a descendant."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def end_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def measure() -> Usage:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, memory = ended.ru_utime + ended.ru_stime, 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            times, pages = process.cpu_times(), process.memory_info()
            seconds += times.user + times.system + times.children_user + times.children_system
            memory += pages.rss - pages.shared
    return Usage(seconds, memory)


def end_all() -> None:
    """Returns once no descendant is left. One that was started meanwhile is found in the next round."""
    with suppress(ChildProcessError):
        while True:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            os.wait()


def _prctl(option: int, value: int) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, ctypes.c_ulong(value), 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "prctl failed")
