"""Floating-point arithmetic, and the maths functions that capture keeps as `kernlark.NAME`."""

from kernlark.lang.ptx import (
    FloatBinary,
    FloatUnary,
    FusedMultiplyAdd,
    Immediate,
    Move,
    Operand,
    Operation,
    Rounding,
)
from kernlark.lang.term import Binary, Format, Unary
from kernlark.translate.ptx.builder import TYPES, Line, Translator
from kernlark.translate.whole_numbers import WholeNumbers

FORMATS = {format.value: format for format in Format if not format.is_integer}

_ONE = {Format.F16: 0x3C00, Format.BF16: 0x3F80, Format.F32: 0x3F80_0000, Format.F64: 0x3FF << 52}
_TWO = {format: 1 << (8 * format.bytes - 2) for format in Format if not format.is_integer}
_TEN = {Format.F16: 0x4900, Format.BF16: 0x4120, Format.F32: 0x4120_0000, Format.F64: 0x4024 << 48}

_UNARY = {
    "neg": Unary.NEG,
    "abs": Unary.ABS,
    "rcp": Unary.RECIP,
    "sqrt": Unary.SQRT,
    "rsqrt": Unary.RSQRT,
    "ex2": Unary.EXP2,
    "lg2": Unary.LOG2,
    "tanh": Unary.TANH,
    "sin": Unary.SIN,
    "cos": Unary.COS,
}
_LIBRARY_UNARY = (
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log1p",
    "tanh",
    "erf",
    "sin",
    "cos",
    "sqrt",
    "rsqrt",
)
_LIBRARY_DERIVED = ("sinh", "cosh", "tan", "log10", "exp10", "erfc", "normcdf")


def take_rounding(line: Line, format: Format) -> Rounding:
    """Only rounding to nearest is taken, so the directed modes are left over."""
    mode = line.take("rn", "approx", "full")
    return Rounding(format, mode in ("approx", "full"), line.take("ftz") is not None)


def deliver(line: Line, destination: str, result: Operation, rounding: Rounding) -> None:
    """Write a result, which `.sat` first clamps to [0, 1]."""
    if line.take("sat"):
        result = FloatBinary(Binary.MAX, rounding, line.compute(result), Immediate(0))
        result = FloatBinary(Binary.MIN, rounding, line.compute(result), Immediate(_ONE[rounding.format]))
    line.assign(destination, result)


def _decode(line: Line, count: int) -> tuple[str, Rounding, list[Operand]]:
    name = line.require(FORMATS)
    destination, *sources = line.operands(1 + count)
    return destination, take_rounding(line, FORMATS[name]), [line.value(a, TYPES[name]) for a in sources]


def _unary(line: Line, op: Unary) -> None:
    d, rounding, (a,) = _decode(line, 1)
    deliver(line, d, FloatUnary(op, rounding.format, rounding, a), rounding)


def _binary(line: Line, op: Binary) -> None:
    d, rounding, (a, b) = _decode(line, 2)
    deliver(line, d, FloatBinary(op, rounding, a, b), rounding)


def _fused_multiply_add(line: Line) -> None:
    d, rounding, (a, b, c) = _decode(line, 3)
    deliver(line, d, FusedMultiplyAdd(rounding, a, b, c), rounding)


def _library_function(line: Line) -> None:
    name = line.require((*_LIBRARY_UNARY, *_LIBRARY_DERIVED, "pow", "hypot", "round"))
    if name == "round":
        d, rounding, (x,) = _decode(line, 1)
        line.assign(d, Move(WholeNumbers(line.compute, rounding.format).rounded(name, x)))
    elif name == "pow" and "approx" in line.modifiers:
        _approximate_power(line)
    elif name == "pow":
        _binary(line, Binary.POW)
    elif name == "hypot":
        _hypotenuse(line)
    elif name in _LIBRARY_UNARY:
        _unary(line, Unary(name))
    else:
        _derived_function(line, name)


def _approximate_power(line: Line) -> None:
    """`__powf(x, y)` ships as `ex2(y * lg2(x))`. So a negative `x` gives NaN even if `y` is an integer."""
    d, rounding, (x, y) = _decode(line, 2)
    logarithm = line.compute(FloatUnary(Unary.LOG2, rounding.format, rounding, x))
    exponent = line.compute(FloatBinary(Binary.MUL, rounding, y, logarithm))
    line.assign(d, FloatUnary(Unary.EXP2, rounding.format, rounding, exponent))


def _hypotenuse(line: Line) -> None:
    d, given, (x, y) = _decode(line, 2)
    rounding = Rounding(given.format, True, given.flush_to_zero)
    square = line.compute(FloatBinary(Binary.MUL, rounding, x, x))
    total = line.compute(FusedMultiplyAdd(rounding, y, y, square))
    line.assign(d, FloatUnary(Unary.SQRT, rounding.format, rounding, total))


def _derived_function(line: Line, name: str) -> None:
    """An identity over the reals. Its steps round unlike the library's, so they count as approximate."""
    d, given, (x,) = _decode(line, 1)
    format = given.format
    rounding = Rounding(format, True, given.flush_to_zero)

    def unary(op: Unary, a: Operand) -> Operand:
        return line.compute(FloatUnary(op, format, rounding, a))

    if name == "erfc":
        result = FloatBinary(Binary.SUB, rounding, Immediate(_ONE[format]), unary(Unary.ERF, x))
    elif name == "normcdf":
        two = Immediate(_TWO[format])
        scaled = line.compute(FloatBinary(Binary.DIV, rounding, x, unary(Unary.SQRT, two)))
        twice = FloatBinary(Binary.ADD, rounding, Immediate(_ONE[format]), unary(Unary.ERF, scaled))
        result = FloatBinary(Binary.DIV, rounding, line.compute(twice), two)
    elif name == "tan":
        result = FloatBinary(Binary.DIV, rounding, unary(Unary.SIN, x), unary(Unary.COS, x))
    elif name == "exp10":
        result = FloatBinary(Binary.POW, rounding, Immediate(_TEN[format]), x)
    elif name == "log10":
        result = FloatBinary(
            Binary.DIV, rounding, unary(Unary.LOG, x), unary(Unary.LOG, Immediate(_TEN[format]))
        )
    else:
        op = Binary.SUB if name == "sinh" else Binary.ADD
        twice = FloatBinary(op, rounding, unary(Unary.EXP, x), unary(Unary.EXP, unary(Unary.NEG, x)))
        result = FloatBinary(Binary.DIV, rounding, line.compute(twice), Immediate(_TWO[format]))
    line.assign(d, result)


TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(_UNARY, lambda line: _unary(line, _UNARY[line.mnemonic])),
    **dict.fromkeys(
        ("add", "sub", "mul", "div", "min", "max"), lambda line: _binary(line, Binary(line.mnemonic))
    ),
    "fma": _fused_multiply_add,
    "mad": _fused_multiply_add,
    "kernlark": _library_function,
}
