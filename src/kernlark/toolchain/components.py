"""The parts of the toolchain: `COMPONENTS` for capture, and `ALL_COMPONENTS` for a whole run."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kernlark.errors import InputError
from kernlark.toolchain import clang, lean, nvcc, programs, recorder, sandbox
from kernlark.toolchain.replay import find_replay, install_replay


@dataclass(frozen=True)
class Component:
    """`find` changes nothing. `install` is quick if nothing is missing, and raises InputError if it fails.

    kernlark runs without a component that is not `required`, and warns.
    """

    name: str
    description: str
    find: Callable[[], Path | None]
    install: Callable[[], Path]
    required: bool = True


def _find_clang() -> Path | None:
    found = clang.find()
    return found.compiler if found else None


def _find_recorder() -> Path | None:
    found = recorder.find()
    return Path(found.folder) if found else None


COMPONENTS = (
    Component(
        "bubblewrap",
        "confines a solution's code",
        sandbox.find_bubblewrap,
        sandbox.install_bubblewrap,
        required=False,
    ),
    Component("nvcc", "compiles kernels to PTX", nvcc.find, nvcc.require),
    Component("clang", "compiles a solution's host code", _find_clang, lambda: clang.install().compiler),
    Component(
        "Python headers",
        "are needed to compile any extension",
        recorder.find_python_headers,
        recorder.require_python_headers,
    ),
    Component(
        "recorder",
        "holds PyTorch's precompiled headers and the recording CUDA runtime",
        _find_recorder,
        lambda: Path(recorder.install().folder),
    ),
)

ALL_COMPONENTS = (
    *COMPONENTS,
    Component(f"lean {lean.LEAN_VERSION}", "checks proofs", lean.find_lean, lean.lean_prefix),
    Component(
        "lean library", "the machine, the logic and the checkers", lean.find_library, lean.install_library
    ),
    Component("replay program", "replays counterexamples", find_replay, install_replay),
    Component(
        "acceptance program",
        "gives a proof to Lean's kernel",
        partial(programs.find, programs.ACCEPTANCE),
        partial(programs.install, programs.ACCEPTANCE),
    ),
)


def install(components: Iterable[Component]) -> None:
    for component in components:
        with suppress(*(() if component.required else (InputError,))):
            component.install()
