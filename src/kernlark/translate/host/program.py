"""A trace's PyTorch operations as definitions of arrays. The reference and the candidate share this."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import prod

from kernlark.capture.trace import DeviceEvent, Event, OperatorCall, Trace, Value, View
from kernlark.errors import Location, UndecidedError, UnsupportedError
from kernlark.lang.index import Cond, Var
from kernlark.lang.task import StepNotes
from kernlark.lang.term import Comparison, Read, Term, Undefined
from kernlark.translate.host.constructor import mentioned
from kernlark.translate.host.integers import RANGES, as_integer, check_promotion, fits, hull
from kernlark.translate.host.origins import drawn_span
from kernlark.translate.host.storages import (
    FORMATS,
    argument_views,
    batch_counters,
    cell_of,
    cells_spanned,
    check_no_overlap,
    index_of,
    views_in,
    whole,
)
from kernlark.translate.operators import (
    ALLOCATIONS,
    COPIES,
    OPERATORS,
    SECOND_RESULTS,
    VIEWS,
    Call,
    Operator,
    is_random,
    plain_name,
)
from kernlark.translate.operators.indices import Index, flatten, unflatten
from kernlark.translate.operators.scalars import Scalar, as_int8, if_nonzero, select
from kernlark.translate.operators.tensors import Shape, Span, Tensor, elementwise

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
        # Bounds on what each array of integers holds.
        self.spans: dict[int, Span] = {
            array: span
            for storage, array in given.items()
            if (span := drawn_span(self.known[storage], trace))
        }
        self._mentions = Counter(view.storage for view in views_in(trace.outputs))
        for event in (*trace.constructor_events, *trace.events):
            self._mentions.update(mentioned(event, trace))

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

    def truncate(self, value: Tensor) -> Tensor:
        """A conversion to int32 or int64 of values that may not fit."""
        raise UnsupportedError("a reference that converts to an integer dtype with loss is not supported")

    def run(self, events: Iterable[Event]) -> None:
        for event in events:
            with located(event.location):
                if isinstance(event, OperatorCall):
                    try:
                        self._operate(event)
                    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as error:
                        form = f"the operator {event.name} has a form that is not supported ({error!r:.200})"
                        raise UnsupportedError(form) from error
                else:
                    self.device_event(event)

    def storage(self, number: int) -> View:
        """A whole storage, if its contents are accounted for."""
        if number in self.refusals:
            raise UnsupportedError(self.refusals[number])
        if number not in self.known and number in self.named:
            name, dtype = self.named[number].name, self.named[number].view.dtype
            is_input = self.named[number] in self.trace.inputs and dtype in RANGES
            bounds = " that is not drawn by randint from 0 or more" if is_input else ""
            raise UnsupportedError(f"using {name}, a tensor of dtype {dtype}{bounds}, is not supported")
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
            cell = Scalar(Read(self.array(view.storage), (cell_of(view, index),)))
            if view.dtype == "bool" and span and not fits(span, "bool"):
                # A kernel may have left any byte.
                return if_nonzero(cell, select(Comparison.EQ, cell, 1, 1, Scalar(Undefined())), 0)
            return cell

        span = self._span(view.storage)
        return Tensor(view.shape, at, view.strides, RANGES["bool"] if view.dtype == "bool" else span)

    def write(self, target: View, value: Tensor, notes: StepNotes) -> None:
        cells = self.check(target)
        if prod(target.shape) == 0:
            return
        index, conditions = index_of(target, CELL, cells)
        term, span = value.expand(target.shape).at(index).term, None
        if target.dtype in RANGES:
            term, span = (term, value.span) if value.span else as_integer(term, self.spans)
            if not fits(span, target.dtype):
                raise UnsupportedError(f"a {target.dtype} result that may overflow is not supported")
            span = hull([span, self._span(target.storage) if conditions else None])
        self.store(Write(target, conditions, term, notes))
        if span:
            self.spans[self.array(target.storage)] = span

    def _span(self, storage: int) -> Span | None:
        return self.spans.get(self.arrays[storage]) if storage in self.arrays else None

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
        if operator.only_bool and target.dtype != "bool":
            raise UnsupportedError(f"the operator {event.name} is supported only on bools")
        subscripts = views_in(dict(event.arguments).get("indices"))
        if any(view.dtype in ("bool", "uint8") for view in subscripts):
            raise UnsupportedError("a mask as a subscript is not supported")
        if operator.is_pointwise and target.dtype in RANGES:
            check_promotion(event, target, [self.read(view).span for view in arguments])
        if target in fresh:
            self._learn(target)
        if target in arguments:
            # In place. Only a pointwise operator may take the same tensor as a further operand.
            arguments.remove(target)
        check_no_overlap(target, [view for view in arguments if view != target or not operator.is_pointwise])
        self._apply(operator.specify, event, target)

        for other in others:
            if name not in SECOND_RESULTS or other not in fresh:
                self.refusals[other.storage] = f"only the first result of {event.name} is supported"
            elif self._mentions[other.storage] > 1:
                self._learn(other)
                self._apply(SECOND_RESULTS[name], event, other)

    def _apply(self, specify: Callable[..., Tensor], event: OperatorCall, target: View) -> None:
        name = plain_name(event.name)
        call = OperatorUse(self, StepNotes(name, event.location), target, event)
        value = specify(call, *(self._argument(value) for _, value in event.arguments))
        if name in COPIES and target.dtype in RANGES and not fits(value.span, target.dtype):
            if target.dtype == "bool":
                value = elementwise(if_nonzero, value, 1, 0)
            elif target.dtype == "int8" and argument_views(event)[-1].dtype in FORMATS:
                value = replace(elementwise(as_int8, value), span=RANGES["int8"])
            elif target.dtype not in ("uint8", "int8"):
                value = self.truncate(value)
        self.write(target, value, call.notes())

    def _learn(self, view: View) -> None:
        """A module's buffer is made on the CPU and then moved, so its own view has the last word."""
        self.known[view.storage] = self.named[view.storage].view if view.storage in self.named else view

    def _argument(self, value: Value) -> object:
        if isinstance(value, tuple):
            return tuple(self._argument(item) for item in value)
        return self.read(value) if isinstance(value, View) else value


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
