"""Readings of float literals, as in `Trusted/Literal.lean`."""

from fractions import Fraction

from kernlark.lang.syntax import Node
from kernlark.lang.term import Format

_FRACTION_BITS = {Format.F16: 10, Format.BF16: 7, Format.F32: 23, Format.F64: 52}
LOG_TWO_BOUNDS = (Fraction(693147180559945309417, 10**21), Fraction(693147180559945309418, 10**21))


def sign_bit(format: Format) -> int:
    return 1 << (8 * format.bytes - 1)


def infinity_bits(format: Format) -> int:
    """The bits of positive infinity. Lower patterns are the non-negative numbers, in order."""
    return sign_bit(format) - (1 << _FRACTION_BITS[format])


def magnitude(format: Format, bits: int) -> Fraction:
    """The value of a pattern below `infinity_bits`."""
    fraction_bits = _FRACTION_BITS[format]
    exponent, fraction = divmod(bits, 1 << fraction_bits)
    bias = (infinity_bits(format) >> fraction_bits) // 2
    scaled = 2 * fraction if exponent == 0 else ((1 << fraction_bits) + fraction) << exponent
    return Fraction(scaled, 1 << (bias + fraction_bits))


class Reading(Node, lean="Reading.mk"):
    """The positive literal `bits` is read as `numerator / denominator`, and its negation likewise."""

    format: Format
    bits: int
    numerator: int
    denominator: int
    over_log_two: bool = False
    """The fraction is divided by `log 2`."""

    @property
    def value(self) -> Fraction:
        return Fraction(self.numerator, self.denominator)

    @property
    def close(self) -> bool:
        """The reading is within two units in the last place of the literal, and neither is an integer."""
        low, high = LOG_TWO_BOUNDS if self.over_log_two else (1, 1)
        return (
            self.bits + 2 < infinity_bits(self.format)
            and magnitude(self.format, max(self.bits - 2, 0)) <= self.value / high
            and self.value / low <= magnitude(self.format, self.bits + 2)
            and magnitude(self.format, self.bits).denominator != 1
            and (self.value != 0 if self.over_log_two else self.value.denominator != 1)
        )
