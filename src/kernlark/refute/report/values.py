"""Reports of a cell that ends with a wrong value."""

import math
from collections.abc import Callable, Iterator

from kernlark.capture.trace import OperatorCall, Trace
from kernlark.lang.ptx import Launch, PointerArgument
from kernlark.lang.term import Format, Read
from kernlark.refute.findings import Difference, Range, Refutation
from kernlark.refute.inputs import PRECISION
from kernlark.refute.report.names import Names, source_line
from kernlark.refute.requests import Pattern
from kernlark.report.result import Finding, SourceLine
from kernlark.translate.host.storages import argument_views
from kernlark.translate.operators import VIEWS, plain_name

_DTYPES = {Format.F16: "float16", Format.BF16: "bfloat16", Format.F32: "float32", Format.F64: "float64"}
# A gap shows for certain only if it is well clear of the rounding errors of a short computation.
_VISIBLE_ULPS = 16
_MOST_INPUTS = 6
_PLAIN_OPERATORS = {*VIEWS, "_to_copy", "clone", "copy", "uniform", "normal"}


def describe_difference(refutation: Refutation, found: Difference, names: Names) -> Finding:
    cell, index = names.result_cell(found.result, found.position)
    format = names.task.buffers[names.task.results[found.result].buffer].format
    visible = format.is_integer or found.separation > _VISIBLE_ULPS * 2.0 ** -PRECISION[format]
    resolution = abs(found.expected.middle) / found.gap
    digits = 3 + math.ceil(math.log10(min(max(resolution, 1e3), 1e14)))
    expected, actual = _show(found.expected, digits), _show(found.actual, digits)
    if found.fine_gap:
        headline = f"{cell} should be {expected}, and is off by {found.gap:.3g}"
    elif refutation.kind == "input_modified":
        headline = f"the caller's {cell} ends as {actual}, but the reference leaves {expected} there"
    elif found.actual is None:
        headline = f"{cell} is never written, but should be {expected}"
    else:
        headline = f"{cell} is {actual}, but should be {expected}"

    inputs = list(_inputs(refutation, names))
    shown = inputs[:_MOST_INPUTS] + ["(repro.py has the other inputs)"] * (len(inputs) > _MOST_INPUTS)
    explanation = [f"{'' if k else 'when':5}{text}" for k, text in enumerate(shown)]
    if math.isfinite(found.gap) and format in _DTYPES:
        fineness = "is fine enough to show that" if visible else "may be too coarse to show that"
        explanation.append(f"In exact arithmetic the gap is {found.gap:.3g}. {_DTYPES[format]} {fineness}.")
    elif found.actual and math.isnan(found.actual.low):
        explanation.append(
            "It comes from x / 0, inf - inf or the like, from unwritten memory, or from an exited lane."
        )
    if _structured_inputs(names.reference) and not names.projections:
        explanation.append("get_inputs() may never draw such values, but the claim covers all finite ones.")
    witness: dict[str, object] = {
        "cell": cell,
        "index": index,
        "inputs": inputs,
        "expected": found.expected.middle,
        "actual": found.actual.middle if found.actual and found.actual.finite else None,
        "gap": found.gap if math.isfinite(found.gap) else None,
        "visible": visible,
    }
    return Finding(refutation.kind, "\n".join([headline, *explanation]), _lines(found, names), witness)


def _structured_inputs(reference: Trace) -> bool:
    """Whether `get_inputs` does more than draw, as in making a matrix triangular."""
    calls = [event for event in reference.input_events if isinstance(event, OperatorCall)]
    return any(argument_views(call) and plain_name(call.name) not in _PLAIN_OPERATORS for call in calls)


def _show(value: Range | None, digits: int) -> str:
    if value is None or math.isnan(value.low):
        return "undefined"
    return f"{value.middle + 0.0:.{digits}g}"


def _lines(found: Difference, names: Names) -> tuple[SourceLine, ...]:
    task, notes = names.task, names.translation
    lines: tuple[SourceLine, ...] = ()
    if found.step is not None and found.store is not None:
        writer = names.thread(found.step, found.store.id, with_block=True)
        lines += names.line(found.step, found.store.pc, f"written by {writer}")
    else:
        if found.step is not None:
            lines += names.line(found.step, None, f"last written here, by {names.kernel(found.step)}")
        later = range(0 if found.step is None else found.step + 1, len(task.steps))
        buffer = task.results[found.result].buffer
        launches = [step for step in later if notes.steps[step].instructions]
        # Other variants' launches have buffers of their own.
        given = [step for step in launches if buffer in _buffers(names.launch(step))]
        for step in (launches if notes.variants == 1 else given)[-1:]:
            lines += names.line(step, None, f"no thread of {names.kernel(step)} writes it")
    expected = task.results[found.result].expected
    if isinstance(expected, Read) and expected.array >= task.input_count:
        operation = notes.reference[expected.array - task.input_count]
        lines += source_line(operation.location, f"the reference's {operation.name}")
    return lines


def _buffers(launch: Launch) -> set[int]:
    return {argument.buffer for argument in launch.arguments if isinstance(argument, PointerArgument)}


def _inputs(refutation: Refutation, names: Names) -> Iterator[str]:
    for buffer, pattern in enumerate(refutation.inputs):
        name, projection = names.translation.buffers[buffer].name, names.projections.get(buffer)
        if projection and projection.low == projection.high:
            yield f"{name} is {projection.low:.9g}"
            continue
        clamped = projection.clamped if projection else float
        cells = [f"{names.cell(buffer, o.cell)} is {clamped(o.value):.9g}" for o in pattern.overrides]
        rest = f"{'the rest of ' if cells else ''}{name} is {_spread(pattern, clamped)}"
        shaped = [f"then made {structure}" for structure in (projection.structures if projection else ())]
        yield ", ".join([*cells, rest, *shaped])


def _spread(pattern: Pattern, clamped: Callable[[float], float]) -> str:
    lowest, highest = clamped(pattern.low), clamped(pattern.low + pattern.step * (pattern.levels - 1))
    if pattern.levels == 1:
        return f"{lowest:g}"
    if pattern.stride:
        return f"{lowest:.0f} + ({pattern.stride} * i + {pattern.seed}) % {pattern.levels} at position i"
    specials = " or ".join(f"{clamped(value):.9g}" for value in pattern.specials)
    among = f", with {specials} in a quarter of the cells" if specials else ""
    return f"random from {lowest:.3g} to {highest:.3g}{among}"
