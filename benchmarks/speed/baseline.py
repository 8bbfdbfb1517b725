"""What a test costs before it can start: nvcc on a solution's CUDA source, as `load_inline` runs it."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.speed.meter import Cost, measure
from kernlark.capture import Source
from kernlark.capture.session import record
from kernlark.deadline import Deadline
from kernlark.toolchain import recorder

_PRELUDE = "#include <torch/types.h>\n#include <cuda.h>\n#include <cuda_runtime.h>\n"
_CAP = 1800


def compile_cost(problem: Path, solution: Path) -> Cost | None:
    """Of the first extension. Its `main.cpp` and the link are left out. None if nvcc fails on it."""
    capture = record(Source.read(problem), Source.read(solution), "sm_80", Deadline.after(600), "train")
    if not capture.recording.sources:
        return None
    source, tools = capture.recording.sources[0], capture.job.tools
    # Not the first folder, which has kernlark's short stand-ins for PyTorch's headers.
    includes = tools.include_options[1:]
    command = [f"{tools.cuda}/bin/nvcc", "-ccbin", shutil.which("g++") or tools.compiler, *includes]
    command += ["-std=c++20", "-arch=sm_80", "--expt-relaxed-constexpr", "--compiler-options", "-fPIC"]
    command += ["-DTORCH_EXTENSION_NAME=baseline", "-DTORCH_API_INCLUDE_EXTENSION_H", *recorder.TORCH_DEFINES]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cuda.cu").write_text(_PRELUDE + source.text)
        cost, code, _ = measure([*command, *source.flags, "-c", "cuda.cu"], _CAP, Path(folder))
    return cost if code == 0 else None
