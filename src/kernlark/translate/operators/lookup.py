"""Operators that find an index, or that use an integer tensor as one."""

import math
from collections.abc import Callable
from functools import partial

from kernlark.errors import UnsupportedError
from kernlark.lang.index import Ix, Num
from kernlark.lang.term import Binary, Comparison, OfIndex, Undefined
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


@operator("index_copy")
def index_copy(call: Call, x: Tensor, dim: int, positions: Tensor, source: Tensor) -> Tensor:
    """PyTorch leaves it open which of two equal positions wins, so such a cell is undefined."""
    if x.rank == 0 or positions.rank != 1 or source.rank != x.rank:
        raise UnsupportedError("index_copy with a tensor of no dimensions is not supported")
    along = dim % x.rank
    require_within(positions, x.shape[along])
    one = Scalar(OfIndex(Num(1)))

    def at(index: Index) -> Scalar:
        def total(element: Callable[[Ix], Scalar]) -> Scalar:
            def term(k: Index) -> Scalar:
                row = Scalar(OfIndex(index[along]))
                return select(Comparison.EQ, row, positions.at(k), element(*k), _NOTHING)

            return call.fold(Binary.ADD, positions.shape, term, _NOTHING)

        count, copied = total(lambda _: one), total(lambda k: source.at(replaced(index, along, k)))
        only = select(Comparison.EQ, count, one, copied, Scalar(Undefined()))
        return select(Comparison.EQ, count, _NOTHING, x.at(index), only)

    return Tensor(x.shape, at)


@operator("index_put")
def index_put(
    call: Call, x: Tensor, subscripts: tuple[Tensor | None, ...], values: Tensor, accumulate: bool
) -> Tensor:
    """`x[:, i] = values`."""
    given = [(dim, positions) for dim, positions in enumerate(subscripts) if positions is not None]
    if len(given) != 1 or given[0][1].rank != 1:
        raise UnsupportedError("an assignment through anything but one vector of indices is not supported")
    ((dim, positions),) = given
    source = values.expand((*x.shape[:dim], *positions.shape, *x.shape[dim + 1 :]))
    return (
        index_add(call, x, dim, positions, source, 1)
        if accumulate
        else index_copy(call, x, dim, positions, source)
    )


@operator("embedding")
def embedding(call: Call, table: Tensor, positions: Tensor, *for_gradients: object) -> Tensor:
    return subscript(call, table, (positions,))
