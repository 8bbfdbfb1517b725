"""Record the ATen operators that run on fake tensors."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch._prims_common import suggest_memory_format
from torch._subclasses import fake_tensor
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from kernlark.capture.protocol import Failure
from kernlark.capture.trace import CONSTANT, Event, OperatorCall, Value
from kernlark.capture.worker.memory import Memory
from kernlark.capture.worker.reporter import Reporter

_Arguments = tuple[tuple[str, Value], ...]

_aten = torch.ops.aten
_LARGEST_CONSTANT = 1 << 16
_NO_FAKE_RESULT = (
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
    fake_tensor.UnsupportedOperatorException,
    fake_tensor.UnsupportedFakeTensorException,
    NotImplementedError,
)
# A schema gives these defaults as the numbers of C++ enumerators.
_ENUMERATORS: Mapping[tuple[str, int], object] = {
    ("MemoryFormat", 0): torch.contiguous_format,
    ("ScalarType", 4): torch.int64,
    ("Layout", 0): torch.strided,
}


class NoGpuFakeMode(FakeTensorMode):
    """Never touches a GPU, although `torch.cuda.is_available` is made to say that there is one."""

    def __init__(self, recorder: "OperatorRecorder") -> None:
        super().__init__(allow_fallback_kernels=False)
        self._recorder = recorder

    def dispatch(self, func: Any, *rest: Any, **keywords: Any) -> Any:
        self._recorder.require_seen(func)
        return super().dispatch(func, *rest, **keywords)

    @property
    def avoid_device_init(self) -> bool:
        return True


class OperatorRecorder(TorchDispatchMode):
    """Appends to `events`, which the recording CUDA runtime shares."""

    def __init__(self, memory: Memory, reporter: Reporter, events: list[Event]) -> None:
        super().__init__()
        self._memory = memory
        self._reporter = reporter
        self._events = events
        self._paused = False
        self._recording_thread: int | None = None
        # Failures that count only if the run ends well, and only if it has CUDA code, respectively.
        self.raised: Failure | None = None
        self.uncertain_layout: Failure | None = None

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if self._paused or func in (torch.ops.prim.device.default, torch.ops.prim.layout.default):
            return func(*args, **kwargs)
        if func is _aten._local_scalar_dense.default:
            return self._item(args[0])
        if func.namespace != "aten":
            self._reporter.unsupported(f"the operator {func}")
        if func is _aten.lift_fresh.default and not isinstance(args[0], FakeTensor):
            name, arguments = self._constant(args[0])
        else:
            # Before the call, which may change a view in place.
            name, arguments = str(func), self._arguments(func, args, kwargs)
        outer, self._recording_thread = self._recording_thread, threading.get_ident()
        try:
            result = func(*args, **kwargs)
        except _NO_FAKE_RESULT:
            self._reporter.unsupported(f"{func}, whose result needs real data,")
        except Exception:
            # The real operator might not raise, so a program that catches this cannot be followed.
            message = f"catching an exception from {func} is not supported"
            self.raised = Failure(True, message, self._reporter.location())
            raise
        finally:
            self._recording_thread = outer
        results = () if result is None else result if isinstance(result, tuple | list) else (result,)
        outputs = tuple(self.value(item, may_be_new=True) for item in results)
        if func in (_aten._to_copy.default, _aten.copy_.default):
            source = args[0] if func is _aten._to_copy.default else args[1]
            if isinstance(source, torch.Tensor) and source.is_cuda and not result.is_cuda:
                self._reporter.unsupported("copying a tensor from the GPU to the host")
        if _has_uncertain_layout(func, args):
            message = f"the layout of the result of {func} depends on the GPU's libraries"
            self.uncertain_layout = Failure(True, message, self._reporter.location())
        self._events.append(OperatorCall(name, arguments, outputs, self._reporter.location()))
        return result

    def require_seen(self, func: Any) -> None:
        """Another thread, or code that has turned dispatch modes off, reaches fake tensors directly."""
        if func._schema.is_mutable and not self._paused and self._recording_thread != threading.get_ident():
            self._reporter.unsupported(f"a call of {func} that is hidden from dispatch modes")

    def value(self, item: object, *, may_be_new: bool = False) -> Value:
        if isinstance(item, torch.Tensor):
            return self._memory.view(item, may_be_new=may_be_new)
        if isinstance(item, tuple | list):
            return tuple(self.value(part, may_be_new=may_be_new) for part in item)
        if isinstance(item, torch.dtype | torch.device | torch.layout | torch.memory_format):
            return str(item)
        if isinstance(item, torch.Generator):
            return "generator"
        if item is None or isinstance(item, bool | int | float | str):
            return item
        self._reporter.unsupported(f"a value of type {type(item).__name__}")

    def to_device(self, tensor: torch.Tensor, *, keep_storage: bool) -> torch.Tensor:
        """`tensor.cuda()`. With `keep_storage`, a whole storage keeps its number, with no event."""
        if keep_storage and not tensor.is_cuda:
            self._paused = True
            copy = tensor.to("cuda:0")
            self._paused = False
            same_size = copy.untyped_storage().nbytes() == tensor.untyped_storage().nbytes()
            if same_size and copy.stride() == tensor.stride() and tensor.storage_offset() == 0:
                self._memory.move(self._memory.view(tensor).storage, copy)
                return copy
        return tensor.to("cuda:0")

    def _arguments(self, operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> _Arguments:
        arguments = []
        for position, parameter in enumerate(operator._schema.arguments):
            if position < len(args):
                item = args[position]
            elif parameter.name in kwargs:
                item = kwargs[parameter.name]
            else:
                item = parameter.default_value
                if isinstance(item, int):
                    kind = str(parameter.real_type).removeprefix("Optional[").removesuffix("]")
                    item = _ENUMERATORS.get((kind, item), item)
            arguments.append((parameter.name, self.value(item)))
        return tuple(arguments)

    def _constant(self, literal: torch.Tensor) -> tuple[str, _Arguments]:
        """What `torch.tensor(...)` is recorded as: `full`, if its elements are all the same."""
        if literal.numel() > _LARGEST_CONSTANT:
            self._reporter.unsupported(f"a literal tensor of {literal.numel()} elements")
        with _disable_current_modes():
            values = literal.flatten().tolist()
        if len(set(map(repr, values))) != 1:
            return CONSTANT, (("values", self.value(values)),)
        full = _aten.full.default
        return str(full), self._arguments(full, (literal.shape, values[0]), {"dtype": literal.dtype})

    def _item(self, tensor: torch.Tensor) -> object:
        """Only a CPU tensor computed from literals has a value that is the same in every run."""
        literal = getattr(tensor, "constant", None)
        if literal is None or tensor.is_cuda or isinstance(tensor, torch.nn.Parameter):
            self._reporter.unsupported("reading a tensor's value on the host (.item())")
        with _disable_current_modes():
            return literal.item()


def _has_uncertain_layout(operator: Any, args: Sequence[Any]) -> bool:
    """Fake results are contiguous where cuDNN's are channels-last, and fused attention's are transposed."""
    if operator is _aten.convolution.default:
        return any(suggest_memory_format(tensor) != torch.contiguous_format for tensor in args[:2])
    return operator is _aten._safe_softmax.default
