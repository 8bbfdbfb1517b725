"""The order of the searches in float32: for a proof if one may exist, and then for a witness."""

import sys
from collections.abc import Callable
from contextlib import suppress

from kernlark import refute
from kernlark.capture import Trace
from kernlark.deadline import Deadline
from kernlark.errors import OutOfTimeError, UndecidedError
from kernlark.lang.claim import Grade
from kernlark.lang.task import Translation
from kernlark.prove.float32.proof import UnsafeError, find_proof, reduced
from kernlark.prove.proof import RECURSION_LIMIT, Proof
from kernlark.refute.findings import Difference, Refutation
from kernlark.refute.float32.report import describe
from kernlark.refute.float32.search import find_parting
from kernlark.refute.float32.tags import tagged
from kernlark.refute.report.doubts import require_same_parameters
from kernlark.report.result import RefutedError

# The share of the time that a proof search which runs out of it leaves for a witness.
_RESERVE = 0.25


def decide(
    translation: Translation,
    traces: tuple[Trace, Trace],
    grade: Grade,
    obstacle: UndecidedError | None,
    deadline: Deadline,
    progress: Callable[[str], None],
    hasty: bool = False,
) -> Proof | Refutation:
    """A proof for Lean to check, or a fault. Raises `RefutedError` for a wrong value.

    `obstacle` is why there can be no proof, if that is known. If `hasty`, no fault is searched for.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    try:
        if obstacle is None:
            try:
                return find_proof(
                    translation, grade, Deadline(deadline.end - _RESERVE * deadline.remaining()), progress
                )
            except UndecidedError as error:
                obstacle = error
        marked = tagged(translation)
        dataflow = reduced(marked.translation, deadline, progress).dataflow
    except UnsafeError as unsafe:
        if not hasty and (fault := _fault(translation, deadline)):
            return fault
        raise obstacle if obstacle and isinstance(unsafe.cause, OutOfTimeError) else unsafe.cause from None
    progress("equivalence")
    if parting := find_parting(marked, dataflow, grade, deadline):
        require_same_parameters(*traces)
        raise RefutedError(describe(parting, translation, grade))
    raise obstacle


def _fault(translation: Translation, deadline: Deadline) -> Refutation | None:
    """A value that is wrong over the reals may be right in float32, but a cell that nothing stores is not."""
    with suppress(UndecidedError):
        found = refute.decide(translation, deadline, lambda _: None)
        if isinstance(found, Refutation) and not (
            isinstance(found.finding, Difference) and found.finding.actual
        ):
            return found
    return None
