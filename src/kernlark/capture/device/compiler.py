"""Run nvcc's preprocessor and front end in the sandbox, on a source that the worker handed back."""

import logging
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kernlark.capture.device import opaque, passes
from kernlark.capture.device.inline import inline_calls
from kernlark.capture.device.kernel import Kernel, read_kernel
from kernlark.capture.device.split import device_part
from kernlark.capture.diagnostics import EMBEDDED, compile_error
from kernlark.capture.flags import device_flags, tuning_flags
from kernlark.capture.lines import locate_lines
from kernlark.capture.protocol import CudaSource
from kernlark.capture.source import Source
from kernlark.capture.trace import PtxModule
from kernlark.deadline import Deadline
from kernlark.errors import InputError, UnsupportedError
from kernlark.toolchain import sandbox
from kernlark.toolchain.recorder import ALL_OF_TORCH, TORCH_DEFINES, Recorder

IMPLICIT_HEADERS = f"#define {ALL_OF_TORCH}\n#include <kernlark_implicit.h>\n"
_ANONYMOUS = "(anonymous namespace)::"
_UNIT = f"{EMBEDDED}.cu"
_AS_SHIPPED = "shipped.ii"
_REGISTER_COUNT = re.compile(r"Compiling entry function '([\w$]+)'.*?Used (\d+) registers", re.DOTALL)
# Strings and comments are matched too, so that nothing is taken for a directive inside one.
_FILE_DIRECTIVE = re.compile(
    r'(\.file\s+\d+ ")[^"\n]*/([^"/\n]*")(?:, \d+, \d+)?|"[^"]*"|//[^\n]*|/\*.*?\*/', re.DOTALL
)
# No header can cure these, so they are reported without the slow compilation of the whole source.
_PLAIN_ERROR = re.compile(
    r"""error[^:\n]*:\ (
        calling\ a\ .*function.*\ is\ not\ allowed | identifier\ "[^"]*"\ is\ undefined\ in\ device\ code
        | .*\ __(shared|constant|device)__\ variable | expression\ must\ have\ a\ constant\ value
        | device\ code\ does\ not\ support | .*\ has\ already\ been\ (declared|defined)
    )""",
    re.VERBOSE,
)

_log = logging.getLogger(__name__)


class CompileError(Exception):
    """Holds the compiler's output."""


