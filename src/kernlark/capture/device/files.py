"""The PTX of a file that `kernlark.load` names: CUDA source is compiled, and PTX is taken as given."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kernlark.capture.device import opaque
from kernlark.capture.device.compiler import (
    IMPLICIT_HEADERS,
    CompileError,
    DeviceCompiler,
    instantiations,
    split_signature,
)
from kernlark.capture.device.kernel import Kernel, read_kernel, without_comments
from kernlark.capture.device.split import device_part, without_host_functions
from kernlark.capture.diagnostics import compile_error, input_error
from kernlark.capture.flags import device_flags
from kernlark.capture.protocol import CudaSource
from kernlark.capture.trace import PtxModule, SourceFile
from kernlark.errors import InputError, Location
from kernlark.toolchain import sandbox

_TORCH_PRELUDE = "#define KERNLARK_HALF\n#define KERNLARK_ACCESSORS\n#include <kernlark_device.h>\n"


@dataclass(frozen=True)
class FileCompiler:
    """The result's kernels are those of the host compiler's `symbols`, and those of the user's `names`."""

    device: DeviceCompiler
    source: CudaSource

    def compile(self, symbols: Sequence[str], names: Sequence[str]) -> tuple[PtxModule, dict[str, Kernel]]:
        try:
            return self._given(names) if self.source.is_ptx else self._compiled(symbols, names)
        except CompileError as error:
            raise compile_error(str(error), (), self.source.location, self.source.roots) from None

    def _given(self, names: Sequence[str]) -> tuple[PtxModule, dict[str, Kernel]]:
        text, file = self.source.text, Path(self.source.path).name
        try:
            self.device.assemble(text)
        except CompileError as error:
            found = re.search(r"(?:line (\d+); )?(?:error|fatal) *: (.*)", str(error))
            place = Location(file, int(found[1])) if found and found[1] else self.source.location
            raise input_error(f"ptxas rejects {file}: {found[2] if found else error}", place) from None
        entries = list(dict.fromkeys(re.findall(r"\.entry\s+([\w$]+)", without_comments(text))))
        spelled = {
            entry: split_signature(signature)[0]
            for entry, signature in zip(entries, self.device.demangle(entries), strict=True)
        }
        kernels = {}
        for name in names:
            alike = [entry for entry in entries if spelled[entry].replace(" ", "") == name.replace(" ", "")]
            matches = [name] if name in entries else alike
            if len(matches) != 1:
                known = ", ".join(alike or spelled.values()) or "none"
                raise InputError(f"{file} has no one kernel called {name}; its kernels are {known}")
            kernels[name] = read_kernel(text, matches[0], name)
        return PtxModule(text, 0, (), (SourceFile(0, file, text),), "given"), kernels

    def _compiled(self, symbols: Sequence[str], names: Sequence[str]) -> tuple[PtxModule, dict[str, Kernel]]:
        source, signatures = self.source, self.device.demangle(symbols)
        flags = device_flags(source.flags, source.location)
        maths = opaque.OpaqueMaths(flags)
        # Each of these variables shows in the PTX with the entry that its name stands for.
        uses = [f"__device__ void* kernlark_name_{k} = (void*)&{name};" for k, name in enumerate(names)]
        unit = "\n".join([f'#include "{source.path}"', *instantiations(signatures), *uses, ""])
        cut = partial(without_host_functions, is_users=source.owns, torch_is_missing=source.uses_torch)
        try:
            if source.uses_torch and device_part(source.text, flags) is None:
                raise CompileError
            ptx = self.device.to_ptx(_TORCH_PRELUDE * source.uses_torch + unit, source, maths, cut)
        except CompileError:
            ptx = self.device.to_ptx(IMPLICIT_HEADERS * source.uses_torch + unit, source, maths)
        files = tuple(self._files(ptx))
        ptx = self.device.finish(ptx, maths, source)
        kernels = self.device.find_kernels(ptx, symbols, source)
        for k, name in enumerate(names):
            entry = re.search(rf"(?m)^\.global .* kernlark_name_{k} = ([\w$]+);", ptx)
            if entry is None or not re.search(rf"\.entry\s+{re.escape(entry[1])}\s*\(", ptx):
                raise input_error(f"{name} is not a __global__ function", source.location)
            kernels[name] = read_kernel(ptx, entry[1], name)
        return PtxModule(ptx, 0, (), files, self.device.build), kernels

    def _files(self, ptx: str) -> Iterator[SourceFile]:
        """The user's files that hold code. A `#line` may name any path, so it must be a readable one."""
        for number, written in re.findall(r'(?m)^\s*\.file\s+(\d+) "([^"\n]*)"', ptx):
            path = Path(written).resolve()
            readable = any(path.is_relative_to(folder) for folder in self.device.readable)
            if readable and self.source.owns(str(path)) and (text := sandbox.read_result(path)) is not None:
                yield SourceFile(int(number), path.name, text.removeprefix("\ufeff").replace("\r\n", "\n"))
