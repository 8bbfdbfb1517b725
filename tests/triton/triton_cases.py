"""A problem and its solution in one file, with one output for each case, so that one capture serves all.

The kernels and their labels are model-written.
"""

import torch
import triton
import triton.language as tl

N = 200
CASES = {}


def case(expected, reference):
    def register(solution):
        CASES[solution.__name__] = expected, reference, solution

    return register


def tuned(kernel, **settings):
    return triton.autotune([triton.Config({"B": 64}), triton.Config({"B": 128})], key=[], **settings)(kernel)


def blocks(meta):
    return (triton.cdiv(N, meta["B"]),)


def run(kernel, x, out, grid=(1,), **constants):
    kernel[grid](x, out, N, **constants)
    return out


def twice(x):
    return x + x


@triton.jit
def total(X, Out, n, OTHER: tl.constexpr):
    i = tl.arange(0, 256)
    tl.store(Out, tl.sum(tl.load(X + i, mask=i < n, other=OTHER)))


@case("verified", torch.sum)
def padded_with_zero(x):
    return run(total, x, x.new_empty(()), OTHER=0.0)


@case("unknown: was not shown", torch.sum)
def padded_with_nothing(x):
    return run(total, x, x.new_empty(()), OTHER=None)


@triton.jit
def through_memory(X, Out, n, BARRIER: tl.constexpr):
    i = tl.arange(0, 256)
    tl.store(Out + i, tl.load(X + i, mask=i < n), mask=i < n)
    if BARRIER:
        tl.debug_barrier()
    y = tl.load(Out + i, mask=i < n)
    tl.store(Out + i, y + y, mask=i < n)


@case("race", twice)
def load_after_store(x):
    return run(through_memory, x, torch.empty_like(x), BARRIER=False)


@case("verified", twice)
def load_after_store_and_barrier(x):
    return run(through_memory, x, torch.empty_like(x), BARRIER=True)


@triton.jit
def mirror(X, Out, n):
    i = tl.arange(0, 256)
    tl.store(Out + i, tl.load(Out + n - 1 - i, mask=i < n), mask=i < n)


@case("race", lambda x: x.flip(0))
def store_through_other_pointers(x):
    return run(mirror, x, x.clone())


@triton.jit
def hinted(X, Out, n, START: tl.constexpr):
    i = tl.multiple_of(tl.program_id(0) * 64 + START + tl.arange(0, 64), 16)
    inside = (i >= 0) & (i < n)
    tl.store(Out + i, 2 * tl.load(X + i, mask=inside), mask=inside)


@case("verified", twice)
def true_hint(x):
    return run(hinted, x, torch.empty_like(x), (4,), START=-16)


@case("unknown: promise", twice)
def false_hint(x):
    return run(hinted, x, torch.empty_like(x), (4,), START=-2)


@triton.jit
def reordered(X, Out, n):
    i = tl.arange(0, 256)
    x = tl.reshape(tl.reshape(tl.load(X + i, mask=i < n), (16, 16)) * 2, (256,), can_reorder=True)
    tl.store(Out + i, x, mask=i < n)


@case("unknown: may be reordered", twice)
def reshape_that_may_reorder(x):
    return run(reordered, x, torch.empty_like(x))


@triton.jit
def swapped(X, Out, n):
    tl.atomic_xchg(Out, tl.load(X))


@case("unknown: tt.atomic_rmw is not supported with exch", lambda x: x[0] + 0)
def atomic_with_no_model(x):
    return run(swapped, x, x.new_zeros(()))


@triton.jit
def strided(X, Out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, 64)
    tl.store(Out + i, 2 * tl.load(X + i, mask=i < n), mask=i < n)


@case("wrong_output", twice)
def second_configuration_is_wrong(x):
    return run(tuned(strided), x, torch.empty_like(x), blocks)


@triton.jit
def accumulate(X, Out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.atomic_add(Out, tl.sum(tl.load(X + i, mask=i < n, other=0.0)))


@case("wrong_output", torch.sum)
def tuning_accumulates(x):
    return run(tuned(accumulate), x, x.new_zeros(()), blocks)


@case("verified", torch.sum)
def tuning_resets(x):
    return run(tuned(accumulate, reset_to_zero=["Out"]), x, x.new_zeros(()), blocks)


@case("uninitialized_read", torch.sum)
def only_tuning_resets(x):
    return run(tuned(accumulate, reset_to_zero=["Out"]), x, x.new_empty(()), blocks)


@case("wrong_output", lambda x: x.sum() + 1)
def tuning_resets_what_was_not_zero(x):
    return run(tuned(accumulate, reset_to_zero=["Out"]), x, x.new_ones(()), blocks)


@triton.jit
def rectify(X, Out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(Out + i, tl.maximum(tl.load(X + i, mask=i < n), 0.0), mask=i < n)


@case("verified", torch.relu)
def tuning_restores(x):
    y = x.clone()
    return run(tuned(rectify, restore_value=["X"]), y, y, blocks)


@case("unknown: reset_to_zero or restore_value", torch.relu)
def tuning_in_place(x):
    y = x.clone()
    return run(tuned(rectify), y, y, blocks)


@triton.jit
def partial_sums(X, Out, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(Out + tl.program_id(0), tl.sum(tl.load(X + i, mask=i < n, other=0.0)))


@case("wrong_output", torch.sum)
def tuning_leaves_cells_behind(x):
    return run(tuned(partial_sums), x, x.new_zeros(4), blocks).sum()


class Model(torch.nn.Module):
    def forward(self, x):
        return [reference(x) for _, reference, _ in CASES.values()]


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return [solution(x) for _, _, solution in CASES.values()]


def get_inputs():
    return [torch.randn(N)]


def get_init_inputs():
    return []
