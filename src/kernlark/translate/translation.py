"""Two traces to the subject of the theorem."""

from collections.abc import Callable
from dataclasses import replace

from kernlark.capture.trace import Trace
from kernlark.lang.task import Task, Translation
from kernlark.translate.assumptions import departures, machine_departures, premises
from kernlark.translate.host.alone import Alone
from kernlark.translate.host.candidate import translate_candidate
from kernlark.translate.host.matching import match
from kernlark.translate.host.reference import Reference, translate_reference
from kernlark.translate.host.results import caller_results, output_results
from kernlark.translate.host.together import together
from kernlark.translate.host.tuning import Variants, variants


def translate(reference: Trace, candidate: Trace, specification: Reference | None = None) -> Translation:
    """The results are the outputs, and then one for each input buffer.

    A `specification` is what the reference's trace has already been translated to.
    """
    return _all_of(variants(candidate), lambda variant: _translate(reference, variant, specification))


def _all_of(ways: Variants, translate_one: Callable[[Trace], Translation]) -> Translation:
    return replace(together([translate_one(trace) for trace in ways.traces]), obstacle=ways.obstacle)


def _translate(reference: Trace, candidate: Trace, specification: Reference | None) -> Translation:
    matching = match(reference, candidate)
    specification = specification or translate_reference(reference, matching.reference)
    program = translate_candidate(candidate, matching, reference)
    results = [*output_results(specification, program), *caller_results(specification, program, matching)]
    return Translation(
        task=Task(
            buffers=tuple(program.buffers),
            input_count=len(matching.given),
            steps=tuple(program.steps),
            reference=tuple(specification.terms),
            results=tuple(result for result, _ in results),
        ),
        buffers=tuple(program.buffer_notes),
        steps=tuple(program.notes),
        reference=tuple(specification.notes),
        results=tuple(notes for _, notes in results),
        premises=premises(program),
        departures=departures(specification, program, matching),
    )


def translate_alone(candidate: Trace) -> Translation:
    """A task with no reference and no results, so its theorem says only that no schedule faults."""
    return _all_of(variants(candidate, forget_values=True), _translate_alone)


def _translate_alone(candidate: Trace) -> Translation:
    matching = match(candidate, candidate)
    program = Alone(candidate, matching)
    return Translation(
        task=Task(tuple(program.buffers), len(matching.given), tuple(program.steps), (), ()),
        buffers=tuple(program.buffer_notes),
        steps=tuple(program.notes),
        reference=(),
        results=(),
        premises=(*premises(program), "PyTorch's own operators do not fault, and write all of their results"),
        departures=(*candidate.departures, *machine_departures(program)),
    )
