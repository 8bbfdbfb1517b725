"""A guard against an empty theorem.

The theorem says nothing about a cell that the reference leaves undefined. So a few cells of each
output are evaluated, on values drawn as the task draws its own, and must be defined.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from kernlark.capture.trace import Trace
from kernlark.errors import UndecidedError, UnsupportedError
from kernlark.lang.task import Result, Translation
from kernlark.lang.term import Read
from kernlark.translate.host.constructor import written
from kernlark.translate.host.matching import given_tensors
from kernlark.translate.host.origins import drawn_span, is_drawn_distinct
from kernlark.translate.host.program import CELL
from kernlark.translate.host.reference import Reference
from kernlark.translate.operators import OPERATORS, Call, Operator
from kernlark.translate.operators.indices import flatten, shifted
from kernlark.translate.operators.scalars import Scalar
from kernlark.translate.operators.tensors import Tensor, elementwise
from kernlark.translate.sampling import Cells, OverBudgetError, Sampler, Values

_CELLS = 5
# The most scalar operations in one try, and the most terms of a fold in each successive try.
_BUDGET = 2_000_000
_WIDTHS = (1 << 17, 256, 16, 4, 2, 1)

# Two arrays of noise. Each random operation reads its own stretch of one.
_UNIFORM, _NORMAL = 0, 1
_STRETCH = 1 << 44


def check_defined(translation: Translation, reference: Trace) -> None:
    """Raise `UndecidedError` unless the task's own inputs seem to give a defined reference."""
    task, inputs = translation.task, _OwnInputs(reference)
    outputs = len(task.results) // translation.variants - task.input_count
    for result, notes in zip(task.results[:outputs], translation.results, strict=False):
        if result.count > 0 and not _seems_defined(translation, result, inputs):
            raise UndecidedError(
                f"the reference's {notes.name} is undefined (as from x / 0 or log(-1)) on the task's "
                "own inputs, so a proof would say nothing about it"
            )


def _seems_defined(translation: Translation, result: Result, inputs: "_OwnInputs") -> bool:
    """An estimate can stray out of a function's domain, so it is doubted unless all its cells do."""
    task = translation.task
    cells = np.unique(
        [0, result.count - 1, *np.random.default_rng(0).integers(result.count, size=_CELLS - 2)]
    )
    for width in _WIDTHS:
        sampler = Sampler(width, _BUDGET)
        with suppress(OverBudgetError):
            values = sampler.evaluate(
                task.reference, task.input_count, inputs.reader(sampler), result.expected, cells
            )
            return not (np.isnan(values).any() if sampler.exact else np.isnan(values).all())
    raise UndecidedError("the reference is too large to check that the task's own inputs leave it defined")


class _OwnInputs(Reference):
    """The task's `get_inputs` and constructor. What has no model there is drawn from (0, 1)."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace, {}, 2)
        self._given = given_tensors(trace)
        self._draws = 0
        self.operators = OPERATORS | {
            name: Operator(specify)
            for name, specify in {
                "rand": lambda call, *_: self._draw(call, _UNIFORM, 0, 1),
                "rand_like": lambda call, *_: self._draw(call, _UNIFORM, 0, 1),
                "randn": lambda call, *_: self._draw(call, _NORMAL, 0, 1),
                "randn_like": lambda call, *_: self._draw(call, _NORMAL, 0, 1),
                "uniform": lambda call, _, low, high, __: self._draw(call, _UNIFORM, low, high - low),
                "normal": lambda call, _, mean, deviation, __: self._draw(call, _NORMAL, mean, deviation),
            }.items()
        }
        for event in (*trace.constructor_events, *trace.input_events):
            try:
                self.run([event])
            except UnsupportedError:
                for storage in written(event, trace):
                    self.arrays.pop(storage, None)

    def reader(self, sampler: Sampler) -> Callable[[int, Cells], Values]:
        def read(buffer: int, cells: Cells) -> Values:
            tensor = self._given[buffer]
            if span := drawn_span(tensor.view, self.trace):
                if is_drawn_distinct(tensor.view, self.trace):
                    return np.asarray(span[0] + cells, np.float64)
                fractions = _noise(_UNIFORM, cells - (buffer + 1) * _STRETCH)
                return np.asarray(span[0] + np.floor(fractions * (span[1] - span[0] + 1)))
            if tensor.view.storage not in self.arrays:
                return _noise(_UNIFORM, cells - (buffer + 1) * _STRETCH)
            term = Read(self.arrays[tensor.view.storage], (CELL,))
            values = sampler.evaluate(self.terms, self.input_count, _noise, term, cells)
            if sampler.exact and np.isinf(values).any():
                raise UndecidedError(f"the task's own {tensor.name} is not finite, which the theorem assumes")
            return values

        return read

    def _draw(self, call: Call, kind: int, shift: float, scale: float) -> Tensor:
        self._draws += 1
        start = self._draws * _STRETCH
        noise = Tensor(
            call.shape, lambda index: Scalar(Read(kind, (shifted(flatten(index, call.shape), start),)))
        )
        return elementwise(lambda x: shift + scale * x, noise)


def _noise(kind: int, cells: Cells) -> Values:
    """A random number for each cell that does not depend on which other cells are asked for."""
    if kind == _NORMAL:
        radius, angle = _noise(_UNIFORM, 2 * cells), _noise(_UNIFORM, 2 * cells + 1)
        return np.asarray(np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle))
    # SplitMix64's mixing function.
    bits = cells.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return ((bits >> np.uint64(12)).astype(np.float64) + 0.5) / 2.0**52
