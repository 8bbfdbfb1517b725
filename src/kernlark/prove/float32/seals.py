"""Guesses which of a kernel's additions are no part of a reduction, and so need a seal."""

from collections.abc import Iterator, Sequence

from kernlark.float32.code import read, written
from kernlark.lang.ptx import (
    Assign,
    Atomic,
    FloatBinary,
    FusedMultiplyAdd,
    Immediate,
    Instruction,
    Load,
    Move,
    Receive,
    SelectValue,
    Space,
)
from kernlark.lang.task import LaunchStep, Task
from kernlark.lang.term import Binary


def elementwise_sums(task: Task) -> tuple[tuple[int, int], ...]:
    """The step and the place of each addition that feeds another, in a sum that is no reduction."""
    return tuple(
        (number, place)
        for number, step in enumerate(task.steps)
        if isinstance(step, LaunchStep)
        for place in _elementwise(step.launch.code)
    )


def _adds(instruction: Instruction) -> bool:
    match instruction:
        case Assign(_, FloatBinary(Binary.ADD | Binary.SUB) | FusedMultiplyAdd()) | Atomic(Binary.ADD):
            return True
    return False


def _terms(instruction: Instruction) -> list[int]:
    """The registers that an addition or a copy passes on as they are."""
    match instruction:
        case Assign(_, FusedMultiplyAdd(_, _, _, c)):
            return read(Assign(0, Move(c)))
        case Assign(_, FloatBinary(Binary.SUB, _, a)):
            return read(Assign(0, Move(a)))
        case Assign(_, Move() | SelectValue()):
            return read(instruction)
    return read(instruction) if _adds(instruction) else []


def _starts_a_reduction(instruction: Instruction) -> bool:
    match instruction:
        case Receive() | Assign(_, Move(Immediate(0))):
            return True
        case Load(_, address):
            return address.space is not Space.GLOBAL
    return (
        isinstance(instruction, Assign)
        and _adds(instruction)
        and Immediate(0) in instruction.operation.children()
    )


def _onwards(code: Sequence[Instruction], registers: set[int]) -> set[int]:
    """The registers whose values have these among their terms."""
    found: set[int] = set()
    while True:
        known = registers | found
        new = {written(each) for each in code if not known.isdisjoint(_terms(each))}
        if new <= {*found, None}:
            return found
        found |= {register for register in new if register is not None}


def _elementwise(code: Sequence[Instruction]) -> Iterator[int]:
    sums = {
        place: each.register for place, each in enumerate(code) if isinstance(each, Assign) and _adds(each)
    }
    onwards = {register: _onwards(code, {register}) for register in sums.values()}
    starts = {written(each) or 0 for each in code if _starts_a_reduction(each)}
    starts |= {register for register, later in onwards.items() if register in later}
    reductions = starts | _onwards(code, starts)
    summed = {register for each in code if _adds(each) for register in _terms(each)}
    for place, register in sums.items():
        later = {register, *onwards[register]}
        if reductions.isdisjoint(later) and not summed.isdisjoint(later):
            yield place
