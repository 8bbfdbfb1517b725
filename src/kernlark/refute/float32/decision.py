"""The order of the searches in float32: for a proof if one may exist, and then for a witness."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from kernlark import refute
from kernlark.capture import Trace
from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError, OutOfTimeError, UndecidedError
from kernlark.lang.claim import Grade
from kernlark.lang.task import Translation
from kernlark.prove.float32.proof import find_proof
from kernlark.prove.float32.reducer import Reducer, UnsafeError
from kernlark.prove.proof import RECURSION_LIMIT, Proof
from kernlark.prove.segments.invariants import Invariants
from kernlark.refute.findings import Difference, Refutation
from kernlark.refute.float32.inputs import Inputs
from kernlark.refute.float32.report import describe
from kernlark.refute.float32.search import Cell, Parting, Search
from kernlark.refute.float32.tags import tagged
from kernlark.refute.report.doubts import require_same_parameters
from kernlark.report.result import RefutedError

LOOKS_EQUAL = "cvc5 finds no input that gives other values in the cells tried. That is no proof."

# The share of the time that a proof search which runs out of it leaves for a witness.
_RESERVE = 0.25


@dataclass(frozen=True)
class Question:
    translation: Translation
    traces: tuple[Trace, Trace]
    grade: Grade
    invariants: Invariants


def decide(
    question: Question,
    obstacle: UndecidedError | None,
    deadline: Deadline,
    progress: Callable[[str], None],
    hasty: bool = False,
) -> Proof | Refutation:
    """A proof for Lean to check, or a fault. Raises `RefutedError` for a wrong value.

    `obstacle` is why there can be no proof, if that is known. If `hasty`, the long searches are left out.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    translation = question.translation
    try:
        if obstacle is None:
            early = Deadline(deadline.end - _RESERVE * deadline.remaining())
            try:
                return find_proof(Reducer(translation, early, progress, question.invariants), question.grade)
            except UndecidedError as error:
                obstacle = error
        search = _search(question, deadline, progress)
    except UnsafeError as unsafe:
        if not hasty and (fault := _fault(question, deadline)):
            return fault
        raise obstacle if obstacle and isinstance(unsafe.cause, OutOfTimeError) else unsafe.cause from None
    progress("equivalence")
    _refute_by(search.by_chance() or (None if hasty else search.by_solver()), question)
    if search.looks_equal and isinstance(obstacle, OpenObligationError):
        obstacle.message += f"\n{LOOKS_EQUAL}"
    raise obstacle


def compare_on(question: Question, inputs: Inputs, cells: Sequence[Cell], deadline: Deadline) -> None:
    """Raises `RefutedError` if these inputs part the two sides."""
    with suppress(UnsafeError):
        _refute_by(_search(question, deadline, lambda _: None).on(inputs, cells), question)


def holds_in_any_arithmetic(found: Refutation) -> bool:
    """A value that is wrong over the reals may be right in float32, but a cell that nothing stores is not."""
    return not (isinstance(found.finding, Difference) and found.finding.actual)


def _search(question: Question, deadline: Deadline, progress: Callable[[str], None]) -> Search:
    marked = tagged(question.translation)
    reduce = Reducer(question.translation, deadline, progress, question.invariants)
    return Search(marked, reduce(marked.translation).dataflow, question.grade, deadline)


def _refute_by(parting: Parting | None, question: Question) -> None:
    if parting:
        require_same_parameters(*question.traces)
        raise RefutedError(describe(parting, question.translation, question.grade))


def _fault(question: Question, deadline: Deadline) -> Refutation | None:
    with suppress(UndecidedError):
        found = refute.decide(question.translation, deadline, lambda _: None, False, question.invariants)
        if isinstance(found, Refutation) and holds_in_any_arithmetic(found):
            return found
    return None
