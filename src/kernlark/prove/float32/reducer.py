"""Stages 1 and 2 for the spellings of one task, which differ in their float instructions alone."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from kernlark.deadline import Deadline
from kernlark.errors import UndecidedError
from kernlark.lang.ptx import Branch
from kernlark.lang.task import LaunchStep, Task, Translation
from kernlark.prove.plan import StepPlan
from kernlark.prove.reduction import Reduction, find_plans, settle
from kernlark.prove.segments.invariants import Invariants, LongLoopError


class UnsafeError(Exception):
    """Stage 1 or 2 failed, as it does in any arithmetic."""

    def __init__(self, cause: UndecidedError) -> None:
        self.cause = cause


@dataclass
class Reducer:
    """Loops are named by their places in `plain`, both in `invariants` and in what is raised."""

    plain: Translation
    deadline: Deadline
    progress: Callable[[str], None]
    invariants: Invariants = field(default_factory=dict)
    settle: Callable[[Translation, tuple[StepPlan, ...], Deadline], Reduction] = field(default=settle)
    _known: dict[Task, Reduction] = field(default_factory=dict)

    def __call__(self, spelled: Translation) -> Reduction:
        if spelled.task not in self._known:
            try:
                self._known[spelled.task] = self.settle(spelled, self._plans(spelled), self.deadline)
            except UndecidedError as error:
                raise UnsafeError(error) from None
        return self._known[spelled.task]

    def _plans(self, spelled: Translation) -> tuple[StepPlan, ...]:
        moved = dict(zip(_targets(self.plain.task), _targets(spelled.task), strict=True))
        invariants = {moved[place]: forms for place, forms in self.invariants.items() if place in moved}
        try:
            return find_plans(spelled, self.deadline, self.progress, invariants)
        except LongLoopError as error:
            heads = {new: old[1] for old, new in moved.items()}
            error.loops = tuple(replace(loop, head=heads[error.step, loop.head]) for loop in error.loops)
            raise


def _targets(task: Task) -> list[tuple[int, int]]:
    """Where each branch goes, by step and place."""
    return [
        (number, each.target)
        for number, step in enumerate(task.steps)
        if isinstance(step, LaunchStep)
        for each in step.launch.code
        if isinstance(each, Branch)
    ]
