"""Differences too fine for doubles, such as cutting off the softplus inside a mish leaves."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product

from flint import arb, ctx, fmpq

from kernlark.lang.reading import magnitude, sign_bit
from kernlark.lang.task import Task
from kernlark.lang.term import Literal
from kernlark.prove.equivalence.literals import Literals, OverLogTwo, choose_readings, is_round
from kernlark.prove.equivalence.terms import subterms
from kernlark.refute import inputs as patterns
from kernlark.refute.balls import Balls, OutOfStepsError
from kernlark.refute.findings import Difference, Range
from kernlark.refute.requests import Flow, Inputs, Probe

_BITS = 800
_STEPS = 30_000
_ORDINARY = (0.75, -0.375)
_EXTREME = (24.0, -24.0, 48.0, -48.0, 96.0, -96.0, 12.0, -12.0, 6.0, -6.0)


def fine_gap(task: Task, flow: Flow, results: Sequence[int]) -> tuple[Difference, Inputs] | None:
    """A difference on extreme inputs, between models that agree to hundreds of bits on ordinary ones.

    A gap that ordinary inputs show as well may come of a constant that was not read as it was meant.
    """
    read = _Models(task, flow, as_written=False)
    with ctx.workprec(_BITS):
        for number, family in product(results, (_by_parameters, _by_data)):
            cell = Probe(number, task.results[number].count - 1)
            with suppress(OutOfStepsError, RecursionError):
                if found := _search(read, cell, partial(family, task)):
                    return found
    return None


def _by_parameters(task: Task, value: float) -> Inputs:
    """Where the data is zero, padding makes no difference and a bias sets the value."""
    return (patterns.constant(task, 0.0)[0], *patterns.constant(task, value)[1:])


def _by_data(task: Task, value: float) -> Inputs:
    return (patterns.constant(task, value)[0], *patterns.constant(task, 1.0)[1:])


def _search(
    read: "_Models", cell: Probe, family: Callable[[float], Inputs]
) -> tuple[Difference, Inputs] | None:
    ordinary = [read.values(cell, family(value)) for value in _ORDINARY]
    if not all(a.is_finite() and b.is_finite() and a.overlaps(b) for a, b in ordinary):
        return None
    as_written = _Models(read.task, read.flow, as_written=True)
    for inputs in map(family, _EXTREME):
        expected, actual = read.values(cell, inputs)
        if (gap := _gap(expected, actual)) and _gap(*as_written.values(cell, inputs)):
            ranges = [Range(float(value), float(value)) for value in (expected, actual)]
            return Difference(cell.result, cell.position, ranges[0], ranges[1], None, None, gap), inputs
    return None


def _gap(a: arb, b: arb) -> float:
    return float((a - b).abs_lower()) if a.is_finite() and b.is_finite() else 0.0


class _Models:
    def __init__(self, task: Task, flow: Flow, as_written: bool) -> None:
        readings = () if as_written else choose_readings(task.reference, flow.definitions)
        self.task, self.flow = task, flow
        self._literals = Literals(readings)
        theirs = (part for term in task.reference for part in subterms(term) if isinstance(part, Literal))
        self._meant = {
            abs(value) for value in map(self._literals.value, theirs) if isinstance(value, Fraction)
        }
        self._meant |= {reading.value for reading in readings if not reading.over_log_two}
        self._as_written = as_written

    def values(self, cell: Probe, inputs: Inputs) -> tuple[arb, arb]:
        """The reference's, and the solution's."""
        definitions = (*self.task.reference, *self.flow.definitions)
        balls = Balls([pattern.low for pattern in inputs], definitions, self._literal, _STEPS)
        expected, actual = self.task.results[cell.result].expected, self.flow.results[cell.result]
        return balls.at(expected, (cell.position,)), balls.at(actual, (cell.position,))

    def _literal(self, literal: Literal) -> arb:
        """One that is no constant of the reference covers every reading of it."""
        value = self._literals.value(literal)
        if isinstance(value, OverLogTwo):
            return arb(fmpq(value.fraction.numerator, value.fraction.denominator)) / arb.const_log2()
        if not isinstance(value, Fraction):
            return arb.nan() if value is None else arb(value)
        exact = arb(fmpq(value.numerator, value.denominator))
        if self._as_written or abs(value) in self._meant or value.denominator == 1 or is_round(abs(value)):
            return exact
        size = literal.bits % sign_bit(literal.format)
        return exact + arb(0, float(magnitude(literal.format, size + 2) - abs(value)))
