"""llm.c's gelu_forward_kernel2, in GPT-2's MLP."""

import torch
import torch.nn.functional as F

import kernlark

llmc = kernlark.load("dev/cuda/gelu_forward.cu")

B, T, C = 8, 1024, 4 * 768


class Model(torch.nn.Module):
    def forward(self, x):
        return F.gelu(x, approximate="tanh")


class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = torch.empty_like(x)
        llmc.gelu_forward2(out, x, B * T * C, 512)
        return out


def get_inputs():
    return [torch.randn(B, T, C, dtype=torch.bfloat16)]


def get_init_inputs():
    return []
