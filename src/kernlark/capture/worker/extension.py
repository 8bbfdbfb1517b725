"""Stands in for `load_inline`: builds the host side of an extension against the recording runtime."""

import importlib.util
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from kernlark.capture.diagnostics import EMBEDDED, compile_error, input_error
from kernlark.capture.flags import host_flags
from kernlark.capture.lines import locate_lines
from kernlark.capture.protocol import CudaSource, Failure
from kernlark.capture.worker.reporter import Library, Reporter
from kernlark.capture.worker.runtime import Runtime
from kernlark.errors import InputError, Location, UnsupportedError
from kernlark.toolchain.recorder import ALL_OF_TORCH, TORCH_DEFINES, Recorder

_BINDINGS, _KERNELS = f"{EMBEDDED}_bindings.cu", f"{EMBEDDED}_kernels.cu"
_USES_PYTHON = re.compile(r"pybind11|PYBIND11|\bpy::|\bPy[A-Z_]")
_NEEDS_MORE_OF_TORCH = re.compile(r"error: (.*(namespace '(torch|at|c10)|'torch::)|expected namespace name)")
# Calls that would reach the GPU unrecorded, if the recording runtime does not define them, and calls
# whose answer differs from run to run.
_UNRECORDED = re.compile(
    r"(__)?cuda\w+|cu([A-Z]|blas|dnn|rand|fft|sparse|solver)\w*|nvrtc\w+"
    r"|dl(m?open|v?sym)|pthread_create|_ZNSt6thread15_M_start_thread\w+"
    r"|rand|random|[dlm]rand48|_ZNSt13random_device9_M_getvalEv"
)


