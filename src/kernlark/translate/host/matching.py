"""Which memory the two models share: the inputs, and the parameters and buffers that correspond."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from kernlark.capture.trace import NamedTensor, OperatorCall, Trace, View
from kernlark.errors import UnsupportedError
from kernlark.translate.host.origins import (
    constant_of,
    distribution_of,
    drawn_span,
    origin,
    result_of,
    shared_draws,
)
from kernlark.translate.host.storages import FORMATS, fills_storage
from kernlark.translate.operators import is_random

Pair = tuple[NamedTensor, NamedTensor]
Draws = list[tuple[OperatorCall, OperatorCall]]


@dataclass(frozen=True)
class Matching:
    """`given[k]` is the reference's tensor for buffer `k`. The maps go from a storage to its buffer.

    `temporaries` are the candidate's partners that its constructor makes but does not keep in the module.
    """

    given: tuple[NamedTensor, ...]
    reference: dict[int, int]
    candidate: dict[int, int]
    temporaries: tuple[NamedTensor, ...]
    departures: tuple[str, ...]


def given_tensors(reference: Trace) -> tuple[NamedTensor, ...]:
    """One tensor for each storage of the inputs, parameters and buffers, in that order.

    Integers count only as inputs with known bounds.
    """
    first: dict[int, NamedTensor] = {}
    for tensor in (*reference.inputs, *reference.parameters, *reference.buffers):
        if tensor.view.dtype in FORMATS or drawn_span(tensor.view, reference):
            first.setdefault(tensor.view.storage, tensor)
    return tuple(first.values())


def match(reference: Trace, candidate: Trace) -> Matching:
    if len(reference.inputs) != len(candidate.inputs):
        raise UnsupportedError("the two models were given different numbers of inputs")
    ours, theirs, draws = _Side(reference), _Side(candidate), shared_draws(reference, candidate)
    pairs = _pair_up(ours, theirs, draws)

    partners: dict[int, int] = {}
    for own, other in (*zip(reference.inputs, candidate.inputs, strict=True), *pairs):
        layout = _layout if own in reference.inputs else _memory
        same_layout = layout(own.view, reference) == layout(other.view, candidate)
        partner = partners.setdefault(other.view.storage, own.view.storage)
        if not same_layout or partner != own.view.storage or len(set(partners.values())) < len(partners):
            raise UnsupportedError(f"{own.name} is not laid out in memory alike in the two models")

    given = given_tensors(reference)
    buffers = {tensor.view.storage: number for number, tensor in enumerate(given)}
    return Matching(
        given,
        buffers,
        {other: buffers[own] for other, own in partners.items() if own in buffers},
        tuple(other for _, other in pairs if other not in theirs.tensors),
        tuple(_departures(pairs, ours, theirs, draws)),
    )


class _Side:
    """One model's float parameters and buffers. `free` holds those with no partner yet."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.tensors = [t for t in (*trace.parameters, *trace.buffers) if t.view.dtype in FORMATS]
        self.free = list(self.tensors)
        self._taken: set[int] = set()

    def take(self, tensor: NamedTensor) -> None:
        self._taken.add(tensor.view.storage)
        self.free = [other for other in self.free if other.view.storage not in self._taken]

    def origin(self, tensor: NamedTensor) -> OperatorCall | None:
        return origin(tensor.view.storage, self.trace.constructor_events, self.trace)

    def constant(self, tensor: NamedTensor) -> object:
        return constant_of(self.origin(tensor))

    def holder(self, draw: OperatorCall) -> NamedTensor | None:
        """The first tensor of the module that ends up with a draw's values, or else the draw's own."""
        view = result_of(draw)
        temporary = [NamedTensor("temporary tensor", view)] if view else []
        holders = (tensor for tensor in (*self.tensors, *temporary) if self.origin(tensor) is draw)
        first = next(holders, None)
        return first if first and first.view.storage not in self._taken else None

    def groups(self, key: "_Key") -> dict[Hashable, list[NamedTensor]]:
        groups: dict[Hashable, list[NamedTensor]] = defaultdict(list)
        for tensor in self.free:
            sizes = tuple(size for size in tensor.view.shape if size != 1)
            groups[key(self, tensor), sizes, _memory(tensor.view, self.trace)].append(tensor)
        return groups


_Key = Callable[[_Side, NamedTensor], Hashable]


def _pair_up(ours: _Side, theirs: _Side, draws: Draws) -> list[Pair]:
    """Each rule pairs what the rules before it have left."""
    pairs: list[Pair] = []

    def add(found: Iterable[Pair]) -> None:
        for own, other in list(found):
            pairs.append((own, other))
            ours.take(own)
            theirs.take(other)

    def alike(key: _Key) -> Iterator[Pair]:
        """Tensors that look alike are paired in creation order, if the two models have equally many."""
        others = theirs.groups(key)
        for look, tensors in ours.groups(key).items():
            if len(tensors) == len(others[look]):
                yield from zip(tensors, others[look], strict=True)

    def compatible(pair: Pair) -> bool:
        constants = ours.constant(pair[0]), theirs.constant(pair[1])
        return None in constants or constants[0] == constants[1]

    if {t.name for t in ours.trace.parameters} == {t.name for t in theirs.trace.parameters}:
        # One model's state dict fits the other.
        add(alike(lambda _, tensor: tensor.name))
    holders = [(ours.holder(own), theirs.holder(other)) for own, other in draws]
    add((own, other) for own, other in holders if own and other and own in ours.tensors)
    add(alike(lambda _, tensor: tensor.name))
    add(alike(lambda side, tensor: (tensor.name.rpartition(".")[2], side.constant(tensor))))
    add(alike(lambda side, tensor: (tensor in side.trace.parameters, side.constant(tensor))))
    add(alike(lambda side, tensor: side.constant(tensor)))
    add(filter(compatible, alike(lambda side, tensor: tensor in side.trace.parameters)))
    return pairs


def _layout(view: View, trace: Trace) -> Hashable:
    strides = tuple(0 if size == 1 else stride for size, stride in zip(view.shape, view.strides, strict=True))
    return replace(view, storage=0, strides=strides, on_device=True), trace.storages[view.storage]


def _memory(view: View, trace: Trace) -> Hashable:
    """The layout, in which the shape of a contiguous tensor makes no difference."""
    return (view.dtype, trace.storages[view.storage]) if fills_storage(view, trace) else _layout(view, trace)


def _departures(pairs: list[Pair], ours: _Side, theirs: _Side, draws: Draws) -> Iterator[str]:
    for own, other in pairs:
        if own.name != other.name:
            yield f"the solution's {other.name} is taken to be the reference's {own.name}"
    if pairs:
        yield "both models get the same parameter values; how each initialises them is not compared"
    unlike = [own.name for own, other in pairs if _differ(ours.origin(own), theirs.origin(other), draws)]
    if unlike:
        yield (
            f"the solution initialises {', '.join(unlike)} otherwise than the reference does, "
            "so a test that only seeds both constructors alike may fail"
        )


def _differ(ours: OperatorCall | None, theirs: OperatorCall | None, draws: Draws) -> bool:
    """Whether two origins are both plain, and not the same."""
    if ours is None or theirs is None:
        return False
    if is_random(ours.name) and is_random(theirs.name):
        same_numbers = any(ours is own and theirs is other for own, other in draws)
        return not same_numbers or distribution_of(ours) != distribution_of(theirs)
    are_plain = all(is_random(call.name) or constant_of(call) is not None for call in (ours, theirs))
    return are_plain and constant_of(ours) != constant_of(theirs)
