"""Terms that can be written as ordinary formulas."""

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernlark.errors import UnsupportedError
from kernlark.lang.index import Cond, conjunction
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Format,
    Ite,
    Literal,
    Select,
    Term,
    Unary,
    Undefined,
)

_LEAST_FLOAT32 = 2.0**-126


@dataclass(frozen=True)
class Scalar:
    term: Term

    def __neg__(self) -> "Scalar":
        return Scalar(Apply1(Unary.NEG, self.term))

    def __abs__(self) -> "Scalar":
        return Scalar(Apply1(Unary.ABS, self.term))

    def __add__(self, other: "Number") -> "Scalar":
        return binary(Binary.ADD, self, other)

    def __radd__(self, other: float) -> "Scalar":
        return binary(Binary.ADD, other, self)

    def __sub__(self, other: "Number") -> "Scalar":
        return binary(Binary.SUB, self, other)

    def __rsub__(self, other: float) -> "Scalar":
        return binary(Binary.SUB, other, self)

    def __mul__(self, other: "Number") -> "Scalar":
        return binary(Binary.MUL, self, other)

    def __rmul__(self, other: float) -> "Scalar":
        return binary(Binary.MUL, other, self)

    def __truediv__(self, other: "Number") -> "Scalar":
        return binary(Binary.DIV, self, other)

    def __rtruediv__(self, other: float) -> "Scalar":
        return binary(Binary.DIV, other, self)


Number = Scalar | float


def scalar(value: Number) -> Scalar:
    """A Python number is a literal of exactly its value: a float64, unless it seems a rounded float32."""
    if isinstance(value, Scalar):
        return value
    if not isinstance(value, int | float) or math.isnan(value):
        raise UnsupportedError(f"the scalar {value!r} is not supported")
    if _LEAST_FLOAT32 < abs(value) < 2**23 and value % 1:
        # A literal may be read as what rounds to it in its own format, so 0.1f must stay a float32.
        packed = struct.pack("<f", value)
        if struct.unpack("<f", packed) == (value,) and packed[0]:
            return Scalar(Literal(Format.F32, int.from_bytes(packed, "little")))
    return Scalar(Literal(Format.F64, int.from_bytes(struct.pack("<d", value), "little")))


def value_of(literal: Literal) -> float:
    if literal.format is Format.BF16:
        literal = Literal(Format.F32, literal.bits << 16)
    packing = {Format.F16: "<e", Format.F32: "<f", Format.F64: "<d"}[literal.format]
    return float(struct.unpack(packing, literal.bits.to_bytes(literal.format.bytes, "little"))[0])


def binary(op: Binary, a: Number, b: Number) -> Scalar:
    return Scalar(Apply2(op, scalar(a).term, scalar(b).term))


def function(op: Unary) -> Callable[[Number], Scalar]:
    return lambda a: Scalar(Apply1(op, scalar(a).term))


exp, expm1, log, log1p = (
    function(Unary.EXP),
    function(Unary.EXPM1),
    function(Unary.LOG),
    function(Unary.LOG1P),
)
floor = function(Unary.FLOOR)
sqrt, rsqrt, tanh, erf = (
    function(Unary.SQRT),
    function(Unary.RSQRT),
    function(Unary.TANH),
    function(Unary.ERF),
)


def maximum(a: Number, b: Number) -> Scalar:
    return binary(Binary.MAX, a, b)


def minimum(a: Number, b: Number) -> Scalar:
    return binary(Binary.MIN, a, b)


def clamp(x: Scalar, low: Number | None, high: Number | None) -> Scalar:
    raised = x if low is None else maximum(x, low)
    return raised if high is None else minimum(raised, high)


def times(x: Scalar, factor: float) -> Scalar:
    """A product with an optional coefficient, such as `alpha`, which is left out when it is 1."""
    return x if factor == 1 else x * factor


def power(x: Scalar, exponent: float) -> Scalar:
    if exponent in (0.5, -0.5):
        return sqrt(x) if exponent > 0 else rsqrt(x)
    if exponent in range(1, 9):
        return x if exponent == 1 else power(x, exponent - 1) * x
    if -exponent in range(1, 9):
        return 1 / power(x, -exponent)
    return scalar(1) if exponent == 0 else binary(Binary.POW, x, exponent)


def select(comparison: Comparison, a: Number, b: Number, yes: Number, no: Number) -> Scalar:
    return Scalar(Select(comparison, scalar(a).term, scalar(b).term, scalar(yes).term, scalar(no).term))


def if_less(a: Number, b: Number, yes: Number, no: Number) -> Scalar:
    return select(Comparison.LT, a, b, yes, no)


def if_nonzero(a: Number, yes: Number, no: Number) -> Scalar:
    return select(Comparison.EQ, a, 0, no, yes)


def ceil(x: Scalar) -> Scalar:
    return -floor(-x)


def trunc(x: Scalar) -> Scalar:
    return if_less(x, 0, ceil(x), floor(x))


def rint(x: Scalar) -> Scalar:
    """Halves go to the even number."""
    up = floor(x + 0.5)
    return select(Comparison.EQ, up - x, 0.5, 2 * floor(up * 0.5), up)


def as_int8(x: Scalar) -> Scalar:
    """C++ gives no meaning to a conversion from a float that does not fit."""
    whole, undefined = trunc(x), Scalar(Undefined())
    return select(Comparison.LE, -128, whole, select(Comparison.LE, whole, 127, whole, undefined), undefined)


def where(conditions: Sequence[Cond], yes: Number, no: Number) -> Scalar:
    """A choice by position: `yes` if all the conditions hold."""
    return (
        Scalar(Ite(conjunction(*conditions), scalar(yes).term, scalar(no).term))
        if conditions
        else scalar(yes)
    )
