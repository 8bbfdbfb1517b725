"""SGLang's rotary_embedding_kernel, in Llama 3 8B, launched as RotaryEmbeddingKernel launches it."""

import torch

import kernlark

sglang = kernlark.load(
    "sglang/kernels/jit/csrc/elementwise/pos_enc.cuh",
    include_dirs=["sglang/kernels/jit/include", "tvm_ffi/include"],
    defines={"SGL_CUDA_ARCH": 800},
)

TOKENS, HEADS, KV_HEADS, SIZE, POSITIONS = 2048, 32, 8, 128, 8192


class Model(torch.nn.Module):
    def forward(self, positions, query, key, cache):
        cos, sin = cache[positions][:, None].chunk(2, -1)
        for heads in (query, key):
            x, y = heads.chunk(2, -1)
            heads.copy_(torch.cat([x * cos - y * sin, y * cos + x * sin], -1))
        return query, key


class ModelNew(torch.nn.Module):
    def forward(self, positions, query, key, cache):
        kernel = sglang["sglang::rotary_embedding_kernel<nv_bfloat16, true>"]
        kernel[TOKENS, 512](
            positions, query, key, cache, SIZE, HEADS * SIZE, KV_HEADS * SIZE, SIZE, HEADS, KV_HEADS, SIZE
        )
        return query, key


def get_inputs():
    return [
        torch.randint(POSITIONS, (TOKENS,)),
        torch.randn(TOKENS, HEADS, SIZE, dtype=torch.bfloat16),
        torch.randn(TOKENS, KV_HEADS, SIZE, dtype=torch.bfloat16),
        torch.randn(POSITIONS, SIZE, dtype=torch.bfloat16),
    ]


def get_init_inputs():
    return []
