"""Traces of real PyTorch runs on the CPU, with the values that the tensors held."""

from dataclasses import dataclass

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode

from kernlark.capture.trace import CONSTANT, NamedTensor, OperatorCall, Trace, View
from kernlark.errors import Location

LINE = Location("model.py", 7)


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.storages = []
        self.events = []

    def value(self, item):
        if isinstance(item, torch.Tensor):
            storage = item.untyped_storage()
            if not any(storage is known for known in self.storages):
                self.storages.append(storage)
            number = next(k for k, known in enumerate(self.storages) if known is storage)
            dtype = str(item.dtype).removeprefix("torch.")
            return View(number, dtype, item.storage_offset(), tuple(item.shape), item.stride(), True)
        if isinstance(item, tuple | list):
            return tuple(map(self.value, item))
        return item if item is None or isinstance(item, int | float) else str(item)

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        schema = func._schema.arguments
        given = dict(zip([argument.name for argument in schema], args, strict=False)) | kwargs
        name = str(func)
        arguments = tuple((a.name, self.value(given.get(a.name, a.default_value))) for a in schema)
        if name == "aten.lift_fresh.default":
            name, arguments = CONSTANT, (("values", tuple(args[0].flatten().tolist())),)
        result = func(*args, **kwargs)
        outputs = self.value(result if isinstance(result, tuple | list) else (result,))
        self.events.append(OperatorCall(name, arguments, outputs, LINE))
        return result

    def take_events(self):
        events, self.events = tuple(self.events), []
        return events

    def named(self, tensors):
        return tuple(NamedTensor(name, self.value(tensor)) for name, tensor in tensors)


def undivided(operator, *arguments):
    """Record an operator that reaches capture whole on a GPU, but in parts on the CPU."""
    recorder = _get_current_dispatch_mode()
    start = len(recorder.events)
    result = recorder.__torch_dispatch__(operator, (), arguments)
    del recorder.events[start:-1]
    return result


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def contents(tensor):
    """Every cell of a tensor's storage."""
    cells = tensor.untyped_storage().nbytes() // tensor.element_size()
    return tensor.detach().as_strided((cells,), (1,), 0).tolist()


@dataclass
class Run:
    """`before` and `after` hold the storages of the inputs, and of the float parameters and buffers."""

    trace: Trace
    outputs: tuple
    before: list
    after: list


def run(construct, get_inputs):
    torch.manual_seed(0)
    recorder = Recorder()
    with torch.no_grad():
        with recorder:
            inputs = get_inputs()
            input_events = recorder.take_events()
            model = construct()
            constructor_events = recorder.take_events()
        given = [
            tensor
            for tensor in (*inputs, *model.parameters(), *model.buffers())
            if tensor.is_floating_point() or any(tensor is given for given in inputs)
        ]
        before = [contents(tensor) for tensor in given]
        named_inputs = recorder.named((f"input{k}", tensor) for k, tensor in enumerate(inputs))
        with recorder:
            outputs = model(*inputs)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    trace = Trace(
        input_events=input_events,
        constructor_events=constructor_events,
        inputs=named_inputs,
        parameters=recorder.named(model.named_parameters()),
        buffers=recorder.named(model.named_buffers()),
        events=recorder.take_events(),
        outputs=recorder.value(outputs),
        storages=tuple(storage.nbytes() for storage in recorder.storages),
        modules=(),
        departures=(),
        warnings=(),
    )
    return Run(trace, outputs, before, [contents(tensor) for tensor in given])


def run_function(function, *shapes, draw=torch.randn):
    return run(lambda: Function(function), lambda: [draw(shape, dtype=torch.float64) for shape in shapes])
