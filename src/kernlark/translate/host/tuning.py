"""The ways in which a call may go, given that each autotuner may pick any configuration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod

from kernlark.capture.trace import Event, OperatorCall, Trace, TritonConfig, TritonLaunch, View
from kernlark.errors import UnsupportedError
from kernlark.lang.task import Obstacle
from kernlark.translate.host.constructor import mentioned, written
from kernlark.translate.host.program import located
from kernlark.translate.host.storages import fills_storage, views_in
from kernlark.translate.operators import ALLOCATIONS, plain_name
from kernlark.translate.triton.kernel import storages, translate_triton

_MOST_VARIANTS = 64
_ZEROS = ("zeros", "zeros_like", "new_zeros", "zero")

# The events that stand in for some launches, by position.
_Option = dict[int, tuple[Event, ...]]


@dataclass(frozen=True)
class Variants:
    """Traces with no choice left in them. With an `obstacle`, some ways are missing."""

    traces: tuple[Trace, ...]
    obstacle: Obstacle | None


def variants(trace: Trace, forget_values: bool = False) -> Variants:
    groups: dict[int, dict[int, TritonLaunch]] = {}
    for position, event in enumerate(trace.events):
        if isinstance(event, TritonLaunch) and event.choice is not None:
            groups.setdefault(event.choice, {})[position] = event
    tuners = [_Tuner(trace, launches, forget_values) for launches in groups.values()]
    options = [list(tuner.options()) for tuner in tuners]
    if (count := prod(map(len, options))) > _MOST_VARIANTS:
        message = f"the autotuners allow {count} combinations, and at most {_MOST_VARIANTS} are supported"
        raise UnsupportedError(message, *(tuner.first.location for tuner in tuners))

    def variant(picked: Sequence[_Option]) -> Trace:
        changes = {position: events for option in picked for position, events in option.items()}
        events = (new for at, old in enumerate(trace.events) for new in changes.get(at, (old,)))
        return replace(trace, events=tuple(events))

    obstacle = next((tuner.obstacle for tuner in tuners if tuner.obstacle), None)
    return Variants(tuple(map(variant, product(*options))), obstacle)


class _Tuner:
    """The launches that share one choice. The first of them tunes, in the first call only."""

    def __init__(self, trace: Trace, launches: dict[int, TritonLaunch], forget_values: bool) -> None:
        self._trace, self._launches, self._position = trace, launches, min(launches)
        self.first = first = launches[self._position]
        self._read, self._written = set[int](), set[int]()
        with located(first.location):
            if len({tuple(config.label for config in launch.configs) for launch in launches.values()}) > 1:
                raise UnsupportedError(
                    "a configuration that compiles for only some launches is not supported"
                )
            for config in first.configs:
                kernel = translate_triton(config, forget_values)
                self._read |= storages(config, kernel.read_slots)
                self._written |= storages(config, kernel.written_slots)
        # Configurations often differ only in their warps and stages, which TTIR does not depend on.
        distinct: dict[tuple[TritonConfig, ...], int] = {}
        for k in range(len(first.configs)):
            distinct.setdefault(tuple(replace(each.configs[k], label="") for each in launches.values()), k)
        self._picks = list(distinct.values())
        mended = {view.storage for view in (*first.zeroed, *first.restored) if fills_storage(view, trace)}
        self._feeds_back = bool((self._written - mended) & self._read)
        self._leaves_traces = len(self._picks) > 1 and any(map(self._shows, self._written - mended))

    @property
    def obstacle(self) -> Obstacle | None:
        if self._feeds_back:
            how = "reads a tensor that it writes"
        elif self._leaves_traces and self.first.restored:
            how = "may leave cells behind from another configuration"
        else:
            return None
        message = (
            f"tuning runs {self.first.name} many times, and it {how}: "
            "name that tensor in reset_to_zero or restore_value"
        )
        return Obstacle(message, self.first.location)

    def options(self) -> Iterator[_Option]:
        zeroes = tuple(self._zero(view) for view in self.first.zeroed)
        for k in self._picks:
            runs: _Option = {at: (_run(launch, k),) for at, launch in self._launches.items()}
            # Two runs stand for the many that a benchmark makes. That may refute, and proves nothing.
            trials = (
                [k] if self._feeds_back else range(len(self.first.configs)) if self._leaves_traces else []
            )
            trials = [] if self.first.restored else trials
            if trials or not all(map(self._is_zero, self.first.zeroed)):
                tuning: list[Event] = []
                for trial in (*trials, k):
                    tuning += [*zeroes, _run(self.first, trial)]
                yield runs | {self._position: tuple(tuning)}
            yield runs

    def _shows(self, storage: int) -> bool:
        """Whether a later step may see a mixture of what several configurations wrote.

        If nothing had written the storage, each configuration's own proof shows that it writes all that is
        needed. If no step reads it, each cell is as some configuration leaves it, and so is right.
        """
        trace, position = self._trace, self._position
        is_given = any(t.view.storage == storage for t in (*trace.inputs, *trace.parameters, *trace.buffers))
        earlier = (*trace.constructor_events, *trace.events[:position])
        has_values = is_given or any(storage in written(e, trace) for e in earlier if not _allocates(e))
        return has_values and any(
            storage in mentioned(event, trace) for event in trace.events[position + 1 :]
        )

    def _is_zero(self, view: View) -> bool:
        earlier = [
            e for e in self._trace.events[: self._position] if view.storage in mentioned(e, self._trace)
        ]
        return any(
            isinstance(last, OperatorCall)
            and plain_name(last.name) in _ZEROS
            and view in views_in(last.outputs)
            for last in earlier[-1:]
        )

    def _zero(self, view: View) -> OperatorCall:
        return OperatorCall("aten.zero_.default", (("self", view),), (view,), self.first.location)


def _run(launch: TritonLaunch, k: int) -> TritonLaunch:
    return TritonLaunch(launch.name, (launch.configs[k],), launch.location)


def _allocates(event: Event) -> bool:
    return isinstance(event, OperatorCall) and plain_name(event.name) in ALLOCATIONS
