"""A solution as the reference: a specification that is proposed for it, which both solutions must meet."""

from collections.abc import Sequence
from dataclasses import replace

from kernlark.capture import Trace
from kernlark.errors import UnsupportedError
from kernlark.lang.task import StepNotes, Translation
from kernlark.lang.term import Term, Undefined
from kernlark.options.terms import subterms
from kernlark.translate import translate
from kernlark.translate.host.candidate import translate_candidate
from kernlark.translate.host.matching import match
from kernlark.translate.host.reference import Reference
from kernlark.translate.host.storages import views_in
from kernlark.translate.host.tuning import variants

DEPARTURE = (
    "the reference is a specification derived from the first solution; "
    "both solutions are proved to equal it wherever it is defined"
)


def translate_specified(old: Trace, candidate: Trace, terms: Sequence[Term] | None) -> Translation:
    """`terms` give the final cells of each storage that `old` returns or may change. None gives blanks."""
    matching = match(old, old)
    written = set[int]().union(
        *(translate_candidate(way, matching, old).written for way in variants(old).traces)
    )
    outputs = {view.storage: view for view in views_in(old.outputs)}
    changed = [storage for storage, buffer in matching.reference.items() if buffer in written]
    storages = list(dict.fromkeys([*(s for s in outputs if s not in matching.reference), *changed]))

    specification = Reference(old, matching.reference, len(matching.given))
    specification.known = outputs | specification.known
    notes = StepNotes("specification", old.events[-1].location if old.events else None)
    for storage, term in zip(storages, terms or [Undefined()] * len(storages), strict=True):
        if terms and any(isinstance(part, Undefined) for part in subterms(term)):
            raise UnsupportedError("it may leave a cell of its result undefined", notes.location)
        specification.arrays[storage] = specification.scratch((), term, notes)
    translation = translate(old, candidate, specification)
    return replace(translation, departures=(*translation.departures, DEPARTURE))
