"""A model-written matrix product with ragged edges, grouped tiles and two configurations."""

import torch
import triton
import triton.language as tl


@triton.autotune(
    [triton.Config({"BM": 64, "BN": 64, "BK": 32}), triton.Config({"BM": 128, "BN": 32, "BK": 64})],
    key=["M", "N", "K"],
)
@triton.jit
def matmul(A, B, C, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    row, column = tl.swizzle2d(tl.program_id(0), tl.program_id(1), tl.cdiv(M, BM), tl.cdiv(N, BN), 8)
    m = (row * BM + tl.arange(0, BM))[:, None]
    n = (column * BN + tl.arange(0, BN))[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, K, BK):
        k = start + tl.arange(0, BK)
        a = tl.load(A + m * K + k[None, :], mask=(m < M) & (k[None, :] < K), other=0.0)
        b = tl.load(B + k[:, None] * N + n, mask=(k[:, None] < K) & (n < N), other=0.0)
        total = tl.dot(a, b, total)
    tl.store(C + m * N + n, tl.maximum(total, 0.0), mask=(m < M) & (n < N))


class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        (m, k), n = a.shape, b.shape[1]
        c = a.new_empty(m, n)
        matmul[lambda meta: (triton.cdiv(m, meta["BM"]), triton.cdiv(n, meta["BN"]))](a, b, c, m, n, k)
        return c
