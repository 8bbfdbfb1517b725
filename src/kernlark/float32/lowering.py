"""Spells a task out for `Trusted/Float32`, where `add` is a sum in any order, and `a - (-b)` is IEEE's sum.

Each step keeps every bit. A conversion from float32 to float32 changes nothing, but no law sees through it.
So it *seals* a sum, whose terms then cannot be mixed with those of the sum around it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from kernlark.float32.code import expanded
from kernlark.float32.coverage import has_sum, instructions_of, is_sum, terms_of
from kernlark.float32.numbers import single
from kernlark.lang.claim import Claim, Grade
from kernlark.lang.ptx import (
    Assign,
    Atomic,
    FloatBinary,
    FloatUnary,
    FusedMultiplyAdd,
    Immediate,
    Instruction,
    OfInteger,
    Operand,
    Operation,
    Register,
    Rounding,
)
from kernlark.lang.task import Compute, LaunchStep, Translation
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Fold,
    Format,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
)
from kernlark.options.terms import rewritten, subterms, value_of

PLAIN = Rounding(Format.F32, False, False)
_TWO = single(2)
_EXACT_DEPARTURES = ("arithmetic is exact", "an approximate instruction counts", "a double is shuffled")


@dataclass(frozen=True)
class Form:
    """The choices of a proof. `sealed` names instructions, by step and place, whose result is sealed."""

    claim: Claim
    sealed: tuple[tuple[int, int], ...] = ()


def sums_are_free(translation: Translation, grade: Grade) -> bool:
    """If not, every addition keeps its two operands."""
    return grade is Grade.REORDERED and has_sum(translation.task.reference)


def drops_nan(translation: Translation) -> bool:
    """There is a `max`, a `min` or a `pow`, which on the GPU may give a number for a NaN."""
    parts: list[object] = [part for term, _ in terms_of(translation) for part in subterms(term)]
    parts += [getattr(each, "operation", each) for each, _ in instructions_of(translation)]
    return any(getattr(part, "op", None) in (Binary.MAX, Binary.MIN, Binary.POW) for part in parts)


def in_float32(translation: Translation) -> Translation:
    """With the departures of this mode in place of those of exact arithmetic."""
    kept = [departure for departure in translation.departures if not departure.startswith(_EXACT_DEPARTURES)]
    own = "a PyTorch operator counts as its documented formula, rounded to float32 at each step (no tf32)"
    return replace(translation, departures=(*kept, own))


def lowered(translation: Translation, form: Form) -> Translation:
    """The task must have nothing that `coverage` objects to."""
    task, grade = translation.task, form.claim.grade
    spelling = _Spelling(sums_are_free(translation, grade), grade is Grade.BIT_EXACT)
    reference = _Arrays(spelling)
    terms = [reference.define(number, term) for number, term in enumerate(task.reference, task.input_count)]
    buffers = _Arrays(spelling)
    steps: list[Compute | LaunchStep] = []
    notes = list(translation.steps)
    for number, step in enumerate(task.steps):
        if isinstance(step, Compute):
            steps.append(replace(step, term=buffers.define(step.buffer, step.term)))
        else:
            sealed = {place for own, place in form.sealed if own == number}
            launch, notes[number] = expanded(step, notes[number], partial(spelling.instruction, sealed))
            steps.append(launch)
    results = [replace(result, expected=spelling.term(result.expected)) for result in task.results]
    return replace(
        translation,
        task=replace(task, reference=tuple(terms), steps=tuple(steps), results=tuple(results)),
        steps=tuple(notes),
        departures=(*translation.departures, *_departures(translation, form.claim)),
    )


def _departures(translation: Translation, claim: Claim) -> list[str]:
    reordered = claim.grade is Grade.REORDERED
    found = {
        "a cell is not compared where the reference meets a NaN on the way to it": not claim.compares_nan,
        "the sign of a zero is not compared, nor a cell that comes of a division by zero": reordered,
        "a formula that the solution computes twice counts as summed and fused alike both times": reordered,
        "an atomic add to global memory counts as keeping subnormal numbers, which the GPU flushes": any(
            isinstance(each, Atomic) and each.rounding.flush_to_zero
            for each, _ in instructions_of(translation)
        ),
    }
    return [departure for departure, applies in found.items() if applies]


@dataclass(frozen=True)
class _Spelling:
    """`free`: each addition and subtraction is an `add`. `ordered`: a reduction adds in index order."""

    free: bool
    ordered: bool

    def term(self, term: Term) -> Term:
        return rewritten(term, self._rule)

    def _rule(self, term: Term) -> Term | None:
        match term:
            case Literal():
                return single(value_of(term))
            case OfIndex():
                return Apply1(Unary.CONVERT, term)
            # The compiler writes a doubling as a sum.
            case Apply2(Binary.ADD, a, b) if a == b:
                return Apply2(Binary.MUL, self.term(a), _TWO)
            case Apply2(op, a, b) if op is (Binary.SUB if self.free else Binary.ADD):
                return Apply2(_other(op), self.term(a), Apply1(Unary.NEG, self.term(b)))
            case Fold(Binary.ADD, start, count, body) if self.ordered:
                return Fold(Binary.SUB, self.term(start), count, Apply1(Unary.NEG, self.term(body)))
        return None

    def instruction(
        self, sealed: set[int], place: int, instruction: Instruction, unused: Iterator[int]
    ) -> Sequence[Instruction]:
        if isinstance(instruction, Atomic):
            return [replace(instruction, rounding=PLAIN)]
        if not isinstance(instruction, Assign):
            return [instruction]
        before: list[Instruction] = []

        def compute(operation: Operation) -> Operand:
            before.append(assignment := Assign(next(unused), operation))
            return Register(assignment.register)

        operation = instruction.operation
        if isinstance(operation, FusedMultiplyAdd):
            product = compute(FloatBinary(Binary.MUL, PLAIN, operation.a, operation.b))
            operation = FloatBinary(Binary.ADD, PLAIN, product, operation.c)
        match operation:
            case FloatUnary(Unary.RSQRT):
                operation = replace(operation, rounding=PLAIN)
            case FloatBinary(Binary.ADD, _, a, b) if a == b:
                operation = FloatBinary(Binary.MUL, PLAIN, a, Immediate(_TWO.bits))
            case FloatBinary(op, _, a, b) if op is (Binary.SUB if self.free else Binary.ADD):
                negated = compute(FloatUnary(Unary.NEG, Format.F32, PLAIN, b))
                operation = FloatBinary(_other(op), PLAIN, a, negated)
        if isinstance(operation, OfInteger) or (place in sealed and isinstance(operation, FloatBinary)):
            operation = FloatUnary(Unary.CONVERT, Format.F32, PLAIN, compute(operation))
        return [*before, Assign(instruction.register, operation)]


def _other(op: Binary) -> Binary:
    return Binary.SUB if op is Binary.ADD else Binary.ADD


class _Arrays:
    """Seals each sum that is a term of another one, unless they are part of a reduction or added to one."""

    def __init__(self, spelling: _Spelling) -> None:
        self._spelling = spelling
        self._terms: dict[int, list[Term]] = {}

    def define(self, array: int, term: Term) -> Term:
        term = rewritten(self._spelling.term(term), self._sealed_inside)
        self._terms[array] = self._summands(term)
        return term

    def _summands(self, term: Term) -> list[Term]:
        """A reduction counts as one, and so does an array that holds no sum."""
        match term:
            case Apply2(Binary.ADD, a, b):
                return [*self._summands(a), *self._summands(b)]
            case Ite(_, yes, no) | Select(_, _, _, yes, no):
                return max(self._summands(yes), self._summands(no), key=len)
            case Read(array) if array in self._terms:
                return self._terms[array]
        return [term]

    def _sealed_inside(self, term: Term, reduces: bool = False) -> Term | None:
        """With `reduces`, the term is among those of a reduction."""
        if isinstance(term, Fold) and is_sum(term):
            return replace(
                term, body=self._sealed_inside(term.body, True) or rewritten(term.body, self._sealed_inside)
            )
        if not (isinstance(term, Apply2) and term.op is Binary.ADD):
            return None
        reduces = reduces or any(map(is_sum, self._summands(term)))

        def operand(part: Term) -> Term:
            inner = self._sealed_inside(part, reduces) or rewritten(part, self._sealed_inside)
            return inner if reduces or len(self._summands(part)) == 1 else Apply1(Unary.CONVERT, inner)

        return Apply2(Binary.ADD, operand(term.a), operand(term.b))
