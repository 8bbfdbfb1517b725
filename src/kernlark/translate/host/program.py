"""A trace's PyTorch operations as definitions of arrays. The reference and the candidate share this."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod

from kernlark.capture.trace import DeviceEvent, Event, OperatorCall, Trace, Value, View
from kernlark.errors import Location, UndecidedError, UnsupportedError
from kernlark.lang.index import Cond, Var
from kernlark.lang.task import StepNotes
from kernlark.lang.term import Read, Term
from kernlark.translate.host.storages import (
    argument_views,
    batch_counters,
    cell_of,
    cells_spanned,
    index_of,
    views_in,
    whole,
)
from kernlark.translate.operators import ALLOCATIONS, OPERATORS, VIEWS, Call, Operator, is_random, plain_name
from kernlark.translate.operators.indices import Index, flatten, unflatten
from kernlark.translate.operators.scalars import Scalar
from kernlark.translate.operators.tensors import Shape, Tensor

CELL = Var(0)


@dataclass(frozen=True)
class Write:
    """The cells of `target`'s storage that meet all the conditions become `term`."""

    target: View
    conditions: list[Cond]
    term: Term
    notes: StepNotes


@contextmanager
def located(location: Location | None) -> Iterator[None]:
    """Give a source line to an error that has none."""
    try:
        yield
    except UndecidedError as error:
        if not error.locations and location is not None:
            error.locations = (location,)
        raise


class Program(ABC):
    operators: Mapping[str, Operator] = OPERATORS

    def __init__(self, trace: Trace, given: Mapping[int, int]) -> None:
        """`given` maps each storage whose contents range over all values to its array."""
        self.trace = trace
        self.arrays = dict(given)
        self.named = {
            tensor.view.storage: tensor
            for tensor in reversed((*trace.inputs, *trace.parameters, *trace.buffers))
        }
        # One view of each storage whose contents are accounted for.
        self.known = {storage: self.named[storage].view for storage in given}
        self.refusals: dict[int, str] = {}
        self.statistics: set[int] = set()
        self.skips_counter = False

    @abstractmethod
    def array(self, storage: int) -> int:
        """The array that now holds a known storage."""

    @abstractmethod
    def store(self, write: Write) -> None: ...

    @abstractmethod
    def scratch(self, shape: Shape, term: Term, notes: StepNotes) -> int:
        """Define an array that belongs to no storage."""

    def device_event(self, event: DeviceEvent) -> None:
        raise UnsupportedError("a reference that runs CUDA code of its own is not supported")

    def run(self, events: Iterable[Event]) -> None:
        for event in events:
            with located(event.location):
                if isinstance(event, OperatorCall):
                    self._operate(event)
                else:
                    self.device_event(event)

    def storage(self, number: int) -> View:
        """A whole storage, if its contents are accounted for."""
        if number in self.refusals:
            raise UnsupportedError(self.refusals[number])
        if number not in self.known and number in self.named:
            name, dtype = self.named[number].name, self.named[number].view.dtype
            raise UnsupportedError(f"using {name}, a tensor of dtype {dtype}, is not supported")
        if number not in self.known:
            raise UnsupportedError("using a tensor that was made outside the model is not supported")
        return whole(self.known[number], self.trace)

    def check(self, view: View) -> int:
        """The number of cells in a view's storage, once the view is known to be a proper one."""
        storage = self.storage(view.storage)
        if view.dtype != storage.dtype:
            raise UnsupportedError(f"viewing a {storage.dtype} tensor as {view.dtype} is not supported")
        span = cells_spanned(view)
        if span.start < 0 or span.stop > storage.shape[0] or any(stride < 0 for stride in view.strides):
            raise UnsupportedError("a tensor reaches outside its storage")
        return storage.shape[0]

    def read(self, view: View) -> Tensor:
        """Nothing is checked until an element is asked for: `zeros_like` may be given any tensor."""

        def at(index: Index) -> Scalar:
            self.check(view)
            return Scalar(Read(self.array(view.storage), (cell_of(view, index),)))

        return Tensor(view.shape, at, view.strides)

    def write(self, target: View, value: Tensor, notes: StepNotes) -> None:
        cells = self.check(target)
        if prod(target.shape) > 0:
            index, conditions = index_of(target, CELL, cells)
            self.store(Write(target, conditions, value.expand(target.shape).at(index).term, notes))

    def _operate(self, event: OperatorCall) -> None:
        name, outputs = plain_name(event.name), list(views_in(event.outputs))
        arguments = argument_views(event)
        fresh = [view for view in outputs if all(view.storage != other.storage for other in arguments)]
        if name in VIEWS and not fresh:
            return
        if name in ALLOCATIONS and fresh:
            self._learn(fresh[0])
            return
        if name == "add.Tensor" and outputs[0].storage in batch_counters(self.trace):
            self.skips_counter = True
            return
        if name not in self.operators and is_random(event.name):
            raise UnsupportedError(f"randomness is not supported (the operator {event.name})")
        if name not in self.operators or not outputs:
            raise UnsupportedError(f"the operator {event.name} is not supported")

        target, *others = outputs
        operator = self.operators[name]
        if target.dtype == "bool" and not operator.gives_bool:
            raise UnsupportedError(f"the operator {event.name} is not supported with a bool result")
        if target in fresh:
            self._learn(target)
        for other in others:
            self.refusals[other.storage] = f"only the first result of {event.name} is supported"
        if target in arguments:
            # In place. Only a pointwise operator may take the same tensor as a further operand.
            arguments.remove(target)
        check_no_overlap(target, [view for view in arguments if view != target or not operator.is_pointwise])

        call = OperatorUse(self, StepNotes(name, event.location), target, event)
        value = operator.specify(call, *(self._argument(value) for _, value in event.arguments))
        self.write(target, value, call.notes())

    def _learn(self, view: View) -> None:
        """A module's buffer is made on the CPU and then moved, so its own view has the last word."""
        self.known[view.storage] = self.named[view.storage].view if view.storage in self.named else view

    def _argument(self, value: Value) -> object:
        if isinstance(value, tuple):
            return tuple(self._argument(item) for item in value)
        return self.read(value) if isinstance(value, View) else value


