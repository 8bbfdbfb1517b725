"""Reductions, scans and matrix products."""

import re
from dataclasses import replace

from kernlark.lang.ptx import CompareFloats, FloatUnary, Immediate, Rounding, SelectValue
from kernlark.lang.reading import infinity_bits, sign_bit
from kernlark.lang.term import Binary, Comparison, Format, Unary
from kernlark.lang.triton import Dot, Monoid, Reduce, Scan
from kernlark.translate.triton.arithmetic import FLOAT_OPERATIONS, converted, float_bits
from kernlark.translate.triton.builder import FLOATS, Step, Tensor, Translator
from kernlark.translate.triton.parse import NAME

_ON_INTEGERS = {"arith.addi": Binary.ADD, "arith.maxsi": Binary.MAX, "arith.minsi": Binary.MIN}
_ASSOCIATIVE = (Binary.ADD, Binary.MUL, Binary.MIN, Binary.MAX)
# What `tl.argmax` and `tl.argmin` combine with. 0 and 2 are values, and 1 and 3 their indices.
_FIRST_EXTREME = (
    "arith.cmpf oeq, 0, 2; arith.cmpi slt, 1, 3; arith.andi 4, 5; arith.cmpf {}, 0, 2; arith.ori 7, 6; "
    "arith.select 8, 0, 2; arith.select 8, 1, 3; tt.reduce.return 9, 10"
)
_EXTREMES = {_FIRST_EXTREME.format("ogt"): Binary.MAX, _FIRST_EXTREME.format("olt"): Binary.MIN}


def _combination(step: Step) -> str:
    """The region's text, without types, and with its names numbered in order."""
    block, *others = step.op.regions[0]
    names = [*block.parameters, *(name for op in block.operations for name in op.results)]
    text = "; ".join(op.name + op.text.partition(" : ")[0] for op in block.operations)
    return "" if others else re.sub(NAME, lambda m: str(names.index(m[0])) if m[0] in names else "?", text)


def _monoid(step: Step, op: Binary, element: str) -> Monoid:
    if element in FLOATS:
        format = FLOATS[element]
        identities = {
            Binary.ADD: 0,
            Binary.MUL: float_bits(format, 1),
            Binary.MIN: infinity_bits(format),
            Binary.MAX: infinity_bits(format) + sign_bit(format),
        }
    elif element in ("i32", "i64"):
        format, least = Format(element), 2 ** (int(element[1:]) - 1)
        identities = {Binary.ADD: 0, Binary.MIN: least - 1, Binary.MAX: least}
    else:
        raise step.unsupported(f"on {element}")
    return Monoid(op, Rounding(format, False, False), identities[op])


def _plain_monoid(step: Step, sources: list[Tensor]) -> Monoid:
    found = re.fullmatch(r"(\S+) (0, 1|1, 0); tt\.\w+\.return 2", _combination(step))
    op = (FLOAT_OPERATIONS | _ON_INTEGERS).get(found[1]) if found else None
    if op is None or op not in _ASSOCIATIVE or len(sources) != 1:
        raise step.unsupported("with a combining function other than a sum, product, minimum or maximum")
    return _monoid(step, op, sources[0].element)


def _without_overflow(step: Step, monoid: Monoid, total: Tensor) -> Tensor:
    """The machine sums integers without bounds. A total that is a small natural number has not wrapped."""
    if monoid.op is not Binary.ADD or not monoid.rounding.format.is_integer:
        return total
    return step.builder.compute(
        total, FloatUnary(Unary.WHOLE, monoid.rounding.format, monoid.rounding, total.operand)
    )


def _reduced(step: Step, monoid: Monoid, a: Tensor, axis: int) -> Tensor:
    shape = a.shape[:axis] + a.shape[axis + 1 :]
    total = step.builder.define(shape, a.element, lambda n: Reduce(n, monoid, a.operand, a.shape, axis))
    return _without_overflow(step, monoid, total)


def _reduce(step: Step) -> None:
    axis = step.number("axis")
    if op := _EXTREMES.get(_combination(step)):
        return _first_extreme(step, op, axis)
    # Order does not matter when all the elements are combined.
    sources = step.operands(may_be_shuffled=len(step.types(step.signature)[0][0]) == 1)
    step.give(_reduced(step, _plain_monoid(step, sources), sources[0], axis))


def _first_extreme(step: Step, op: Binary, axis: int) -> None:
    """The extreme value, and the least index that goes with it."""
    builder, (values, indices) = step.builder, step.operands()
    extreme = _reduced(step, _monoid(step, op, values.element), values, axis)
    column = replace(extreme, shape=(*values.shape[:axis], 0, *values.shape[axis + 1 :]))
    format, spread = step.rounding(values.element).format, builder.broadcast(column, values.shape)
    wins = builder.compute(
        values, CompareFloats(Comparison.EQ, False, format, values.operand, spread.operand)
    )
    least = _monoid(step, Binary.MIN, indices.element)
    winners = builder.compute(indices, SelectValue(wins.operand, indices.operand, Immediate(least.identity)))
    step.give(extreme, _reduced(step, least, winners, axis))


def _scan(step: Step) -> None:
    sources, axis = step.operands(), step.number("axis")
    a, monoid, reverse = sources[0], _plain_monoid(step, sources), step.attributes.pop("reverse") == "true"
    totals = step.builder.define(
        a.shape, a.element, lambda n: Scan(n, monoid, a.operand, a.shape, axis, reverse)
    )
    step.give(_without_overflow(step, monoid, totals))


def _dot(step: Step) -> None:
    """The input precision says only how the operands are rounded."""
    a, b, c = step.operands()
    rounding = step.rounding(c.element, approximate="inputPrecision" in step.words)
    step.ignore("inputPrecision", "maxNumImpreciseAcc")
    x, y = (converted(step, factor, c.element).operand for factor in (a, b))
    sizes = (sum(a.shape[:-2]), a.shape[-2], a.shape[-1], b.shape[-1])
    step.give(step.builder.define(c.shape, c.element, lambda n: Dot(n, rounding, x, y, c.operand, *sizes)))


TRANSLATORS: dict[str, Translator] = {"tt.reduce": _reduce, "tt.scan": _scan, "tt.dot": _dot}
