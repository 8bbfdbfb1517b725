"""Which of the reference's operations the solution's kernels carry out, and which it leaves to PyTorch."""

from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from typing import Literal as OneOf

from kernlark.capture import Trace
from kernlark.capture.trace import KernelLaunch, TritonLaunch
from kernlark.errors import UndecidedError
from kernlark.lang.index import ALWAYS
from kernlark.lang.ptx import Launch, PointerArgument
from kernlark.lang.task import Compute, LaunchStep, StepNotes, Translation
from kernlark.lang.term import Apply1, Apply2, Fold, Literal, Read, Select, Term
from kernlark.options.terms import subterms

Worker = OneOf["kernels", "pytorch", "both"]


class NoKernelError(UndecidedError):
    """Kernels were required, and the outputs do not come from any."""

    kind = "no_kernel"


def require_kernel(translation: Translation, candidate: Trace) -> None:
    if not any(isinstance(event, KernelLaunch | TritonLaunch) for event in candidate.events):
        raise NoKernelError("the solution's forward launches no kernel, and one is required")
    steps = translation.task.steps
    if not any(isinstance(steps[number], LaunchStep) for number in needed_steps(translation)):
        places = (
            event.location for event in candidate.events if isinstance(event, KernelLaunch | TritonLaunch)
        )
        raise NoKernelError("no output depends on a kernel, and one is required", *places)


def workers(translation: Translation, candidate: Trace) -> dict[int, Worker]:
    """For each operation of the reference that computes something. Copies and fills are left out."""
    return {number: worker for number, worker, _ in _aligned(translation, candidate)}


def left_as_they_are(translation: Translation, candidate: Trace) -> set[int]:
    """The operations of the reference that the solution has too."""
    return {number for number, _, is_common in _aligned(translation, candidate) if is_common}


def _aligned(translation: Translation, candidate: Trace) -> Iterator[tuple[int, Worker, bool]]:
    """Lines the two programs up at the PyTorch operations that they have in common.

    What lies between two of those in the solution is taken to carry out what does in the reference.
    """
    task = translation.task
    operations = [number for number, term in enumerate(task.reference) if _computes(term)]
    ours = [_formula(translation.reference[number], task.reference[number]) for number in operations]
    # None stands for a launch.
    theirs: list[Hashable] = []
    for number in needed_steps(translation):
        if not isinstance(step := task.steps[number], Compute):
            theirs.append(None)
        elif _computes(step.term):
            theirs.append(_formula(translation.steps[number], step.term))

    for tag, start, end, first, last in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        steps = theirs[first:last] or ([None] if None in theirs else [])
        worker: Worker = "pytorch" if None not in steps else "both" if any(steps) else "kernels"
        yield from ((number, worker, tag == "equal") for number in operations[start:end])


def _computes(term: Term) -> bool:
    return any(isinstance(part, Apply1 | Apply2 | Select | Fold) for part in subterms(term))


def _formula(notes: StepNotes, term: Term) -> Hashable:
    """An operator with its scalar arguments, whatever arrays it reads."""
    constants = tuple(part for part in subterms(term) if isinstance(part, Literal))
    return notes.name, constants, sum(isinstance(part, Apply2) for part in subterms(term))


def needed_steps(translation: Translation) -> list[int]:
    """The steps on which an output may depend, in order."""
    task = translation.task
    outputs = task.results[: len(task.results) // translation.variants - task.input_count] or task.results
    live, needed = {result.buffer for result in outputs}, []
    for number, step in reversed(list(enumerate(task.steps))):
        if isinstance(step, Compute):
            if step.buffer in live:
                needed.append(number)
                live -= {step.buffer} if step.mask == ALWAYS else set()
                live |= {part.array for part in subterms(step.term) if isinstance(part, Read)}
        elif not live.isdisjoint(_buffers(step.launch, translation.steps[number].written)):
            needed.append(number)
            live.update(_buffers(step.launch, tuple(range(len(step.launch.arguments)))))
    return needed[::-1]


def _buffers(launch: Launch, slots: tuple[int, ...]) -> Iterator[int]:
    arguments = (launch.arguments[slot] for slot in slots)
    return (argument.buffer for argument in arguments if isinstance(argument, PointerArgument))
