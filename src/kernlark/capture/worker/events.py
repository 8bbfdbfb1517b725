"""The list that every recorder appends to, which ends a run that would fill it for ever."""

from kernlark import limits
from kernlark.capture.protocol import Failure
from kernlark.capture.trace import Event, KernelLaunch, TritonLaunch
from kernlark.capture.worker.reporter import Reporter


class Events(list[Event]):
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._launches = 0

    def append(self, event: Event) -> None:
        super().append(event)
        self._launches += isinstance(event, KernelLaunch | TritonLaunch)
        for limit, count, unit in (
            (limits.LAUNCHES, self._launches, "launches"),
            (limits.STEPS, len(self), "operators and launches"),
        ):
            if count > limit:
                self._reporter.finish(Failure(True, limits.excess(limit, unit, "one call"), event.location))

    def clear(self) -> None:
        super().clear()
        self._launches = 0
