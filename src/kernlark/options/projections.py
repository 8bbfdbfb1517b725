"""A premise on an input, as a projection onto the set of values that satisfy it.

Both models first project the input. The values that satisfy the premise are left as they are, so the
theorem covers them, and it has no hypothesis that could make it vacuous.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from kernlark.capture import Trace
from kernlark.capture.trace import View
from kernlark.lang.index import ALWAYS, Add, Eq, Ix, Le, Mod, Mul, Num, Var
from kernlark.lang.task import Compute, Result, StepNotes, Task, TensorNotes, Translation
from kernlark.lang.term import Binary, Comparison, Fold, Read, Term, Undefined
from kernlark.options.guard import require_premise
from kernlark.options.terms import resolution, rewritten
from kernlark.translate.host.program import CELL
from kernlark.translate.host.storages import cell_of, index_of
from kernlark.translate.operators.scalars import Scalar, clamp, scalar, select, where

_SAMPLES = 2048
_SAMPLE_STRIDE = 2_654_435_761


class Structure(StrEnum):
    """Of the matrices in a tensor's last two dimensions."""

    UPPER = "upper-triangular"
    LOWER = "lower-triangular"
    DIAGONAL = "diagonal"
    SYMMETRIC = "symmetric"


@dataclass(frozen=True)
class Projection:
    """Clamps an input buffer, which `view` fills, and then imposes the structures in turn."""

    buffer: int
    view: View
    premise: str
    low: float = -math.inf
    high: float = math.inf
    structures: tuple[Structure, ...] = ()

    def term(self, cell: Ix = CELL) -> Term:
        return self._at(cell, self.structures).term

    def _at(self, cell: Ix, structures: tuple[Structure, ...]) -> Scalar:
        if not structures:
            low, high = (bound if math.isfinite(bound) else None for bound in (self.low, self.high))
            return scalar(self.low) if self.low == self.high else clamp(self.read(cell), low, high)
        *batch, row, column = index_of(self.view, cell, math.prod(self.view.shape))[0]
        earlier, last = structures[:-1], structures[-1]
        if last is Structure.SYMMETRIC:
            mirrored = self._at(cell_of(self.view, (*batch, column, row)), earlier)
            return where([Le(row, column)], self._at(cell, earlier), mirrored)
        kept = {Structure.UPPER: Le(row, column), Structure.LOWER: Le(column, row)}.get(last, Eq(row, column))
        return where([kept], self._at(cell, earlier), 0)

    def clamped(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def read(self, cell: Ix) -> Scalar:
        return Scalar(Read(self.buffer, (cell,)))


def with_projections(translation: Translation, projections: Sequence[Projection]) -> Translation:
    """The solution's first steps project its buffers, and the reference's first operations its arrays."""
    task = translation.task
    projected = {projection.buffer: task.input_count + k for k, projection in enumerate(projections)}

    def moved(term: Term) -> Term | None:
        if not isinstance(term, Read):
            return None
        if term.array < task.input_count:
            return Read(projected.get(term.array, term.array), term.indices)
        return Read(term.array + len(projections), term.indices)

    steps = (*(Compute(p.buffer, ALWAYS, p.term()) for p in projections), *task.steps)
    reference = (*(p.term() for p in projections), *(rewritten(term, moved) for term in task.reference))
    results = tuple(Result(r.count, r.buffer, r.cell, rewritten(r.expected, moved)) for r in task.results)
    notes = tuple(StepNotes("premise", None) for _ in projections)
    return replace(
        translation,
        task=Task(task.buffers, task.input_count, steps, reference, results),
        steps=(*notes, *translation.steps),
        reference=(*notes, *translation.reference),
        premises=(*translation.premises, *(projection.premise for projection in projections)),
    )


def check_projection(translation: Translation, projection: Projection, reference: Trace) -> None:
    """Raises unless the projection seems to leave the task's own input as it is, up to rounding."""
    task = translation.task
    buffer = task.buffers[projection.buffer]
    cell = Mod(Add(CELL, Mul(Var(1), _SAMPLE_STRIDE)), max(buffer.cells, 1))
    value = projection.read(cell)
    moved = abs(Scalar(projection.term(cell)) - value)
    kept = select(Comparison.LE, moved, abs(value) * resolution(buffer.format), 0, Scalar(Undefined()))
    sampled = Fold(Binary.ADD, scalar(0).term, Num(min(buffer.cells, _SAMPLES)), kept.term)
    results = (Result(buffer.cells, projection.buffer, CELL, sampled), *task.results[-task.input_count :])
    guarded = replace(
        translation,
        task=Task(task.buffers, task.input_count, (), task.reference, results),
        results=(TensorNotes("premise", ()), *translation.results[-task.input_count :]),
        variants=1,
    )
    require_premise(guarded, reference, projection.premise, None)
