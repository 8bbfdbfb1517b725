"""Operators that move elements, or put a constant in their place."""

from kernlark.lang.index import Cond, Eq, IfLe, Ix, Le, Num, less, number
from kernlark.translate.operators.indices import ZERO, Index, linear, remainder, shifted
from kernlark.translate.operators.scalars import Scalar, where
from kernlark.translate.operators.table import Call, operator
from kernlark.translate.operators.tensors import Tensor, replaced


@operator("tril")
def lower_triangle(call: Call, x: Tensor, diagonal: int) -> Tensor:
    return Tensor(x.shape, lambda index: where([Le(index[-1], shifted(index[-2], diagonal))], x.at(index), 0))


@operator("triu")
def upper_triangle(call: Call, x: Tensor, diagonal: int) -> Tensor:
    return Tensor(x.shape, lambda index: where([Le(shifted(index[-2], diagonal), index[-1])], x.at(index), 0))


@operator("diag_embed")
def diagonal_matrix(call: Call, x: Tensor, offset: int, row_dim: int, column_dim: int) -> Tensor:
    dims = (row_dim % (x.rank + 1), column_dim % (x.rank + 1))

    def at(index: Index) -> Scalar:
        row, column = index[dims[0]], index[dims[1]]
        batch = (i for dim, i in enumerate(index) if dim not in dims)
        return where([Eq(shifted(row, offset), column)], x.at((*batch, row if offset >= 0 else column)), 0)

    return Tensor(call.shape, at)


@operator("diagonal_copy")
def diagonal(call: Call, x: Tensor, offset: int, row_dim: int, column_dim: int) -> Tensor:
    def at(index: Index) -> Scalar:
        *batch, k = index
        placed = {
            row_dim % x.rank: shifted(k, max(-offset, 0)),
            column_dim % x.rank: shifted(k, max(offset, 0)),
        }
        return x.at(tuple(placed[dim] if dim in placed else batch.pop(0) for dim in range(x.rank)))

    return Tensor(call.shape, at)


@operator("flip")
def flip(call: Call, x: Tensor, dims: tuple[int, ...]) -> Tensor:
    flipped = x.dimensions(dims) if dims else ()

    def at(index: Index) -> Scalar:
        return x.at(
            tuple(linear([(i, -1)], x.shape[d] - 1) if d in flipped else i for d, i in enumerate(index))
        )

    return Tensor(x.shape, at)


@operator("repeat")
def repeat(call: Call, x: Tensor, repeats: tuple[int, ...]) -> Tensor:
    added = len(repeats) - x.rank
    return Tensor(call.shape, lambda index: x.at(tuple(map(remainder, index[added:], x.shape))))


@operator("roll")
def roll(call: Call, x: Tensor, shifts: tuple[int, ...], dims: tuple[int, ...]) -> Tensor:
    if not dims:
        return roll(call, x.reshape((x.size,)), shifts, (0,)).reshape(x.shape)

    def at(index: Index) -> Scalar:
        for shift, dim in zip(shifts, dims, strict=True):
            size = x.shape[dim]
            index = replaced(index, dim % x.rank, remainder(shifted(index[dim], -shift % size), size))
        return x.at(index)

    return Tensor(x.shape, at)


@operator("cat")
def concatenate(call: Call, tensors: tuple[Tensor, ...], dim: int) -> Tensor:
    dim %= len(call.shape)

    def at(index: Index, parts: list[Tensor], start: int) -> Scalar:
        first, *rest = parts
        element, end = first.at(replaced(index, dim, shifted(index[dim], -start))), start + first.shape[dim]
        return where([less(index[dim], Num(end))], element, at(index, rest, end)) if rest else element

    return Tensor(call.shape, lambda index: at(index, [tensor for tensor in tensors if tensor.size], 0))


@operator("stack")
def stack(call: Call, tensors: tuple[Tensor, ...], dim: int) -> Tensor:
    dim %= len(call.shape)

    def unsqueeze(x: Tensor) -> Tensor:
        return Tensor((*x.shape[:dim], 1, *x.shape[dim:]), lambda index: x.at(index[:dim] + index[dim + 1 :]))

    return concatenate(call, tuple(map(unsqueeze, tensors)), dim)


def _padding(x: Tensor, pad: tuple[int, ...]) -> list[tuple[int, int]]:
    """The padding before and after each dimension. PyTorch lists the last dimension's first."""
    pairs = list(zip(pad[::2], pad[1::2], strict=True))
    return [(0, 0)] * (x.rank - len(pairs)) + pairs[::-1]


@operator("constant_pad_nd")
def pad_with_constant(call: Call, x: Tensor, pad: tuple[int, ...], value: float) -> Tensor:
    def at(index: Index) -> Scalar:
        inner: list[Ix] = []
        inside: list[Cond] = []
        for i, size, (before, after) in zip(index, x.shape, _padding(x, pad), strict=True):
            inner.append(shifted(i, -before))
            inside += [Le(Num(before), i)] if before > 0 else []
            inside += [less(i, number(before + size))] if after > 0 else []
        return where(inside, x.at(tuple(inner)), value)

    return Tensor(call.shape, at)


@operator("replication_pad1d", "replication_pad2d", "replication_pad3d")
def pad_with_edge(call: Call, x: Tensor, pad: tuple[int, ...]) -> Tensor:
    def nearest(i: Ix, size: int, padding: tuple[int, int]) -> Ix:
        inner, last = shifted(i, -padding[0]), Num(size - 1)
        return i if padding == (0, 0) else IfLe(inner, ZERO, ZERO, IfLe(inner, last, inner, last))

    return Tensor(call.shape, lambda index: x.at(tuple(map(nearest, index, x.shape, _padding(x, pad)))))


@operator("reflection_pad1d", "reflection_pad2d", "reflection_pad3d")
def pad_with_mirror(call: Call, x: Tensor, pad: tuple[int, ...]) -> Tensor:
    def mirrored(i: Ix, size: int, padding: tuple[int, int]) -> Ix:
        inner, last = shifted(i, -padding[0]), size - 1
        beyond = IfLe(inner, Num(last), inner, linear([(inner, -1)], 2 * last))
        return i if padding == (0, 0) else IfLe(inner, ZERO, linear([(inner, -1)]), beyond)

    return Tensor(call.shape, lambda index: x.at(tuple(map(mirrored, index, x.shape, _padding(x, pad)))))
