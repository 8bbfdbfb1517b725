"""What a proof in float32 does not cover. Each function yields the causes, with their lines."""

from collections.abc import Iterable, Iterator, Sequence

from kernlark.capture import Source, Trace
from kernlark.capture.trace import OperatorCall, View
from kernlark.errors import Location, UnsupportedError
from kernlark.float32.fusing import fusable
from kernlark.lang.ptx import (
    Assign,
    Atomic,
    CompareFloats,
    Contract,
    FloatUnary,
    FusedMultiplyAdd,
    Instruction,
    Rounding,
)
from kernlark.lang.task import Compute, LaunchStep, Origin, StepNotes, Translation
from kernlark.lang.term import Apply2, Binary, Fold, Format, Term
from kernlark.options.imprecision import library_switches, opcode_of, spelling
from kernlark.options.terms import subterms
from kernlark.translate.host.storages import batch_counters, views_in
from kernlark.translate.operators.table import ALLOCATIONS, plain_name

# These are specified by identities of the real numbers, which round unlike PyTorch's own code.
_BY_IDENTITY = frozenset({"tan", "sinh", "cosh", "erfc", "log10", "round"})
# PyTorch's CUDA kernels call `rsqrtf`, which is this instruction.
LIBRARY_RSQRT = "rsqrt.approx.f32"

Causes = Iterator[UnsupportedError]


def _cause(what: str, location: Location | None) -> UnsupportedError:
    return UnsupportedError(f"a proof in float32 does not cover {what}", location)


def terms_of(translation: Translation) -> Iterator[tuple[Term, StepNotes]]:
    """The PyTorch operations of both sides."""
    yield from zip(translation.task.reference, translation.reference, strict=True)
    yield from _delegated(translation)


def instructions_of(translation: Translation) -> Iterator[tuple[Instruction, Origin]]:
    for step, notes in zip(translation.task.steps, translation.steps, strict=True):
        if isinstance(step, LaunchStep):
            for instruction, origin in zip(step.launch.code, notes.instructions, strict=True):
                yield instruction, Origin(origin.text, origin.location or notes.location)


def _delegated(translation: Translation) -> Iterator[tuple[Term, StepNotes]]:
    for step, notes in zip(translation.task.steps, translation.steps, strict=True):
        if isinstance(step, Compute):
            yield step.term, notes


def is_sum(term: Term) -> bool:
    return isinstance(term, Fold) and term.op is Binary.ADD


def has_sum(terms: Iterable[Term]) -> bool:
    return any(is_sum(part) for term in terms for part in subterms(term))


def without_meaning(translation: Translation, reference: Trace, solution: Source) -> Causes:
    """Neither a proof nor a refutation can be given of these."""
    yield from other_dtypes(reference)
    for term, notes in terms_of(translation):
        name = notes.name.split()[0]
        products = sum(isinstance(part, Apply2) and part.op is Binary.MUL for part in subterms(term))
        if name in _BY_IDENTITY or (name == "pow.Tensor_Scalar" and products > 2):
            yield _cause(f"{name}, which has no formula in float32", notes.location)
    for step, notes in zip(translation.task.steps, translation.steps, strict=True):
        if isinstance(step, LaunchStep) and step.launch.wide:
            yield _cause("Triton kernels", notes.location)
    for instruction, origin in instructions_of(translation):
        if isinstance(instruction, Contract):
            yield _cause(opcode_of(origin), origin.location)
    if has_sum(term for term, _ in _delegated(translation)):
        for site in library_switches(solution):
            yield _cause("a change to the precision of library products", site.location)


def other_dtypes(trace: Trace) -> Causes:
    def of(views: Iterable[View], location: Location | None) -> Causes:
        for view in views:
            if view.dtype not in ("float32", "bool") and view.storage not in batch_counters(trace):
                yield _cause(f"a tensor of dtype {view.dtype}", location)

    for call in (*trace.constructor_events, *trace.events):
        if isinstance(call, OperatorCall) and plain_name(call.name) not in ALLOCATIONS:
            given = [view for _, value in call.arguments for view in views_in(value)]
            # A further result, such as the indices of a maximum, counts once it is used.
            yield from of([*given, *list(views_in(call.outputs))[:1]], call.location)
    yield from of([tensor.view for tensor in (*trace.inputs, *trace.parameters)], None)
    yield from of(views_in(trace.outputs), None)


def unprovable(translation: Translation, candidate: Trace) -> Causes:
    """What is no plain float32 operation."""
    for instruction, origin in instructions_of(translation):
        if not is_plain(instruction, origin):
            yield _cause(spelling(opcode_of(origin)), origin.location)
    yield from other_dtypes(candidate)


def is_plain(instruction: Instruction, origin: Origin) -> bool:
    opcode = opcode_of(origin)
    if isinstance(instruction, Atomic):
        return instruction.rounding.format is Format.F32
    if not isinstance(instruction, Assign) or opcode == LIBRARY_RSQRT:
        return True
    # Translation leaves out what these say, and `__frsqrt_rn` is not `rsqrtf`.
    if not {"tf32", "ftz", "copysign", "rsqrt"}.isdisjoint(opcode.split(".")):
        return False
    match instruction.operation:
        case CompareFloats(_, _, format) | FloatUnary(_, format) if format is not Format.F32:
            return False
    roundings = [part for part in instruction.operation.children() if isinstance(part, Rounding)]
    return all(rounding == Rounding(Format.F32, False, False) for rounding in roundings)


def below_bit_exact(translation: Translation) -> Causes:
    """What leaves the bits of a result open."""

    def cause(what: str, *locations: Location | None) -> UnsupportedError:
        return UnsupportedError(f"the grade bit_exact does not cover {what}", *locations)

    for instruction, origin in instructions_of(translation):
        if isinstance(instruction, Atomic):
            yield cause("an atomic, whose order is open", origin.location)
        if isinstance(instruction, Assign) and isinstance(instruction.operation, FusedMultiplyAdd):
            yield cause("a fused multiply-add", origin.location)
    for step, notes in zip(translation.task.steps, translation.steps, strict=True):
        if isinstance(step, LaunchStep):
            for pair in fusable(step.launch.code, notes.instructions):
                places = _locations(notes.instructions, pair)
                yield cause("a product and a sum that the compiler may fuse; __fmul_rn prevents it", *places)
    for term, notes in _delegated(translation):
        if has_sum([term]):
            yield cause(f"{notes.name}, which PyTorch sums in an order of its own", notes.location)
    for term, notes in zip(translation.task.reference, translation.reference, strict=True):
        if any(isinstance(part, Fold) and is_sum(part) and has_sum([part.body]) for part in subterms(term)):
            yield cause(f"{notes.name}, which sums over several dimensions", notes.location)


def _locations(origins: Sequence[Origin], places: Iterable[int]) -> list[Location | None]:
    return [origins[place].location for place in places]
