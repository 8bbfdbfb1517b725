"""Looks for inputs that part the two sides, or for an approximate function where the accurate one belongs."""

import math
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from kernlark.deadline import Deadline
from kernlark.errors import OutOfTimeError
from kernlark.lang.claim import Grade
from kernlark.lang.term import Binary, Read
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.equivalence.setting import Setting
from kernlark.refute.float32.circuit import Circuit, Wiring
from kernlark.refute.float32.evaluation import Bend, Evaluation, OutOfStepsError, Step, function_of
from kernlark.refute.float32.inputs import Inputs, candidates, zeros_but
from kernlark.refute.float32.ranges import InconclusiveError, Range
from kernlark.refute.float32.tags import Tagged

_TRIES = 600
# Terms evaluated, in all the tries together and in one. A million take about ten seconds.
_STEPS, _STEPS_IN_A_TRY = 3 << 19, 1 << 19
# Evaluation recurses once for each turn of a loop, in frames that live on the heap.
_DEPTH = 1 << 20
_SOLVER_SECONDS = 20.0
# The solver may choose so many cells of each input, or else one.
_FREE_CELLS = (4, 1)

Cell = tuple[int, int]
"""The number of a result, and a position in it."""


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


@contextmanager
def _while_it_lasts() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_DEPTH)
    try:
        with suppress(OutOfTimeError, RecursionError):
            yield
    finally:
        sys.setrecursionlimit(limit)


class Search:
    """Stages 1 and 2 must have shown that every schedule ends with the values of the dataflow."""

    def __init__(self, tagged: Tagged, dataflow: Dataflow, grade: Grade, deadline: Deadline) -> None:
        self._setting = Setting(tagged.translation, dataflow, deadline)
        self._task, self._sites = tagged.translation.task, tagged.sites
        self._in_order = grade is Grade.BIT_EXACT
        self._budget = _STEPS
        self._cells = [] if dataflow.has_demands else self._some_cells()
        self.looks_equal = False
        """Whether the solver has said of each cell tried that no input parts the two sides."""

    def by_chance(self) -> Parting | None:
        draw, only_constants = random.Random(0), False
        with _while_it_lasts():
            for inputs in islice(candidates(self._task), _TRIES if self._cells else 0):
                try:
                    is_affordable = self._budget > 0 and (inputs.is_constant or not only_constants)
                    if is_affordable and (found := self._parting(inputs, *draw.choice(self._cells))):
                        return found
                except InconclusiveError:
                    pass
                except OutOfStepsError:
                    if inputs.is_constant:
                        break
                    only_constants = True
        return None

    def by_solver(self) -> Parting | None:
        """For what happens at few inputs, such as exactly at a threshold."""
        is_equal: dict[Circuit, bool] = {}
        settled: set[Cell] = set()
        with _while_it_lasts(), suppress(OutOfStepsError):
            deadline = Deadline.after(min(_SOLVER_SECONDS, self._setting.deadline.remaining()))
            for free, cell in product(_FREE_CELLS, self._cells):
                deadline.remaining()
                if cell in settled:
                    continue
                wiring = Wiring(self._setting, self._sites, self._in_order, free)
                with suppress(InconclusiveError):
                    circuit = wiring.circuit(*cell)
                    if circuit not in is_equal:
                        if isinstance(outcome := self._solved(wiring, circuit, cell, deadline), Parting):
                            return outcome
                        is_equal[circuit] = outcome
                    if wiring.is_whole and is_equal[circuit]:
                        settled.add(cell)
        self.looks_equal = bool(settled) and settled == set(self._cells)
        return None

    def _solved(self, wiring: Wiring, circuit: Circuit, cell: Cell, deadline: Deadline) -> Parting | bool:
        """Or else whether the solver says that there is none."""
        if circuit.expected == circuit.actual:
            return True
        from kernlark.refute.float32.solver import Solver

        solver = Solver(circuit)
        for model in solver.models(deadline):
            chosen = {wiring.inputs[wire]: value for wire, value in model.items()}
            if found := self.on(zeros_but(self._task, chosen), [cell]):
                return found
        return solver.found_none

    def on(self, inputs: Inputs, cells: Sequence[Cell] = ()) -> Parting | None:
        """With no `cells`, a few of each result are compared."""
        with _while_it_lasts():
            for cell in (cells or self._cells) if self._cells else ():
                with suppress(InconclusiveError, OutOfStepsError):
                    if found := self._parting(replace(inputs, read={}), *cell):
                        return found
        return None

    def _some_cells(self) -> list[Cell]:
        setting = self._setting
        return [
            (number, position)
            for number, (result, equation) in enumerate(zip(self._task.results, setting.results, strict=True))
            if equation.left != equation.right and result.count and not self._is_left_alone(number)
            for position in (0, result.count - 1, *(result.count * k // 7 + k for k in range(1, 6)))
            if position < result.count
        ]

    def _is_left_alone(self, result: int) -> bool:
        equation = self._setting.results[result]
        return all(
            isinstance(side, Read) and side.array < self._task.input_count for side in equation.children()[2:]
        )

    def _run(
        self, inputs: Inputs, result: int, position: int, bend: Bend | None
    ) -> tuple[Evaluation, Range, Range]:
        equation = self._setting.results[result]
        run = Evaluation(self._setting, self._sites, inputs, self._in_order, _STEPS_IN_A_TRY, bend)
        try:
            return run, run.expected(equation.left, position), run.actual(equation.right, position)
        finally:
            self._budget -= _STEPS_IN_A_TRY - run.budget

    def _parting(self, inputs: Inputs, result: int, position: int) -> Parting | None:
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

    apart = (step for step in run.steps if step.flushed or not is_specified(step.result))
    first = next(apart, None)
    if first and first.op in (Binary.ADD, Binary.SUB) and len(run.steps) > 16:
        return next((step for step in apart if step.op not in (Binary.ADD, Binary.SUB)), first)
    return first