@dataclass(frozen=True)
class DeviceCompiler:
    tools: Recorder
    arch: str
    scratch: Path
    deadline: Deadline
    readable: tuple[Path, ...] = ()
    build: str = "rolled"

    def compile(
        self, source: CudaSource, file: Source, symbols: Sequence[str]
    ) -> tuple[PtxModule, dict[str, Kernel]]:
        """The PTX of `source`, and the kernel that each of the host compiler's `symbols` stands for."""
        lines = locate_lines(source.text, file, source.location)
        maths = opaque.OpaqueMaths(device_flags(source.flags, source.location))
        try:
            ptx = self._from_device_part(source, self.demangle(symbols), maths)
            if ptx is None:
                _log.info("compiling the kernels with all of PyTorch's headers, which is slow")
                ptx = self.to_ptx(f"{IMPLICIT_HEADERS}#line 1\n{source.text}\n", source, maths)
            ptx = self.finish(ptx, maths, source)
        except CompileError as error:
            raise compile_error(str(error), lines, source.location) from None
        number = re.search(rf'\.file\s+(\d+) "{re.escape(_UNIT)}"', ptx)
        module = PtxModule(ptx, int(number[1]) if number else 0, lines, (), self.build)
        return module, self.find_kernels(ptx, symbols, source)

    def finish(self, ptx: str, maths: opaque.OpaqueMaths, source: CudaSource) -> str:
        self.assemble(maths.assemblable(ptx))
        if "\r" in ptx:  # it ends a comment for some readers, and not for ptxas
            raise UnsupportedError("a carriage return in inline assembly is not supported", source.location)
        return _without_machine_details(maths.finish(ptx))

    def find_kernels(self, ptx: str, symbols: Sequence[str], source: CudaSource) -> dict[str, Kernel]:
        names = list(dict.fromkeys(re.findall(r"\.entry\s+([\w$]+)", ptx))) if symbols else []
        entries = list(zip(names, self.demangle(names), strict=True))
        kernels = {}
        for symbol, signature in zip(symbols, self.demangle(symbols), strict=True):
            matches = [entry for entry, other in entries if other == signature]
            if len(matches) != 1:
                raise UnsupportedError(f"cannot find the kernel {signature} in the PTX", source.location)
            name = split_signature(signature.replace(_ANONYMOUS, ""))[0]
            kernels[symbol] = read_kernel(ptx, matches[0], name)
        return kernels

    def count_registers(self, source: CudaSource, symbols: Sequence[str]) -> dict[str, int]:
        """After `compile`: the registers of a thread of each kernel, when the unit is built as it ships."""
        try:
            preprocess, front_end, assemble = self._plan(source, tuning_flags(source.flags, source.location))
            if source.is_ptx:
                (self.scratch / front_end[-1]).write_text(source.text, encoding="utf-8")
            else:
                (self.scratch / preprocess[-1]).write_text(self._read(self.scratch / _AS_SHIPPED), "utf-8")
                self._run(front_end)
            report = self._run([*assemble, "-v"])
        except CompileError as error:
            raise compile_error(str(error), (), source.location) from None
        found = dict(_REGISTER_COUNT.findall(report.stderr + report.stdout))
        counts = dict(zip(self.demangle(list(found)), map(int, found.values()), strict=True))
        signatures = dict(zip(symbols, self.demangle(symbols), strict=True))
        for signature in set(signatures.values()) - set(counts):
            raise UnsupportedError(f"cannot count the registers of {signature}", source.location)
        return {symbol: counts[signature] for symbol, signature in signatures.items()}

    def _from_device_part(
        self, source: CudaSource, signatures: Sequence[str], maths: opaque.OpaqueMaths
    ) -> str | None:
        code = device_part(source.text, device_flags(source.flags, source.location))
        try:
            return None if code is None else self.to_ptx(_standalone(code, signatures), source, maths)
        except CompileError as error:
            errors = re.findall(r"\berror[^:\n]*: .*", str(error))
            if errors and all(map(_PLAIN_ERROR.match, errors)):
                raise
            _log.debug("the device code does not compile alone: %s", error)
            return None

    def to_ptx(
        self, unit: str, source: CudaSource, maths: opaque.OpaqueMaths, cut: Callable[[str], str] = str
    ) -> str:
        """`cut` is applied to the preprocessed text."""
        (self.scratch / _UNIT).write_text(unit, encoding="utf-8", errors="replace")
        preprocess, front_end, _ = self._plan(source)
        self._run(preprocess)
        preprocessed = self.scratch / preprocess[-1]
        text = cut(self._read(preprocessed))
        (self.scratch / _AS_SHIPPED).write_text(text, "utf-8")
        text = passes.inline_all(text, str(self.tools.cuda)) if self.build == "unoptimised" else text
        preprocessed.write_text(maths.rewrite(passes.rewrite(text)), "utf-8")

        def run(unrolling: Sequence[str]) -> str:
            caution = passes.NO_SPECULATION if self.build == "unspeculated" else ()
            self._run([*front_end, *passes.COMMON, *caution, *unrolling])
            return self._read(self.scratch / front_end[-1])

        if self.build in ("own", "unoptimised"):
            return run(()) if self.build == "own" else inline_calls(run(("-O0",)))
        ptx = run(passes.NO_UNROLLING)
        if passes.local_bytes(ptx):
            ptx = min(ptx, run(passes.NO_RUNTIME_UNROLLING), key=passes.local_bytes)
        return ptx

    def assemble(self, ptx: str) -> None:
        """ptxas finds what the front end lets through: bad inline assembly, too much shared memory."""
        (self.scratch / "check.ptx").write_text(ptx, encoding="utf-8")
        self._run(
            [f"{self.tools.cuda}/bin/ptxas", f"-arch={self.arch}", "-O0", "check.ptx", "-o", "check.cubin"]
        )

    def _plan(self, source: CudaSource, tuning: Sequence[str] = ()) -> tuple[list[str], list[str], list[str]]:
        """The three commands that `nvcc -cubin` would run. Macros bypass nvcc's quoting for a shell."""
        flags = [*device_flags(source.flags, source.location), *tuning]
        macros = [flag for flag in flags if flag.startswith(("-D", "-U"))]
        command = [f"{self.tools.cuda}/bin/nvcc", "-ccbin", self.tools.compiler, f"-arch={self.arch}"]
        command += ["-std=c++20", "-O3", "-lineinfo", "-w", "--expt-relaxed-constexpr"]
        command += TORCH_DEFINES if source.uses_torch else ()
        command += [flag for flag in flags if flag not in macros]
        plan = self._run([*command, "-cubin", _UNIT, "-o", "unit.cubin", "--keep", "--dryrun"]).stderr
        commands = [line.removeprefix("#$ ") for line in plan.splitlines() if line.startswith("#$ ")]
        preprocess, front_end, assemble = map(shlex.split, commands[-3:])
        preprocess[1:1] = [*(f"-I{folder}" for folder in source.include_dirs), *self.tools.include_options]
        preprocess[-2:-2] = macros
        front_end[0], assemble[0] = f"{self.tools.cuda}/nvvm/bin/cicc", f"{self.tools.cuda}/bin/ptxas"
        return preprocess, front_end, assemble

    def demangle(self, symbols: Sequence[str]) -> list[str]:
        if not symbols:
            return []
        output = self._run([f"{self.tools.binutils}c++filt", "--", *symbols]).stdout
        return output.replace(opaque.PREFIX, "").splitlines()

    def _run(self, command: list[str]) -> sandbox.Completed:
        environment = {"NVVMIR_LIBRARY_DIR": f"{self.tools.cuda}/nvvm/libdevice"}
        result = sandbox.run(
            command,
            scratch=self.scratch,
            readable=[*self.tools.readable, *self.readable],
            deadline=self.deadline,
            env=environment,
        )
        if result.returncode != 0:
            raise CompileError((result.stderr + result.stdout).replace(opaque.PREFIX, ""))
        return result

    def _read(self, path: Path) -> str:
        text = sandbox.read_result(path)
        if text is None:
            raise InputError("nvcc's output is missing or too long")
        return text


