"""FlashInfer's RMSNormKernel, in Llama 3 8B, launched as RMSNorm launches it."""

import torch
import torch.nn.functional as F

import kernlark

flashinfer = kernlark.load(
    "flashinfer/data/include/flashinfer/norm.cuh",
    include_dirs=["flashinfer/data/include"],
    defines=["FLASHINFER_ENABLE_BF16"],
    flags=["--use_fast_math"],
)

TOKENS, HIDDEN, EPSILON = 2048, 4096, 1e-5


class Model(torch.nn.Module):
    def forward(self, x, weight):
        return F.rms_norm(x, (HIDDEN,), weight, EPSILON)


class ModelNew(torch.nn.Module):
    def forward(self, x, weight):
        out = torch.empty_like(x)
        kernel = flashinfer["flashinfer::norm::RMSNormKernel<8, nv_bfloat16>"]
        kernel[TOKENS, (32, 16), 16 * 4](x, weight, out, HIDDEN, HIDDEN, HIDDEN, 0.0, EPSILON)
        return out


def get_inputs():
    return [torch.randn(TOKENS, HIDDEN, dtype=torch.bfloat16), torch.randn(HIDDEN, dtype=torch.bfloat16)]


def get_init_inputs():
    return []
