"""Comparisons, logic on predicates, and selection."""

from kernlark.lang.ptx import (
    CompareFloats,
    CompareIntegers,
    Connective,
    FloatUnary,
    Immediate,
    Logic,
    Operand,
    Operation,
    Rounding,
    SelectValue,
)
from kernlark.lang.term import Comparison, Format, Unary
from kernlark.translate.ptx.builder import PREDICATE, TYPES, Line, Translator

# Each test is a comparison, whether its operands are swapped, and whether its result is negated.
_ORDERED = {
    "eq": (Comparison.EQ, False, False),
    "lt": (Comparison.LT, False, False),
    "le": (Comparison.LE, False, False),
    "gt": (Comparison.LT, True, False),
    "ge": (Comparison.LE, True, False),
}
_INTEGER_TESTS = _ORDERED | {"ne": (Comparison.EQ, False, True)}
_UNSIGNED_TESTS = {"lo": _ORDERED["lt"], "ls": _ORDERED["le"], "hi": _ORDERED["gt"], "hs": _ORDERED["ge"]}

# An unordered test holds of a NaN, so it is the negation of the opposite ordered test.
_FLOAT_TESTS = _ORDERED | {
    "neu": (Comparison.EQ, False, True),
    "geu": (Comparison.LT, False, True),
    "gtu": (Comparison.LE, False, True),
    "leu": (Comparison.LT, True, True),
    "ltu": (Comparison.LE, True, True),
}

_INFINITY = {"f32": 0xFF << 23, "f64": 0x7FF << 52}
# How a magnitude compares with infinity, and whether the result is negated.
_KINDS = {
    "finite": (Comparison.LT, False),
    "infinite": (Comparison.EQ, False),
    "number": (Comparison.LE, False),
    "notanumber": (Comparison.LE, True),
}


def _set_predicate(line: Line) -> None:
    (d, first, second), type = line.operands(3), line.take_type()
    a, b = line.value(first, type), line.value(second, type)
    if type.format is not None:
        line.assign(d, _compare_floats(line, type.format, a, b))
        return
    tests = _INTEGER_TESTS if type.integer.signed else _INTEGER_TESTS | _UNSIGNED_TESTS
    comparison, swap, negate = tests[line.require(tests)]
    line.assign(d, CompareIntegers(comparison, negate, type.integer, *((b, a) if swap else (a, b))))


def _compare_floats(line: Line, format: Format, a: Operand, b: Operand) -> Operation:
    if line.take("ftz"):
        a, b = (
            line.compute(FloatUnary(Unary.CONVERT, format, Rounding(format, False, True), x)) for x in (a, b)
        )

    def test(name: str, x: Operand, y: Operand) -> CompareFloats:
        comparison, swap, negate = _FLOAT_TESTS[name]
        return CompareFloats(comparison, negate, format, *((y, x) if swap else (x, y)))

    def both(op: Connective, p: CompareFloats, q: CompareFloats) -> Logic:
        return Logic(op, line.compute(p), line.compute(q))

    match line.require((*_FLOAT_TESTS, "ne", "equ", "num", "nan")):
        case "ne":
            return both(Connective.OR, test("lt", a, b), test("gt", a, b))
        case "equ":
            return both(Connective.AND, test("geu", a, b), test("leu", a, b))
        case "num":
            return both(Connective.AND, test("eq", a, a), test("eq", b, b))
        case "nan":
            return both(Connective.OR, test("neu", a, a), test("neu", b, b))
        case name:
            return test(name, a, b)


def _test_kind(line: Line) -> None:
    (d, text), name = line.operands(2), line.require(_INFINITY)
    format, infinity = Format(name), Immediate(_INFINITY[name])
    size = line.compute(
        FloatUnary(Unary.ABS, format, Rounding(format, False, False), line.value(text, TYPES[name]))
    )
    comparison, negate = _KINDS[line.require(_KINDS)]
    line.assign(d, CompareFloats(comparison, negate, format, size, infinity))


def _copy_sign(line: Line) -> None:
    """`b` with the sign of `a`. Exact arithmetic has one zero, so the sign of a zero is undefined."""
    (d, *sources), name = line.operands(3), line.require(_INFINITY)
    a, b = (line.value(source, TYPES[name]) for source in sources)
    format = Format(name)

    def against_zero(comparison: Comparison, x: Operand) -> Operand:
        return line.compute(CompareFloats(comparison, False, format, x, Immediate(0)))

    def unary(op: Unary, x: Operand) -> Operand:
        return line.compute(FloatUnary(op, format, Rounding(format, False, False), x))

    size = unary(Unary.ABS, b)
    negated = unary(Unary.NEG, size)
    either = line.compute(SelectValue(against_zero(Comparison.LT, line.builder.temporary()), negated, size))
    at_zero = line.compute(SelectValue(against_zero(Comparison.EQ, b), size, either))
    not_negative = line.compute(SelectValue(against_zero(Comparison.LE, a), at_zero, size))
    line.assign(d, SelectValue(against_zero(Comparison.LT, a), negated, not_negative))


def _select(line: Line) -> None:
    (d, yes, no, p), type = line.operands(4), line.take_type()
    line.assign(d, SelectValue(line.value(p, PREDICATE), line.value(yes, type), line.value(no, type)))


def _connect(line: Line) -> None:
    line.require(("pred",))
    d, p, q = line.operands(3)
    line.assign(d, Logic(Connective(line.mnemonic), line.value(p, PREDICATE), line.value(q, PREDICATE)))


def _invert(line: Line) -> None:
    line.require(("pred",))
    d, p = line.operands(2)
    line.assign(d, Logic(Connective.XOR, line.value(p, PREDICATE), Immediate(1)))


TRANSLATORS: dict[str, Translator] = {
    "setp": _set_predicate,
    "selp": _select,
    "testp": _test_kind,
    "copysign": _copy_sign,
}
LOGIC: dict[str, Translator] = {"and": _connect, "or": _connect, "xor": _connect, "not": _invert}
