"""IEEE-754 on ranges. A range holds all that an allowed order, a fusing or a maths library may give.

Zeros have no sign here, so nothing is concluded from one.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from kernlark.float32.numbers import DOUBLE, SINGLE, Precision
from kernlark.lang.term import Binary, Comparison, Unary

# CUDA's guide bounds the error of each of these functions by 4 ulps, at most.
LIBRARY_ULPS = 4
_LIBRARY: dict[Unary | Binary, Callable[..., float]] = {
    Unary.EXP: math.exp,
    Unary.EXP2: math.exp2,
    Unary.EXPM1: math.expm1,
    Unary.LOG: math.log,
    Unary.LOG2: math.log2,
    Unary.LOG1P: math.log1p,
    Unary.TANH: math.tanh,
    Unary.ERF: math.erf,
    Unary.RSQRT: lambda x: x**-0.5 if x > 0 else math.log(0),
    Unary.SIN: math.sin,
    Unary.COS: math.cos,
    Binary.POW: math.pow,
}
_NOT_MONOTONE = (Unary.SIN, Unary.COS, Binary.POW)
_GROWING = (Unary.EXP, Unary.EXP2, Unary.EXPM1)


class InconclusiveError(Exception):
    """On these inputs, no range is known to hold the value."""


@dataclass(frozen=True, slots=True)
class Range:
    """Both ends are NaN, or neither is. Every member is a multiple of `grain`, if that is not zero."""

    low: float
    high: float
    grain: float = 0.0

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    @property
    def is_nan(self) -> bool:
        return self.low != self.low

    @property
    def size(self) -> float:
        return max(-self.low, self.high)

    @property
    def ends(self) -> tuple[float, ...]:
        return (self.low,) if self.low == self.high else (self.low, self.high)

    def __neg__(self) -> "Range":
        return Range(-self.high, -self.low, self.grain)

    def hull(self, other: "Range") -> "Range":
        if self.is_nan != other.is_nan:
            raise InconclusiveError
        return Range(min(self.low, other.low), max(self.high, other.high))

    def excludes(self, other: "Range") -> bool:
        if self.is_nan or other.is_nan:
            return self.is_nan != other.is_nan
        low, high = max(self.low, other.low), min(self.high, other.high)
        grain = max(self.grain, other.grain)
        if low <= high and grain and math.isfinite(high - low):
            return math.ceil(Fraction(low) / Fraction(grain)) * Fraction(grain) > high
        return low > high


NAN = Range(math.nan, math.nan)


def point(value: float) -> Range:
    return Range(value, value)


def grain_of(x: Range, precision: Precision = SINGLE) -> float:
    """A power of two that divides each member. That of zero is infinite."""
    if not math.isfinite(x.size):
        return 0.0
    if x.is_point:
        numerator, denominator = x.low.as_integer_ratio()
        return (numerator & -numerator) / denominator if numerator else math.inf
    least = 0.0 if x.low <= 0 <= x.high else min(abs(x.low), abs(x.high))
    return max(x.grain, math.ldexp(1, precision.exponent(least)))


def _spanned(
    exact: Callable[..., float], precision: Precision, *operands: Range, grain: float = 0.0
) -> Range:
    """For a function that is monotone in each operand, as rounding is."""
    results = [exact(*corner) for corner in product(*[x.ends for x in operands])]
    if any(map(math.isnan, results)):
        if all(map(math.isnan, results)) and (len(results) == 1 or any(x.is_nan for x in operands)):
            return NAN
        raise InconclusiveError
    low, high = precision.nearest(min(results)), precision.nearest(max(results))
    return Range(low, high, grain if low != high and math.isfinite(grain) else 0.0)


def rounded(x: Range, precision: Precision, away: bool = False) -> Range:
    return Range(precision.nearest(x.low, away), precision.nearest(x.high, away), x.grain)


def flushed(x: Range, precision: Precision) -> Range:
    """The least normal number may have been rounded up from one that is flushed."""
    least = 2.0 ** (1 - precision.bias)
    if least in (abs(x.low), abs(x.high)):
        return x.hull(point(0))
    return Range(*[0.0 if abs(end) < least else end for end in (x.low, x.high)])


def add(a: Range, b: Range, precision: Precision) -> Range:
    grain = 0.0 if a.is_point and b.is_point else min(grain_of(a, precision), grain_of(b, precision))
    return _spanned(operator.add, precision, a, b, grain=grain)


def _require_no_hidden_nan(a: Range, b: Range) -> None:
    if any(x.low < 0 < x.high and math.isinf(y.size) for x, y in ((a, b), (b, a))):
        raise InconclusiveError


def multiply(a: Range, b: Range, precision: Precision) -> Range:
    _require_no_hidden_nan(a, b)
    grain = (
        a.grain * grain_of(b, precision) if a.grain else b.grain * grain_of(a, precision) if b.grain else 0.0
    )
    return _spanned(operator.mul, precision, a, b, grain=grain)


def divide(a: Range, b: Range, precision: Precision) -> Range:
    if b.low <= 0 <= b.high:
        raise InconclusiveError
    return _spanned(operator.truediv, precision, a, b)


def fused(a: Range, b: Range, c: Range, precision: Precision) -> Range:
    _require_no_hidden_nan(a, b)
    return _spanned(_fused_doubles if precision is DOUBLE else _fused_to_odd, precision, a, b, c)


def _fused_doubles(a: float, b: float, c: float) -> float:
    if not math.isfinite(a * b + c):
        raise InconclusiveError
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def _fused_to_odd(a: float, b: float, c: float) -> float:
    """The product is exact in a double. A sum that is rounded to odd can be rounded again with no harm."""
    exact = a * b
    total = exact + c
    if math.isfinite(total) and (rest := math.fsum((exact, c, -total))) and total / math.ulp(total) % 2 == 0:
        return math.nextafter(total, math.copysign(math.inf, rest))
    return total


def extremum(op: Binary, a: Range, b: Range) -> Range:
    """As the GPU's, which drops a NaN."""
    if a.is_nan or b.is_nan:
        return b if a.is_nan else a
    choose = max if op is Binary.MAX else min
    return Range(choose(a.low, b.low), choose(a.high, b.high))


