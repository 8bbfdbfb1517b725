"""Looks for inputs that part the two sides, or for an approximate function where the accurate one belongs."""

import math
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from kernlark.deadline import Deadline
from kernlark.errors import OutOfTimeError
from kernlark.lang.claim import Grade
from kernlark.lang.term import Binary, Read
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.equivalence.setting import Setting
from kernlark.refute.float32.evaluation import Bend, Evaluation, OutOfStepsError, Step, function_of
from kernlark.refute.float32.inputs import Inputs, candidates
from kernlark.refute.float32.ranges import InconclusiveError, Range
from kernlark.refute.float32.tags import Tagged

_TRIES = 600
# Terms evaluated, in all the tries together and in one. A million take about ten seconds.
_STEPS, _STEPS_IN_A_TRY = 3 << 19, 1 << 19
# Evaluation recurses once for each turn of a loop, in frames that live on the heap.
_DEPTH = 1 << 20


@dataclass(frozen=True)
class Parting:
    """`first` is the first step whose result the reference lacks. With `symbol`, it is an approximation."""

    result: int
    position: int
    inputs: Inputs
    expected: Range
    actual: Range
    first: Step | None
    symbol: bool = False


def find_parting(tagged: Tagged, dataflow: Dataflow, grade: Grade, deadline: Deadline) -> Parting | None:
    """Stages 1 and 2 must have shown that every schedule ends with the values of the dataflow."""
    search = _Search(tagged, dataflow, grade, deadline)
    cells, draw, only_constants = search.cells(), random.Random(0), False
    with _deep_recursion(), suppress(OutOfTimeError, RecursionError):
        for inputs in islice(candidates(search.task), _TRIES if cells and not dataflow.has_demands else 0):
            try:
                is_affordable = search.budget > 0 and (inputs.is_constant or not only_constants)
                if is_affordable and (found := search.parting(inputs, *draw.choice(cells))):
                    return found
            except InconclusiveError:
                pass
            except OutOfStepsError:
                if inputs.is_constant:
                    break
                only_constants = True
    return None


@contextmanager
def _deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_DEPTH)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


class _Search:
    def __init__(self, tagged: Tagged, dataflow: Dataflow, grade: Grade, deadline: Deadline) -> None:
        self._setting = Setting(tagged.translation, dataflow, deadline)
        self.task, self._sites = tagged.translation.task, tagged.sites
        self._in_order = grade is Grade.BIT_EXACT
        self.budget = _STEPS

    def cells(self) -> list[tuple[int, int]]:
        """Some cells of each result."""
        setting = self._setting
        return [
            (number, position)
            for number, (result, equation) in enumerate(zip(self.task.results, setting.results, strict=True))
            if equation.left != equation.right and result.count and not self._is_left_alone(number)
            for position in (0, result.count - 1, *(result.count * k // 7 + k for k in range(1, 6)))
            if position < result.count
        ]

    def _is_left_alone(self, result: int) -> bool:
        equation = self._setting.results[result]
        return all(
            isinstance(side, Read) and side.array < self.task.input_count for side in equation.children()[2:]
        )

    def _run(
        self, inputs: Inputs, result: int, position: int, bend: Bend | None
    ) -> tuple[Evaluation, Range, Range]:
        equation = self._setting.results[result]
        run = Evaluation(self._setting, self._sites, inputs, self._in_order, _STEPS_IN_A_TRY, bend)
        try:
            return run, run.expected(equation.left, position), run.actual(equation.right, position)
        finally:
            self.budget -= _STEPS_IN_A_TRY - run.budget

    def parting(self, inputs: Inputs, result: int, position: int) -> Parting | None:
        run, expected, actual = self._run(inputs, result, position, None)
        approximate = {function_of(step.op): step for step in reversed(run.steps) if step.site.approximate}
        if not approximate:
            if expected.excludes(actual):
                return Parting(result, position, inputs, expected, actual, _first_apart(run))
            return None
        # The reference has the function in the same place if the two sides agree however both read it.
        for op, step in approximate.items():
            _, *together = self._run(inputs, result, position, Bend(op, everywhere=True))
            _, *alone = self._run(inputs, result, position, Bend(op, everywhere=False))
            if _are_near(expected, actual) and _are_near(*together) and _are_far(*alone):
                return Parting(result, position, inputs, expected, actual, step, symbol=True)
        return None


def _distance(a: Range, b: Range) -> float:
    """The most by which the two may differ, as a share of their size."""
    size = max(a.size, b.size)
    return max(a.high - b.low, b.high - a.low) / size if size else 0.0


def _are_near(a: Range, b: Range) -> bool:
    return not a.excludes(b) or _distance(a, b) < 2**-12


def _are_far(a: Range, b: Range) -> bool:
    return a.excludes(b) and _distance(a, b) > 2**-8


def _first_apart(run: Evaluation) -> Step | None:
    """A partial sum is expected to be missing from the reference, so it is named only if nothing else is."""
    points = {abs(value.low) for _, value in run.specified if value.is_point} - {math.inf}
    wide: Sequence[Range] = list({value for _, value in run.specified if not value.is_point})[:64]

    def is_specified(value: Range) -> bool:
        if value.is_point and abs(value.low) in points:
            return True
        others = [*wide, *([] if value.is_point else [Range(size, size) for size in islice(points, 64)])]
        return any(not (other.excludes(value) and other.excludes(-value)) for other in others)

    apart = (step for step in run.steps if not is_specified(step.result))
    first = next(apart, None)
    if first and first.op in (Binary.ADD, Binary.SUB) and len(run.steps) > 16:
        return next((step for step in apart if step.op not in (Binary.ADD, Binary.SUB)), first)
    return first
