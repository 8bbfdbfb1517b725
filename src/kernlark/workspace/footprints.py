"""The goals of stage 2: facts about indices that the search neither proved nor turned into a fault."""

from collections.abc import Sequence
from functools import partial

from kernlark.deadline import Deadline
from kernlark.lang.goal import Goal
from kernlark.lang.index import And, Cond, Le, Not, Num, Var
from kernlark.lang.syntax import Apply, Name, Node
from kernlark.lang.task import Translation
from kernlark.prove.duties import GoalDuty
from kernlark.prove.explain import claim_of, locations
from kernlark.prove.index import substitute, variables
from kernlark.prove.plan import THREAD_VARIABLES, StepPlan
from kernlark.prove.reduction import Reduction, settle
from kernlark.workspace.answers import theorem_of
from kernlark.workspace.functions import Functions
from kernlark.workspace.obligation import Obligation
from kernlark.workspace.spelling import THREAD_NAMES, spell_index


class Footprints:
    """Settles stage 2 but for the goals that the search gives up on. Each is stated once, and tried once."""

    def __init__(self, hopeless: Goal) -> None:
        self._hopeless = hopeless
        self._left: dict[Goal, Obligation] = {}

    @property
    def goals(self) -> tuple[Obligation, ...]:
        return tuple(self._left.values())

    def settle(self, translation: Translation, plans: tuple[StepPlan, ...], deadline: Deadline) -> Reduction:
        hopeless = {self._hopeless, *self._left}
        return settle(translation, plans, deadline, partial(self._leave_open, translation), hopeless)

    def _leave_open(self, translation: Translation, duty: GoalDuty) -> Node:
        """A proof of the duty's goal from the answer to an obligation."""
        goal = self._left.setdefault(duty.goal, stated(translation, duty, len(self._left)))
        used, facts = _relevant(duty.goal)
        # The answer takes only the facts that bear on it, and takes them oldest first.
        given = [f"h{number}" for number in reversed(range(len(duty.goal.facts)))]
        arguments = [*(f"(env.getD {position} 0)" for position in used), *(f"h{n}" for n in facts)]
        proof = f"(fun {' '.join(['env', *given])} => {' '.join([theorem_of(goal.name), *arguments])})"
        return Apply("Goals.Proved.mk", (duty.goal, Name(proof)))


def stated(
    translation: Translation, duty: GoalDuty, number: int, false_at: Sequence[int] | None = None
) -> Obligation:
    used, facts = _relevant(duty.goal)
    names = _names(duty, max(used, default=0) + 1)
    functions = Functions([duty.goal.claim, *(duty.goal.facts[position] for position in facts)])
    binders = [f"({' '.join(names[position] for position in used)} : Int)"] * bool(used)
    binders += (
        f"(fact{k} : {spell_index(duty.goal.facts[position], names, functions)})"
        for k, position in enumerate(facts, 1)
    )
    notes = []
    if false_at is not None:
        values = ", ".join(f"{names[at]} = {false_at[at]}" for at in used if at < len(false_at))
        notes = [
            f"The theorem is false{f' at {values}' if values else ''}, so it has no proof.",
            "If the kernel really has this fault, a witness with the right inputs refutes it.",
            "If it has not, then the search misread the kernel, or an invariant is wrong.",
        ]
    return Obligation(
        name=f"footprint_{number}",
        claim=claim_of(translation, duty),
        locations=tuple(locations(translation, duty)),
        binders=tuple(binders),
        conclusion=spell_index(duty.goal.claim, names, functions),
        definitions=functions.definitions(),
        notes=tuple(notes),
        is_false=false_at is not None,
    )


def _relevant(goal: Goal) -> tuple[list[int], list[int]]:
    """The variables and the facts, oldest first, but for axes of one thread that nothing else mentions."""
    facts = [at for at in reversed(range(len(goal.facts))) if _axis_of(goal.facts[at], 1) is None]
    used = variables(goal.claim).union(*(variables(goal.facts[at]) for at in facts))
    return sorted(used), [at for at in reversed(range(len(goal.facts))) if variables(goal.facts[at]) <= used]


def _axis_of(fact: Cond, extent: int | None = None) -> int | None:
    """The variable, if the fact only gives its range."""
    match fact:
        case And(Le(Num(0), Var(position) as low), Not(Le(Num(size), high))) if low == high:
            return position if extent in (None, size) else None
    return None


def _names(duty: GoalDuty, count: int) -> list[str]:
    """A goal about two threads has the second one's variables after the first one's loops."""
    if not duty.place.inside:
        return ["cell", *(f"index{position}" for position in range(1, count))]
    names = [*THREAD_NAMES, *(f"index{number}" for number in range(1, count))]
    facts = set(duty.goal.facts)
    launched = [fact for fact in facts if _axis_of(fact) in range(THREAD_VARIABLES)]
    for start in range(THREAD_VARIABLES, count):
        second = [Var(start + axis) for axis in range(THREAD_VARIABLES)]
        if launched and all(substitute(fact, second) in facts for fact in launched):
            names[start : start + THREAD_VARIABLES] = [f"{name}'" for name in THREAD_NAMES]
            break
    return names
