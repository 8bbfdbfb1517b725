"""Goes on from a failed search, to find every goal that is open and a proof that lacks only those."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError, UndecidedError
from kernlark.float32.subject import obstacle_of
from kernlark.lang.claim import GRADES
from kernlark.lang.goal import Equation
from kernlark.lang.task import Translation
from kernlark.prove.dataflow import LeanText
from kernlark.prove.equivalence import Equivalence
from kernlark.prove.equivalence.derivation import Lemma, Scope
from kernlark.prove.equivalence.lemmas import use
from kernlark.prove.equivalence.search import Unfinished, summary
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import first_variables
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.explain import FailedGoalError
from kernlark.prove.float32 import proof as float32
from kernlark.prove.float32.proof import UnfinishedForm
from kernlark.prove.float32.reducer import Reducer, UnsafeError
from kernlark.prove.float32.tidy import FloatTidier
from kernlark.prove.proof import Proof, finish_proof, joined_proof
from kernlark.prove.reduction import Reduction
from kernlark.prove.segments.invariants import LongLoopError
from kernlark.refute.float32.decision import LOOKS_EQUAL
from kernlark.subject import Subject
from kernlark.workspace import invariants
from kernlark.workspace.equalities import Gap, Gaps
from kernlark.workspace.float32 import FloatAnswerWriter, FloatGaps, FloatTheorem
from kernlark.workspace.footprints import Footprints, stated
from kernlark.workspace.obligation import Obligation
from kernlark.workspace.theorems import AnswerWriter, ByAnswer, Theorem

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Leftover:
    """`draft` is a whole proof once the answers are spliced in. With none, the search must run again."""

    goals: tuple[Obligation, ...] = ()
    draft: Proof | None = None


def left_open(
    subject: Subject, error: UndecidedError, answers: Mapping[str, str], deadline: Deadline
) -> Leftover:
    """`answers` hold the search's invariants. A failure that no answer could mend leaves no goal."""
    translation = subject.translation
    try:
        if subject.request.options.arith == "float32" and obstacle_of(subject):
            return Leftover()
        match error:
            case LongLoopError():
                return Leftover(
                    tuple(invariants.stated(translation, error.step, loop) for loop in error.loops)
                )
            case FailedGoalError():
                return _footprints(subject, error, answers, deadline)
        return _equalities(translation, error, deadline)
    except Exception as failure:
        _log.debug("the open goals could not be stated", exc_info=failure)
    return Leftover()


def _footprints(
    subject: Subject, error: FailedGoalError, answers: Mapping[str, str], deadline: Deadline
) -> Leftover:
    translation, options = subject.translation, subject.request.options
    footprints = Footprints(error.duty.goal)
    if error.values is None:
        try:
            if options.arith == "exact":
                proof = finish_proof(
                    translation, footprints.settle(translation, error.plans, deadline), deadline
                )
            else:
                forms = invariants.invariants_in(answers)
                reduce = Reducer(translation, deadline, lambda _: None, forms, footprints.settle)
                proof = float32.find_proof(reduce, GRADES[options.grade])
            return Leftover(footprints.goals, proof)
        except (FailedGoalError, UnsafeError) as failure:
            if not isinstance(false := getattr(failure, "cause", failure), FailedGoalError):
                raise
            error = false
        except UndecidedError as unequal:
            later = _equalities(translation, unequal, deadline)
            return replace(later, goals=(*footprints.goals, *later.goals)) if later.goals else later
    return Leftover((stated(error.translation, error.duty, 0, error.values),))


def _equalities(translation: Translation, error: UndecidedError, deadline: Deadline) -> Leftover:
    match error.unfinished:
        case Unfinished(setting=setting, reduction=Reduction() as reduction) as search:
            setting.deadline = deadline
            goals, lemmas = _answered(search, error, Gaps(setting, search.cuts, Tidier(setting)), Theorem)
            lean = _importing_goals(AnswerWriter(setting).proof(lemmas))
            found = Equivalence(lean, setting.literals.readings, summary(translation), search.starts)
            return Leftover(goals, joined_proof(translation, reduction, found))
        case UnfinishedForm(form, Unfinished(setting=setting, reduction=Reduction() as reduction) as search):
            setting.deadline = deadline
            gaps = FloatGaps(setting, search.cuts, FloatTidier(setting, form.claim))
            theorem = partial(FloatTheorem, claim=form.claim, looks_equal=LOOKS_EQUAL in error.message)
            goals, lemmas = _answered(search, error, gaps, theorem)
            lean = _importing_goals(FloatAnswerWriter(setting).proof(lemmas))
            return Leftover(
                goals, float32.joined_proof(setting.translation, form, search.starts, reduction, lean)
            )
    return Leftover()


def _importing_goals(lean: LeanText) -> LeanText:
    return replace(lean, imports=(*lean.imports, "Kernlark.Goals"))


def _answered(
    search: Unfinished, error: UndecidedError, gaps: Gaps, theorem_for: Callable[[str, Setting, Gap], Theorem]
) -> tuple[tuple[Obligation, ...], list[tuple[str, Lemma]]]:
    """The open goals, and a lemma for every claim. Some of those rest on the goals' answers."""
    setting, lemmas = search.setting, list(search.lemmas)
    goals: list[Obligation] = []

    def left(note: str, equation: Equation, failure: UndecidedError) -> Lemma:
        if equation in setting.repeats:
            raise failure
        gap, scope = gaps(equation), Scope(equation.variables, equation.facts, equation.facts)
        theorem = theorem_for(f"equality_{len(goals)}", setting, gap)
        words = f"{note} equals the reference's" if note else "an integer from memory is within its bounds"
        goals.append(theorem.obligation(words, failure.locations))
        answered = use(scope, Lemma(gap.claim, ByAnswer(theorem)), first_variables(scope.depth))
        return Lemma(equation, gap.reference.then(answered).then(gap.candidate.reversed()).step)

    for note, equation, attempt in search.claims[len(lemmas) :]:
        try:
            lemmas.append((note, attempt() if goals else left(note, equation, error)))
        except OpenObligationError as failure:
            lemmas.append((note, left(note, equation, failure)))
    return tuple(goals), lemmas
