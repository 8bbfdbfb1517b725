"""The premise that the operands of a max or min do not pass the finite number that it starts from.

It is no hypothesis of the theorem, which therefore cannot be vacuous. The reference's max or min starts
from that number too, which changes nothing where the premise holds.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from kernlark.capture import Trace
from kernlark.errors import OpenObligationError
from kernlark.lang.task import Task, Translation
from kernlark.lang.term import Binary, Comparison, Fold, Literal, Select, Term, Undefined
from kernlark.options.guard import require_premise
from kernlark.options.terms import rewritten, value_of
from kernlark.translate.operators.scalars import scalar

LEAST_MAGNITUDE = 1e20


@dataclass(frozen=True)
class Start:
    """In `task.reference[operation]`, each max (if `literal` is negative) or else min starts from it.

    Of nested folds, only the outermost does.
    """

    operation: int
    literal: Literal

    @property
    def value(self) -> float:
        return value_of(self.literal)

    @property
    def op(self) -> Binary:
        return Binary.MAX if self.value < 0 else Binary.MIN


def with_starts(translation: Translation, starts: Sequence[Start]) -> Translation:
    """Raises `OpenObligationError` for a start that the premise does not cover."""
    for start in starts:
        translation = _with_folds(translation, start, _started)
        premise = _premise(translation, start)
        translation = replace(translation, premises=tuple(dict.fromkeys((*translation.premises, premise))))
    return translation


def check_starts(translation: Translation, starts: Sequence[Start], reference: Trace) -> None:
    """Raises unless the task's own inputs seem to satisfy the premises. `translation` has no starts yet."""
    for start in starts:
        guarded = _with_folds(translation, start, _guarded)
        place = translation.reference[start.operation].location
        require_premise(guarded, reference, _premise(translation, start), place)


def _started(fold: Fold, start: Start) -> Term:
    return Fold(fold.op, scalar(start.value).term, fold.count, fold.body)


def _guarded(fold: Fold, start: Start) -> Term:
    bound = scalar(start.value).term
    low, high = (bound, fold) if start.op is Binary.MAX else (fold, bound)
    return Select(Comparison.LE, low, high, fold, Undefined())


def _with_folds(translation: Translation, start: Start, change: Callable[[Fold, Start], Term]) -> Translation:
    task = translation.task
    if not LEAST_MAGNITUDE <= abs(start.value) < math.inf:
        raise OpenObligationError(f"{start.value:.9g} cannot stand in for an infinity")
    infinity = math.copysign(math.inf, start.value)

    def rule(term: Term) -> Term | None:
        if isinstance(term, Fold) and term.op is start.op and value_of(term.start) == infinity:
            return change(term, start)
        return None

    terms = tuple(
        rewritten(term, rule) if number == start.operation else term
        for number, term in enumerate(task.reference)
    )
    if terms == task.reference:
        raise OpenObligationError(
            f"the reference's operation {start.operation} has no {start.op.value} that starts from {infinity}"
        )
    return replace(translation, task=Task(task.buffers, task.input_count, task.steps, terms, task.results))


def _premise(translation: Translation, start: Start) -> str:
    notes = translation.reference[start.operation]
    place = f" ({notes.location})" if notes.location else ""
    return (
        f"the operands of the {start.op.value} in {notes.name.split()[0]}{place} "
        f"are not {'below' if start.op is Binary.MAX else 'above'} {start.value:.9g}"
    )
