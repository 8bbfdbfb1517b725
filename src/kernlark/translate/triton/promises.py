"""What a kernel promises the compiler. A false promise may be miscompiled, so each must be proved."""

import re
from dataclasses import replace
from functools import partial

from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import CompareIntegers, Immediate, Integer, IntOp, Operand, SelectValue
from kernlark.lang.term import Comparison
from kernlark.lang.triton import Half, Promise, Range
from kernlark.translate.triton.builder import Step, Tensor, Translator

_HINTS = {
    "tt.divisibility": "multiple_of",
    "tt.contiguity": "max_contiguous",
    "tt.constancy": "max_constancy",
}


def _assume(step: Step) -> None:
    (p,) = step.operands()
    step.builder.emit(Promise(p.operand, p.shape))


def keep_hints(step: Step) -> None:
    """The hints on an operation's result, which speak of aligned groups of its elements."""
    for name in _HINTS.keys() & step.attributes.keys():
        x = step.builder.names[step.op.results[0]]
        if len(step.op.results) > 1 or len(x.shape) > 1 or x.element not in ("i32", "i64") or x.shuffled:
            what = f"tl.{_HINTS[name]} is supported only on integers with at most one axis"
            raise UnsupportedError(what, step.op.location)
    divisor, contiguous, constant = (_size(step, name) for name in _HINTS)
    if not (divisor or contiguous or constant):
        return
    x = step.builder.names[step.op.results[0]]
    promise = partial(_promise, step, x)
    if constant:
        promise(_equal(step, x, _Groups(step, x, constant).member(0)))
    if contiguous:
        promise(_Groups(step, x, contiguous).counts_up())
    if divisor:
        # It is about the first element of each run of consecutive numbers.
        groups = _Groups(step, x, contiguous or divisor & -divisor)
        promise(_divisible(step, x, groups.member(0), divisor))
        if groups.bits and not contiguous:
            runs = _equal(step, x, groups.member(1), groups.plus(groups.member(0), Immediate(1)))
            either = SelectValue(runs, groups.counts_up(), _divisible(step, x, x.operand, divisor))
            promise(step.builder.compute(x, either).operand)


class _Groups:
    def __init__(self, step: Step, x: Tensor, size: int) -> None:
        if size.bit_count() != 1:
            raise step.unsupported(f"with a hint of {size}, which is not a power of two")
        self._step, self._x = step, x
        self.bits = min(size.bit_length() - 1, sum(x.shape))
        self._shape = (sum(x.shape) - self.bits, self.bits)

    def member(self, position: int) -> Operand:
        """For each element, that one of its group."""
        builder, part = self._step.builder, self._x
        for bit in range(self.bits):
            part = builder.rearrange(part, (sum(self._x.shape) - bit - 1,), Half(bool(position >> bit & 1)))
        return builder.broadcast(replace(part, shape=(self._shape[0], 0)), self._shape).operand

    def plus(self, a: Operand, b: Operand) -> Operand:
        type = self._step.integer(self._x)
        return self._step.builder.compute(self._x, Integer(IntOp.ADD, type, type.bits, a, b)).operand

    def counts_up(self) -> Operand:
        builder, type = self._step.builder, self._step.integer(self._x)
        positions = builder.broadcast(builder.define((0, self.bits), "i32", Range), self._shape)
        wide = Integer(IntOp.ADD, self._step.integer(positions), type.bits, positions.operand, Immediate(0))
        return _equal(self._step, self._x, self.plus(self.member(0), builder.compute(self._x, wide).operand))


def _size(step: Step, name: str) -> int:
    found = re.fullmatch(r"dense<(\d+)> : .*", step.attributes.pop(name, "dense<0> : "))
    if found is None:
        raise step.unsupported(f"with this {name}")
    return int(found[1])


def _equal(step: Step, x: Tensor, a: Operand, b: Operand | None = None) -> Operand:
    """Whether `a` is `b`, or else `x`."""
    test = CompareIntegers(Comparison.EQ, False, step.integer(x), a, b or x.operand)
    return step.builder.compute(x, test, "i1").operand


def _divisible(step: Step, x: Tensor, a: Operand, divisor: int) -> Operand:
    type = step.integer(x)
    rest = step.builder.compute(x, Integer(IntOp.REM, type, type.bits, a, Immediate(divisor)))
    return _equal(step, x, rest.operand, Immediate(0))


def _promise(step: Step, x: Tensor, p: Operand) -> None:
    step.builder.emit(Promise(p, x.shape))


TRANSLATORS: dict[str, Translator] = {"llvm.intr.assume": _assume}
