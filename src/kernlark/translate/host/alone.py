"""A solution with no reference. Only its safety is asked, so whatever the host writes is left undefined."""

from dataclasses import replace

from kernlark.capture.trace import DeviceEvent, Memset, OperatorCall, Trace, Upload, View
from kernlark.errors import UnsupportedError
from kernlark.lang.task import LaunchStep, StepNotes
from kernlark.lang.term import Undefined
from kernlark.translate.host.candidate import Candidate
from kernlark.translate.host.constructor import mentioned
from kernlark.translate.host.matching import Matching
from kernlark.translate.host.program import Write
from kernlark.translate.host.storages import argument_views, views_in
from kernlark.translate.operators import ALLOCATIONS, OPERATORS, VIEWS, plain_name
from kernlark.translate.operators.tensors import constant

# A buffer of undefined values needs only the right width.
_SAME_WIDTH = {"int8": "uint8", "int16": "float16", "uint16": "float16", "uint32": "int32", "uint64": "int64"}
# In place, these write all of their result.
_WRITE_ALL = {*OPERATORS, "uniform", "normal", "random", "random.from", "random.to", "bernoulli.float"}


class Alone(Candidate):
    """Only the storages that CUDA code is given are followed."""

    forgets_values = True

    def __init__(self, trace: Trace, matching: Matching) -> None:
        super().__init__(trace, matching, trace)
        events = (*trace.constructor_events, *trace.events)
        used = set[int]().union(
            *(mentioned(event, trace) for event in events if not isinstance(event, OperatorCall))
        )
        # Inputs and parameters hold any values at all, whatever the constructor did to them.
        self._followed = used - set(self.named)
        for storage in sorted(used.intersection(self.named) - set(matching.candidate)):
            self._learn(self.named[storage].view)
            self._forget(self.storage(storage), StepNotes(f"any {self.named[storage].name}", None))
        self.run(trace.constructor_events)
        if any(isinstance(step, LaunchStep) for step in self.steps):
            self.frozen = set(self.written)
        self._followed = used
        self.run(trace.events)

    def store(self, write: Write) -> None:
        super().store(replace(write, term=Undefined()))

    def device_event(self, event: DeviceEvent) -> None:
        if isinstance(event, Upload):
            event = Memset(event.address, 0, len(event.data), event.location)
        super().device_event(replace(event, byte=0) if isinstance(event, Memset) else event)

    def _operate(self, event: OperatorCall) -> None:
        name, arguments, outputs = (
            plain_name(event.name),
            argument_views(event),
            list(views_in(event.outputs)),
        )
        operands = {view.storage for view in arguments}
        notes = StepNotes(name, event.location)
        unsupported = UnsupportedError(f"the operator {event.name} is not supported")
        if not outputs and operands & self._followed:
            raise unsupported
        for view in (view for view in outputs if view.storage in self._followed):
            if view.storage not in operands:
                self._learn(view)
                if name in ALLOCATIONS:
                    continue
                if "empty" in name:  # it may leave its result uninitialised
                    raise unsupported
            elif name in VIEWS:
                continue
            elif name not in _WRITE_ALL:
                raise unsupported
            self._forget(view, notes)
        for view in views_in(tuple(value for key, value in event.arguments if key.startswith("running_"))):
            if view.storage in self._followed:
                self._forget(view, notes)

    def _learn(self, view: View) -> None:
        super()._learn(view)
        self.known[view.storage] = _with_format(self.known[view.storage])

    def _forget(self, view: View, notes: StepNotes) -> None:
        self.write(_with_format(view), constant(0), notes)


def _with_format(view: View) -> View:
    return replace(view, dtype=_SAME_WIDTH.get(view.dtype, view.dtype))
