"""Goes on from a failed search, to find every goal that is open and a proof that lacks only those."""

import logging
from dataclasses import dataclass, replace

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError, UndecidedError
from kernlark.lang.goal import Equation
from kernlark.lang.task import Translation
from kernlark.prove.equivalence import Equivalence
from kernlark.prove.equivalence.derivation import Lemma, Scope
from kernlark.prove.equivalence.lemmas import use
from kernlark.prove.equivalence.search import Unfinished, summary
from kernlark.prove.equivalence.terms import first_variables
from kernlark.prove.explain import FailedGoalError
from kernlark.prove.proof import Proof, finish_proof, joined_proof
from kernlark.prove.reduction import settle
from kernlark.prove.segments.invariants import LongLoopError
from kernlark.workspace import invariants
from kernlark.workspace.equalities import Gaps
from kernlark.workspace.footprints import Footprints
from kernlark.workspace.obligation import Obligation
from kernlark.workspace.theorems import AnswerWriter, ByAnswer, Theorem

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Leftover:
    """`draft` is a whole proof once the answers are spliced in. With none, the search must run again."""

    goals: tuple[Obligation, ...] = ()
    draft: Proof | None = None


def left_open(translation: Translation, error: UndecidedError, deadline: Deadline) -> Leftover:
    """No goal is left by a failure that no answer could mend."""
    try:
        match error:
            case LongLoopError():
                return Leftover(
                    tuple(invariants.stated(translation, error.step, loop) for loop in error.loops)
                )
            case FailedGoalError():
                return _footprints(translation, error, deadline)
        return _equalities(translation, error, deadline)
    except Exception as failure:
        _log.debug("the open goals could not be stated", exc_info=failure)
    return Leftover()


def _footprints(translation: Translation, error: FailedGoalError, deadline: Deadline) -> Leftover:
    footprints = Footprints(translation)
    if error.values is None:
        try:
            reduction = settle(translation, error.plans, deadline, footprints.leave_open, error.duty.goal)
            return Leftover(tuple(footprints.goals), finish_proof(translation, reduction, deadline))
        except FailedGoalError as false:
            error = false
        except UndecidedError as unequal:
            later = _equalities(translation, unequal, deadline)
            return replace(later, goals=(*footprints.goals, *later.goals)) if later.goals else later
    return Leftover((Footprints(translation).stated(error.duty, error.values),))


def _equalities(translation: Translation, error: UndecidedError, deadline: Deadline) -> Leftover:
    if not (isinstance(search := error.unfinished, Unfinished) and search.reduction):
        return Leftover()
    setting = search.setting
    setting.deadline = deadline
    gaps, lemmas = Gaps(setting, search.cuts), list(search.lemmas)
    goals: list[Obligation] = []

    def left(note: str, equation: Equation, failure: UndecidedError) -> Lemma:
        if equation in setting.repeats:
            raise failure
        gap, scope = gaps(equation), Scope(equation.variables, equation.facts, equation.facts)
        theorem = Theorem(f"equality_{len(goals)}", setting, gap)
        words = f"{note} equals the reference's" if note else "an integer from memory is within its bounds"
        goals.append(theorem.obligation(words, failure.locations))
        answered = use(scope, Lemma(gap.claim, ByAnswer(theorem)), first_variables(scope.depth))
        return Lemma(equation, gap.reference.then(answered).then(gap.candidate.reversed()).step)

    for note, equation, attempt in search.claims[len(lemmas) :]:
        try:
            lemmas.append((note, attempt() if goals else left(note, equation, error)))
        except OpenObligationError as failure:
            lemmas.append((note, left(note, equation, failure)))
    lean = AnswerWriter(setting).proof(lemmas)
    lean = replace(lean, imports=(*lean.imports, "Kernlark.Goals"))
    found = Equivalence(lean, setting.literals.readings, summary(translation), search.starts)
    return Leftover(tuple(goals), joined_proof(translation, search.reduction, found))
