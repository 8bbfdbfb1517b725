"""Rounding, on Python's floats, which hold every value of the GPU's formats."""

import math
import struct
from dataclasses import dataclass

from kernlark.lang.term import Format, Literal


@dataclass(frozen=True)
class Precision:
    fraction_bits: int
    bias: int

    def exponent(self, value: float) -> int:
        """Of the unit in the last place of a finite value."""
        top = math.frexp(value)[1] - 1 if value else -self.bias
        return max(top, 1 - self.bias) - self.fraction_bits

    def nearest(self, value: float, away: bool = False) -> float:
        """A tie goes to the even number, or `away` from zero."""
        if not math.isfinite(value) or self is DOUBLE:
            return value
        exponent = self.exponent(value)
        units = math.ldexp(abs(value), -exponent)
        size = (math.floor(units + 0.5) if away else round(units)) * math.ldexp(1, exponent)
        return math.copysign(size if size < 2.0 ** (self.bias + 1) else math.inf, value)


SINGLE, DOUBLE, TF32 = Precision(23, 127), Precision(52, 1023), Precision(10, 127)
PRECISIONS = {
    Format.F16: Precision(10, 15),
    Format.BF16: Precision(7, 127),
    Format.F32: SINGLE,
    Format.F64: DOUBLE,
}


def bits_of(value: float) -> int:
    """The pattern of the nearest float32."""
    return int.from_bytes(struct.pack("<f", SINGLE.nearest(value)), "little")


def single(value: float) -> Literal:
    return Literal(Format.F32, bits_of(value))
