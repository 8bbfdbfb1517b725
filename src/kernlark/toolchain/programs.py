"""Compiles the Lean programs that runs start. An interpreted one takes several times as long to start."""

import hashlib
import logging
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kernlark.deadline import Deadline
from kernlark.toolchain import lean
from kernlark.toolchain.cache import build_entry, find_entry

_BUILD_SECONDS = 3600

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Programs:
    """The executables `targets` of the lakefile, whose sources are all in `folders`."""

    name: str
    targets: tuple[str, ...]
    folders: tuple[str, ...]


REPLAY = Programs("replay", ("replay",), ("Kernlark/Trusted", "Replay"))
ACCEPTANCE = Programs("acceptance", ("export", "accept"), ("Acceptance",))


def find(programs: Programs) -> Path | None:
    return find_entry(_entry(programs)) if lean.find_lean() else None


@cache
def install(programs: Programs) -> Path:
    """The folder that holds them."""

    def build(folder: Path) -> None:
        _log.info("building the %s program in %s", programs.name, folder)
        work = folder / "sources"
        for part in programs.folders:
            shutil.copytree(lean.SOURCES / part, work / part)
        shutil.copyfile(lean.SOURCES / "lakefile.toml", work / "lakefile.toml")
        lean.lake_build(work, programs.targets, Deadline.after(_BUILD_SECONDS))
        for target in programs.targets:
            (work / ".lake" / "build" / "bin" / target).rename(folder / target)
        shutil.rmtree(work)

    return build_entry(_entry(programs), build)


def _entry(programs: Programs) -> str:
    """They are built once for each version of their sources, and each Lean that they link to."""
    files = sorted(file for folder in programs.folders for file in (lean.SOURCES / folder).glob("*.lean"))
    digest = hashlib.sha256(bytes(lean.lean_prefix()))
    for file in files:
        digest.update(file.name.encode() + b"\0" + file.read_bytes() + b"\0")
    return f"{programs.name}-{digest.hexdigest()[:16]}"
