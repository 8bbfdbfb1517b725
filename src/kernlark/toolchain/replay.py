"""Compiles the replay program, which runs a witness on the machine's own Lean definitions."""

import hashlib
import logging
import shutil
from functools import cache
from pathlib import Path

from kernlark.deadline import Deadline
from kernlark.toolchain import lean
from kernlark.toolchain.cache import build_entry, find_entry

_FOLDERS = (Path("Kernlark", "Trusted"), Path("Replay"))
_BUILD_SECONDS = 3600

_log = logging.getLogger(__name__)


def _entry() -> str:
    """The program is built once for each version of its sources, and each Lean that it links to."""
    files = sorted(file for folder in _FOLDERS for file in (lean.SOURCES / folder).glob("*.lean"))
    digest = hashlib.sha256(bytes(lean.lean_prefix()))
    for file in files:
        digest.update(file.name.encode() + b"\0" + file.read_bytes() + b"\0")
    return f"replay-{digest.hexdigest()[:16]}"


def find_replay() -> Path | None:
    folder = find_entry(_entry()) if lean.find_lean() else None
    return folder and folder / "replay"


@cache
def install_replay() -> Path:
    def build(folder: Path) -> None:
        _log.info("building the replay program in %s", folder)
        work = folder / "sources"
        for part in _FOLDERS:
            shutil.copytree(lean.SOURCES / part, work / part)
        shutil.copyfile(lean.SOURCES / "lakefile.toml", work / "lakefile.toml")
        lean.lake_build(work, ["replay"], Deadline.after(_BUILD_SECONDS))
        (work / ".lake" / "build" / "bin" / "replay").rename(folder / "replay")
        shutil.rmtree(work)

    return build_entry(_entry(), build) / "replay"
