"""Inputs that are constant but for a few cells, on which even a sum of a billion terms is cheap to replay."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from kernlark.lang.task import Task
from kernlark.refute.inputs import admitted
from kernlark.refute.requests import Inputs, Override, Pattern

# As many cells at each end of a buffer keep their values as `Replay/Term.lean` tries apart, or fewer.
_HEAD, _TAIL = 3, 1


class Density(Enum):
    ZERO = auto()
    CONSTANT = auto()
    ZERO_WITH_ENDS = auto()
    CONSTANT_WITH_ENDS = auto()
    FULL = auto()

    def applied(self, pattern: Pattern, cells: int) -> Pattern:
        if self is Density.FULL:
            return pattern
        zero = self in (Density.ZERO, Density.ZERO_WITH_ENDS)
        level = 0.0 if zero else replace(pattern, overrides=()).value(cells // 2)
        ends = {*range(cells)[:_HEAD], *range(cells)[-_TAIL:]}
        kept = ends if self in (Density.ZERO_WITH_ENDS, Density.CONSTANT_WITH_ENDS) else set()
        kept |= {override.cell for override in pattern.overrides}
        odd = tuple(
            Override(cell, pattern.value(cell)) for cell in sorted(kept) if pattern.value(cell) != level
        )
        return Pattern(0, level, 0.0, 1, (), odd)


@dataclass(frozen=True)
class Thinning:
    """The first buffer is usually the data. Where that is zero, padding makes no difference."""

    first: Density
    others: Density

    def applied(self, task: Task, inputs: Inputs) -> Inputs:
        thin = (
            (self.others if buffer else self.first).applied(pattern, task.buffers[buffer].cells)
            for buffer, pattern in enumerate(inputs)
        )
        return admitted(task, tuple(thin))


UNTHINNED = Thinning(Density.FULL, Density.FULL)
FLAT = Thinning(Density.ZERO, Density.CONSTANT)
# Roughly from the cheapest to the dearest.
THINNINGS = (
    FLAT,
    Thinning(Density.ZERO, Density.CONSTANT_WITH_ENDS),
    Thinning(Density.ZERO_WITH_ENDS, Density.CONSTANT_WITH_ENDS),
    Thinning(Density.CONSTANT_WITH_ENDS, Density.CONSTANT),
    Thinning(Density.ZERO_WITH_ENDS, Density.FULL),
)
