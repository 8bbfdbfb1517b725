"""`wmma`, in a layout of our choosing. `fragments.py` makes sure that the choice cannot matter."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kernlark.lang.ptx import (
    WARP_SIZE,
    Address,
    Agree,
    Assign,
    Immediate,
    Integer,
    IntOp,
    IntType,
    Load,
    Move,
    Operand,
    Space,
    Store,
)
from kernlark.lang.term import Format
from kernlark.translate.ptx import integers, layouts, matrices, movement, warps
from kernlark.translate.ptx.builder import TYPES, Fragment, Line
from kernlark.translate.ptx.matrices import FACTOR_FORMATS, SUM_FORMATS

_SHAPES = ("m16n16k16", "m8n32k16", "m32n8k16", "m16n16k8")
# As the CUDA programming guide asks of `load_matrix_sync`.
_START_ALIGNMENT, _STRIDE_ALIGNMENT = 32, 16
# A factor in f16 has this many elements a lane whatever its shape, so some cells are held twice or more.
_F16_ELEMENTS = 16


@dataclass(frozen=True)
class _Matrix:
    """Fragments of one kind. An accumulator's role is `c`, and its order is none."""

    role: str
    shape: str
    order: str
    format: Format

    @property
    def extent(self) -> tuple[int, int]:
        rows, columns, depth = _sizes(self.shape)
        return {"a": (rows, depth), "b": (depth, columns), "c": (rows, columns)}[self.role]

    @property
    def cells(self) -> int:
        """For each lane."""
        return self.extent[0] * self.extent[1] // WARP_SIZE

    @property
    def elements(self) -> int:
        return _F16_ELEMENTS if self.role != "c" and self.format is Format.F16 else self.cells


def _sizes(shape: str) -> tuple[int, int, int]:
    rows, columns, depth = map(int, re.findall(r"\d+", shape))
    return rows, columns, depth


def translate(line: Line) -> None:
    matrices.require_whole_warp(line)
    action, shape = line.require(("load", "store", "mma")), line.require(_SHAPES)
    if action == "mma":
        _multiply(line, shape)
        return
    role, order = line.require(("a", "b", "c") if action == "load" else ("d",)), line.require(("row", "col"))
    if role in "ab":
        matrix = _Matrix(role, shape, order, FACTOR_FORMATS[line.require(FACTOR_FORMATS)])
    else:
        matrix = _Matrix("c", shape, "", SUM_FORMATS[line.require(SUM_FORMATS)])
    if len(line.statement.operands) not in (2, 3):
        raise line.unsupported(f"with {len(line.statement.operands)} operands")
    (_load if action == "load" else _store)(line, matrix, order)


def _load(line: Line, matrix: _Matrix, order: str) -> None:
    vector, address, *stride = line.statement.operands
    results = matrices.targets(line, vector, matrix.format, matrix.elements)
    cells = list(_own_cells(line, matrix, order, address, stride))
    start = len(line.builder.code)
    for result, cell in zip(results, cells, strict=False):
        line.emit(Load(result.number, cell, False))
    for position, result in enumerate(results[len(cells) :]):
        line.emit(Assign(result.number, Move(results[position % len(cells)])))
    _note(line, start, (), (matrix, results))


def _store(line: Line, matrix: _Matrix, order: str) -> None:
    address, vector, *stride = line.statement.operands
    values = matrices.sources(line, vector, matrix.format, matrix.elements)
    cells = list(_own_cells(line, matrix, order, address, stride))
    start = len(line.builder.code)
    for cell, value in zip(cells, values, strict=True):
        line.emit(Store(cell, value))
    _note(line, start, [(matrix, values)], None)


def _own_cells(
    line: Line, matrix: _Matrix, order: str, address: str, stride: Sequence[str]
) -> Iterator[Address]:
    space, size = movement.take_space(line), matrix.format.bytes
    bits, word = space.pointer_bits, TYPES["s32"]
    if space is Space.LOCAL:
        raise line.unsupported()

    def wide(op: IntOp, a: Operand, b: Operand) -> Operand:
        return line.compute(Integer(op, IntType(bits, True), bits, a, b))

    name, displacement = movement.split_address(line, address)
    start = wide(IntOp.ADD, movement.base_of(line, space, name), Immediate(displacement % 2**bits))
    height, width = matrix.extent
    leading = line.value(stride[0], word) if stride else Immediate(width if order == "row" else height)
    pitch = wide(IntOp.MUL, line.compute(integers.resize(leading, word.integer, bits)), Immediate(size))
    line.emit(Agree(Address(space, start, 0, size, _START_ALIGNMENT)))
    line.emit(Agree(Address(space, wide(IntOp.ADD, start, pitch), 0, size, _STRIDE_ALIGNMENT)))

    lane = line.compute(integers.resize(warps.own_lane(line), word.integer, bits))
    first = wide(IntOp.MUL, lane, Immediate(matrix.cells))
    row, column = (wide(op, first, Immediate(width)) for op in (IntOp.DIV, IntOp.REM))
    down, across = (pitch, Immediate(size)) if order == "row" else (Immediate(size), pitch)
    place = wide(
        IntOp.ADD, wide(IntOp.ADD, start, wide(IntOp.MUL, row, down)), wide(IntOp.MUL, column, across)
    )
    tile = line.builder.tiles.setdefault((matrix, order), len(line.builder.tiles) + 1)
    cell = Address(space, place, 0, size, size, tile)
    for position in range(matrix.cells):
        if order == "row":
            yield replace(cell, displacement=position * size)
        else:
            yield replace(cell, base=wide(IntOp.ADD, place, wide(IntOp.MUL, pitch, Immediate(position))))


def _multiply(line: Line, shape: str) -> None:
    match line.modifiers:
        case [("row" | "col") as first, ("row" | "col") as second, total, start]:
            left = right = "f16"
        case [("row" | "col") as first, ("row" | "col") as second, total, left, right, start]:
            pass
        case _:
            raise line.unsupported()
    if total != start or total not in SUM_FORMATS or left != right or left not in FACTOR_FORMATS:
        raise line.unsupported()
    line.modifiers.clear()
    factor, result = FACTOR_FORMATS[left], SUM_FORMATS[total]
    kinds = (
        _Matrix("a", shape, first, factor),
        _Matrix("b", shape, second, factor),
        _Matrix("c", shape, "", result),
    )
    d, *vectors = line.operands(4)
    a, b, c = (
        matrices.sources(line, v, kind.format, kind.elements) for v, kind in zip(vectors, kinds, strict=True)
    )
    results, begin = matrices.targets(line, d, result, len(c)), len(line.builder.code)
    layout = layouts.row_major_layout(*_sizes(shape))
    layouts.multiply(line, layout, (factor, result), results, a[: kinds[0].cells], b[: kinds[1].cells], c)
    _note(line, begin, list(zip(kinds, (a, b, c), strict=True)), (kinds[2], results))


def _note(
    line: Line,
    start: int,
    used: Sequence[tuple[_Matrix, Sequence[Operand]]],
    made: tuple[_Matrix, Sequence[Operand]] | None,
) -> None:
    span = range(start, len(line.builder.code))
    line.builder.fragments_used += [Fragment(span, kind, tuple(elements)) for kind, elements in used]
    line.builder.fragments_made += [Fragment(span, made[0], tuple(made[1]))] if made else []
