"""`kernlark.load`: the kernels and host launchers of a CUDA or PTX file."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

PathLike = str | os.PathLike[str]

# A qualified name with template arguments. It is put into C++, so it can hold no statement.
NAME = re.compile(r"[A-Za-z_$][\w$:<>,*&+\-. ()]*", re.ASCII)


@dataclass(frozen=True)
class File:
    """What `load` was given. Relative paths are looked up first in `base`, the caller's folder."""

    path: str
    include_dirs: tuple[str, ...]
    flags: tuple[str, ...]
    functions: tuple[str, ...]
    base: str


class Backend(Protocol):
    def launch(self, file: File, name: str, geometry: tuple[Any, ...], arguments: Sequence[Any]) -> None: ...

    def call(self, file: File, name: str, arguments: Sequence[Any]) -> Any: ...


@dataclass(frozen=True)
class Function:
    """`function[grid, block, shared](...)` launches a kernel, and `function(...)` calls host code."""

    file: File
    name: str
    # Only the process that captures a model has one.
    backend: ClassVar[Backend | None] = None

    def __getitem__(self, geometry: tuple[Any, ...]) -> Callable[..., None]:
        if not isinstance(geometry, tuple) or len(geometry) not in (2, 3):
            raise TypeError(f"launch {self.name} with [grid, block] or [grid, block, shared]")
        return lambda *arguments: self._backend().launch(self.file, self.name, geometry, arguments)

    def __call__(self, *arguments: Any) -> Any:
        return self._backend().call(self.file, self.name, arguments)

    def _backend(self) -> Backend:
        if self.backend is None:
            raise RuntimeError(f"{self.name} is recorded, not run: give its caller to kernlark.verify")
        return self.backend


class Module:
    """`module.name`, or `module["space::name<float, 4>"]`, is a kernel or a host function."""

    def __init__(self, file: File) -> None:
        self._kernlark_file = file

    def __getitem__(self, name: str) -> Function:
        if not isinstance(name, str) or not NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of a C++ function")
        return Function(self._kernlark_file, name)

    def __getattr__(self, name: str) -> Function:
        if name.startswith(("__", "_kernlark")):
            raise AttributeError(name)
        return self[name]


def load(
    path: PathLike,
    include_dirs: PathLike | Sequence[PathLike] = (),
    defines: Mapping[str, object] | Sequence[str] = (),
    *,
    flags: Sequence[str] = (),
    functions: Sequence[str] = (),
) -> Module:
    """A `.ptx` file, or CUDA source. Nothing is read or compiled until a model that is verified uses it.

    `defines` maps macros to their values, or lists `NAME` and `NAME=VALUE`. `flags` are nvcc's.
    `functions` names host functions that are called, but not by a name that the Python source spells out.
    """
    if isinstance(defines, Mapping):
        defines = [name if value is None else f"{name}={_spelled(value)}" for name, value in defines.items()]
    macros = ["'-D" + define.replace("'", "'\\''") + "'" for define in _several(defines)]
    caller = sys._getframe(1).f_globals.get("__file__")
    return Module(
        File(
            os.fspath(path),
            tuple(map(os.fspath, _several(include_dirs))),
            (*macros, *_several(flags)),
            tuple(_several(functions)),
            os.path.dirname(os.path.abspath(caller)) if caller else os.getcwd(),
        )
    )


def _spelled(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def _several(given: Any) -> Sequence[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given or ())
