"""Tasks of any size: a vector add, the examples' tiled matmul, and a stencil of any number of taps."""

import re
from dataclasses import dataclass
from pathlib import Path

_MATMUL = Path(__file__).resolve().parents[2] / "examples" / "matmul"
_TILE, _THREADS = 16, 256

_PROBLEM = """import torch

class Model(torch.nn.Module):
    def forward(self, a, b):
{body}

def get_inputs():
    return [torch.randn({size}), torch.randn({size})]

def get_init_inputs():
    return []
"""
_SOLUTION = '''import torch
from torch.utils.cpp_extension import load_inline

CUDA = r"""
#include <torch/extension.h>

__global__ void map_kernel(const float* a, const float* b, float* c, int n) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {{
{body}
    }}
}}

torch::Tensor run(torch::Tensor a, torch::Tensor b) {{
    int n = {cells};
    auto c = torch::empty({{n}}, a.options());
    map_kernel<<<(n + 255) / 256, 256>>>(a.data_ptr<float>(), b.data_ptr<float>(), c.data_ptr<float>(), n);
    return c;
}}
"""
extension = load_inline("mapped", "torch::Tensor run(torch::Tensor, torch::Tensor);", CUDA, functions=["run"])

class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        return extension.run(a, b)
'''


@dataclass(frozen=True)
class Task:
    """The kernel takes `a`, `b` and `c`, all of `shape`, and then `integers`. `c` is `formula`."""

    problem: str
    solution: str
    formula: str = ""
    shape: tuple[int, ...] = ()
    grid: tuple[int, ...] = ()
    block: tuple[int, ...] = ()
    integers: tuple[int, ...] = ()

    def write(self, folder: Path) -> tuple[Path, Path]:
        (problem := folder / "problem.py").write_text(self.problem)
        (solution := folder / "solution.py").write_text(self.solution)
        return problem, solution


def vector_add(size: int) -> Task:
    problem = _PROBLEM.format(body="        return a + b", size=size)
    solution = _SOLUTION.format(body="        c[i] = a[i] + b[i];", cells=size)
    return Task(problem, solution, "a + b", (size,), (-(-size // _THREADS), 1, 1), (_THREADS, 1, 1), (size,))


def matmul(size: int) -> Task:
    problem = re.sub(r"M, K, N = .*", f"M = K = N = {size}", (_MATMUL / "problem.py").read_text())
    solution, blocks = (_MATMUL / "tiled.py").read_text(), size // _TILE
    return Task(
        problem, solution, "a @ b", (size, size), (blocks, blocks, 1), (_TILE, _TILE, 1), (size, size)
    )


def stencil(taps: int, size: int = 1 << 16) -> Task:
    """Each tap is a load and a multiply-add of its own, so the code's length follows `taps`."""
    body = f"        return torch.conv1d(a.view(1, 1, -1), b[:{taps}].view(1, 1, -1)).flatten()"
    lines = ["float sum = 0;", *(f"sum += a[i + {tap}] * b[{tap}];" for tap in range(taps)), "c[i] = sum;"]
    kernel = "\n".join(f"        {line}" for line in lines)
    return Task(_PROBLEM.format(body=body, size=size), _SOLUTION.format(body=kernel, cells=size - taps + 1))
