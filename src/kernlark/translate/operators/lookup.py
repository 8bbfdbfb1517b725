"""Operators that find an index, or that use an integer tensor as one."""

import math
from collections.abc import Callable
from functools import partial

from kernlark.errors import UnsupportedError
from kernlark.lang.index import Ix
from kernlark.lang.term import Binary, Comparison, OfIndex
from kernlark.translate.operators.indices import ZERO, Index
from kernlark.translate.operators.reductions import reduce
from kernlark.translate.operators.scalars import Scalar, select, times
from kernlark.translate.operators.table import SECOND_RESULTS, Call, operator
from kernlark.translate.operators.tensors import Tensor, constant, replaced

_NOTHING = Scalar(OfIndex(ZERO))


def require_within(positions: Tensor, count: int) -> None:
    """PyTorch fails on an index that is out of range, where `look_up` would give 0."""
    if positions.span is None or not 0 <= positions.span[0] <= positions.span[1] < count:
        raise UnsupportedError(f"an index that is not known to lie from 0 to {count - 1} is not supported")


def look_up(call: Call, position: Scalar, count: int, element: Callable[[Ix], Scalar]) -> Scalar:
    """No index depends on a value, so the element at a position is a sum in which one term counts."""

    def term(k: Index) -> Scalar:
        return select(Comparison.EQ, Scalar(OfIndex(*k)), position, element(*k), _NOTHING)

    return call.fold(Binary.ADD, [count], term, _NOTHING)


def _first_extreme(op: Binary, call: Call, x: Tensor, dim: int | None, keepdim: bool) -> Tensor:
    """The least index at which the extreme is reached. With no `dim`, elements count in row-major order."""
    if dim is None or x.rank == 0:
        x, dim = x.reshape((x.size,)), 0
    along, count = dim % x.rank, x.shape[dim]
    if count == 1:
        return constant(0)
    extreme = call.keep("maximum" if op is Binary.MAX else "minimum", reduce(call, op, x, along))

    def offer(index: Index, k: Ix) -> Scalar:
        sides = extreme.at(index), x.at(replaced(index, along, k))
        low, high = sides if op is Binary.MAX else sides[::-1]
        return select(Comparison.LE, low, high, Scalar(OfIndex(k)), math.inf)

    found = Tensor(extreme.shape, lambda index: call.fold(Binary.MIN, [count], lambda k: offer(index, *k)))
    found = found if found.shape == call.shape else found.squeeze([along])
    return Tensor(found.shape, found.at, span=(0, count - 1))


for _op in (Binary.MAX, Binary.MIN):
    SECOND_RESULTS[f"{_op.value}.dim"] = operator(f"arg{_op.value}")(partial(_first_extreme, _op))


@operator("gather")
def gather(call: Call, x: Tensor, dim: int, positions: Tensor, sparse_grad: bool) -> Tensor:
    if x.rank == 0 or positions.rank != x.rank:
        raise UnsupportedError("gather with a tensor of no dimensions is not supported")
    require_within(positions, x.shape[dim])

    def at(index: Index) -> Scalar:
        return look_up(
            call, positions.at(index), x.shape[dim], lambda k: x.at(replaced(index, dim % x.rank, k))
        )

    return Tensor(call.shape, at)


@operator("index.Tensor")
def subscript(call: Call, x: Tensor, subscripts: tuple[Tensor | None, ...]) -> Tensor:
    """`x[:, i, j]`. The subscripts broadcast, and their shape stands where they do."""
    given = {dim: positions for dim, positions in enumerate(subscripts) if positions is not None}
    first, rank = min(given), len(call.shape) - x.rank + len(given)
    if max(given) - first >= len(given):
        raise UnsupportedError("tensor subscripts with a slice between them are not supported")
    for dim, positions in given.items():
        require_within(positions, x.shape[dim])

    def at(index: Index, chosen: Index = ()) -> Scalar:
        dim = first + len(chosen)
        if dim not in given:
            return x.at((*index[:first], *chosen, *index[first + rank :]))
        position = given[dim].expand(call.shape[first : first + rank]).at(index[first : first + rank])
        return look_up(call, position, x.shape[dim], lambda k: at(index, (*chosen, k)))

    return Tensor(call.shape, at)


@operator("index_select")
def index_select(call: Call, x: Tensor, dim: int, positions: Tensor) -> Tensor:
    if x.rank == 0:
        raise UnsupportedError("index_select on a tensor of no dimensions is not supported")
    return subscript(call, x, (*[None] * (dim % x.rank), positions))


@operator("index_add")
def index_add(call: Call, x: Tensor, dim: int, positions: Tensor, source: Tensor, alpha: float) -> Tensor:
    if x.rank == 0 or positions.rank != 1 or source.rank != x.rank:
        raise UnsupportedError("index_add with a tensor of no dimensions is not supported")
    along = dim % x.rank
    require_within(positions, x.shape[along])

    def at(index: Index) -> Scalar:
        def term(k: Index) -> Scalar:
            added = times(source.at(replaced(index, along, *k)), alpha)
            return select(Comparison.EQ, Scalar(OfIndex(index[along])), positions.at(k), added, _NOTHING)

        return x.at(index) + call.sum(positions.shape, term)

    return Tensor(x.shape, at)


@operator("embedding")
def embedding(call: Call, table: Tensor, positions: Tensor, *for_gradients: object) -> Tensor:
    return subscript(call, table, (positions,))
