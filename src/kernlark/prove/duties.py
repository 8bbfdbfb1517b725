"""Asks Lean which goals and equations a plan leaves, as `Check/Program/Print.lean` prints them."""

import json
from dataclasses import dataclass, field
from typing import Any

from kernlark.deadline import Deadline
from kernlark.lang import term
from kernlark.lang.goal import Equation, Goal
from kernlark.lang.syntax import Node, Symbol
from kernlark.lang.task import LaunchStep, Task
from kernlark.lang.words import words
from kernlark.prove.plan import StepPlan
from kernlark.toolchain.lean import run_lean


class Cause(Symbol):
    PLAN = "plan"
    RANGE = "range"
    CLOSED_FORM = "closedForm"
    BRANCH = "branch"
    TRIP_COUNT = "tripCount"
    ADDRESS = "address"
    BOUNDS = "bounds"
    ALIGNMENT = "alignment"
    LAUNCH = "launch"
    RACE = "race"
    SOURCE = "source"
    OVERWRITTEN = "overwritten"
    INITIALIZED = "initialized"
    DIVERGENCE = "divergence"


@dataclass(frozen=True)
class Place:
    """A step or a result. In a launch, `inside` tells the kernel's run from the look at its buffers after."""

    step: int | None = None
    inside: bool = False
    result: int | None = None
    # Its number among the groups of its step, or among the results.
    group: int = field(default=0, compare=False)


@dataclass(frozen=True)
class GoalDuty:
    """`about` holds instructions if the place is inside a kernel."""

    place: Place
    cause: Cause
    about: tuple[int, ...]
    goal: Goal


@dataclass(frozen=True)
class EquationDuty:
    place: Place
    about: tuple[int, ...]
    equation: Equation


Duty = GoalDuty | EquationDuty

_SYMBOLS = {
    f"Kernlark.{kind.__name__}.{member.value}": member
    for kind in (Cause, term.Format, term.Unary, term.Binary, term.Comparison)
    for member in kind
}


def list_duties(task: Task, plans: tuple[StepPlan, ...], deadline: Deadline) -> list[Duty]:
    text = " ".join(["mk", *words(task), *words(plans)])
    groups = json.loads(run_lean(f'import Listing.Main\n#eval Kernlark.listDuties "{text}"', deadline))
    nodes = {kind.lean: kind for kind in Node.__subclasses__()}
    # Equal trees become one object, which makes them quick to compare.
    shared: dict[tuple[Any, ...], Any] = {}

    def decode(item: Any) -> Any:
        if not isinstance(item, list):
            return item
        if not item or not isinstance(item[0], str):
            return tuple([decode(part) for part in item])
        key = (item[0], *[decode(part) for part in item[1:]])
        if key not in shared:
            shared[key] = _SYMBOLS.get(item[0]) or nodes[item[0]](*key[1:])
        return shared[key]

    return [
        (GoalDuty if kind == "Duty.goal" else EquationDuty)(place, *map(decode, fields))
        for place, group in zip(_places(task), groups, strict=True)
        for kind, *fields in group
    ]


def _places(task: Task) -> list[Place]:
    places = []
    for number, step in enumerate(task.steps):
        inside = 3 if isinstance(step, LaunchStep) else 0
        places += [Place(number, group < inside, group=group) for group in range(inside + 1)]
    return places + [Place(result=number, group=number) for number in range(len(task.results))]
