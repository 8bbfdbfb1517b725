"""FlashInfer's act_and_mul_kernel, in Llama 3 8B's MLP, launched as silu_and_mul launches it."""

import torch
import torch.nn.functional as F

import kernlark

flashinfer = kernlark.load(
    "flashinfer_silu.cu",
    include_dirs=["flashinfer/data/include"],
    defines=["FLASHINFER_ENABLE_BF16"],
    flags=["--use_fast_math"],
)

TOKENS, WIDTH = 2048, 14336


class Model(torch.nn.Module):
    def forward(self, x):
        return F.silu(x[:, :WIDTH]) * x[:, WIDTH:]


class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = x.new_empty(TOKENS, WIDTH)
        kernel = flashinfer["flashinfer::activation::act_and_mul_kernel<nv_bfloat16, silu, 8>"]
        kernel[TOKENS, 256](out, x, WIDTH)
        return out


def get_inputs():
    return [torch.randn(TOKENS, 2 * WIDTH, dtype=torch.bfloat16)]


def get_init_inputs():
    return []
