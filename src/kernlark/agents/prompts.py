"""What a model that writes kernels is told."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from kernlark.agents.messages import Opening
from kernlark.report.result import Result

Language = Literal["cuda", "triton"]

_RULES = """\
You write fast GPU kernels that a verifier proves equal to a PyTorch reference.

Reply with one Python file, whole, in one ```python block. It defines `ModelNew`, a torch.nn.Module with the
constructor and the `forward` arguments of the reference's `Model`. Create its parameters as `Model` does: the
same layers, under the same names, in the same order.

The verifier does not test. It proves, at the given shapes, for all real inputs, all parameter values and all
thread schedules, that the kernels have no race, no out-of-bounds or uninitialised access and no divergent
barrier, leave the inputs alone, and give the reference's output. If it cannot, you get its finding, and reply
with the whole file again.

- An approximation is wrong: use erf for an exact GELU, and write constants to full float precision. Add no
  epsilon and no cut-off that the reference lacks.
- Inputs may be negative, whatever `get_inputs` draws. Weights and biases may hold any values.
- Warps do not run in lockstep. Put a barrier between a write and another thread's read, and before a shared
  cell is used again.
- Use 64-bit indices where a tensor has 2^31 elements or more.
- These can be proved: grid-stride loops, tiles in shared memory and registers, vector loads, tree and shuffle
  reductions, atomic adds whose result is unused, online softmax, and several launches.
- These cannot: addresses or loop bounds that depend on float data, compare-and-swap loops, bit tricks on
  floats, reading a tensor on the host (`.item()`), a second stream, cuDNN, CUTLASS, wgmma and TMA.
"""

_FORMS = {
    "cuda": '''\
Write CUDA, in this form:

```python
import torch
from torch.utils.cpp_extension import load_inline

CUDA = r"""
__global__ void twice_kernel(const float* x, float* y, long n) {
    long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2.0f * x[i];
}

torch::Tensor twice(torch::Tensor x) {
    auto y = torch::empty_like(x);
    twice_kernel<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
    return y;
}
"""
extension = load_inline("twice", "torch::Tensor twice(torch::Tensor x);", CUDA, functions=["twice"])


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return extension.twice(x.contiguous())
```
''',
    "triton": """\
Write Triton, in this form. Every autotuner configuration is verified, so give few or none.

```python
import torch
import triton
import triton.language as tl


@triton.jit
def twice_kernel(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, 2.0 * tl.load(x + i, mask=i < n), mask=i < n)


class ModelNew(torch.nn.Module):
    def forward(self, x):
        x = x.contiguous()
        y = torch.empty_like(x)
        twice_kernel[(triton.cdiv(x.numel(), 1024),)](x, y, x.numel(), BLOCK=1024)
        return y
```
""",
}
LANGUAGES = tuple(_FORMS)

_WORK = {
    "some": "PyTorch may keep some of the reference's operators as they are, such as a convolution, but your "
    "kernels must take over at least one wholly. Call no PyTorch operator that the reference does not.",
    "all": "Your kernels must do all the arithmetic. PyTorch may only allocate, copy, fill and convert.",
}
_ARITHMETIC = {
    "exact": "Arithmetic is on real numbers, so you may use any algebraic identity, and sum in any order.",
    "reordered": "Arithmetic is IEEE float32. Round where the reference does, and use no algebraic identity "
    "and no fast intrinsic. You may sum in any order, and fuse multiply-adds.",
    "bit_exact": "Arithmetic is IEEE float32, and the bits must be the reference's. Round where it does, sum "
    "in index order, and let no multiply and add be fused.",
}
_SETTINGS = {
    "arch": "The GPU's architecture",
    "mode": "The mode of both models",
    "sizes": "These constants of the reference are overridden",
    "accept": "The reference is rewritten with these approximations, which you must use",
    "assume": "You may assume",
    "params": "The values of the parameters",
    "forbid": "Forbidden",
}


def opening(problem: str, probe: Result, language: Language, options: Mapping[str, Any]) -> Opening:
    """`probe` is a result that holds the problem's shapes, and `options` are the keywords of `verify`."""
    arithmetic = options.get("grade", "reordered") if options.get("arith") == "float32" else "exact"
    system = "\n".join([_RULES, _FORMS[language], _ARITHMETIC[arithmetic], _WORK[options["require_kernels"]]])
    shapes = ", ".join(f"{each.name} {each.dtype}{list(each.shape)}" for each in probe.inputs)
    settings = [
        f"{label}: {json.dumps(options[name])}" for name, label in _SETTINGS.items() if options.get(name)
    ]
    parts = ["The reference:", f"```python\n{problem.strip()}\n```", f"Inputs and parameters: {shapes}"]
    return Opening(system, "\n\n".join([*parts, "\n".join(settings)]).strip())
