"""Finds or installs Lean, builds kernlark's Lean library, and runs Lean on a file."""

import hashlib
import logging
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from kernlark.deadline import Deadline
from kernlark.errors import InputError, OutOfTimeError
from kernlark.toolchain import conda
from kernlark.toolchain.cache import build_entry, find_entry
from kernlark.toolchain.progress import reporting

LEAN_VERSION = "4.33.0"
# Generated terms nest deeply, and the kernel reduces them by recursion, so a thread's stack is 1 GB.
# Stacks count against the sandbox's memory cap, so the threads are few.
_STACK_KB, _THREADS = 1 << 20, 4
THREAD_OPTIONS = (f"--tstack={_STACK_KB}", f"--threads={_THREADS}")
# The kernel makes and frees millions of small terms. Huge pages, and keeping what is freed, save a sixth.
_MALLOC = {
    "hugetlb": 1,
    "top_pad": 64 << 20,
    "trim_threshold": 4 << 30,
    "tcache_count": 65535,
    "mxfast": 0,
}

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_WHEEL = (_PACKAGE / "lean").is_dir()
SOURCES = _PACKAGE / "lean" if _IN_WHEEL else _PACKAGE.parents[1] / "lean"
_COMPILED = Path(".lake", "build", "lib", "lean")
_SPECS = (f"lean4 =={LEAN_VERSION}",)
_BUILD_SECONDS = 3600

_log = logging.getLogger(__name__)


class LeanError(Exception):
    """Lean refused a file that kernlark wrote. The message is Lean's output."""


