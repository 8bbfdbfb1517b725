"""What exact arithmetic cannot see in a solution: narrowings of precision, and approximate instructions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from kernlark.capture import Source
from kernlark.capture.device.opaque import INTRINSICS
from kernlark.capture.trace import OperatorCall, Trace, View
from kernlark.errors import InputError, Location, UndecidedError
from kernlark.lang.ptx import Assign, FloatUnary, Instruction, Launch, Register, Rounding, Wait
from kernlark.lang.task import LaunchStep, Origin, Translation
from kernlark.lang.term import Format, Unary
from kernlark.translate.host.storages import FORMATS, argument_views, views_in
from kernlark.translate.operators.table import ALLOCATIONS, plain_name

FAST_MATH = "--use_fast_math"
KINDS = ("narrowing", "approx")
# The bits of fraction and of exponent.
_WIDTHS = {"f16": (10, 5), "bf16": (7, 8), "tf32": (10, 8), "f32": (23, 8), "f64": (52, 11)}
# Capture does not see these switches, which let PyTorch and cuBLAS round the factors of a product.
_FAST_PRODUCTS = re.compile(
    r"""(?!\s*(\#|//)).*?(allow_tf32 \s*=(?!=|\s*False) | set_float32_matmul_precision(?!\(.highest)
    | fp32_precision \s*=(?!=|\s*.ieee) | TENSOR_OP_MATH | 32F_FAST)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Site:
    """`target` is the format that a narrowing leads to."""

    kind: str
    description: str
    location: Location | None
    target: str | None = None


class ForbiddenError(UndecidedError):
    """The solution does what `--forbid` names."""

    kind = "forbidden"


def parse_kinds(given: object) -> frozenset[str]:
    words = given if isinstance(given, list | tuple) else [given]
    kinds = frozenset(kind.strip() for word in words for kind in str(word).split(","))
    if unknown := sorted(kinds - set(KINDS)):
        raise InputError(f"--forbid takes {', '.join(KINDS)} or both, not {unknown[0]!r}")
    return kinds


def sites(translation: Translation, candidate: Trace, solution: Source) -> tuple[Site, ...]:
    found = [*library_switches(solution), *_of_operators(candidate)]
    for step, notes in zip(translation.task.steps, translation.steps, strict=True):
        if isinstance(step, LaunchStep):
            found += _of_launch(step.launch, notes.instructions, notes.location)
    return tuple(dict.fromkeys(found))


def library_switches(solution: Source) -> Iterator[Site]:
    for number, line in enumerate(solution.text.split("\n"), 1):
        if _FAST_PRODUCTS.match(line):
            description = "a library may round the factors of its products"
            yield Site("narrowing", description, Location(solution.name, number), "tf32")


def require_none(kinds: frozenset[str], found: Iterable[Site], reference: Trace) -> None:
    """A solution must narrow to the formats that the reference's own tensors have, so that is allowed."""
    given = [tensor.view for tensor in (*reference.inputs, *reference.parameters)]
    made = [view for call in _calls(reference) for view in views_in(call.outputs)]
    own = set(_formats([*given, *made]))
    if forbidden := [site for site in found if site.kind in kinds and site.target not in own]:
        named = ",".join(kind for kind in KINDS if any(site.kind == kind for site in forbidden))
        listed = "; ".join(dict.fromkeys(site.description for site in forbidden))
        raise ForbiddenError(f"--forbid {named}: {listed}", *(site.location for site in forbidden))


def _narrows(source: str, target: str) -> bool:
    return any(new < old for old, new in zip(_WIDTHS[source], _WIDTHS[target], strict=True))


def _narrowing(source: str, target: str, name: str, location: Location | None) -> Site:
    return Site("narrowing", f"{source} is rounded to {target} by {name}", location, target)


def _calls(trace: Trace) -> list[OperatorCall]:
    return [event for event in (*trace.constructor_events, *trace.events) if isinstance(event, OperatorCall)]


def _formats(views: Iterable[View]) -> list[str]:
    return [FORMATS[view.dtype].value for view in views if view.dtype in FORMATS]


def _of_operators(candidate: Trace) -> Iterator[Site]:
    for call in _calls(candidate):
        name = plain_name(call.name)
        takes_only_a_shape = name in ALLOCATIONS or re.match(r"new_|\w+_like\b", name)
        for target in () if takes_only_a_shape else _formats(views_in(call.outputs))[:1]:
            for source in _formats(argument_views(call)):
                if _narrows(source, target):
                    yield _narrowing(source, target, name, call.location)


def _of_launch(launch: Launch, origins: Sequence[Origin], launched_at: Location | None) -> Iterator[Site]:
    for instruction, origin in zip(launch.code, origins, strict=True):
        name, location = opcode_of(origin), origin.location or launched_at
        if name == "tt.extern_elementwise" and "fast" not in origin.text:
            continue
        operation = instruction.operation if isinstance(instruction, Assign) else None
        if isinstance(operation, FloatUnary) and operation.op is Unary.CONVERT:
            source, target = operation.source, operation.rounding.format
            is_float = not (
                source.is_integer or target.is_integer or is_shuffled_double(instruction, launch.code)
            )
            if is_float and _narrows(source.value, target.value):
                yield _narrowing(source.value, target.value, name, location)
        if _uses_tf32(name, origin.text):
            yield _narrowing("f32", "tf32", name, location)
        elif _approximates(instruction, name, launch.wide):
            yield Site("approx", f"{spelling(name)} is approximate", location)
        elif "ftz" in name.split("."):
            yield Site("approx", f"{spelling(name)} flushes subnormal numbers to zero", location)


def is_shuffled_double(instruction: Instruction, code: Sequence[Instruction]) -> bool:
    """Capture itself shuffles a double as one float, and says so. The kernel that ships does not."""
    match instruction:
        case Assign(register, FloatUnary(Unary.CONVERT, Format.F64)):
            return any(isinstance(wait, Wait) and Register(register) in wait.offers for wait in code)
    return False


def opcode_of(origin: Origin) -> str:
    """The first dotted word of a line of PTX or of Triton's IR."""
    found = re.search(r"(?<![%\w.])[a-z]\w*(\.[\w:]+)+", origin.text)
    return found[0] if found else origin.text


def spelling(opcode: str) -> str:
    """A maths function that capture kept whole has its name in CUDA."""
    match opcode.split("."):
        case ["kernlark", name, "approx", *_]:
            return f"__{name}f" if name in INTRINSICS else f"{name}f under {FAST_MATH}"
        case ["kernlark", name, *_, format]:
            return name + "f" * (format == "f32")
    return opcode


def _uses_tf32(name: str, text: str) -> bool:
    if name == "tt.dot":
        return re.search(r"inputPrecision = tf32\b.*xf32> \*", text) is not None
    return "tf32" in name.split(".") and not name.startswith("wmma.load")


def _approximates(instruction: Instruction, name: str, is_triton: bool) -> bool:
    """The steps that spell out a function such as `sinhf` are marked approximate, but the function is not."""
    if not is_triton:
        return not {"approx", "full"}.isdisjoint(name.split("."))
    parts = instruction.operation.children() if isinstance(instruction, Assign) else ()
    return any(isinstance(part, Rounding) and part.approximate for part in parts)