def check_no_overlap(target: View, sources: Iterable[View]) -> None:
    """A step reads all its operands before it writes, which a GPU does not."""
    written = cells_spanned(target)
    for source in sources:
        read = cells_spanned(source)
        if source.storage == target.storage and read.start < written.stop and written.start < read.stop:
            raise UnsupportedError("an operation whose result may overlap an operand is not supported")


class OperatorUse(Call):
    def __init__(
        self, program: Program, notes: StepNotes, target: View, event: OperatorCall | None = None
    ) -> None:
        super().__init__(target.shape)
        self._program = program
        self._notes = notes
        self._event = event

    def notes(self, part: str = "") -> StepNotes:
        return StepNotes(f"{self._notes.name} {part}".strip(), self._notes.location)

    def keep(self, name: str, tensor: Tensor) -> Tensor:
        if tensor.size == 0:
            return tensor
        term = tensor.at(unflatten(CELL, tensor.shape)).term
        array = self._program.scratch(tensor.shape, term, self.notes(name))
        return Tensor(tensor.shape, lambda index: Scalar(Read(array, (flatten(index, tensor.shape),))))

    def update_statistic(self, argument: str, value: Tensor) -> None:
        assert self._event is not None
        (target,) = views_in(dict(self._event.arguments)[argument])
        if sum(view.storage == target.storage for view in argument_views(self._event)) > 1:
            raise UnsupportedError("a running statistic that shares memory with an operand is not supported")
        self._program.statistics.add(target.storage)
        self._program.write(target, value, self.notes(argument))
