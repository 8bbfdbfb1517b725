"""Tries each grade, from the strictest that may hold, and writes the proof as one Lean file."""

from collections.abc import Callable, Iterator

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError, UndecidedError
from kernlark.float32.coverage import below_bit_exact, has_sum, instructions_of
from kernlark.float32.lowering import Form, drops_nan, lowered, sums_are_free
from kernlark.lang.claim import Claim, Grade
from kernlark.lang.ptx import Wait
from kernlark.lang.task import Compute, Translation
from kernlark.lang.term import Apply1, OfIndex, Select, Unary
from kernlark.options.starts import with_starts
from kernlark.options.terms import subterms
from kernlark.prove.equivalence.far_starts import guess_starts
from kernlark.prove.equivalence.search import summary
from kernlark.prove.float32.seals import elementwise_sums
from kernlark.prove.float32.search import prove_equivalence
from kernlark.prove.outline import outline
from kernlark.prove.proof import Proof, lean_file, reduction_text, summaries
from kernlark.prove.reduction import Reduction, reduce


class UnsafeError(Exception):
    """Stage 1 or 2 failed, as it does in any arithmetic."""

    def __init__(self, cause: UndecidedError) -> None:
        self.cause = cause


def reduced(translation: Translation, deadline: Deadline, progress: Callable[[str], None]) -> Reduction:
    try:
        return reduce(translation, deadline, progress)
    except UndecidedError as error:
        raise UnsafeError(error) from None


def find_proof(
    translation: Translation, least: Grade, deadline: Deadline, progress: Callable[[str], None]
) -> Proof:
    """Raises `UnsafeError`, or else why there is no proof of the `least` grade."""
    if least is Grade.BIT_EXACT and (cause := next(below_bit_exact(translation), None)):
        raise cause
    reductions: dict[object, Reduction] = {}
    failures: dict[Grade, OpenObligationError] = {}
    for form in _forms(translation, least):
        stated = lowered(translation, form)
        if stated.task not in reductions:
            reductions[stated.task] = reduced(stated, deadline, progress)
        progress("equivalence")
        try:
            return _finished(translation, form, reductions[stated.task], deadline)
        except OpenObligationError as error:
            failures[form.claim.grade] = error
    raise failures[least]


def _forms(translation: Translation, least: Grade) -> Iterator[Form]:
    # Threads that wait for each other do not sum in index order.
    shares_a_sum = has_sum(translation.task.reference) and any(
        isinstance(each, Wait) for each, _ in instructions_of(translation)
    )
    if least is Grade.BIT_EXACT or not (shares_a_sum or any(below_bit_exact(translation))):
        yield from map(Form, _claims(translation, Grade.BIT_EXACT))
    if least is Grade.REORDERED:
        claims = _claims(translation, least)
        if _has_seals(translation, claims[0]) and (sealed := elementwise_sums(translation.task)):
            yield from (Form(claim, sealed) for claim in claims)
        yield from map(Form, claims)


def _claims(translation: Translation, grade: Grade) -> list[Claim]:
    """A choice may be written the other way round only if NaNs are not compared."""
    if drops_nan(translation):
        return [Claim(grade, False)]
    chooses = any(isinstance(part, Select) for term in translation.task.reference for part in subterms(term))
    return [Claim(grade, True), *[Claim(grade, False)] * chooses]


def _has_seals(translation: Translation, claim: Claim) -> bool:
    task = lowered(translation, Form(claim)).task
    delegated = {step.term for step in task.steps if isinstance(step, Compute)}
    return sums_are_free(translation, claim.grade) and any(
        isinstance(part, Apply1) and part.op is Unary.CONVERT and not isinstance(part.a, OfIndex)
        for term in set(task.reference) - delegated
        for part in subterms(term)
    )


def _finished(translation: Translation, form: Form, reduction: Reduction, deadline: Deadline) -> Proof:
    failures = []
    for starts in guess_starts(translation.task, reduction.dataflow):
        stated = lowered(with_starts(translation, starts), form)
        try:
            equivalence = prove_equivalence(stated, form.claim, reduction.dataflow, deadline)
        except OpenObligationError as error:
            failures.append(error)
            continue
        stages = summaries(reduction) | {"equivalence": summary(translation)}
        text = lean_file(reduction_text(stated, reduction), equivalence)
        return Proof(text, (), stages, starts, form, outline(stated, reduction.plans))
    raise failures[0]
