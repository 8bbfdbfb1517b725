"""Run a stranger's code with no network, no secrets, no writes outside one folder, and limits."""

import contextlib
import functools
import logging
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from kernlark.deadline import Deadline
from kernlark.errors import InputError, OutOfTimeError
from kernlark.toolchain import conda

DEFAULT_MEMORY = 16 << 30
_FILE_SIZE = 2 << 30
_OUTPUT_SIZE = 1 << 20
_SPECS = ("bubblewrap >=0.8",)
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")

# Sets the limits and becomes the command. (`preexec_fn` is not safe in a caller that has threads.)
_LIMITER = """
import os, resource, sys
limits = {resource.RLIMIT_DATA: sys.argv[1], resource.RLIMIT_FSIZE: sys.argv[2], resource.RLIMIT_CORE: 0}
for kind, wanted in limits.items():
    hard = resource.getrlimit(kind)[1]
    limit = int(wanted) if hard == resource.RLIM_INFINITY else min(int(wanted), hard)
    resource.setrlimit(kind, (limit, limit))
os.execvp(sys.argv[3], sys.argv[3:])
"""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Completed:
    """`returncode` is 128 + n after signal n. The outputs are cut at a megabyte each."""

    returncode: int
    stdout: str
    stderr: str


def run(
    command: Sequence[str | Path],
    *,
    scratch: Path,
    readable: Sequence[Path] = (),
    devices: Sequence[Path] = (),
    deadline: Deadline,
    env: Mapping[str, str] | None = None,
    memory: int = DEFAULT_MEMORY,
) -> Completed:
    """Run `command` in `scratch`. It sees the system's programs, `readable` and `devices`, at their paths.

    `memory` caps each process's writable private memory. Raises OutOfTimeError at the deadline.
    """
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        streams = subprocess.DEVNULL, stdout, stderr
        with started(command, scratch, readable, env, streams, memory, devices) as process:
            code = wait(process, deadline)
        return Completed(code, beginning(stdout), beginning(stderr))


def wait(process: "subprocess.Popen[bytes]", deadline: Deadline) -> int:
    """The exit code. Raises OutOfTimeError at the deadline."""
    # `Popen.wait` polls, and so adds up to 50 ms to each of a run's many short commands.
    with contextlib.suppress(AttributeError, OSError), open(os.pidfd_open(process.pid), "rb") as handle:
        watch = select.poll()
        watch.register(handle)
        watch.poll(1000 * deadline.remaining())
    try:
        code = process.wait(deadline.remaining())
    except subprocess.TimeoutExpired:
        raise OutOfTimeError("out of time; --timeout allows more") from None
    return code if code >= 0 else 128 - code


@contextlib.contextmanager
def started(
    command: Sequence[str | Path],
    scratch: Path,
    readable: Sequence[Path],
    env: Mapping[str, str] | None,
    streams: Sequence[int | IO[bytes]],
    memory: int = DEFAULT_MEMORY,
    devices: Sequence[Path] = (),
) -> Iterator["subprocess.Popen[bytes]"]:
    """A confined process with these standard streams. On leaving, it and its children are killed."""
    scratch = scratch.resolve()
    bubblewrap = _working_bubblewrap()
    confinement = _confinement(bubblewrap, scratch, readable, devices) if bubblewrap else []
    limiter = [sys.executable, "-I", "-S", "-c", _LIMITER, str(memory), str(_FILE_SIZE)]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(scratch), "TMPDIR": str(scratch), "LC_ALL": "C.UTF-8"}
    stdin, stdout, stderr = streams
    with subprocess.Popen(
        [*limiter, *confinement, *command],
        cwd=scratch,
        env={**environment, **(env or {})},
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def read_result(path: Path, limit: int = 64 << 20) -> str | None:
    """The text of a file that confined code wrote. None if it is missing, too long, a link or a pipe."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > limit:
        return None
    return path.read_bytes().decode(errors="replace")


def warnings() -> tuple[str, ...]:
    """What a result must say about the confinement on this machine."""
    return () if _working_bubblewrap() else (_UNCONFINED,)


_UNCONFINED = (
    "bubblewrap does not work on this machine, so the solution's code runs with your access to files "
    "and the network (see kernlark doctor)"
)


def find_bubblewrap() -> Path | None:
    """A bubblewrap that is able to confine a process here."""
    system, prefix = shutil.which("bwrap"), conda.find("bubblewrap", _SPECS)
    candidates = ([Path(system)] if system else []) + ([prefix / "bin" / "bwrap"] if prefix else [])
    return next(filter(_works, candidates), None)


def install_bubblewrap() -> Path:
    if found := find_bubblewrap():
        return found
    program = conda.install("bubblewrap", _SPECS) / "bin" / "bwrap"
    if not _works(program):
        raise InputError("bubblewrap cannot create namespaces here: allow unprivileged user namespaces")
    return program


@functools.cache
def _working_bubblewrap() -> Path | None:
    if found := find_bubblewrap():
        return found
    # A failed download is an error: only a machine that forbids namespaces goes unconfined.
    conda.install("bubblewrap", _SPECS)
    found = find_bubblewrap()
    if found is None:
        _log.warning(_UNCONFINED)
    return found


def _works(bubblewrap: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        command = [*_confinement(bubblewrap, Path(scratch), ()), "/bin/sh", "-c", ":"]
        try:
            return subprocess.run(command, capture_output=True, env={}, timeout=60).returncode == 0
        except (OSError, subprocess.TimeoutExpired):
            return False


def _confinement(
    bubblewrap: Path, scratch: Path, readable: Sequence[Path], devices: Sequence[Path] = ()
) -> list[str]:
    options = [str(bubblewrap), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    for path in (*_SYSTEM, *sorted({str(path.absolute()) for path in readable})):
        options += ["--ro-bind-try", path, path]
    options += ["--proc", "/proc", "--dev", "/dev", "--bind", str(scratch), str(scratch)]
    for device in map(str, devices):
        options += ["--dev-bind", device, device]
    if devices:
        # NVIDIA's driver fails unless it can name its threads, so the processes' entries stay writable.
        for entry in sorted(Path("/proc").iterdir()):
            if not entry.name.isdigit() and not entry.is_symlink():
                options += ["--ro-bind", str(entry), str(entry)]
    else:
        options += ["--remount-ro", "/proc"]
    options += ["--remount-ro", "/dev", "--remount-ro", "/"]
    return [*options, "--chdir", str(scratch), "--"]


def beginning(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(_OUTPUT_SIZE).decode(errors="replace")
