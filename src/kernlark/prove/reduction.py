"""Stages 1 and 2 together: from a task to dataflow equations, with the proof that they suffice."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from kernlark.deadline import Deadline
from kernlark.lang.goal import Goal
from kernlark.lang.syntax import Node
from kernlark.lang.task import LaunchStep, Translation
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.duties import Cause, EquationDuty, GoalDuty, list_duties
from kernlark.prove.explain import FailedGoalError, locations
from kernlark.prove.index import CounterexampleError, NoProofError, prove
from kernlark.prove.plan import StepPlan
from kernlark.prove.safety import Buffers, complete_plan, plan_compute
from kernlark.prove.segments import find_segments

# The goals that mean a fault come first, so that a report names the fault and not what follows from it.
_FAULTS = [Cause.LAUNCH, Cause.DIVERGENCE, Cause.BOUNDS, Cause.ALIGNMENT, Cause.RACE]


@dataclass(frozen=True)
class Reduction:
    plans: tuple[StepPlan, ...]
    goals: tuple[GoalDuty, ...]
    certificates: tuple[Node, ...]
    dataflow: Dataflow
    equation_groups: tuple[int, ...]


def find_plans(
    translation: Translation, deadline: Deadline, progress: Callable[[str], None]
) -> tuple[StepPlan, ...]:
    task = translation.task
    arrays = itertools.count(max(task.input_count + len(task.reference), len(task.buffers)))
    progress("segments")
    outlines = {
        number: find_segments(
            step.launch, translation.steps[number], task.buffers, arrays, deadline, bool(task.results)
        )
        for number, step in enumerate(task.steps)
        if isinstance(step, LaunchStep)
    }
    progress("safety")
    buffers = Buffers(task, arrays)
    return tuple(
        complete_plan(step.launch, outlines[number], buffers, deadline)
        if isinstance(step, LaunchStep)
        else plan_compute(step, buffers)
        for number, step in enumerate(task.steps)
    )


def reduce(translation: Translation, deadline: Deadline, progress: Callable[[str], None]) -> Reduction:
    plans = find_plans(translation, deadline, progress)
    duties = list_duties(translation.task, plans, deadline)
    goals = tuple(duty for duty in duties if isinstance(duty, GoalDuty))
    certificates: dict[Goal, Node] = {}
    for duty in sorted(goals, key=_urgency):
        try:
            certificates[duty.goal] = prove(duty.goal, deadline)
        except CounterexampleError as counterexample:
            raise FailedGoalError(translation, plans, duty, counterexample.values) from None
        except NoProofError:
            raise FailedGoalError(translation, plans, duty, None) from None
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
        tuple(duty.place.group for duty in equations),
    )


def _urgency(duty: GoalDuty) -> tuple[float, int]:
    step = float("inf") if duty.place.step is None else duty.place.step
    return step, _FAULTS.index(duty.cause) if duty.cause in _FAULTS else len(_FAULTS)
