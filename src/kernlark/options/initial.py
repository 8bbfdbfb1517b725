"""`--params initial`: a parameter or buffer that the constructors fill with one number holds that number."""

import math
from collections.abc import Iterator

import numpy as np

from kernlark.capture import Trace
from kernlark.errors import UnsupportedError
from kernlark.lang.task import Translation
from kernlark.lang.term import Apply1, Apply2, Literal, Read, Term
from kernlark.options.projections import Projection
from kernlark.options.terms import nearest, rewritten, subterms
from kernlark.translate.host.constructor import written
from kernlark.translate.host.matching import match
from kernlark.translate.host.reference import Reference
from kernlark.translate.sampling import Sampler


def initial_projections(translation: Translation, reference: Trace, candidate: Trace) -> Iterator[Projection]:
    """A tensor that the two constructors fill differently stays free, as a random one does."""
    matching = match(reference, candidate)
    inputs = {tensor.view.storage for tensor in reference.inputs}
    ours, theirs = _constants(reference), _constants(candidate)
    partners = {buffer: storage for storage, buffer in matching.candidate.items()}
    for buffer, tensor in enumerate(matching.given):
        value = ours.get(tensor.view.storage)
        if value is None or tensor.view.storage in inputs or "float" not in tensor.view.dtype:
            continue
        stored = nearest(translation.task.buffers[buffer].format, value)
        if math.isfinite(stored) and (buffer not in partners or theirs.get(partners[buffer]) == value):
            premise = f"{tensor.name} is {value:.9g} throughout, as the constructor leaves it"
            yield Projection(buffer, tensor.view, premise, stored, stored)


def _constants(trace: Trace) -> dict[int, float]:
    """The storages that hold one finite number in all their cells when the constructor ends."""
    program = Reference(trace, {}, 0)
    for event in trace.constructor_events:
        try:
            program.run([event])
        except UnsupportedError:
            for storage in written(event, trace):
                program.arrays.pop(storage, None)

    values: dict[int, Term] = {}
    for array, term in enumerate(program.terms):
        closed = rewritten(term, lambda part: values.get(part.array) if isinstance(part, Read) else None)
        if all(isinstance(part, Literal | Apply1 | Apply2) for part in subterms(closed)):
            values[array] = closed
    numbers = {
        storage: _number(values[array]) for storage, array in program.arrays.items() if array in values
    }
    return {storage: number for storage, number in numbers.items() if math.isfinite(number)}


def _number(term: Term) -> float:
    sampler = Sampler(1, budget=1_000_000)
    return float(
        sampler.evaluate((), 0, lambda _, cells: np.zeros(len(cells)), term, np.zeros(1, np.int64))[0]
    )