def _prefix_of(program: str) -> Path | None:
    """The installation that `program` belongs to, if it is a complete Lean of the right version."""
    # elan needs these to choose a toolchain. The rest of the environment may hold keys.
    env = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME") or "ELAN_" in name}
    try:
        version, prefix = (
            subprocess.run(
                [program, flag], capture_output=True, text=True, timeout=20, env=env
            ).stdout.strip()
            for flag in ("--short-version", "--print-prefix")
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return Path(prefix) if version == LEAN_VERSION and Path(prefix, "bin", "lake").exists() else None


def find_lean() -> Path | None:
    """The prefix of the Lean that `KERNLARK_LEAN` names, or of a fitting one in the cache or on the PATH."""
    if chosen := os.environ.get("KERNLARK_LEAN"):
        prefix = _prefix_of(os.path.join(chosen, "bin", "lean") if os.path.isdir(chosen) else chosen)
        if prefix is None:
            raise InputError(f"KERNLARK_LEAN is {chosen}, which is not Lean {LEAN_VERSION} with lake")
        return prefix
    return conda.find("lean", _SPECS) or _prefix_of("lean")


@cache
def lean_prefix() -> Path:
    """The prefix of a fitting Lean, which is installed if there is none."""
    return find_lean() or conda.install("lean", _SPECS)


def _source_files() -> list[Path]:
    folders = [path for path in SOURCES.iterdir() if path.is_dir() and not path.name.startswith(".")]
    return sorted([SOURCES / "lakefile.toml", *(file for path in folders for file in path.rglob("*.lean"))])


def library_hash() -> str:
    digest = hashlib.sha256(LEAN_VERSION.encode())
    for file in _source_files():
        digest.update(file.relative_to(SOURCES).as_posix().encode() + b"\0" + file.read_bytes() + b"\0")
    return digest.hexdigest()


def library_modules() -> list[str]:
    files = [file for file in _source_files() if file.suffix == ".lean"]
    return [".".join(file.relative_to(SOURCES).with_suffix("").parts) for file in files]


def library_imports(text: str) -> list[str]:
    """The library's modules among the imports of a Lean file."""
    named = set(re.findall(r"^import +([\w.]+)", text, flags=re.MULTILINE))
    return [module for module in library_modules() if module in named]


def _library_entry() -> str:
    return f"library-{library_hash()[:16]}"


def find_library() -> Path | None:
    """The folder of compiled modules, if the library has been built."""
    folder = find_entry(_library_entry()) if _IN_WHEEL else SOURCES
    return folder / _COMPILED if folder and (folder / _COMPILED).is_dir() else None


def install_library() -> Path:
    """Build all that proofs import. The reals only show that the theorem is not vacuous, and are left out."""
    modules = [module for module in library_modules() if not module.startswith("Kernlark.Math.Real")]
    deadline = Deadline.after(_BUILD_SECONDS)

    def build(folder: Path) -> None:
        _log.info("building the Lean library in %s", folder)
        for file in _source_files():
            copy = folder / file.relative_to(SOURCES)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        lake_build(folder, modules, deadline)

    if _IN_WHEEL:
        return build_entry(_library_entry(), build) / _COMPILED
    _log.info("building the Lean library in %s", SOURCES)
    return build_library(modules, deadline)


def build_library(modules: Sequence[str], deadline: Deadline) -> Path:
    """The folder of compiled modules, with `modules` up to date. A checkout is built in place, by need."""
    if _IN_WHEEL:
        return install_library()
    if modules and not os.environ.get("KERNLARK_SKIP_LEAN_BUILD"):
        (SOURCES / ".lake").mkdir(exist_ok=True)
        try:
            with FileLock(SOURCES / ".lake" / "kernlark.lock", timeout=deadline.remaining()):
                _update_checkout(modules, deadline)
        except Timeout:
            raise OutOfTimeError("out of time while another run builds the Lean library") from None
    return SOURCES / _COMPILED


def _update_checkout(modules: Sequence[str], deadline: Deadline) -> None:
    """lake is slow to find nothing to do, so a stamp lists what it built from the files as they are now."""

    def state() -> str:
        compiled = [
            (file, file.stat().st_mtime_ns) for file in sorted((SOURCES / _COMPILED).rglob("*.olean"))
        ]
        return hashlib.sha256(repr((sources, lean_prefix(), compiled)).encode()).hexdigest()

    sources, stamp = library_hash(), SOURCES / ".lake" / "kernlark.stamp"
    stamped, *built = (stamp.read_text().split() if stamp.exists() else None) or [""]
    if stamped != state():
        built = []
    if not set(modules) <= set(built):
        lake_build(SOURCES, modules, deadline)
        stamp.write_text(" ".join([state(), *sorted({*built, *modules})]))


def lake_build(folder: Path, modules: Sequence[str], deadline: Deadline) -> None:
    env = {name: value for name, value in environment().items() if name in ("PATH", "LEAN_SYSROOT")}

    def built() -> str:
        return f"{sum(1 for _ in (folder / _COMPILED).rglob('*.olean'))} modules built"

    with reporting("building Lean code", built):
        _run([lean_prefix() / "bin" / "lake", "build", "--quiet", *modules], folder, env, deadline)


def environment(*module_folders: Path, workers: int | None = None) -> dict[str, str]:
    """Lean's whole environment. The user's own `LEAN_PATH` must not supply modules.

    So many `workers` get a heap each. On one heap, two of them are no faster than one.
    """
    prefix, malloc = lean_prefix(), _MALLOC | {"arena_max": 2 + workers if workers else 1}
    return {
        "PATH": os.pathsep.join([str(prefix / "bin"), os.defpath]),
        "LEAN_SYSROOT": str(prefix),
        "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{name}={value}" for name, value in malloc.items()),
        # These are for kernlark's own programs, which take no THREAD_OPTIONS.
        "LD_LIBRARY_PATH": str(prefix / "lib" / "lean"),
        "LEAN_STACK_SIZE_KB": str(_STACK_KB),
        "LEAN_NUM_THREADS": str(workers or _THREADS),
        "LEAN_PATH": os.pathsep.join(str(folder) for folder in module_folders),
    }


def _run(command: Sequence[str | Path], folder: Path, env: dict[str, str], deadline: Deadline) -> str:
    seconds = deadline.remaining()
    with subprocess.Popen(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except BaseException as stop:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if isinstance(stop, subprocess.TimeoutExpired):
                raise OutOfTimeError("out of time in Lean; --timeout allows more") from None
            raise
    if process.returncode != 0:
        raise LeanError(failure_cause(output + errors, process.returncode))
    return output


def failure_cause(output: str, status: int) -> str:
    """What Lean or lake printed, from its first error on."""
    first_error = re.search(r"^(\S+:\d+:\d+: )?error", output, flags=re.MULTILINE)
    return output[first_error.start() if first_error else 0 :].strip() or f"Lean ended with status {status}"


def run_lean(text: str, deadline: Deadline) -> str:
    """Elaborate a file that kernlark wrote and that imports library modules. Returns what it prints."""
    library = build_library(library_imports(text), deadline)
    with tempfile.TemporaryDirectory(prefix="kernlark-") as folder:
        Path(folder, "Query.lean").write_text(text, encoding="utf-8")
        command = [str(lean_prefix() / "bin" / "lean"), *THREAD_OPTIONS, "Query.lean"]
        return _run(command, Path(folder), environment(library), deadline)
