"""Liger's _rms_norm_forward_kernel, in Llama 3 8B."""

import torch
import torch.nn.functional as F
from liger_kernel.ops.rms_norm import rms_norm_forward

TOKENS, HIDDEN, EPSILON = 2048, 4096, 1e-5


class Model(torch.nn.Module):
    def forward(self, x, weight):
        return F.rms_norm(x, (HIDDEN,), weight, EPSILON), torch.rsqrt(x.float().pow(2).mean(-1) + EPSILON)


class ModelNew(torch.nn.Module):
    def forward(self, x, weight):
        out, _, rstd, *_ = rms_norm_forward(x, weight, EPSILON, 0.0, "llama", None)
        return out, rstd


def get_inputs():
    return [torch.randn(TOKENS, HIDDEN, dtype=torch.bfloat16), torch.randn(HIDDEN, dtype=torch.bfloat16)]


def get_init_inputs():
    return []