class ExtensionLoader:
    def __init__(self, tools: Recorder, runtime: Runtime, reporter: Reporter) -> None:
        self.sources: list[CudaSource] = []
        self._tools = tools
        self._runtime = runtime
        self._reporter = reporter
        self._folder = Path("extensions").absolute()
        self._built: dict[object, ModuleType] = {}

    def load_inline(
        self,
        name: str,
        cpp_sources: str | Sequence[str],
        cuda_sources: str | Sequence[str] | None = None,
        sycl_sources: object = None,
        functions: str | Sequence[str] | Mapping[str, str] | None = None,
        extra_cflags: Sequence[str] | None = None,
        extra_cuda_cflags: Sequence[str] | None = None,
        *_linking_and_logging: object,
        is_python_module: bool = True,
        **_more_of_the_same: object,
    ) -> ModuleType:
        if sycl_sources or not is_python_module:
            self._reporter.unsupported("load_inline with SYCL, or with is_python_module=False,")
        bindings = "\n".join([*_as_list(cpp_sources), *_module_definition(functions)])
        location = self._reporter.location()
        kernels = CudaSource("\n".join(_as_list(cuda_sources)), tuple(extra_cuda_cflags or ()), location)
        key = (name, bindings, kernels, tuple(extra_cflags or ()))
        if key not in self._built:
            with self._reported():
                self._built[key] = self._build(name, bindings, extra_cflags or (), kernels)
        return self._built[key]

    def load_file(self, number: int, name: str, wrapper: str) -> ModuleType:
        """The host side of source `number`, a file, with `wrapper` after it to define the module."""
        source, folder = self.sources[number], self._folder / name
        folder.mkdir(parents=True)
        with self._reported():
            options = [f"-DTORCH_EXTENSION_NAME={name}_own", *host_flags(source.flags, source.location)]
            options += [*(f"-I{each}" for each in source.include_dirs), "-ffunction-sections"]
            text = f'#include "{source.path}"\n{wrapper}'
            if (output := self._compile(folder / _KERNELS, text, options, source.uses_torch)) is not None:
                raise compile_error(output, (), self._reporter.location(), source.roots)
            library = self._link(folder, [folder / f"{_KERNELS}.o"], source.location)
            self._runtime.loading = number
            module = self._import(name, library, source.location)
        file = Path(source.path).name
        lines = tuple(Location(file, line + 1) for line in range(source.text.count("\n") + 1))
        self._reporter.libraries.append(self._describe(library, {file: lines}))
        return module

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except UnsupportedError as error:
            self._reporter.finish(Failure(True, error.message, next(iter(error.locations), None)))
        except InputError as error:
            self._reporter.finish(Failure(False, str(error), None))

    def _build(self, name: str, bindings: str, flags: Sequence[str], kernels: CudaSource) -> ModuleType:
        location = kernels.location
        if not name.isidentifier():
            raise input_error(f"the extension's name {name!r} is not an identifier", location)
        folder = self._folder / str(len(self.sources))
        folder.mkdir(parents=True)
        units = {_BINDINGS: (bindings, flags), _KERNELS: (kernels.text, kernels.flags)}
        file = self._reporter.running_file()
        lines = {unit: locate_lines(text, file, location) for unit, (text, _) in units.items()}

        with ThreadPoolExecutor() as pool:
            failures = {}
            for unit, (text, unit_flags) in units.items():
                options = [f"-DTORCH_EXTENSION_NAME={name}", *host_flags(unit_flags, location)]
                failures[unit] = pool.submit(self._compile, folder / unit, text, options)
        for unit in (_KERNELS, _BINDINGS):
            if (output := failures[unit].result()) is not None:
                raise compile_error(output, lines[unit], location)
        if "__cudaRegisterFunction" in self._symbols("--undefined-only", folder / f"{_BINDINGS}.o"):
            raise input_error("cpp_sources holds a kernel, which belongs in cuda_sources", location)
        library = self._link(folder, [folder / f"{unit}.o" for unit in units], location)

        self._runtime.loading = len(self.sources)
        self.sources.append(kernels)
        module = self._import(name, library, location)
        self._reporter.libraries.append(self._describe(library, lines))
        return module

    def _compile(self, path: Path, text: str, options: list[str], uses_torch: bool = True) -> str | None:
        """The compiler's output, if it fails. Tries the smallest set of headers that may do."""

        def attempt(header: str, *more: str) -> str | None:
            include = "-include-pch" if uses_torch else "-include"
            command = [word for word in self._tools.host_command if uses_torch or word not in TORCH_DEFINES]
            command += [include, f"{self._tools.folder}/{header}", *more]
            command += [*options, "-fno-caret-diagnostics", "-ferror-limit=1"]
            command += ["-c", path.name, "-o", f"{path.name}.o"]
            result = subprocess.run(
                command, cwd=path.parent, capture_output=True, text=True, errors="replace"
            )
            return result.stderr if result.returncode != 0 else None

        path.write_text(f"{text}\n", encoding="utf-8")
        if not uses_torch:
            return attempt("include/kernlark_nvcc.h")
        output = attempt("bindings.pch" if _USES_PYTHON.search(text) else "host.pch")
        if output is not None and _NEEDS_MORE_OF_TORCH.search(output):
            return attempt("bindings.pch", f"-D{ALL_OF_TORCH}", "-include", "torch/extension.h")
        return output

    def _link(self, folder: Path, objects: list[Path], location: Location | None) -> Path:
        objects = [*objects, Path(self._tools.folder, "cudart.o")]
        missing = self._symbols("--undefined-only", *objects) - self._symbols("--defined-only", *objects)
        stubs = [
            f'void {symbol}() {{ kernlark_unmodelled("{symbol}"); }}'
            for symbol in sorted(filter(_UNRECORDED.fullmatch, missing))
        ]
        if stubs:
            objects.append(folder / "stubs.cpp")
            objects[-1].write_text(
                'extern "C" { void kernlark_unmodelled(const char*);' + "".join(stubs) + "}"
            )
        library = folder / "extension.so"
        # -Bsymbolic, or a CUDA build of PyTorch would supply the real runtime in place of the recording one.
        options = [*self._tools.link_options, "-Wl,-Bsymbolic", "-Wl,--no-as-needed"]
        # Only what is used may stay of bindings.o: the rest refers to symbols that PyTorch hides.
        (exports := folder / "exports").write_text("{ global: PyInit_*; local: *; };")
        options += [f"-Wl,--version-script={exports}", "-Wl,--gc-sections"]
        options += [f"{self._tools.folder}/{name}" for name in ("bindings.o", "pytorch.so")]
        options += [
            "-Wl,--defsym=kernlark_data=ADDR(.data)",
            "-Wl,--defsym=kernlark_end=ADDR(.bss)+SIZEOF(.bss)",
        ]
        command = [*self._tools.cpp_command, *map(str, objects), *options, "-o", str(library)]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if result.returncode != 0:
            cause = re.search(r"multiple definition of [^;]*", result.stderr)
            raise input_error(f"link error: {cause[0] if cause else result.stderr}", location)
        return library

    def _symbols(self, kind: str, *objects: Path) -> set[str]:
        command = [f"{self._tools.binutils}nm", "--portability", "--extern-only", kind, *map(str, objects)]
        return set(re.findall(r"^(\w+) ", subprocess.check_output(command, text=True), re.MULTILINE))

    def _import(self, name: str, library: Path, location: Location | None) -> ModuleType:
        specification = importlib.util.spec_from_file_location(name, library)
        assert specification and specification.loader
        try:
            module = importlib.util.module_from_spec(specification)
            specification.loader.exec_module(module)
        except ImportError as error:
            cause = str(error).removeprefix(f"{library}: ")
            readable = subprocess.check_output([f"{self._tools.binutils}c++filt"], input=cause, text=True)
            raise input_error(f"the extension does not load: {readable}", location) from error
        return module

    def _describe(self, library: Path, lines: dict[str, tuple[Location | None, ...]]) -> Library:
        def symbol_address(name: str) -> int:
            return int(re.findall(rf"^{name} \w (\w+)", table, re.MULTILINE)[0], 16)

        table = subprocess.check_output([f"{self._tools.binutils}nm", "--portability", library], text=True)
        mappings = Path("/proc/self/maps").read_text().splitlines()
        base = min(int(line.split("-")[0], 16) for line in mappings if line.endswith(str(library)))
        addr2line = subprocess.Popen(
            [f"{self._tools.binutils}addr2line", "-e", library],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        statics = range(base + symbol_address("kernlark_data"), base + symbol_address("kernlark_end"))
        return Library(base, statics, lines, addr2line)


def _as_list(items: str | Sequence[str] | Mapping[str, str] | None) -> list[str]:
    return [items] if isinstance(items, str) else list(items or ())


def _module_definition(functions: str | Sequence[str] | Mapping[str, str] | None) -> list[str]:
    if functions is None:
        return []
    bind = 'm.def("{0}", torch::wrap_pybind_function({0}), "");'.format
    return ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {", *map(bind, _as_list(functions)), "}"]
