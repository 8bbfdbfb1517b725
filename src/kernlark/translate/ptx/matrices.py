"""`ldmatrix` and `mma.sync`, whose layouts the PTX manual gives."""

from kernlark.lang.ptx import (
    Assign,
    CompareIntegers,
    Immediate,
    Load,
    Move,
    Operand,
    Register,
    Space,
    Sync,
    Take,
    Wait,
)
from kernlark.lang.term import Comparison, Format
from kernlark.translate.ptx import layouts, movement, pairs, warps
from kernlark.translate.ptx.builder import TYPES, Line, Translator

# A tf32 is a float32 whose low bits the tensor core ignores, which is rounding.
FACTOR_FORMATS = {"f16": Format.F16, "bf16": Format.BF16, "tf32": Format.F32}
SUM_FORMATS = {"f16": Format.F16, "f32": Format.F32}
_DEPTHS = {"m16n8k4": 4, "m16n8k8": 8, "m16n8k16": 16}
_ROW_BYTES = 16


def element_names(line: Line, vector: str, format: Format, count: int) -> list[str]:
    """The `count` elements of a fragment."""
    names = vector.strip("{}").split(",")
    if format.bytes == 2:
        names = [half for name in names for half in pairs.halves(line, name)]
    if len(names) != count:
        raise line.unsupported(f"with the operand {vector}")
    return names


def sources(line: Line, vector: str, format: Format, count: int) -> list[Operand]:
    type = TYPES[f"b{8 * format.bytes}"]
    return [line.value(name, type) for name in element_names(line, vector, format, count)]


def targets(line: Line, vector: str, format: Format, count: int) -> list[Register]:
    return [line.register(name) for name in element_names(line, vector, format, count)]


def require_whole_warp(line: Line) -> None:
    line.require(("sync",))
    line.require(("aligned",))
    line.builder.needs_whole_warps = True


def _load_matrices(line: Line) -> None:
    """Lane `8 m + r` reads row `r` of matrix `m`, and the lanes then deal the rows out."""
    require_whole_warp(line)
    for modifier in (("m8n8",), ("b16",), ("shared", "shared::cta")):
        line.require(modifier)
    count, transposed = int(line.require(("x1", "x2", "x4"))[1]), line.take("trans")
    d, address = line.operands(2)
    packing = 2 if any(map(line.is_pair, d.strip("{}").split(","))) else 1
    results = targets(line, d, Format.F16 if packing == 2 else Format.F32, count * packing)
    name, displacement = movement.split_address(line, address)
    base, type = movement.base_of(line, Space.SHARED, name), TYPES[f"b{32 // packing}"]
    cells = movement.vector_addresses(Space.SHARED, base, displacement, type, _ROW_BYTES * 8 // type.bits)
    row = [line.builder.temporary() for _ in cells]
    if count < 4:
        for register in row:
            line.emit(Assign(register.number, Move(Immediate(0))))
        lane, rows = warps.own_lane(line), Immediate(8 * count)
        has_row = line.compute(CompareIntegers(Comparison.LT, False, TYPES["u32"].integer, lane, rows))
        line.skip(len(row), has_row, False)
    for register, cell in zip(row, cells, strict=True):
        line.emit(Load(register.number, cell, False))
    line.emit(Wait(Sync.SHUFFLE, tuple(row)))
    for position, result in enumerate(results):
        matrix, part = divmod(position, packing)
        pick = (
            layouts.transposing_pick(matrix, part)
            if transposed
            else layouts.straight_pick(matrix, part, packing)
        )
        line.emit(Take(result.number, pick))


def _multiply(line: Line) -> None:
    require_whole_warp(line)
    depth = _DEPTHS[line.require(_DEPTHS)]
    match line.modifiers:
        case ["row", "col", total, left, right, start] if (
            total == start and total in SUM_FORMATS and left == right and left in FACTOR_FORMATS
        ):
            factor, result = FACTOR_FORMATS[left], SUM_FORMATS[total]
        case _:
            raise line.unsupported()
    line.modifiers.clear()
    d, a, b, c = line.operands(4)
    layouts.multiply(
        line,
        layouts.mma_layout(depth, 4 // factor.bytes),
        (factor, result),
        targets(line, d, result, 4),
        sources(line, a, factor, depth // 2),
        sources(line, b, factor, depth // 4),
        sources(line, c, result, 4),
    )


TRANSLATORS: dict[str, Translator] = {"ldmatrix": _load_matrices, "mma": _multiply}
