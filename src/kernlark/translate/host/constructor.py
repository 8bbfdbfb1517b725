"""The part of a constructor that `forward` depends on."""

from collections.abc import Collection, Iterable

from kernlark.capture.trace import (
    Event,
    KernelLaunch,
    MatrixProduct,
    Memcpy,
    Memset,
    OperatorCall,
    Trace,
    TritonLaunch,
    Upload,
)
from kernlark.errors import UnsupportedError
from kernlark.translate.host.storages import argument_views, batch_counters, locate, views_in
from kernlark.translate.operators import ALLOCATIONS, OPERATORS, VIEWS, plain_name


def mentioned(event: Event, trace: Trace) -> set[int]:
    """The storages that an event may read or write."""
    match event:
        case OperatorCall() if plain_name(event.name) in VIEWS:
            return set()
        case OperatorCall():
            return {view.storage for view in (*argument_views(event), *views_in(event.outputs))}
        case KernelLaunch():
            words = (data[at : at + 8] for data in event.arguments for at in range(0, len(data) - 7, 8))
            return _storages_at((int.from_bytes(word, "little") for word in words), trace)
        case TritonLaunch():
            return {view.storage for view in event.tensors}
        case Memset() | Upload():
            return _storages_at([event.address], trace)
        case Memcpy():
            return _storages_at([event.destination, event.source], trace)
        case MatrixProduct():
            return _storages_at([event.a.address, event.b.address, event.c.address], trace)


def written(event: Event, trace: Trace) -> set[int]:
    """The storages that an event may write. An operator with no model may write any that it is given."""
    if isinstance(event, Memcpy | MatrixProduct):
        return _storages_at([event.destination if isinstance(event, Memcpy) else event.c.address], trace)
    if not isinstance(event, OperatorCall) or plain_name(event.name) not in {*OPERATORS, *ALLOCATIONS}:
        return mentioned(event, trace)
    statistics = tuple(value for name, value in event.arguments if name.startswith("running_"))
    return {view.storage for view in views_in((event.outputs, statistics))}


def needed_events(trace: Trace, given: Collection[int]) -> list[Event]:
    """The constructor's events that make the storages, other than the `given` ones, that `forward` uses."""
    return events_behind(used_storages(trace) - batch_counters(trace), trace, given)


def used_storages(trace: Trace) -> set[int]:
    """The storages that `forward` mentions or returns."""
    returned = {view.storage for view in views_in(trace.outputs)}
    return returned.union(*(mentioned(event, trace) for event in trace.events))


def events_behind(storages: Iterable[int], trace: Trace, given: Collection[int]) -> list[Event]:
    """The constructor's events that make `storages` from the `given` ones."""
    needed = set(storages)
    events: list[Event] = []
    written_later: set[int] = set()
    for event in reversed(trace.constructor_events):
        writes = written(event, trace)
        written_later |= writes
        if not writes.isdisjoint(needed.difference(given)):
            # A step sees a parameter's final value, so the event must have seen it too.
            if mentioned(event, trace).intersection(given, written_later):
                raise UnsupportedError(
                    "the constructor computes a tensor from a parameter that it may change afterwards",
                    event.location,
                )
            needed |= mentioned(event, trace)
            events.append(event)
    return events[::-1]


def _storages_at(addresses: Iterable[int], trace: Trace) -> set[int]:
    return {place[0] for address in addresses if (place := locate(address, trace))}
