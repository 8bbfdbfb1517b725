"""Inputs that are likely to tell a wrong kernel from a right one. All are within the premises."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from kernlark.lang.ptx import (
    Assign,
    BitsArgument,
    CompareFloats,
    FloatBinary,
    FusedMultiplyAdd,
    Immediate,
    Move,
    SelectValue,
)
from kernlark.lang.reading import infinity_bits, magnitude, sign_bit
from kernlark.lang.syntax import Node
from kernlark.lang.task import Buffer, LaunchStep, Task
from kernlark.lang.term import Binary, Format, Literal
from kernlark.refute.requests import Inputs, Override, Pattern

PRECISION = {Format.F16: 11, Format.BF16: 8, Format.F32: 24, Format.F64: 53}
PRECISION |= {format: 53 for format in Format if format.is_integer}
# Sizes between these are normal numbers, with room to spare, and stay short of a stand-in for infinity.
_SIZES = {format: (2.0**-12, 2.0**14) if format is Format.F16 else (2.0**-60, 2.0**60) for format in Format}
_MOST_LITERALS = 12
_MOST_LEVELS = 1 << 31


@dataclass(frozen=True)
class Spread:
    """Numbers from `low * scale` up to `high * scale`, with `specials` among them."""

    low: int
    high: int
    scale: float = 1.0
    levels: int = 4096
    specials: tuple[float, ...] = ()

    def pattern(self, format: Format, seed: int) -> Pattern:
        smallest, largest = _SIZES[format]
        scale = 2.0 ** math.ceil(math.log2(min(max(self.scale, smallest), largest)))
        levels = min(self.levels, 1 << PRECISION[format])
        step = (self.high - self.low) * scale / levels
        specials = tuple(rounded(format, value) for value in self.specials)
        # Zero is left out of the positive numbers, which logarithms and variances need.
        return Pattern(seed, self.low * scale or step, step, levels, specials)


SIGNED, POSITIVE, NEGATIVE = Spread(-1, 1, 2), Spread(0, 1), Spread(-1, 0, 2)
_TINY, _SMALL, _LARGE, _HUGE = (Spread(-1, 1, scale) for scale in (2**-12, 2**-4, 2**5, 2**12))
_INTEGERS, _MINUTE = Spread(-1, 1, 4, levels=8), Spread(-1, 1, 2**-30)
_SPREADS = (SIGNED, POSITIVE, NEGATIVE, _TINY, _SMALL, _LARGE, _HUGE, _INTEGERS, Spread(0, 1, 2**-12))


def rounded(format: Format, value: float) -> float:
    """A number near `value` that the format holds."""
    smallest, largest = _SIZES[format]
    if abs(value) < smallest:
        return 0.0
    fraction, exponent = math.frexp(max(-largest, min(value, largest)))
    return math.ldexp(round(math.ldexp(fraction, PRECISION[format])), exponent - PRECISION[format])


def admitted(task: Task, inputs: Inputs) -> Inputs:
    """The inputs, with those of an integer format moved within their bounds."""
    return tuple(
        _whole(pattern, buffer) if buffer.format.is_integer else pattern
        for pattern, buffer in zip(inputs, task.buffers, strict=False)
    )


def _whole(pattern: Pattern, buffer: Buffer) -> Pattern:
    least, most = float(buffer.least), float(buffer.least + buffer.spread)
    if buffer.distinct:
        count = buffer.spread + 1
        stride = next(step for step in itertools.count(count * 5 // 8 + 1) if math.gcd(step, count) == 1)
        return Pattern(pattern.seed % count, least, 1.0, count, stride=stride)

    def nearest(value: float) -> float:
        return max(least, min(float(round(value)), most))

    overrides = tuple(Override(override.cell, nearest(override.value)) for override in pattern.overrides)
    if pattern.levels == 1:
        return Pattern(0, nearest(pattern.low), 0.0, 1, (), overrides)
    levels = min(buffer.spread + 1, _MOST_LEVELS)
    return Pattern(pattern.seed, least, 1.0, levels, (least, most) if levels > 8 else (), overrides)


def constant(task: Task, value: float) -> Inputs:
    return admitted(task, (Pattern(0, value, 0.0, 1),) * task.input_count)


def spread(task: Task, first: Spread, others: Spread, seed: int = 0) -> Inputs:
    """The first buffer is usually the data, and the others are usually parameters."""
    return _draw(task, [first, *[others] * task.input_count], seed)


def _draw(task: Task, spreads: Sequence[Spread], seed: int) -> Inputs:
    seeds = random.Random(seed)
    buffers = task.buffers[: task.input_count]
    drawn = (
        choice.pattern(buffer.format, seeds.getrandbits(31))
        for buffer, choice in zip(buffers, spreads, strict=False)
    )
    return admitted(task, tuple(drawn))


def overridden(task: Task, inputs: Inputs, buffer: int, cell: int, value: float) -> Inputs:
    others = (override for override in inputs[buffer].overrides if override.cell != cell)
    changed = replace(inputs[buffer], overrides=(Override(cell, value), *others))
    return admitted(task, (*inputs[:buffer], changed, *inputs[buffer + 1 :]))


def pointed(task: Task) -> Inputs:
    """The best single guess: signed values, and among them those that the kernels compare with."""
    compared, _ = _literals(task)
    return spread(task, Spread(-1, 1, 2, specials=tuple(compared[:_MOST_LITERALS])), SIGNED)


def varied(task: Task) -> Iterator[Inputs]:
    """Signed, large, tiny and tied values, and values at and around the programs' own literals."""
    compared, others = _literals(task)
    literals = list(dict.fromkeys(compared + others))[:_MOST_LITERALS]
    yield spread(task, Spread(-1, 1, 2, specials=(0.0, *literals)), SIGNED)
    for first in (NEGATIVE, _LARGE, _TINY, _INTEGERS):
        yield spread(task, first, POSITIVE)
    for both in (_SMALL, _INTEGERS, _HUGE, _TINY):
        yield spread(task, both, both)
    yield spread(task, _MINUTE, POSITIVE)
    yield constant(task, 0.0)
    for literal in literals:
        at = Spread(-1, 1, 2, specials=(literal,))
        beyond = Spread(1, 2, 2 * literal) if literal > 0 else Spread(-2, -1, -2 * literal)
        yield spread(task, at, at)
        yield spread(task, Spread(-1, 1, 2 * abs(literal)), POSITIVE)
        yield spread(task, Spread(beyond.low, beyond.high, beyond.scale, levels=64), POSITIVE)


