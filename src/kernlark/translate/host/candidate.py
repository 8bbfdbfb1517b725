"""The candidate: each storage is one buffer, and each event is one step or a few."""

from dataclasses import replace
from math import prod

from kernlark.capture.trace import DeviceEvent, KernelLaunch, OperatorCall, Trace, TritonLaunch, View
from kernlark.errors import UnsupportedError
from kernlark.lang.index import ALWAYS, conjunction
from kernlark.lang.ptx import Launch, PointerArgument
from kernlark.lang.task import Buffer, Compute, LaunchStep, Step, StepNotes, TensorNotes
from kernlark.lang.term import Format, Term, Unary
from kernlark.translate.errors import InvalidLaunchError
from kernlark.translate.host.constructor import events_behind, mentioned, needed_events
from kernlark.translate.host.integers import RANGES
from kernlark.translate.host.launch import bind
from kernlark.translate.host.library import call_library
from kernlark.translate.host.matching import Matching
from kernlark.translate.host.origins import drawn_span
from kernlark.translate.host.program import Program, Write
from kernlark.translate.host.storages import ALL_FORMATS, raw_storages, views_in, whole
from kernlark.translate.host.triton import bind_triton
from kernlark.translate.operators import is_random
from kernlark.translate.operators.scalars import function
from kernlark.translate.operators.tensors import Shape, Tensor, elementwise
from kernlark.translate.ptx import Kernel, translate_kernel
from kernlark.translate.ptx.builder import Slot

# No kernel sees a scratch buffer, so its format is only a label.
_SCRATCH_FORMAT = Format.F32


