"""Makes a witness's inputs easier to think about, so long as they show the difference as well."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from kernlark.lang.task import Task
from kernlark.refute import inputs as patterns
from kernlark.refute.findings import PLAIN_SEPARATION, Answer, Difference
from kernlark.refute.requests import Inputs

_STEPS = 1_500_000
_FEW_READS = 8


def simplified(
    task: Task, ask: Callable[[Inputs, int], Answer], found: Difference, inputs: Inputs
) -> tuple[Difference, Inputs]:
    """`ask` compares the cell of `found` on some inputs, within a budget."""
    answer = ask(inputs, _STEPS // 4)
    if not answer.difference:
        return found, inputs
    left, first = _STEPS - answer.steps, found

    def adopt(simpler: Inputs) -> bool:
        nonlocal left, found, inputs
        again = ask(simpler, left)
        left -= again.steps
        if again.difference is None or again.faults or not _shows_as_well(again.difference, first):
            return False
        found, inputs = again.difference, simpler
        return True

    if not any(map(adopt, _plainer(task, inputs, answer.reads))):
        for buffer, pattern in enumerate(inputs):
            if pattern.overrides:
                adopt((*inputs[:buffer], replace(pattern, overrides=()), *inputs[buffer + 1 :]))
    return found, inputs


def _plainer(task: Task, inputs: Inputs, reads: Sequence[tuple[int, int]]) -> Iterator[Inputs]:
    """A constant, or zeros with a few other cells."""
    zeros = patterns.constant(task, 0.0)
    yield patterns.constant(task, 1.0)
    yield patterns.constant(task, -1.0)
    cells = {*reads, *((k, o.cell) for k, pattern in enumerate(inputs) for o in pattern.overrides)}
    values = [(buffer, cell, inputs[buffer].value(cell)) for buffer, cell in sorted(cells)]
    for override in sorted(values, key=lambda override: -abs(override[2]))[:_FEW_READS]:
        yield patterns.overridden(task, zeros, *override)
    if len(values) <= _FEW_READS:
        for override in values:
            zeros = patterns.overridden(task, zeros, *override)
        yield zeros


def _shows_as_well(new: Difference, old: Difference) -> bool:
    """A division by a zero that the simpler input brought in would be another story."""
    same_story = (new.gap == float("inf")) == (old.gap == float("inf"))
    return same_story and new.separation >= min(old.separation, PLAIN_SEPARATION)
