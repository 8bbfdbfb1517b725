"""SGLang's _per_token_quant_int8, on Llama 3 8B's activations."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

import torch

# The kernel's module imports the whole server, to ask which device there is.
utilities = SimpleNamespace(is_cpu=bool, is_cuda=bool, is_hip=bool, is_xpu=bool)
sys.modules |= {"sglang": ModuleType("sglang"), "sglang.srt.utils": utilities}
folder = next(Path(entry) for entry in sys.path if Path(entry, "sglang").is_dir())
sys.path.append(str(folder / "sglang/kernels/ops/quantization"))
int8_kernel = import_module("int8_kernel")

TOKENS, HIDDEN = 2048, 4096


class Model(torch.nn.Module):
    def forward(self, x):
        largest = x.float().abs().amax(-1, keepdim=True).clamp(min=1e-10)
        scaled = x.float() * (127 / largest)
        # Halves are rounded away from zero, and torch.round takes them to an even number.
        rounded = torch.where(scaled < 0, -torch.floor(0.5 - scaled), torch.floor(scaled + 0.5))
        return rounded.to(torch.int8), largest / 127


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return int8_kernel.per_token_quant_int8(x)


def get_inputs():
    return [torch.randn(TOKENS, HIDDEN, dtype=torch.bfloat16)]


def get_init_inputs():
    return []