class Candidate(Program):
    forgets_values = False

    def __init__(self, trace: Trace, matching: Matching, reference: Trace) -> None:
        super().__init__(trace, matching.candidate)
        self.input_count = len(matching.given)
        self.buffers: list[Buffer] = []
        self.buffer_notes: list[TensorNotes] = []
        self.steps: list[Step] = []
        self.notes: list[StepNotes] = []
        # The buffers that a step may write, and those that no further step may.
        self.written: set[int] = set()
        self.frozen: set[int] = set()
        # The parameters with no partner that hold what the constructor gave them.
        self.fixed_parameters: list[str] = []
        self._kernels: dict[tuple[int, str, frozenset[Slot]], Kernel] = {}
        for storage in raw_storages(trace):
            cells, odd_bytes = divmod(trace.storages[storage], Format.F32.bytes)
            # Memory from cudaMalloc has no dtype. A kernel may keep any values in a buffer of any format.
            self.known[storage] = View(storage, "float32", 0, (cells,), (1,), True)
            if odd_bytes:
                self.refusals[storage] = "cudaMalloc is supported only for a multiple of 4 bytes"
        self.spans = {}
        for tensor in matching.given:
            buffer = self._add_buffer(
                whole(tensor.view, reference), TensorNotes(tensor.name, tensor.view.shape)
            )
            if span := drawn_span(tensor.view, reference):
                self.spans[buffer], plain = span, self.buffers[buffer]
                self.buffers[buffer] = Buffer(plain.format, plain.cells, span[0], span[1] - span[0])

    def array(self, storage: int) -> int:
        if storage not in self.arrays:
            notes = TensorNotes(self._name(storage), self.known[storage].shape)
            self.arrays[storage] = self._add_buffer(self.storage(storage), notes)
        return self.arrays[storage]

    def store(self, write: Write) -> None:
        buffer = self.array(write.target.storage)
        self._add_step(Compute(buffer, conjunction(*write.conditions), write.term), write.notes, {buffer})

    def scratch(self, shape: Shape, term: Term, notes: StepNotes) -> int:
        buffer = len(self.buffers)
        self.buffers.append(Buffer(_SCRATCH_FORMAT, prod(shape)))
        self.buffer_notes.append(TensorNotes(notes.name, shape))
        self._add_step(Compute(buffer, ALWAYS, term), notes, {buffer})
        return buffer

    def truncate(self, value: Tensor) -> Tensor:
        """Undefined wherever the conversion may change a value, so a proof must show that it does not."""
        return elementwise(function(Unary.WHOLE), value)

    def device_event(self, event: DeviceEvent) -> None:
        if isinstance(event, KernelLaunch):
            self._launch(event)
        elif isinstance(event, TritonLaunch):
            # Triton does not launch an empty grid.
            if not all(0 in config.grid for config in event.configs):
                self._add_launch(*bind_triton(event, self._pointer_to, self.forgets_values))
        else:
            call_library(self, event, self._on_device)

    def _launch(self, event: KernelLaunch) -> None:
        def bound(kernel: Kernel) -> tuple[Launch, StepNotes]:
            return bind(kernel, event, self.trace, lambda at: self.array(self._on_device(at).storage))

        kernel = self._kernel(event, frozenset())
        launch, notes = bound(kernel)
        halves = frozenset(
            kernel.slots[slot]
            for slot in kernel.word_slots
            if isinstance(argument := launch.arguments[slot], PointerArgument)
            and self.buffers[argument.buffer].format.bytes == 2
        )
        self._add_launch(*(bound(self._kernel(event, halves)) if halves else (launch, notes)))

    def _kernel(self, event: KernelLaunch, halves: frozenset[Slot]) -> Kernel:
        key = (event.module, event.entry, halves)
        if key not in self._kernels:
            module = self.trace.modules[event.module]
            self._kernels[key] = translate_kernel(
                module, event.entry, forget_values=self.forgets_values, halves=halves
            )
        return self._kernels[key]

    def _pointer_to(self, tensor: View) -> int:
        return self.array(self._on_device(tensor.storage).storage)

    def _add_launch(self, launch: Launch, notes: StepNotes) -> None:
        targets = (launch.arguments[slot] for slot in notes.written)
        buffers = {target.buffer for target in targets if isinstance(target, PointerArgument)}
        self._add_step(LaunchStep(launch), notes, buffers)
        for storage, buffer in self.arrays.items():
            if buffer in buffers and (dtype := self.known[storage].dtype) in RANGES:
                self.spans[buffer] = RANGES["uint8" if dtype == "bool" else dtype]

    def _on_device(self, number: int) -> View:
        """A storage that CUDA code is given."""
        storage = self.storage(number)
        if not storage.on_device:
            raise InvalidLaunchError(
                f"CUDA code is given a pointer to {self._name(number)}, which is on the CPU"
            )
        return storage

    def _add_buffer(self, storage: View, notes: TensorNotes) -> int:
        self.buffers.append(Buffer(ALL_FORMATS[storage.dtype], storage.shape[0]))
        self.buffer_notes.append(notes)
        return len(self.buffers) - 1

    def _add_step(self, step: Step, notes: StepNotes, targets: set[int]) -> None:
        for buffer in targets & self.frozen:
            name = self.buffer_notes[buffer].name
            raise UnsupportedError(
                f"forward may change {name}, which the constructor made and the next call would see"
            )
        self.written |= targets
        self.steps.append(step)
        self.notes.append(notes)

    def _name(self, storage: int) -> str:
        if storage in self.named:
            return self.named[storage].name
        is_output = any(view.storage == storage for view in views_in(self.trace.outputs))
        return "output" if is_output else f"tensor {storage}"


def translate_candidate(trace: Trace, matching: Matching, reference: Trace) -> Candidate:
    trace = replace(trace, buffers=trace.buffers + matching.temporaries)
    candidate = Candidate(trace, matching, reference)
    unmatched = [tensor for tensor in trace.parameters if tensor.view.storage not in matching.candidate]
    for tensor in unmatched:
        if not _follows_from_constructor(tensor.view, trace, matching):
            candidate.refusals[tensor.view.storage] = (
                f"the solution's parameter {tensor.name} matches no one parameter of the reference"
            )
    candidate.run(needed_events(trace, {*matching.candidate, *candidate.refusals}))
    candidate.fixed_parameters = [t.name for t in unmatched if t.view.storage in candidate.known]
    candidate.frozen, candidate.written = candidate.written, set()
    candidate.run(trace.events)
    return candidate


def _follows_from_constructor(parameter: View, trace: Trace, matching: Matching) -> bool:
    """Whether a parameter with no partner is computed from others, or is a constant that stands for none."""
    try:
        events = events_behind([parameter.storage], trace, matching.candidate)
    except UnsupportedError:
        return False
    if any(isinstance(event, OperatorCall) and is_random(event.name) for event in events):
        return False
    if any(mentioned(event, trace) & matching.candidate.keys() for event in events):
        return True
    left = (t for buffer, t in enumerate(matching.given) if buffer not in matching.candidate.values())
    return all(prod(tensor.view.shape) != prod(parameter.shape) for tensor in left)
