"""The precompiled header and the recording runtime, built once for each build of PyTorch."""

import hashlib
import inspect
import logging
import platform
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from importlib import metadata, util
from pathlib import Path

from kernlark.errors import InputError
from kernlark.toolchain import clang, nvcc, precompiled
from kernlark.toolchain.cache import build_entry, find_entry
from kernlark.toolchain.progress import reporting

_NATIVE = Path(__file__).with_name("native")

# What `load_inline` always gives to nvcc.
TORCH_DEFINES = (
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
)
# The precompiled headers hold the usual part of these. This macro asks for the rest.
ALL_OF_TORCH = "KERNLARK_ALL_OF_TORCH"
_TORCH_HEADERS = ("torch/all.h", "torch/extension.h", "torch/torch.h")
_STREAM_HEADERS = (
    "ATen/cuda/CUDAContext.h",
    "ATen/cuda/CUDAContextLight.h",
    "ATen/cuda/Exceptions.h",
    "c10/cuda/CUDAException.h",
    "c10/cuda/CUDAFunctions.h",
    "c10/cuda/CUDAGuard.h",
    "c10/cuda/CUDAStream.h",
)
# Including one of these is harmless. Using the library then fails to compile, and is reported by name.
_EMPTY_HEADERS = (
    "cudnn.h",
    "curand.h",
    "curand_kernel.h",
    "curand_mtgp32_kernel.h",
    "texture_fetch_functions.h",
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recorder:
    """Where the tools of a capture are. Paths are text, since this is passed to the sandbox as JSON."""

    folder: str
    clang_prefix: str
    binutils: str
    cuda: str
    torch: str
    python_headers: str

    @property
    def compiler(self) -> str:
        return f"{self.clang_prefix}/bin/clang++"

    @property
    def readable(self) -> list[Path]:
        paths = (self.folder, self.clang_prefix, self.cuda, self.torch, self.python_headers)
        return [Path(path) for path in paths]

    @property
    def include_options(self) -> list[str]:
        folders = (
            f"{self.folder}/include",
            f"{self.torch}/include",
            f"{self.torch}/include/torch/csrc/api/include",
            self.python_headers,
            f"{self.cuda}/include",
            f"{self.cuda}/include/cccl",
        )
        return [f"-I{folder}" for folder in folders]

    @property
    def cpp_command(self) -> list[str]:
        return [self.compiler, "-std=c++20", "-O0", "-w", "-fPIC", *self.include_options]

    @property
    def host_command(self) -> list[str]:
        """Compiles the host side of a CUDA file."""
        return [
            *self.cpp_command,
            *TORCH_DEFINES,
            *("-x", "cuda", "--cuda-host-only", "-nocudainc", "-nocudalib"),
            *("-Xclang", "-fcuda-allow-variadic-functions", "-Wno-c++11-narrowing", "-Wno-register"),
            # With C++20's modules on, a precompiled header's host and device overloads are merged.
            *("-Xclang", "-fno-cxx-modules"),
            # The launch calls of this old version give the size of each argument; later ones do not.
            *("-Xclang", "-target-sdk-version=9.0"),
            # clang registers the kernels' names only if it has some device binary to embed.
            *("-Xclang", "-fcuda-include-gpubinary", "-Xclang", f"{self.folder}/empty.fatbin"),
            # Padding in a struct argument would otherwise differ from one capture to the next.
            "-ftrivial-auto-var-init=zero",
            "-gline-tables-only",
        ]

    @property
    def link_options(self) -> list[str]:
        return ["-shared", f"-L{self.torch}/lib", f"-Wl,-rpath,{self.torch}/lib", "-lc10"]


def find() -> Recorder | None:
    compiler = clang.find()
    if not (compiler and nvcc.find() and find_python_headers() and util.find_spec("torch")):
        return None
    folder = find_entry(_entry_name(compiler))
    return _describe(folder, compiler) if folder else None


def install() -> Recorder:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise InputError("capture needs Linux on x86-64")
    compiler = clang.install()
    with reporting("precompiling PyTorch's headers"):
        folder = build_entry(_entry_name(compiler), lambda folder: _build(_describe(folder, compiler)))
    return _describe(folder, compiler)


def find_python_headers() -> Path | None:
    folder = Path(sysconfig.get_path("include"))
    return folder.resolve() if (folder / "Python.h").exists() else None


def require_python_headers() -> Path:
    if found := find_python_headers():
        return found
    raise InputError("Python.h is missing: install Python's headers (python3-dev on Debian and Ubuntu)")


def _torch_folder() -> Path:
    spec = util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise InputError("PyTorch is not installed")
    return Path(spec.origin).resolve().parent


def _describe(folder: Path, compiler: clang.Clang) -> Recorder:
    return Recorder(
        folder=str(folder),
        clang_prefix=str(compiler.prefix),
        binutils=compiler.binutils,
        cuda=str(nvcc.require().parent.parent),
        torch=str(_torch_folder()),
        python_headers=str(require_python_headers()),
    )


def _entry_name(compiler: clang.Clang) -> str:
    """Changes whenever clang would find the precompiled header stale, as after a reinstall."""
    tools = _describe(Path(), compiler)
    headers = (
        tools.compiler,
        f"{tools.torch}/include/torch/extension.h",
        f"{tools.cuda}/include/cuda_runtime.h",
        f"{tools.cuda}/include/crt/host_config.h",
        f"{tools.cuda}/include/cccl/thrust/complex.h",
        f"{tools.python_headers}/Python.h",
    )
    times = [Path(header).stat().st_mtime_ns for header in headers]
    sources = [path.read_bytes() for path in sorted(_NATIVE.rglob("*")) if path.is_file()]
    sources.append(inspect.getsource(_build).encode())
    identity = repr((tools, tools.host_command, _stand_in_headers(), times, sources))
    return f"recorder-torch{metadata.version('torch')}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


def _stand_in_headers() -> dict[str, str]:
    return {
        **{name: f"#ifdef {ALL_OF_TORCH}\n#include_next <{name}>\n#endif\n" for name in _TORCH_HEADERS},
        **dict.fromkeys(_STREAM_HEADERS, "#include <kernlark_streams.h>\n"),
        **dict.fromkeys(_EMPTY_HEADERS, ""),
    }


def _build(tools: Recorder) -> None:
    _log.info("precompiling PyTorch's headers (once; about a minute)")
    folder = Path(tools.folder)
    shutil.copytree(_NATIVE / "include", folder / "include", copy_function=shutil.copyfile)
    for name, text in _stand_in_headers().items():
        header = folder / "include" / name
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(text)
    (folder / "empty.fatbin").touch()
    precompile = [*tools.host_command, "-S", "-Xclang", "-emit-pch", "-fpch-instantiate-templates"]
    on_host = ["-include-pch", f"{folder}/host.pch"]
    # pybind11's inline functions are compiled once, into bindings.o, and not again for each extension.
    code_apart = ["-Xclang", "-fmodules-codegen"]
    # pytorch.so only depends on these. To link against it spares the linker their long symbol tables.
    torch = ["-Wl,--no-as-needed", "-ltorch_cpu", "-ltorch_python"]
    for command in (
        [*tools.cpp_command, "-c", f"{_NATIVE}/cudart.cpp", "-o", "cudart.o"],
        [*tools.cpp_command, f"{_NATIVE}/support.cpp", *tools.link_options, "-o", "support.so"],
        [*precompile, f"{folder}/include/kernlark_host.h", "-o", "host.pch"],
        [*precompile, *on_host, *code_apart, f"{folder}/include/kernlark_bindings.h", "-o", "bindings.pch"],
        [*tools.cpp_command, "-c", "bindings.pch", "-o", "bindings.o"],
        [f"{tools.binutils}strip", "--strip-debug", "bindings.o"],
        [*tools.cpp_command, "-x", "c++", "/dev/null", *tools.link_options, *torch, "-o", "pytorch.so"],
    ):
        # A clean environment, as in the sandbox: CPATH and the like would change the header.
        result = subprocess.run(command, cwd=folder, env={"PATH": "/usr/bin:/bin"}, capture_output=True)
        if result.returncode != 0:
            lines = result.stderr.decode(errors="replace").splitlines()
            cause = next((line for line in lines if "error" in line), f"exit code {result.returncode}")
            raise InputError(f"cannot build {command[-1]}: {cause}")
        if command[-1].endswith(".pch"):
            precompiled.drop_deferred_checks(folder / command[-1])