def mixed(task: Task, seed: int) -> Inputs:
    """Each buffer has a spread of its own."""
    return _draw(task, random.Random(seed).choices(_SPREADS, k=task.input_count), seed)


@lru_cache(maxsize=1)
def _literals(task: Task) -> tuple[list[float], list[float]]:
    """Those that a kernel compares a value with, and the others."""
    compared: list[tuple[Format, int]] = []
    others: list[tuple[Format, int]] = []
    for node in _nodes((task.steps, task.reference)):
        match node:
            case Literal(format, bits):
                others.append((format, bits))
            case LaunchStep(launch):
                arguments = [argument for argument in launch.arguments if isinstance(argument, BitsArgument)]
                others += [(Format.F32, argument.bits) for argument in arguments]
            case Assign(_, operation):
                immediates = [part.bits for part in operation.children() if isinstance(part, Immediate)]
                match operation:
                    case CompareFloats(format=format):
                        compared += [(format, bits) for bits in immediates]
                    case FloatBinary(op=Binary.MIN | Binary.MAX, rounding=rounding):
                        compared += [(rounding.format, bits) for bits in immediates]
                    case FloatBinary(rounding=rounding) | FusedMultiplyAdd(rounding=rounding):
                        others += [(rounding.format, bits) for bits in immediates]
                    case Move() | SelectValue():
                        others += [(Format.F32, bits) for bits in immediates]
    return _values(compared), _values(others)


def _values(literals: list[tuple[Format, int]]) -> list[float]:
    values = (_value(format, bits) for format, bits in dict.fromkeys(literals))
    # An integer that is taken for a float is far outside these sizes.
    return list(dict.fromkeys(rounded(Format.F32, value) for value in values if 1e-15 < abs(value) < 1e17))


def _value(format: Format, bits: int) -> float:
    negative, size = divmod(bits, sign_bit(format))
    if negative > 1 or size >= infinity_bits(format):
        return math.nan
    return float(magnitude(format, size)) * (-1 if negative else 1)


def _nodes(tree: object) -> Iterator[Node]:
    pending, seen = [tree], set()
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            pending += reversed(item)
        elif isinstance(item, Node) and id(item) not in seen:
            seen.add(id(item))
            yield item
            pending += reversed(item.children())