def instantiations(signatures: Sequence[str]) -> Iterator[str]:
    """Taking a kernel's address instantiates it, as its launch did."""
    for number, signature in enumerate(signatures):
        name, parameters = split_signature(signature.replace(_ANONYMOUS, ""))
        if parameters:  # an `extern "C"` kernel's symbol has none
            yield f"void (*kernlark_use_{number}){parameters} = &{name};"


def _standalone(code: str, signatures: Sequence[str]) -> str:
    """A unit for device `code` alone."""
    code = "\n".join([code, *instantiations(signatures), ""])
    wanted = {"KERNLARK_HALF": r"\b(Half|BFloat16)\b|\bC10_", "KERNLARK_ACCESSORS": "Accessor|PtrTraits"}
    defines = "".join(f"#define {macro}\n" for macro, pattern in wanted.items() if re.search(pattern, code))
    return f"{defines}#include <kernlark_device.h>\n#line 1\n{code}"


def split_signature(signature: str) -> tuple[str, str]:
    """`void scale<float>(float*, int)` gives `scale<float>` and `(float*, int)`."""
    depth = 0
    for position in reversed(range(len(signature))):
        depth += {")": 1, "(": -1}.get(signature[position], 0)
        if depth == 0:
            cut = position if signature.endswith(")") else len(signature)
            return _without_result(signature[:cut]), signature[cut:]
    return signature, ""


def _without_result(head: str) -> str:
    """A template's name follows its result type, which may be an `enable_if`."""
    depth = 0
    for position in reversed(range(len(head))):
        depth += {">": 1, ")": 1, "<": -1, "(": -1}.get(head[position], 0)
        if depth == 0 and head[position] == " ":
            return head[position + 1 :]
    return head


def _without_machine_details(ptx: str) -> str:
    """Drop folders, and the hashes of them that nvcc puts into the names of file-local things."""
    ptx = _FILE_DIRECTIVE.sub(lambda match: match[1] + match[2] if match[1] else match[0], ptx)
    ptx = re.sub(r"(\$L__info_string\d+:\n)(\.b8 [\d, ]*\n)+", r"\1.b8 0\n", ptx)  # inlined functions' names
    return re.sub(
        rf"(_GLOBAL__N__|_INTERNAL_)[0-9a-f]{{8}}(_\d+_{EMBEDDED}_cu_)([0-9a-f]{{8}})?",
        lambda match: f"{match[1]}{'0' * 8}{match[2]}{'0' * len(match[3] or '')}",
        ptx,
    )
