"""Tells kernels that do a share of the work from decoys, which stand beside PyTorch's own answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from kernlark.lang import ptx
from kernlark.lang.task import Compute, LaunchStep, StepNotes, Translation
from kernlark.lang.term import Apply1, Apply2, Fold, Read, Select, Term, Unary
from kernlark.options.terms import subterms
from kernlark.options.work import NoKernelError, needed_steps

KernelWork = Literal["some", "all"]
KERNEL_WORK = ("some", "all")

# The choice among these follows from the shapes and the bias, so they count as one operator.
_PRODUCTS = ("mm", "bmm", "mv", "dot", "addmm", "baddbmm", "addmv", "cuBLAS")
_ARITHMETIC = ptx.FloatBinary | ptx.FusedMultiplyAdd | ptx.CompareFloats | ptx.Atomic | ptx.Contract


def require_work(translation: Translation, work: KernelWork) -> None:
    """With `all`, PyTorch may only copy, fill and convert.

    With `some` it may also keep operators of the reference, but no others, and not all of them.
    """
    steps = [(translation.task.steps[n], translation.steps[n]) for n in needed_steps(translation)]
    kept = [notes for step, notes in steps if isinstance(step, Compute) and _calculates(step.term)]
    if not kept:
        return
    if work == "all":
        raise _refusal("PyTorch computes {}, and kernels must do all the arithmetic", kept)
    wanted, called = Counter(map(_operator, _needed_operations(translation))), Counter(map(_operator, kept))
    if wanted.keys() <= called.keys():
        raise _refusal(
            "PyTorch computes {}, which leaves none of the reference's operators to a kernel", kept
        )
    if added := [n for n in kept if called[_operator(n)] > wanted[_operator(n)] * translation.variants]:
        raise _refusal(
            "PyTorch computes {} where the reference does not: keep an operator as it is, or move it into "
            "a kernel",
            added,
        )
    if not any(
        isinstance(step, LaunchStep) and any(map(_is_arithmetic, step.launch.code)) for step, _ in steps
    ):
        raise _refusal("the kernels only move data, and PyTorch computes {}", kept)


def _refusal(template: str, steps: Sequence[StepNotes]) -> NoKernelError:
    names = dict.fromkeys(notes.name.split()[0] for notes in steps)
    return NoKernelError(template.format(", ".join(names)), *(notes.location for notes in steps))


def _operator(notes: StepNotes) -> str:
    """Without its part and its overload."""
    name = notes.name.split()[0].partition(".")[0]
    return "mm" if name in _PRODUCTS else name


def _needed_operations(translation: Translation) -> Iterator[StepNotes]:
    """Those of the reference that calculate something on which a result depends."""
    task = translation.task
    live = {array for result in task.results for array in _arrays(result.expected)}
    for number, term in reversed(list(enumerate(task.reference))):
        if task.input_count + number in live:
            live.update(_arrays(term))
            if _calculates(term):
                yield translation.reference[number]


def _arrays(term: Term) -> Iterator[int]:
    return (part.array for part in subterms(term) if isinstance(part, Read))


def _calculates(term: Term) -> bool:
    return any(
        isinstance(part, Apply2 | Select | Fold) or (isinstance(part, Apply1) and part.op != Unary.CONVERT)
        for part in subterms(term)
    )


def _is_arithmetic(instruction: ptx.Instruction) -> bool:
    part = instruction.operation if isinstance(instruction, ptx.Assign) else instruction
    return isinstance(part, _ARITHMETIC) or (isinstance(part, ptx.FloatUnary) and part.op != Unary.CONVERT)
