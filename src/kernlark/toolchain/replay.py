"""The replay program, which runs a witness on the machine's own Lean definitions."""

from pathlib import Path

from kernlark.toolchain import programs


def find_replay() -> Path | None:
    folder = programs.find(programs.REPLAY)
    return folder and folder / "replay"


def install_replay() -> Path:
    return programs.install(programs.REPLAY) / "replay"
