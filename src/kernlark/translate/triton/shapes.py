"""Operations that make a range, or move elements about."""

import re
from dataclasses import replace

from kernlark.lang.ptx import CompareIntegers, Immediate, Integer, IntOp, IntType, SelectValue
from kernlark.lang.term import Comparison
from kernlark.lang.triton import Half, Range, Transpose
from kernlark.translate.triton.builder import Step, Translator

_I32 = IntType(32, True)


def _range(step: Step) -> None:
    start, _ = step.number("start"), step.number("end")
    numbers = step.builder.define(*step.result_type(), Range)
    shift = Integer(IntOp.ADD, _I32, 32, numbers.operand, Immediate(start % 2**32))
    step.give(step.builder.compute(numbers, shift) if start else numbers)


def _reshape(step: Step) -> None:
    """The elements keep their numbers."""
    (a,) = step.operands(may_be_shuffled=True)
    step.ignore("axis")
    step.take("efficient_layout")
    shuffled = step.take("allow_reorder") is not None or a.shuffled
    step.give(replace(a, shape=step.result_type()[0], shuffled=shuffled))


def _broadcast(step: Step) -> None:
    (a,) = step.operands()
    step.give(step.builder.broadcast(a, step.result_type()[0]))


def _transpose(step: Step) -> None:
    (a,), (shape, _) = step.operands(), step.result_type()
    order = tuple(map(int, re.findall(r"\d+", step.attributes.pop("order").partition(":")[2])))
    step.give(step.builder.rearrange(a, shape, Transpose(shape, order)))


def _split(step: Step) -> None:
    (a,) = step.operands()
    step.give(*(step.builder.rearrange(a, a.shape[:-1], Half(second)) for second in (False, True)))


def _join(step: Step) -> None:
    builder, (shape, _) = step.builder, step.result_type()
    a, b = (builder.broadcast(replace(half, shape=(*half.shape, 0)), shape) for half in step.operands())
    side = builder.broadcast(builder.define((0,) * (len(shape) - 1) + (1,), "i32", Range), shape)
    first = builder.compute(side, CompareIntegers(Comparison.EQ, False, _I32, side.operand, Immediate(0)))
    step.give(builder.compute(a, SelectValue(first.operand, a.operand, b.operand)))


TRANSLATORS: dict[str, Translator] = {
    "tt.make_range": _range,
    **dict.fromkeys(("tt.reshape", "tt.expand_dims", "tt.unsplat"), _reshape),
    **dict.fromkeys(("tt.splat", "tt.broadcast"), _broadcast),
    "tt.trans": _transpose,
    "tt.split": _split,
    "tt.join": _join,
}
