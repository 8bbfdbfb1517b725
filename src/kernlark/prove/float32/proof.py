"""Tries each grade, from the strictest that may hold, and writes the proof as one Lean file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError
from kernlark.float32.coverage import below_bit_exact, has_sum, instructions_of
from kernlark.float32.lowering import Form, drops_nan, lowered, sums_are_free
from kernlark.lang.claim import Claim, Grade
from kernlark.lang.ptx import Wait
from kernlark.lang.task import Compute, Translation
from kernlark.lang.term import Apply1, OfIndex, Select, Unary
from kernlark.options.starts import Start, with_starts
from kernlark.options.terms import subterms
from kernlark.prove import proof
from kernlark.prove.dataflow import LeanText
from kernlark.prove.equivalence import Equivalence
from kernlark.prove.equivalence.far_starts import guess_starts
from kernlark.prove.equivalence.search import Unfinished, summary
from kernlark.prove.float32.reducer import Reducer
from kernlark.prove.float32.seals import elementwise_sums
from kernlark.prove.float32.search import prove_equivalence
from kernlark.prove.proof import Proof
from kernlark.prove.reduction import Reduction


@dataclass(frozen=True)
class UnfinishedForm:
    form: Form
    search: Unfinished


def find_proof(reduce: Reducer, least: Grade) -> Proof:
    """Raises `UnsafeError`, or else why there is no proof of the `least` grade."""
    translation = reduce.plain
    if least is Grade.BIT_EXACT and (cause := next(below_bit_exact(translation), None)):
        raise cause
    failures: dict[Grade, OpenObligationError] = {}
    for form in _forms(translation, least):
        reduction = reduce(lowered(translation, form))
        reduce.progress("equivalence")
        try:
            return _finished(translation, form, reduction, reduce.deadline)
        except OpenObligationError as error:
            failures[form.claim.grade] = error
    # An answer may use all of IEEE-754 only at the stricter grade. With a sum, that grade is seldom true.
    if Grade.BIT_EXACT in failures and not has_sum(translation.task.reference):
        failures[least].unfinished = failures[Grade.BIT_EXACT].unfinished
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
            if isinstance(error.unfinished, Unfinished):
                error.unfinished = UnfinishedForm(
                    form, replace(error.unfinished, starts=starts, reduction=reduction)
                )
            failures.append(error)
            continue
        return joined_proof(stated, form, starts, reduction, equivalence)
    raise failures[0]


def joined_proof(
    stated: Translation, form: Form, starts: tuple[Start, ...], reduction: Reduction, equivalence: LeanText
) -> Proof:
    found = Equivalence(equivalence, (), summary(stated), starts)
    return replace(proof.joined_proof(stated, reduction, found), form=form)
