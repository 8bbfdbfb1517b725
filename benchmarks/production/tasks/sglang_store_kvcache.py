"""SGLang's store_kvcache_kernel, in Llama 3 8B. The slots are distinct."""

import torch
from numpy import int64

import kernlark

sglang = kernlark.load(
    "sglang/kernels/jit/csrc/elementwise/kvcache.cuh",
    include_dirs=["sglang/kernels/jit/include", "tvm_ffi/include"],
    defines={"SGL_CUDA_ARCH": 800},
)

TOKENS, WIDTH, SLOTS = 2048, 8 * 128, 65536


class Model(torch.nn.Module):
    def forward(self, k, v, k_cache, v_cache, slots):
        k_cache[slots], v_cache[slots] = k, v
        return k_cache, v_cache


class ModelNew(torch.nn.Module):
    def forward(self, k, v, k_cache, v_cache, slots):
        row = int64(2 * WIDTH)
        settings = (
            k,
            v,
            k_cache,
            v_cache,
            slots,
            row,
            row,
            row,
            row,
            int64(1),
            TOKENS,
            int64(SLOTS),
            int64(-1),
        )
        sglang[f"sglang::store_kvcache_kernel<{row}, {row}, 32, false, int64_t>"][TOKENS // 8, (32, 8)](
            settings
        )
        return k_cache, v_cache


def get_inputs():
    return [
        *(torch.randn(rows, WIDTH, dtype=torch.bfloat16) for rows in (TOKENS, TOKENS, SLOTS, SLOTS)),
        torch.randperm(SLOTS)[:TOKENS].clone(),
    ]


def get_init_inputs():
    return []