def compare(comparison: Comparison, a: Range, b: Range) -> bool:
    if a.is_nan or b.is_nan:
        return False
    if comparison is Comparison.EQ:
        always, never = a.is_point and b.is_point and a.low == b.low, a.high < b.low or b.high < a.low
    else:
        test = operator.lt if comparison is Comparison.LT else operator.le
        always, never = test(a.high, b.low), not test(a.low, b.high)
    if always == never:
        raise InconclusiveError
    return always


def unary(op: Unary, x: Range, precision: Precision) -> Range:
    if x.is_nan:
        return NAN
    match op:
        case Unary.NEG:
            return -x
        case Unary.ABS:
            return Range(max(0.0, x.low, -x.high), x.size, x.grain)
        case Unary.CONVERT:
            return rounded(x, precision)
        case Unary.RECIP:
            return divide(point(1), x, precision)
        case Unary.SQRT:
            return _spanned(lambda a: math.sqrt(a) if a >= 0 else math.nan, precision, x)
        case Unary.FLOOR:
            return _spanned(lambda a: float(math.floor(a)) if math.isfinite(a) else a, precision, x)
    return library(op, precision, x)


def library(op: Unary | Binary, precision: Precision, *operands: Range) -> Range:
    """The true function, give or take the error that CUDA allows itself."""
    if op not in _LIBRARY or (op in _NOT_MONOTONE and not all(x.is_point for x in operands)):
        raise InconclusiveError
    try:
        if op in _GROWING and operands[0].low > 1100:
            return point(math.inf)
        results = [_LIBRARY[op](*corner) for corner in product(*[x.ends for x in operands])]
    except (ValueError, OverflowError):
        raise InconclusiveError from None
    low, high = min(results), max(results)
    if not math.isfinite(high - low):
        raise InconclusiveError
    # One more covers the rounding of the true value, and the host's own error.
    low, high = (
        end + sign * (LIBRARY_ULPS + 1) * math.ldexp(1, precision.exponent(end))
        for end, sign in ((low, -1), (high, 1))
    )
    return rounded(Range(max(low, 0.0) if op in (Unary.EXP, Unary.EXP2) else low, high), precision)


@dataclass(frozen=True, slots=True)
class Total:
    """The terms of a float32 sum: their exact total, the total of their sizes, and how many are not zero."""

    low: float = 0.0
    high: float = 0.0
    size: float = 0.0
    count: int = 0
    grain: float = math.inf

    @staticmethod
    def of(term: Range, factors: tuple[Range, Range] | None) -> "Total":
        """A product may be fused, so it counts with its exact value."""
        if factors and math.isfinite(term.size):
            grain = grain_of(factors[0]) * grain_of(factors[1])
            term = _spanned(operator.mul, DOUBLE, *factors)
        else:
            grain = grain_of(term)
        return Total(term.low, term.high, term.size, 1, grain) if term.size != 0 else Total()

    def __add__(self, other: "Total") -> "Total":
        ends = self.low + other.low, self.high + other.high
        return Total(*ends, self.size + other.size, self.count + other.count, min(self.grain, other.grain))

    def __mul__(self, copies: int) -> "Total":
        return Total(
            self.low * copies, self.high * copies, self.size * copies, self.count * copies, self.grain
        )

    def __neg__(self) -> "Total":
        return Total(-self.high, -self.low, self.size, self.count, self.grain)

    def in_any_order(self) -> Range:
        if self.count <= 1:
            return rounded(Range(self.low, self.high), SINGLE)
        if self.grain >= 2.0**-149 and self.size < min(2**24 * self.grain, 2.0**127):
            return Range(self.low, self.high)
        if not (self.size < 2.0**127 and self.count < 2**20):
            raise InconclusiveError
        # Higham's bound for `count` roundings, and one more for a product that is not fused.
        error = (self.count + 1) * (1.1 * 2.0**-24 * self.size + 2.0**-149)
        return rounded(Range(self.low - error, self.high + error), SINGLE)
