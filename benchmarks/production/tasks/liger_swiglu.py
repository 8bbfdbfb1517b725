"""Liger's _swiglu_forward_kernel, in Llama 3 8B's MLP."""

import torch
import torch.nn.functional as F
from liger_kernel.ops.swiglu import swiglu_forward

TOKENS, WIDTH = 2048, 14336


class Model(torch.nn.Module):
    def forward(self, gate, up):
        return F.silu(gate) * up


class ModelNew(torch.nn.Module):
    def forward(self, gate, up):
        return swiglu_forward(gate, up)[2]


def get_inputs():
    return [torch.randn(TOKENS, WIDTH, dtype=torch.bfloat16) for _ in range(2)]


def get_init_inputs():
    return []
