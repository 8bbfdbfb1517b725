"""Where a tensor's first values come from: a constant, or one of the random draws."""

from collections.abc import Sequence
from math import prod

from kernlark.capture.trace import Event, OperatorCall, Trace, View
from kernlark.translate.host.constructor import written
from kernlark.translate.host.integers import RANGES, fits
from kernlark.translate.host.storages import fills_storage, views_in
from kernlark.translate.operators import COPIES, is_random, plain_name
from kernlark.translate.operators.tensors import Span

# The kind and the two parameters of the draws that have no such arguments.
_STANDARD = {"rand": ("uniform", 0, 1), "randn": ("normal", 0, 1)}
_WIDE_INTEGERS = {"int32", "int64"}


def origin(storage: int, events: Sequence[Event], trace: Trace, slices: bool = False) -> OperatorCall | None:
    """The operator that made all that a storage holds after `events`, seen through plain copies.

    With `slices`, a copy may be of a run of cells.
    """
    for event in reversed(events):
        if storage not in written(event, trace):
            continue
        if not isinstance(event, OperatorCall) or (target := result_of(event)) is None:
            return None
        if target.storage != storage or not fills_storage(target, trace):
            return None
        arguments = dict(event.arguments)
        source = arguments.get("src", arguments.get("self"))
        if plain_name(event.name) not in COPIES or not isinstance(source, View):
            return event
        keeps_values = source.dtype == target.dtype or {source.dtype, target.dtype} == _WIDE_INTEGERS
        is_run = slices and source.strides == (1,) and source.storage != storage
        is_plain = is_run or fills_storage(source, trace)
        if not (keeps_values and is_plain and prod(source.shape) == prod(target.shape)):
            return None
        storage = source.storage
    return None


def result_of(call: OperatorCall) -> View | None:
    return next(views_in(call.outputs), None)


def constant_of(call: OperatorCall | None) -> object:
    """The number that an operator fills its result with, or None."""
    if call is None:
        return None
    name, arguments = plain_name(call.name), dict(call.arguments)
    filled = {"zeros": 0, "zero": 0, "ones": 1, "full": arguments.get("fill_value")}
    return arguments.get("value") if name == "fill.Scalar" else filled.get(name.removesuffix("_like"))


def drawn_span(view: View, trace: Trace) -> Span | None:
    """The bounds that `get_inputs` draws an integer input from, if they are known and not negative."""
    if view.dtype not in RANGES or all(view.storage != tensor.view.storage for tensor in trace.inputs):
        return None
    if view.dtype == "bool":
        return RANGES["bool"]
    call = origin(view.storage, trace.input_events, trace, slices=True)
    if call is None or not plain_name(call.name).startswith(("randint", "randperm")):
        return None
    arguments = dict(call.arguments)
    low, end = arguments.get("low", 0), arguments.get("high", arguments.get("n"))
    if isinstance(low, int) and isinstance(end, int) and 0 <= low < end:
        # A copy may have been through an int32.
        return (low, end - 1) if all(fits((low, end - 1), dtype) for dtype in (view.dtype, "int32")) else None
    return None


def is_drawn_distinct(view: View, trace: Trace) -> bool:
    """Whether `get_inputs` takes all the cells of an integer input's storage from one permutation."""
    call = origin(view.storage, trace.input_events, trace, slices=True)
    return bool(call and plain_name(call.name).startswith("randperm") and drawn_span(view, trace))


def distribution_of(call: OperatorCall) -> tuple[object, ...]:
    """Parameters are rounded, since two formulas for one bound may differ in their last bits."""
    name = plain_name(call.name).removesuffix("_like")
    numbers = (float(f"{value:.6g}") for _, value in call.arguments if isinstance(value, int | float))
    return _STANDARD.get(name) or (name, *numbers)


def shared_draws(reference: Trace, candidate: Trace) -> list[tuple[OperatorCall, OperatorCall]]:
    """The draws that take the same random numbers, when both constructors start from one seed."""
    pairs = []
    for ours, theirs in zip(_draws(reference), _draws(candidate), strict=False):
        if _consumption(ours) != _consumption(theirs):
            break
        pairs.append((ours, theirs))
    return pairs


def _draws(trace: Trace) -> list[OperatorCall]:
    calls = (event for event in trace.constructor_events if isinstance(event, OperatorCall))
    return [call for call in calls if is_random(call.name)]


def _consumption(draw: OperatorCall) -> object:
    view = result_of(draw)
    return distribution_of(draw)[0], view and (prod(view.shape), view.dtype, view.on_device)
