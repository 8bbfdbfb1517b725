"""Rounding to a whole number, in instructions. `operators/scalars.py` has the same formulas as terms."""

import struct
from collections.abc import Callable
from dataclasses import dataclass

from kernlark.lang.ptx import (
    CompareFloats,
    FloatBinary,
    FloatUnary,
    Immediate,
    Operand,
    Operation,
    Rounding,
    SelectValue,
)
from kernlark.lang.term import Binary, Comparison, Format, Unary

# Named as in C, where `round` takes halves away from zero and `rint` to the even number.
ROUNDINGS = ("floor", "ceil", "trunc", "round", "rint")


@dataclass(frozen=True)
class WholeNumbers:
    """`compute` emits an operation and gives its result. The format is f32 or f64."""

    compute: Callable[[Operation], Operand]
    format: Format

    def rounded(self, name: str, x: Operand) -> Operand:
        half = self._number(0.5)
        match name:
            case "floor":
                return self._unary(Unary.FLOOR, x)
            case "ceil":
                return self._unary(Unary.NEG, self._unary(Unary.FLOOR, self._unary(Unary.NEG, x)))
            case "trunc":
                return self._if(
                    Comparison.LT, x, self._number(0), self.rounded("ceil", x), self.rounded("floor", x)
                )
        up = self._unary(Unary.FLOOR, self._binary(Binary.ADD, x, half))
        if name == "round":
            down = self._unary(Unary.NEG, self._unary(Unary.FLOOR, self._binary(Binary.SUB, half, x)))
            return self._if(Comparison.LT, x, self._number(0), down, up)
        even = self._binary(
            Binary.MUL, self._number(2), self._unary(Unary.FLOOR, self._binary(Binary.MUL, up, half))
        )
        return self._if(Comparison.EQ, self._binary(Binary.SUB, up, x), half, even, up)

    def as_int8(self, x: Operand, undefined: Operand) -> Operation:
        """C++ and LLVM give no meaning to a conversion that does not fit."""
        whole = self.rounded("trunc", x)
        small = self._if(Comparison.LE, whole, self._number(127), whole, undefined)
        fitting = self._if(Comparison.LE, self._number(-128), whole, small, undefined)
        return FloatUnary(Unary.CONVERT, self.format, Rounding(Format.I8, False, False), fitting)

    def _number(self, value: float) -> Immediate:
        return Immediate(int.from_bytes(struct.pack({4: "<f", 8: "<d"}[self.format.bytes], value), "little"))

    def _unary(self, op: Unary, a: Operand) -> Operand:
        return self.compute(FloatUnary(op, self.format, Rounding(self.format, False, False), a))

    def _binary(self, op: Binary, a: Operand, b: Operand) -> Operand:
        """The GPU does not round these steps, so they count as approximate."""
        return self.compute(FloatBinary(op, Rounding(self.format, True, False), a, b))

    def _if(self, comparison: Comparison, a: Operand, b: Operand, yes: Operand, no: Operand) -> Operand:
        return self.compute(
            SelectValue(self.compute(CompareFloats(comparison, False, self.format, a, b)), yes, no)
        )
