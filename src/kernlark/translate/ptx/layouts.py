"""Which lane holds which cell of a matrix, and the product of two matrices that a warp holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernlark.lang.index import Add, Div, Ix, Mod, Mul, Num, Var
from kernlark.lang.ptx import WARP_SIZE, Assign, Contract, Move, Operand, Pick, Register, Rounding, Sync, Wait
from kernlark.lang.term import Binary, Format
from kernlark.translate.ptx.builder import Line

LANE, POSITION = Var(0), Var(1)


def weighted(*parts: tuple[Ix, int], plus: int = 0) -> Ix:
    total: Ix = Num(plus)
    for index, factor in parts:
        total = Add(Mul(index, factor), total)
    return total


@dataclass(frozen=True)
class Layout:
    """`a(row, k)` and `b(k, column)` give a cell's lane, and its place among that lane's elements.

    `d(i)` is the row and the column of the own lane's element `i` of the result.
    """

    depth: int
    a: Callable[[Ix, Ix], Pick]
    b: Callable[[Ix, Ix], Pick]
    d: Callable[[int], tuple[Ix, Ix]]


def mma_layout(depth: int, packing: int) -> Layout:
    """`m16n8k{depth}`, with `packing` elements a register. Four lanes share a row of A or a column of B."""

    def held(outer: Ix, k: Ix, within: list[tuple[Ix, int]], registers: int) -> Pick:
        lane = weighted((outer, 4), (Mod(Div(k, packing), 4), 1))
        return Pick(lane, weighted((Mod(k, packing), 1), *within, (Div(k, 4 * packing), registers * packing)))

    return Layout(
        depth,
        a=lambda row, k: held(Mod(row, 8), k, [(Div(row, 8), packing)], 2),
        b=lambda k, column: held(column, k, [], 1),
        d=lambda i: (Add(Div(LANE, 4), Num(8 * (i // 2))), weighted((Mod(LANE, 4), 2), plus=i % 2)),
    )


def row_major_layout(rows: int, columns: int, depth: int) -> Layout:
    """Each matrix is dealt out to the lanes in equal runs. It stands in for the unspecified one of `wmma`."""

    def held(row: Ix, column: Ix, height: int, width: int) -> Pick:
        cell, run = weighted((row, width), (column, 1)), height * width // WARP_SIZE
        return Pick(Div(cell, run), Mod(cell, run))

    def result(i: int) -> tuple[Ix, Ix]:
        cell = weighted((LANE, rows * columns // WARP_SIZE), plus=i)
        return Div(cell, columns), Mod(cell, columns)

    return Layout(
        depth,
        lambda row, k: held(row, k, rows, depth),
        lambda k, column: held(k, column, depth, columns),
        result,
    )


def transposing_pick(matrix: int, half: int) -> Pick:
    """What `ldmatrix.trans` gives a lane, if lane `8 * matrix + row` offers that row."""
    return Pick(weighted((Mod(LANE, 4), 2), plus=8 * matrix + half), Div(LANE, 4))


def straight_pick(matrix: int, part: int, packing: int) -> Pick:
    return Pick(Add(Div(LANE, 4), Num(8 * matrix)), weighted((Mod(LANE, 4), packing), plus=part))


def multiply(
    line: Line,
    layout: Layout,
    formats: tuple[Format, Format],
    d: Sequence[Register],
    a: Sequence[Operand],
    b: Sequence[Operand],
    c: Sequence[Operand],
) -> None:
    """`d = a b + c`. The formats are those of the factors and of the sum."""
    line.emit(Wait(Sync.SHUFFLE, (*a, *b)))
    clobbers = any(register in c[i + 1 :] for i, register in enumerate(d))
    totals = [line.builder.temporary() for _ in d] if clobbers else d
    for i, (total, start) in enumerate(zip(totals, c, strict=True)):
        row, column = layout.d(i)
        second = layout.b(POSITION, column)
        factors = (layout.a(row, POSITION), Pick(second.lane, Add(second.slot, Num(len(a)))))
        rounding = Rounding(formats[1], False, False)
        line.emit(Contract(total.number, Binary.ADD, formats[0], rounding, start, Num(layout.depth), factors))
    for register, total in zip(d, totals, strict=True) if clobbers else ():
        line.emit(Assign(register.number, Move(total)))
