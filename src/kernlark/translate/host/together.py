"""Several translations against one reference, as one task in which each has buffers of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from kernlark.lang.index import ALWAYS
from kernlark.lang.ptx import PointerArgument
from kernlark.lang.task import Buffer, Compute, LaunchStep, Result, Step, StepNotes, Task, Translation
from kernlark.lang.term import Read, Term
from kernlark.translate.host.program import CELL


def together(variants: Sequence[Translation]) -> Translation:
    """Its results are each variant's in turn. A variant works on a copy of any input that it may write."""
    first = variants[0]
    if len(variants) == 1:
        return first
    inputs = first.task.input_count
    buffers, buffer_notes = list(first.task.buffers[:inputs]), list(first.buffers[:inputs])
    steps: list[tuple[Step, StepNotes]] = []
    results: list[Result] = []
    placed: dict[int, int] = {}
    for previous, variant in zip((None, *variants), variants, strict=False):
        task = variant.task
        assert task.reference == first.task.reference and len(task.results) == len(first.task.results)
        shared = _shared_steps(previous, variant) if previous else 0
        placed = {buffer: placed[buffer] for buffer in _written(variant, slice(shared))}
        for buffer in sorted(set(range(len(task.buffers))) - placed.keys()):
            if buffer < inputs and buffer not in _written(variant, slice(shared, None)):
                placed[buffer] = buffer
                continue
            placed[buffer] = len(buffers)
            buffers.append(Buffer(task.buffers[buffer].format, task.buffers[buffer].cells))
            buffer_notes.append(variant.buffers[buffer])
            if buffer < inputs:
                steps.append(
                    (Compute(placed[buffer], ALWAYS, Read(buffer, (CELL,))), StepNotes("copy", None))
                )
        steps += [(_moved(step, placed), notes) for step, notes in _steps(variant)[shared:]]
        results += [Result(r.count, placed[r.buffer], r.cell, r.expected) for r in task.results]
    return replace(
        first,
        task=Task(
            tuple(buffers), inputs, tuple(step for step, _ in steps), first.task.reference, tuple(results)
        ),
        buffers=tuple(buffer_notes),
        steps=tuple(notes for _, notes in steps),
        results=first.results * len(variants),
        premises=tuple(dict.fromkeys(chain.from_iterable(variant.premises for variant in variants))),
        departures=tuple(dict.fromkeys(chain.from_iterable(variant.departures for variant in variants))),
        variants=len(variants),
    )


def _steps(variant: Translation) -> list[tuple[Step, StepNotes]]:
    return list(zip(variant.task.steps, variant.steps, strict=True))


def _written(variant: Translation, part: slice) -> set[int]:
    buffers = set()
    for step, notes in _steps(variant)[part]:
        if isinstance(step, Compute):
            buffers.add(step.buffer)
        else:
            targets = (step.launch.arguments[slot] for slot in notes.written)
            buffers |= {target.buffer for target in targets if isinstance(target, PointerArgument)}
    return buffers


def _shared_steps(a: Translation, b: Translation) -> int:
    """How many first steps need run only once: both have them, and neither writes their buffers later."""
    pairs = zip(a.task.steps, b.task.steps, strict=False)
    common = next((k for k, (ours, theirs) in enumerate(pairs) if ours != theirs), 0)
    for count in range(common, 0, -1):
        early = _written(a, slice(count))
        alike = all(a.task.buffers[buffer] == b.task.buffers[buffer] for buffer in early)
        if alike and early.isdisjoint(_written(a, slice(count, None)) | _written(b, slice(count, None))):
            return count
    return 0


def _moved(step: Step, placed: Mapping[int, int]) -> Step:
    def moved(term: Term) -> Term:
        if isinstance(term, Read):
            return Read(placed[term.array], term.indices)
        parts: list[Any] = [moved(part) if isinstance(part, Term) else part for part in term.children()]
        return type(term)(*parts)

    if isinstance(step, Compute):
        return Compute(placed[step.buffer], step.mask, moved(step.term))
    arguments = tuple(
        PointerArgument(placed[given.buffer], given.offset) if isinstance(given, PointerArgument) else given
        for given in step.launch.arguments
    )
    return LaunchStep(replace(step.launch, arguments=arguments))
