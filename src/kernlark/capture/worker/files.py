"""Carries out the launches and calls of what `kernlark.load` gives."""

import ast
import ctypes
import operator
import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy
import torch

from kernlark.capture.protocol import CudaSource, Failure
from kernlark.capture.trace import Event, KernelLaunch
from kernlark.capture.worker.extension import ExtensionLoader
from kernlark.capture.worker.memory import HOST_BASE, Memory
from kernlark.capture.worker.reporter import Reporter
from kernlark.library import NAME, File

_WRAPPER = """
#include <pybind11/pybind11.h>
template <class T> static std::remove_cvref_t<T> kernlark_argument(pybind11::handle given) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (std::is_pointer_v<Plain>) {
    return given.is_none() ? Plain() : (Plain)given.attr("data_ptr")().template cast<uintptr_t>();
  } else if constexpr (std::is_enum_v<Plain>) {
    return (Plain)given.cast<long long>();
  } else {
    return given.cast<Plain>();
  }
}
template <class R, class... A> static auto kernlark_wrap(R (*function)(A...)) {
  return [function](pybind11::args given) {
    if (given.size() != sizeof...(A)) {
      throw pybind11::type_error("the host function takes " + std::to_string(sizeof...(A)) + " arguments");
    }
    return [&]<size_t... k>(std::index_sequence<k...>) {
      std::tuple<std::remove_cvref_t<A>...> values{kernlark_argument<A>(given[k])...};
      if constexpr (std::is_enum_v<R>) return (long long)function(std::get<k>(values)...);
      else return function(std::get<k>(values)...);
    }(std::index_sequence_for<A...>{});
  };
}
"""


class FileLoader:
    def __init__(
        self,
        extensions: ExtensionLoader,
        memory: Memory,
        reporter: Reporter,
        events: list[Event],
        folders: Sequence[str],
    ) -> None:
        self._extensions = extensions
        self._memory = memory
        self._reporter = reporter
        self._events = events
        self._folders = folders
        self._numbers: dict[File, int] = {}
        self._hosts: dict[File, dict[str, Any]] = {}

    def launch(self, file: File, name: str, geometry: tuple[Any, ...], arguments: Sequence[Any]) -> None:
        """The arguments are packed later, once the kernel's signature is known."""
        grid, block, shared = (*geometry, 0)[:3]
        if (shared := operator.index(shared)) < 0:
            raise ValueError("the size of shared memory is negative")
        typed = [self._typed(argument) for argument in arguments]
        self._events.append(
            KernelLaunch(
                module=self._number(file),
                entry="unresolved",
                name=name,
                grid=_dimensions(grid),
                block=_dimensions(block),
                dynamic_shared=shared,
                arguments=tuple(data for _, data in typed),
                location=self._reporter.location(),
                shared_limit=shared,
                kinds=tuple(kind for kind, _ in typed),
            )
        )

    def call(self, file: File, name: str, arguments: Sequence[Any]) -> Any:
        """All of a file's host functions are in one library, so that they share its variables."""
        number = self._number(file)
        source = self._extensions.sources[number]
        if source.is_ptx:
            raise TypeError(f"PTX has no host functions: launch it as {name}[grid, block](...)")
        if file not in self._hosts:
            names = list(dict.fromkeys([name, *file.functions, *self._called_names(source.text)]))
            if not all(map(NAME.fullmatch, names)):
                raise ValueError("functions must list the names of C++ functions")
            bindings = "".join(f'm.def("f{k}", kernlark_wrap(&{each}));' for k, each in enumerate(names))
            wrapper = f"{_WRAPPER}PYBIND11_MODULE(kernlark_file{number}, m) {{ {bindings} }}\n"
            module = self._extensions.load_file(number, f"kernlark_file{number}", wrapper)
            self._hosts[file] = {each: getattr(module, f"f{k}") for k, each in enumerate(names)}
        if name not in self._hosts[file]:
            raise ValueError(f"name {name} in kernlark.load(..., functions=[...])")
        return self._hosts[file][name](*arguments)

    def _called_names(self, text: str) -> Iterator[str]:
        """What the user's Python calls, of the functions that `text` seems to define."""
        text = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", text)
        for source in self._reporter.files.values():
            for node in ast.walk(ast.parse(source.text)):
                match node:
                    case ast.Call(ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name)))):
                        plain = re.escape(name.partition("<")[0].rpartition("::")[2])
                        if re.search(rf"^(?!.*__(?:global|device)__)\w[^=;(\n]*[ *&]{plain}\(", text, re.M):
                            yield name

    def _number(self, file: File) -> int:
        if file not in self._numbers:
            path = self._find(file.path, file.base)
            if not path.is_file():
                raise ValueError(f"{file.path} is not a file")
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            folders = tuple(str(self._find(folder, file.base)) for folder in file.include_dirs)
            self._numbers[file] = len(self._extensions.sources)
            self._extensions.sources.append(
                CudaSource(text, file.flags, self._reporter.location(), str(path), folders)
            )
        return self._numbers[file]

    def _find(self, path: str, base: str) -> Path:
        for folder in (base, *self._folders):
            if (found := Path(folder, path).resolve()).exists():
                return found
        message = f"cannot find {path}; --library DIR makes a folder readable"
        self._reporter.finish(Failure(False, message, self._reporter.location()))

    def _typed(self, argument: Any) -> tuple[str, bytes]:
        """Python's numbers take their width from the kernel's signature. All else is `bytes`."""
        if isinstance(argument, int):
            if not -(2**63) <= argument < 2**64:
                raise ValueError(f"the argument {argument} does not fit in 64 bits")
            return "signed" if argument < 0 else "unsigned", (argument % 2**64).to_bytes(8, "little")
        if type(argument) is float:
            return "float", struct.pack("<d", argument)
        return "bytes", self._laid_out(argument)[0]

    def _laid_out(self, value: Any) -> tuple[bytes, int]:
        """A value's bytes and alignment. A tuple is a C struct."""
        if value is None or isinstance(value, torch.Tensor):
            return self._address(value).to_bytes(8, "little"), 8
        if isinstance(value, numpy.number | numpy.bool_):
            return value.tobytes(), value.itemsize
        if isinstance(value, bool):
            return bytes([value]), 1
        if isinstance(value, int):
            return value.to_bytes(4, "little", signed=value < 0), 4
        if isinstance(value, float):
            return bytes(ctypes.c_float(value)), 4
        if not isinstance(value, tuple) or not value:
            raise TypeError(f"a kernel cannot be given a {type(value).__name__}")
        fields, data = [self._laid_out(field) for field in value], b""
        for field, alignment in fields:
            data += bytes(-len(data) % alignment) + field
        alignment = max(alignment for _, alignment in fields)
        return data + bytes(-len(data) % alignment), alignment

    def _address(self, tensor: torch.Tensor | None) -> int:
        if tensor is None or tensor.numel() == 0:
            return 0
        view = self._memory.view(tensor)
        if not view.on_device:
            problem = self._memory.unusable(self._memory.address(view.storage, HOST_BASE))
            self._reporter.finish(Failure(True, f"a kernel is given {problem}", self._reporter.location()))
        return self._memory.address(view.storage) + view.offset * tensor.element_size()


def _dimensions(given: Any) -> tuple[int, int, int]:
    sizes = [operator.index(size) for size in (given if isinstance(given, tuple | list) else [given])]
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**32 for size in sizes):
        raise ValueError(f"a grid or block has 1 to 3 sizes that fit in 32 bits, not {given}")
    x, y, z = (*sizes, 1, 1)[:3]
    return x, y, z
