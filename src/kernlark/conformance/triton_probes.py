"""Small Triton kernels, model-written. This file is captured as a solution, and run by Triton's interpreter.

Each reads `X` and `Y`, which hold multiples of 1/4 from -4 to 4, and writes some of `Out`.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def tile(ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@triton.jit
def masks(X, Y, Out, n):
    i = tl.program_id(1) * 128 + tl.arange(64, 128) - 64 + 64 * tl.program_id(0)
    x = tl.load(X + i + 3, mask=i < n, other=-1.5)
    y = tl.load(Y + 255 - i, mask=(i % 3 == 0) | (i >= 200), other=x)
    tl.store(Out + i, x * 16 + y + tl.num_programs(1), mask=(i % 5 != 1) ^ (i == 6))


@triton.jit
def integers(X, Y, Out, n):
    i = tl.arange(0, 32)
    a, u = i * 7 - n, (i - 9).to(tl.uint32)
    tl.store(Out + i, a // 5 * 64 + a % 5)
    tl.store(Out + 32 + i, (a >> 2) * 1024 + (i << 3) + (u >> 29))
    tl.store(Out + 64 + i, (a & 45) + (a | 6) * 64 + (a ^ i) * 32768)
    tl.store(Out + 96 + i, tl.minimum(a, 3) + tl.maximum(a, -20) * 256 + tl.abs(a) * 65536)
    tl.store(Out + 128 + i, (a * 0x3000_0001 >> 20) + (a.to(tl.int64) * 0x3000_0001 >> 33).to(tl.int32))
    tl.store(Out + 160 + i, a.to(tl.int8).to(tl.int32) + a.to(tl.uint8).to(tl.int32) * 512)
    tl.store(Out + 192 + i, (u < 5).to(tl.int32) + 2 * (a <= 1) + 4 * (a > i) + u % 7 * 8)
    tl.store(Out + 224 + i.to(tl.int64), tl.umulhi(u, u) % 1000 + u // 0x1000_0000 * 1000)


@triton.jit
def floats(X, Y, Out, n):
    i = tl.arange(0, 32)
    x, y = tl.load(X + i), tl.load(Y + i)
    tl.store(Out + i, tl.fma(x, y, -x) / 8)
    tl.store(Out + 32 + i, tl.minimum(x, y) + 64 * tl.maximum(x, y) + tl.abs(x) * 4096)
    tl.store(Out + 64 + i, tl.where(x < y, 1, 0) + 2 * (x >= 1) + 4 * (x != y) + 8 * (x == x * x))
    tl.store(Out + 96 + i, tl.clamp(x, -1.0, 2.5) + x.to(tl.float16).to(tl.float64).to(tl.float32) * 64)
    tl.store(Out + 128 + i, tl.exp(x) + tl.exp2(y) + tl.sigmoid(x))
    tl.store(Out + 160 + i, tl.log(x + 6) + tl.log2(y + 6) * 3 + tl.erf(x) + 1)
    tl.store(Out + 192 + i, tl.sqrt(x + 5) + tl.rsqrt(y + 5) + tl.div_rn(tl.sqrt_rn(y + 9), x + 5))
    tl.store(Out + 224 + i, tl.sin(x) + tl.cos(y) * 2 + 4)


@triton.jit
def shapes(X, Y, Out, n):
    x = tl.load(X + tile(4, 8))
    column, row = tl.load(Y + tl.arange(0, 4)), tl.load(Y + 9 + tl.arange(0, 8))
    tl.store(Out + tile(4, 8), x + column[:, None] * 64 + row[None, :] * 4096)
    tl.store(Out + 32 + tile(8, 4), tl.trans(x) + tl.reshape(x, (8, 4)) * 64 + tl.load(Y + n) * 4096)
    cube = tl.reshape(tl.load(X + tl.arange(0, 64)), (2, 4, 8))
    tl.store(Out + 64 + tl.arange(0, 64), tl.reshape(tl.permute(cube, (2, 0, 1)), (64,)))
    even, odd = tl.split(tl.load(Y + tile(16, 2)))
    tl.store(Out + 128 + tile(16, 2), tl.join(odd, even * 2))


@triton.jit
def reductions(X, Y, Out, n):
    cube = tl.reshape(tl.load(X + tl.arange(0, 64)), (2, 4, 8))
    tl.store(Out + tile(4, 8), tl.sum(cube, 0))
    tl.store(Out + 32 + tile(2, 8), tl.max(cube, 1))
    tl.store(Out + 48 + tile(2, 4), tl.min(cube, 2))
    tl.store(Out + 56, tl.sum(cube))
    y = tl.load(Y + tile(8, 16))
    tl.store(Out + 64 + tl.arange(0, 8), tl.argmax(y, 1))
    tl.store(Out + 80 + tl.arange(0, 16), tl.argmin(y, 0))
    tl.store(Out + 96 + tl.arange(0, 8), tl.sum((y > 0).to(tl.int32), 1) + tl.max(tile(8, 16) % 11, 1) * 64)
    tl.store(Out + 128 + tile(8, 16), y - tl.max(y, 1)[:, None] + 64 * tl.sum(y, 0, keep_dims=True))


@triton.jit
def scans(X, Y, Out, n):
    x = tl.load(X + tile(8, 8))
    tl.store(Out + tile(8, 8), tl.cumsum(x, 0))
    tl.store(Out + 64 + tile(8, 8), tl.cumsum(x, 1, reverse=True))
    tl.store(Out + 128 + tile(8, 4), tl.cumprod(tl.load(Y + tile(8, 4)), 1))
    tl.store(Out + 192 + tile(8, 8), tl.trans(tl.cumsum(x, 0, reverse=True)))


@triton.jit
def dots(X, Y, Out, n):
    a, b = tl.load(X + tile(4, 16)), tl.load(Y + tile(16, 8))
    tl.store(Out + tile(4, 8), tl.dot(a, b, tl.load(Y + tile(4, 8)), input_precision="ieee"))
    tl.store(Out + 32 + tile(8, 4), tl.trans(tl.dot(a.to(tl.float16), b.to(tl.float16))))
    left, right = tl.reshape(tl.load(X + tile(4, 16)), (2, 2, 16)), tl.reshape(b, (2, 16, 4))
    tl.store(Out + 64 + tl.arange(0, 16), tl.reshape(tl.dot(left, right, input_precision="ieee"), (16,)))


@triton.jit
def halved(k):
    if k % 2 == 0:
        return k // 2
    return k - 1


@triton.jit
def control(X, Y, Out, n):
    program = tl.program_id(0) + 2 * tl.program_id(1)
    if program == 2:
        return
    i = tl.arange(0, 16)
    a, b, pointers = tl.load(X + i), tl.load(Y + i), X + i
    for k in range(program, 7, 2):
        a, b = b, a + tl.load(pointers) * k
        pointers += 16
    for k in range(5, program, -2):
        b += k
    k = n + program
    while k > 1:
        k = halved(k)
        if k % 3 == 0:
            a += 1
        else:
            b -= tl.sum(tl.load(Y + k + i))
    tl.store(Out + program * 32 + i, a)
    tl.store(Out + program * 32 + 16 + i, b)


@triton.jit
def memory(X, Y, Out, n):
    i = tl.arange(0, 64)
    tl.store(Out + i, tl.load(Out + i) + tl.load(X + i))
    few = Out + 64 + tl.arange(0, 4)
    scale = tl.load(few)
    tl.store(few, scale * 2)
    tl.debug_barrier()
    tl.store(Out + 128 + tile(4, 16), tl.load(Out + 63 - tile(4, 16)) * scale[:, None])


@triton.jit
def atomics(X, Y, Out, n):
    i, program = tl.arange(0, 32), tl.program_id(0) + 2 * tl.program_id(1)
    tl.atomic_add(Out + i // 2, tl.load(X + program * 32 + i), mask=i < 27)
    tl.atomic_add(Out + 100, tl.load(Y + program))
    tl.atomic_add(Out + 128 + tl.arange(0, 4), tl.sum(tl.load(Y + tile(4, 8)), 1))


@triton.jit
def block_pointers(X, Y, Out, n):
    source = tl.make_block_ptr(X, (10, 13), (16, 1), (4, 0), (8, 8), (1, 0))
    block = tl.load(tl.advance(source, (0, 8)), boundary_check=(0, 1), padding_option="zero")
    target = tl.make_block_ptr(Out, (16, 7), (1, 16), (2, 0), (8, 8), (0, 1))
    tl.store(target, block + 1, boundary_check=(1,))


ONE, FOUR = (1,), (2, 2)
PROBES = {
    "masks": (masks, FOUR),
    "integers": (integers, ONE),
    "floats": (floats, ONE),
    "shapes": (shapes, ONE),
    "reductions": (reductions, ONE),
    "scans": (scans, ONE),
    "dots": (dots, ONE),
    "control": (control, FOUR),
    "memory": (memory, ONE),
    "atomics": (atomics, FOUR),
}
if not triton.__version__.startswith("3.9."):
    PROBES["block_pointers"] = (block_pointers, ONE)


class ModelNew(torch.nn.Module):
    def forward(self, x, y, expected):
        outputs = []
        for kernel, grid in PROBES.values():
            outputs.append(torch.full_like(x, -7.0))
            kernel[grid](x, y, outputs[-1], 101)
        return outputs


def get_inputs():
    return [torch.rand(256), torch.rand(256), torch.rand(len(PROBES), 256)]
