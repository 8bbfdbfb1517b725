"""A parting of the two sides in the user's terms: bit patterns, ulps and a line."""

import math

import numpy

from kernlark.float32.numbers import SINGLE, bits_of
from kernlark.lang.claim import Grade
from kernlark.lang.task import Translation
from kernlark.lang.term import Binary, Unary
from kernlark.refute.float32.evaluation import Step, function_of
from kernlark.refute.float32.inputs import Inputs
from kernlark.refute.float32.ranges import Range
from kernlark.refute.float32.search import Parting
from kernlark.report.result import Finding, SourceLine

_MOST_CELLS = 6
_ACCURATE = {Binary.DIV: "a correctly rounded division", Unary.SQRT: "a correctly rounded square root"}


def describe(parting: Parting, translation: Translation, grade: Grade) -> Finding:
    notes, task = translation.results[parting.result], translation.task
    cell = _cell(notes.name, notes.shape, parting.position)
    kind = "input_modified" if parting.result >= len(task.results) - task.input_count else "wrong_output"
    step = parting.first
    place = step.site.location if step else None
    place = place or next((each.location for each in reversed(translation.steps) if each.location), None)
    if parting.symbol and step:
        accurate = _ACCURATE.get(function_of(step.op), f"{step.op.value}f")
        message = (
            f"{cell} comes of {step.site.name} where the reference has {accurate}\n"
            "They are different functions in float32. No input is given, since their bits are not modelled."
        )
        lines = (SourceLine(place.file, place.line, "", f"{step.site.name} is approximate"),) if place else ()
        return Finding(
            kind, message, lines, {"cell": cell, "solution": step.site.name, "reference": accurate}
        )

    ulps = _ulps(parting.expected, parting.actual)
    explanation = [
        f"{cell} differs from the reference's in float32" + (f", by {_plural(ulps)}" if ulps else ""),
        *_stated(parting.inputs, translation),
        f"the reference gives {_range(parting.expected)}",
        f"the solution gives  {_range(parting.actual)}",
        *([f"They part at {_step(step)}."] if step else []),
        *["No order of the sums and no fusing of multiply-adds closes the gap."] * (grade is Grade.REORDERED),
    ]
    witness: dict[str, object] = {
        "cell": cell,
        "inputs": _inputs(parting.inputs, translation),
        "expected": [_bits(end) for end in (parting.expected.low, parting.expected.high)],
        "actual": [_bits(end) for end in (parting.actual.low, parting.actual.high)],
        "ulps": ulps,
        "operation": step.site.name if step else None,
    }
    lines = (SourceLine(place.file, place.line, "", "the sides part here" if step else ""),) if place else ()
    return Finding(kind, "\n".join(explanation), lines, witness)


def _cell(name: str, shape: tuple[int, ...], position: int) -> str:
    if not 0 <= position < math.prod(shape):
        return f"cell {position} of {name}"
    return f"{name}{[int(index) for index in numpy.unravel_index(position, shape)] if shape else ''}"


def _bits(value: float) -> str:
    return f"0x{0x7FFFFFFF if math.isnan(value) else bits_of(value):08X}"


def _number(value: float) -> str:
    is_single = math.isnan(value) or SINGLE.nearest(value) == value
    return f"{value:.9g} ({_bits(value)})" if is_single else f"{value!r}"


def _range(value: Range) -> str:
    if value.is_point or value.is_nan:
        return _number(value.low)
    steps = f", in steps of {value.grain:.3g}" if value.grain else ""
    return f"from {_number(value.low)} to {_number(value.high)}{steps}"


def _step(step: Step) -> str:
    operands = " and ".join(f"{(operand.low + operand.high) / 2:.9g}" for operand in step.operands)
    why = (
        "as it takes a subnormal number for zero" if step.flushed else "which is no value of the reference's"
    )
    return f"{step.site.name} of {operands}: it gives {_range(step.result)}, {why}"


def _ulps(a: Range, b: Range) -> int | None:
    """The fewest steps from a float of one range to a float of the other."""

    def rank(value: float) -> int:
        return int(math.copysign(bits_of(abs(value)), value))

    if a.is_nan or b.is_nan:
        return None
    return max(rank(a.low) - rank(b.high), rank(b.low) - rank(a.high), 1)


def _plural(ulps: int) -> str:
    return "at least 1 ulp" if ulps == 1 else f"at least {ulps} ulps"


def _stated(inputs: Inputs, translation: Translation) -> list[str]:
    """The cells that were read if they are few, or else the rule for them all."""

    def cell(buffer: int, position: int, value: float) -> str:
        notes = translation.buffers[buffer]
        return f"{notes.name} at offset {position} is {_number(value)}"

    if len(inputs.read) <= _MOST_CELLS and not inputs.is_constant:
        return [cell(*place, value) for place, value in inputs.read.items()]
    lines = []
    for buffer in sorted({buffer for buffer, _ in inputs.read}):
        odd = [cell(*place, value) for place, value in inputs.cells.items() if place[0] == buffer]
        repeated = ", ".join(map(_number if inputs.is_constant else _bits, inputs.periods[buffer]))
        rest = "0 elsewhere" if inputs.periods[buffer] == (0,) else f"elsewhere it repeats {repeated}"
        name = translation.buffers[buffer].name
        lines.append(f"{', '.join(odd)}, and {rest}" if odd else f"{name} repeats {repeated}")
    return lines


def _inputs(inputs: Inputs, translation: Translation) -> list[dict[str, object]]:
    return [
        {
            "name": translation.buffers[buffer].name,
            "repeats": list(map(_bits, period)),
            "cells": {
                str(cell): _bits(value) for (own, cell), value in inputs.cells.items() if own == buffer
            },
        }
        for buffer, period in enumerate(inputs.periods)
    ]
