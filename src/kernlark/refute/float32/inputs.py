"""Inputs that a report can state in a line: a few values that repeat, and a few cells that differ."""

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from kernlark.float32.numbers import SINGLE
from kernlark.lang.task import Task

_PERIOD = 7
# Powers of two that scale the values: plain ones, those at which `exp` saturates or overflows, tiny ones.
_SCALES = (0, 0, 2, -128, 3, -2, 4, 7, -12, -20, -40, 0, 1, 66, -70)


@dataclass
class Inputs:
    """The cells of a buffer repeat its period, but the first ones to be read take its `firsts`."""

    periods: list[tuple[float, ...]]
    firsts: list[list[float]]
    cells: dict[tuple[int, int], float] = field(default_factory=dict)
    read: dict[tuple[int, int], float] = field(default_factory=dict)

    is_constant: bool = False

    def __call__(self, buffer: int, cell: int) -> float:
        if (buffer, cell) not in self.read:
            if self.firsts[buffer]:
                self.cells[buffer, cell] = self.firsts[buffer].pop()
            period = self.periods[buffer]
            self.read[buffer, cell] = self.cells.get((buffer, cell), period[cell % len(period)])
        return self.read[buffer, cell]


def zeros_but(task: Task, cells: Mapping[tuple[int, int], float]) -> Inputs:
    return Inputs([(0.0,)] * task.input_count, [[] for _ in range(task.input_count)], dict(cells))


def candidates(task: Task, seed: int = 0) -> Iterator[Inputs]:
    """An endless, seeded series. Sums of whole numbers, or of one term, are the same in every order."""
    draw = random.Random(seed)
    buffers = task.buffers[: task.input_count]

    def inputs(value: Callable[[], float], period: int, firsts: int) -> Inputs:
        def drawn(count: int, is_flag: bool) -> list[float]:
            return [float(draw.randrange(2)) if is_flag else SINGLE.nearest(value()) for _ in range(count)]

        flags = [buffer.format.is_integer for buffer in buffers]
        periods = [tuple(drawn(period, flag)) or (0.0,) for flag in flags]
        return Inputs(periods, [drawn(firsts, flag) for flag in flags])

    def constants(scale: int, others: float) -> Inputs:
        """Zero weights make a product its bias, and weights of one keep a tiny factor from vanishing."""
        values = (draw.choice([others, SINGLE.nearest(draw.uniform(-2, 2) * 2.0**scale)]) for _ in buffers)
        periods = [
            (float(bool(x)) if each.format.is_integer else x,)
            for each, x in zip(buffers, values, strict=True)
        ]
        return Inputs(list(periods), [[] for _ in buffers], is_constant=True)

    while True:
        for scale in _SCALES:
            yield inputs(lambda: float(draw.randint(-4, 9)), _PERIOD, 0)
            scaled = partial(draw.uniform, -(2.0**scale), 2.0 ** (scale + 1))
            yield inputs(scaled, _PERIOD, 0)
            yield inputs(scaled, 0, 1)
            yield constants(scale, 0.0)
            yield constants(scale, 1.0)
