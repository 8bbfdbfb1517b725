"""Replacing a kernel's instructions by sequences of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, count

from kernlark.lang.ptx import Branch, Instruction, Register, operands_of
from kernlark.lang.task import LaunchStep, StepNotes

Expansion = Callable[[int, Instruction, Iterator[int]], Sequence[Instruction]]
"""Is given an instruction's place, the instruction, and the numbers of unused registers."""


def written(instruction: Instruction) -> int | None:
    register: int | None = getattr(instruction, "register", None)
    return register


def read(instruction: Instruction) -> list[int]:
    return [operand.number for operand in operands_of(instruction) if isinstance(operand, Register)]


def expanded(step: LaunchStep, notes: StepNotes, expand: Expansion) -> tuple[LaunchStep, StepNotes]:
    """A branch goes to the start of what has replaced its target."""
    old = step.launch.code
    unused = count(1 + max((n for each in old for n in (written(each) or 0, *read(each))), default=0))
    runs = [expand(place, instruction, unused) for place, instruction in enumerate(old)]
    starts = list(accumulate(map(len, runs), initial=0))
    code = [
        replace(each, target=starts[min(each.target, len(old))]) if isinstance(each, Branch) else each
        for run in runs
        for each in run
    ]
    origins = [origin for origin, run in zip(notes.instructions, runs, strict=True) for _ in run]
    return LaunchStep(replace(step.launch, code=tuple(code))), replace(notes, instructions=tuple(origins))
