"""Marks each float instruction, so that the dataflow still tells how it rounds, and on what line it is.

The mark on `x` is `pow(x, n)`, where the literal `n` has the number of a `Site` for its bits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from kernlark.errors import Location
from kernlark.float32.code import expanded
from kernlark.float32.coverage import LIBRARY_RSQRT
from kernlark.float32.fusing import may_fuse
from kernlark.float32.numbers import PRECISIONS, TF32, Precision, single
from kernlark.lang.ptx import (
    Assign,
    Atomic,
    FloatBinary,
    FusedMultiplyAdd,
    Immediate,
    Instruction,
    Register,
    Rounding,
)
from kernlark.lang.task import Compute, LaunchStep, StepNotes, Task, Translation
from kernlark.lang.term import Apply1, Apply2, Binary, Format, Literal, Term, Unary
from kernlark.options.imprecision import FAST_MATH, is_shuffled_double, opcode_of, spelling
from kernlark.options.terms import rewritten, subterms, value_of


@dataclass(frozen=True)
class Site:
    """With no `precision`, the result is unknown. If it is no `instruction`, it stores PyTorch's result."""

    name: str
    location: Location | None
    precision: Precision | None
    instruction: bool = True
    approximate: bool = False
    flushes: bool = False
    may_fuse: bool = False
    is_fused: bool = False


@dataclass(frozen=True)
class Tagged:
    translation: Translation
    sites: tuple[Site, ...]


def tagged(translation: Translation) -> Tagged:
    task, sites = translation.task, list[Site]()
    steps: list[Compute | LaunchStep] = []
    notes = list(translation.steps)
    for number, step in enumerate(task.steps):
        if isinstance(step, Compute):
            steps.append(_tagged_operator(step, notes[number], task, sites))
        else:
            launch, notes[number] = expanded(
                step, notes[number], partial(_tagged, step.launch.code, notes[number], sites)
            )
            steps.append(launch)
    reference = tuple(rewritten(term, _in_float32) for term in task.reference)
    task = replace(task, steps=tuple(steps), reference=reference)
    return Tagged(replace(translation, task=task, steps=tuple(notes)), tuple(sites))


def _in_float32(term: Term) -> Term | None:
    """PyTorch rounds its constants. A constant exponent must not look like a mark."""
    match term:
        case Literal():
            return single(value_of(term))
        case Apply2(Binary.POW, base, Literal() as exponent):
            return Apply2(
                Binary.POW, rewritten(base, _in_float32), Apply1(Unary.CONVERT, single(value_of(exponent)))
            )
    return None


def _tagged_operator(step: Compute, notes: StepNotes, task: Task, sites: list[Site]) -> Compute:
    """In a format other than float32, only what PyTorch does in one step is known."""
    format = task.buffers[step.buffer].format
    steps = sum(isinstance(part, Apply1 | Apply2) for part in subterms(step.term))
    is_known = format in (Format.F32, Format.U8) or steps == 0
    precision = (
        PRECISIONS.get(format, PRECISIONS[Format.F32]) if is_known and format is not Format.F64 else None
    )
    sites.append(Site(notes.name, notes.location, precision, instruction=False))
    mark = Literal(Format.F32, len(sites) - 1)
    return replace(step, term=Apply2(Binary.POW, rewritten(step.term, _in_float32), mark))


def _tagged(
    code: Sequence[Instruction],
    notes: StepNotes,
    sites: list[Site],
    place: int,
    instruction: Instruction,
    unused: Iterator[int],
) -> Sequence[Instruction]:
    origin = notes.instructions[place]
    opcode, location = opcode_of(origin), origin.location or notes.location

    def marked(register: int, rounding: Rounding, operand: object, site: Site) -> Assign:
        sites.append(site)
        assert isinstance(operand, Register | Immediate)
        # The mark of a 16-bit float has no more bits.
        number = len(sites) - 1
        assert number < 2**16
        return Assign(register, FloatBinary(Binary.POW, rounding, operand, Immediate(number)))

    if isinstance(instruction, Atomic) and instruction.rounding.format is not Format.F32:
        unknown = marked(next(unused), instruction.rounding, instruction.value, Site(opcode, location, None))
        return [unknown, replace(instruction, value=Register(unknown.register))]
    parts = instruction.operation.children() if isinstance(instruction, Assign) else ()
    rounding = next((part for part in parts if isinstance(part, Rounding)), None)
    if not isinstance(instruction, Assign) or rounding is None:
        return [instruction]
    words = set(opcode.split("."))
    approximate = not words.isdisjoint({"approx", "full"})
    # Such steps only stand for the instruction over the reals, or leave out what it says.
    is_a_stand_in = (
        rounding.approximate != approximate
        or is_shuffled_double(instruction, code)
        or FAST_MATH in spelling(opcode)
        or ("ftz" in words and not rounding.flush_to_zero)
        or not words.isdisjoint(
            {"copysign", "tan", "exp10", "log10", "sinh", "cosh", "erfc", "normcdf", "hypot"}
        )
    )
    site = Site(
        spelling(opcode),
        location,
        None if is_a_stand_in else TF32 if "tf32" in words else PRECISIONS.get(rounding.format),
        approximate=approximate and opcode.replace(".ftz", "") != LIBRARY_RSQRT,
        flushes=rounding.flush_to_zero,
        may_fuse=may_fuse(instruction, origin, Binary.MUL, Binary.ADD, Binary.SUB),
        is_fused=isinstance(instruction.operation, FusedMultiplyAdd),
    )
    result = replace(instruction, register=next(unused))
    return [result, marked(instruction.register, rounding, Register(result.register), site)]
