"""Sums, extrema, moments, norms and scans. A `dtype` argument only sets the result's format."""

import math
from collections.abc import Sequence

from kernlark.lang.index import Ix
from kernlark.lang.term import Binary
from kernlark.translate.operators.indices import ZERO, Index, shifted, unflatten
from kernlark.translate.operators.scalars import Scalar, binary, exp, if_nonzero, log, power, scalar, sqrt
from kernlark.translate.operators.table import SECOND_RESULTS, Call, operator
from kernlark.translate.operators.tensors import Tensor, elementwise, replaced

Dims = int | Sequence[int] | None


def reduce(call: Call, op: Binary, x: Tensor, dims: Dims) -> Tensor:
    """The reduced dimensions stay, with size 1. Those that are one run of memory share one fold."""
    reduced = x.dimensions(dims)
    runs: list[list[int]] = []
    for dim in (dim for dim in reduced if x.shape[dim] != 1):
        if runs and x.strides[runs[-1][-1]] == x.strides[dim] * x.shape[dim]:
            runs[-1].append(dim)
        else:
            runs.append([dim])
    shapes = [[x.shape[dim] for dim in run] for run in runs]

    def element(index: Index, positions: Index) -> Scalar:
        inner: dict[int, Ix] = dict.fromkeys(reduced, ZERO)
        for run, position, shape in zip(runs, positions, shapes, strict=True):
            inner.update(zip(run, unflatten(position, shape), strict=True))
        return x.at(tuple(inner.get(dim, i) for dim, i in enumerate(index)))

    return Tensor(
        tuple(1 if dim in reduced else size for dim, size in enumerate(x.shape)),
        lambda index: call.fold(op, [math.prod(shape) for shape in shapes], lambda k: element(index, k)),
    )


def count(x: Tensor, dims: Dims) -> int:
    return math.prod(x.shape[dim] for dim in x.dimensions(dims))


def average(call: Call, x: Tensor, dims: Dims, correction: float = 0) -> Tensor:
    divisor = max(count(x, dims) - correction, 0)
    return elementwise(lambda total: total / divisor, reduce(call, Binary.ADD, x, dims))


def moments(call: Call, x: Tensor, dims: Dims, correction: float = 0) -> tuple[Tensor, Tensor]:
    """The mean and the variance."""
    mean = call.keep("mean", average(call, x, dims))
    squares = elementwise(lambda a, m: (a - m) * (a - m), x, mean)
    return mean, average(call, squares, dims, correction)


def shifted_exponentials(call: Call, x: Tensor, dims: Dims) -> tuple[Tensor, Tensor]:
    """The maximum, and the sum of `exp(x - maximum)`."""
    peak = call.keep("maximum", reduce(call, Binary.MAX, x, dims))
    return peak, call.keep(
        "sum", reduce(call, Binary.ADD, elementwise(lambda a, m: exp(a - m), x, peak), dims)
    )


def _finish(result: Tensor, x: Tensor, dims: Dims, keepdim: bool) -> Tensor:
    return result if keepdim else result.squeeze(x.dimensions(dims))


@operator("sum.dim_IntList")
def total(call: Call, x: Tensor, dims: Dims, keepdim: bool, dtype: object) -> Tensor:
    return _finish(reduce(call, Binary.ADD, x, dims), x, dims, keepdim)


@operator("sum")
def total_of_all(call: Call, x: Tensor, dtype: object) -> Tensor:
    return total(call, x, None, False, dtype)


@operator("mean.dim")
def mean(call: Call, x: Tensor, dims: Dims, keepdim: bool, dtype: object) -> Tensor:
    return _finish(average(call, x, dims), x, dims, keepdim)


@operator("mean")
def mean_of_all(call: Call, x: Tensor, dtype: object) -> Tensor:
    return mean(call, x, None, False, dtype)


@operator("prod.dim_int")
def product(call: Call, x: Tensor, dims: Dims, keepdim: bool, dtype: object) -> Tensor:
    return _finish(reduce(call, Binary.MUL, x, dims), x, dims, keepdim)


@operator("prod")
def product_of_all(call: Call, x: Tensor, dtype: object) -> Tensor:
    return product(call, x, None, False, dtype)


@operator("max", "max.dim", "amax")
def largest(call: Call, x: Tensor, dims: Dims = None, keepdim: bool = False) -> Tensor:
    return _finish(reduce(call, Binary.MAX, x, dims), x, dims, keepdim)


@operator("min", "min.dim", "amin")
def smallest(call: Call, x: Tensor, dims: Dims = None, keepdim: bool = False) -> Tensor:
    return _finish(reduce(call, Binary.MIN, x, dims), x, dims, keepdim)


@operator("any", "any.dim")
def any_nonzero(call: Call, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return largest(call, elementwise(if_nonzero, x, 1, 0), dim, keepdim)


@operator("all", "all.dim")
def all_nonzero(call: Call, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return smallest(call, elementwise(if_nonzero, x, 1, 0), dim, keepdim)


@operator("var.correction", "var_mean.correction")
def variance(call: Call, x: Tensor, dims: Dims, correction: float | None, keepdim: bool) -> Tensor:
    _, spread = moments(call, x, dims, 1 if correction is None else correction)
    return _finish(spread, x, dims, keepdim)


@operator("std.correction", "std_mean.correction")
def standard_deviation(call: Call, x: Tensor, dims: Dims, correction: float | None, keepdim: bool) -> Tensor:
    return elementwise(sqrt, variance(call, x, dims, correction, keepdim))


def _mean_beside(call: Call, x: Tensor, dims: Dims, correction: float | None, keepdim: bool) -> Tensor:
    return mean(call, x, dims, keepdim, None)


SECOND_RESULTS.update(dict.fromkeys(("var_mean.correction", "std_mean.correction"), _mean_beside))


@operator("logsumexp")
def log_sum_exp(call: Call, x: Tensor, dims: Dims, keepdim: bool) -> Tensor:
    peak, exponentials = shifted_exponentials(call, x, dims)
    return _finish(elementwise(lambda s, m: log(s) + m, exponentials, peak), x, dims, keepdim)


@operator("linalg_vector_norm", "norm.ScalarOpt_dim", "norm.Scalar")
def norm(
    call: Call, x: Tensor, order: float | None, dims: Dims = None, keepdim: bool = False, dtype: object = None
) -> Tensor:
    p = 2 if order is None else order
    if math.isinf(p):
        return (largest if p > 0 else smallest)(call, elementwise(abs, x), dims, keepdim)

    def term(a: Scalar) -> Scalar:
        return if_nonzero(a, 1, 0) if p == 0 else a * a if p == 2 else power(abs(a), p)

    def root(s: Scalar) -> Scalar:
        return s if p in (0, 1) else sqrt(s) if p == 2 else binary(Binary.POW, s, 1 / scalar(p))

    return elementwise(root, total(call, elementwise(term, x), dims, keepdim, dtype))


def _scan(call: Call, op: Binary, x: Tensor, dim: int) -> Tensor:
    if x.rank == 0:
        return x
    dim %= x.rank
    return Tensor(
        x.shape,
        lambda index: call.fold(op, [shifted(index[dim], 1)], lambda k: x.at(replaced(index, dim, *k))),
    )


@operator("cumsum")
def running_sum(call: Call, x: Tensor, dim: int, dtype: object) -> Tensor:
    return _scan(call, Binary.ADD, x, dim)


@operator("cumprod")
def running_product(call: Call, x: Tensor, dim: int, dtype: object) -> Tensor:
    return _scan(call, Binary.MUL, x, dim)
