"""Stages 1 and 2 together: from a task to dataflow equations, with the proof that they suffice."""

import itertools
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass

from kernlark.deadline import Deadline
from kernlark.errors import OutOfTimeError
from kernlark.lang.goal import Goal
from kernlark.lang.syntax import Node
from kernlark.lang.task import LaunchStep, Translation
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.duties import Cause, EquationDuty, GoalDuty, Place, list_duties
from kernlark.prove.explain import FailedGoalError, locations
from kernlark.prove.index import CounterexampleError, NoProofError, prove
from kernlark.prove.plan import LaunchPlan, Placement, StepPlan
from kernlark.prove.safety import Buffers, complete_plan, plan_compute
from kernlark.prove.segments import find_segments
from kernlark.prove.segments.invariants import Invariants, LongLoopError

# The goals that mean a fault come first, so that a report names the fault and not what follows from it.
_FAULTS = [Cause.LAUNCH, Cause.DIVERGENCE, Cause.BOUNDS, Cause.ALIGNMENT, Cause.RACE]
# One goal gets a quarter of the time, or this much, so that time is left to say which goal is open.
_LEAST_SECONDS = 20.0
# Each number that no array has still lengthens a list that stage 3 looks through.
_MOST_SPACED_LAUNCHES = 8


@dataclass(frozen=True)
class Reduction:
    plans: tuple[StepPlan, ...]
    goals: tuple[GoalDuty, ...]
    certificates: tuple[Node, ...]
    dataflow: Dataflow
    equation_places: tuple[Place, ...]
    answered: tuple[Node, ...] = ()
    """Proofs of the other goals, which rest on answers."""


def find_plans(
    translation: Translation,
    deadline: Deadline,
    progress: Callable[[str], None],
    invariants: Invariants | None = None,
) -> tuple[StepPlan, ...]:
    task = translation.task
    first = max(task.input_count + len(task.reference), len(task.buffers))

    def outline(number: int, step: LaunchStep, arrays: Iterator[int]) -> LaunchPlan | Placement:
        own = {head: forms for (at, head), forms in (invariants or {}).items() if at == number}
        notes = translation.steps[number]
        try:
            return find_segments(step.launch, notes, task.buffers, arrays, deadline, bool(task.results), own)
        except LongLoopError as error:
            error.step = number
            raise

    progress("segments")
    launches = {number: step for number, step in enumerate(task.steps) if isinstance(step, LaunchStep)}
    outlines = {}
    for number, step in launches.items():
        arrays = itertools.count(first)
        outlines[number] = outline(number, step, arrays)
        used = next(arrays) - first
        first += _room_for(used) if 1 < len(launches) <= _MOST_SPACED_LAUNCHES else used
    progress("safety")
    buffers = Buffers(task, itertools.count(first))
    return tuple(
        complete_plan(step.launch, outlines[number], buffers, deadline)
        if isinstance(step, LaunchStep)
        else plan_compute(step, buffers)
        for number, step in enumerate(task.steps)
    )


def _room_for(arrays: int) -> int:
    """Numbers to spare, so that most edits to one kernel leave the theorems about the others as they are."""
    return max(8, 1 << arrays.bit_length())


def reduce(
    translation: Translation,
    deadline: Deadline,
    progress: Callable[[str], None],
    invariants: Invariants | None = None,
) -> Reduction:
    return settle(translation, find_plans(translation, deadline, progress, invariants), deadline)


def settle(
    translation: Translation,
    plans: tuple[StepPlan, ...],
    deadline: Deadline,
    leave_open: Callable[[GoalDuty], Node] | None = None,
    hopeless: Container[Goal] = (),
) -> Reduction:
    """`leave_open` gives a `Goals.Proved` for a goal that the search gives up on, as on the `hopeless`."""
    duties = list_duties(translation.task, plans, deadline)
    goals = tuple(duty for duty in duties if isinstance(duty, GoalDuty))
    certificates: dict[Goal, Node] = {}
    answered: dict[Goal, Node] = {}
    for duty in sorted(goals, key=_urgency):
        if duty.goal in answered:
            continue
        seconds = _LEAST_SECONDS if leave_open else max(_LEAST_SECONDS, deadline.remaining() / 4)
        try:
            found = None if duty.goal in hopeless else _certificate(duty.goal, seconds, deadline)
        except CounterexampleError as counterexample:
            raise FailedGoalError(translation, plans, duty, counterexample.values) from None
        if found is not None:
            certificates[duty.goal] = found
        elif leave_open:
            answered[duty.goal] = leave_open(duty)
        else:
            raise FailedGoalError(translation, plans, duty, None)
    goals = tuple(duty for duty in goals if duty.goal not in answered)
    equations = [duty for duty in duties if isinstance(duty, EquationDuty)]
    dataflow = Dataflow(
        tuple(duty.equation for duty in equations),
        tuple(next(iter(locations(translation, duty)), None) for duty in equations),
    )
    return Reduction(
        plans,
        goals,
        tuple(certificates[duty.goal] for duty in goals),
        dataflow,
        tuple(duty.place for duty in equations),
        tuple(answered.values()),
    )


def _certificate(goal: Goal, seconds: float, deadline: Deadline) -> Node | None:
    try:
        return prove(goal, Deadline.after(min(seconds, deadline.remaining())))
    except (NoProofError, OutOfTimeError):
        deadline.remaining()
        return None


def _urgency(duty: GoalDuty) -> tuple[float, int]:
    step = float("inf") if duty.place.step is None else duty.place.step
    return step, _FAULTS.index(duty.cause) if duty.cause in _FAULTS else len(_FAULTS)
