"""Check that a trace from a worker or a certificate is well formed, beyond its types."""

import re
from collections.abc import Iterator

from kernlark import limits
from kernlark.capture.protocol import Recording
from kernlark.capture.trace import (
    ADDRESS_STEP,
    KernelLaunch,
    MatrixProduct,
    Memcpy,
    Memset,
    OperatorCall,
    Trace,
    TritonLaunch,
    Value,
    View,
)
from kernlark.errors import InputError
from kernlark.library import NAME


def validate(recording: Recording) -> None:
    trace = recording.trace
    _require(not trace.modules, "PTX")
    validate_trace(trace, len(recording.sources))
    for source in recording.sources:
        limits.require_within(
            limits.KERNEL_BYTES, len(source.text), "bytes", "a kernel's source", source.location
        )
        paths = filter(None, (source.path, *source.include_dirs))
        _require(all(re.fullmatch(r'/[^"\n\r\0]*', path) for path in paths), "path")
    for event in trace.input_events + trace.constructor_events + trace.events:
        if isinstance(event, KernelLaunch):
            by_name = event.kinds is not None
            _require(by_name or not recording.sources[event.module].is_ptx, "launch")
            if by_name:
                _require(NAME.fullmatch(event.name) is not None, "kernel name")
                _require(bool(recording.sources[event.module].path), "module")
                _require(len(event.kinds or ()) == len(event.arguments), "launch")


def validate_trace(trace: Trace, modules: int) -> None:
    """What holds both before and after its `modules` are compiled."""
    _require(all(0 <= size < ADDRESS_STEP for size in trace.storages), "storage")
    values = [*trace.outputs, *(named.view for named in trace.inputs + trace.parameters + trace.buffers)]
    for event in trace.input_events + trace.constructor_events + trace.events:
        match event:
            case OperatorCall():
                _require(re.fullmatch(r"[\w.]+", event.name, re.ASCII) is not None, "operator")
                values += [*(value for _, value in event.arguments), *event.outputs]
            case KernelLaunch():
                _require(0 <= event.module < modules, "module")
                _require(re.fullmatch(r"[\w$]+", event.entry, re.ASCII) is not None, "kernel name")
                _require(min(*event.grid, *event.block, event.dynamic_shared) >= 0, "launch")
            case TritonLaunch(name, configs):
                _require(name.isidentifier() and bool(configs), "kernel name")
                _require(all(len(c.lines) == c.ir.count("\n") + 1 for c in configs), "Triton kernel")
                numbers = [number for c in configs for number in c.arguments if not isinstance(number, View)]
                _require(all(0 <= number < 2**64 for number in numbers), "argument")
                _require(all(min(c.grid) >= 0 for c in configs), "launch")
                values += event.tensors
            case Memset():
                _require(0 <= event.byte < 256 and min(event.address, event.size) >= 0, "memset")
            case Memcpy():
                _require(min(event.destination, event.source, event.size) >= 0, "copy")
            case MatrixProduct(name, a, b, c):
                _require(re.fullmatch(r"[\w ]+", name, re.ASCII) is not None, "operator")
                batches, rows, inner = a.shape
                fits = b.shape[:2] == (batches, inner) and c.shape == (batches, rows, b.shape[2])
                _require(fits and min(*a.shape, *b.shape) > 0, "matrix product")
    _require(all(_is_well_formed(view, trace) for view in _views(tuple(values))), "tensor")


def _views(value: Value) -> Iterator[View]:
    if isinstance(value, View):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from _views(part)


def _is_well_formed(view: View, trace: Trace) -> bool:
    return (
        0 <= view.storage < len(trace.storages)
        and len(view.shape) == len(view.strides)
        and min((view.offset, *view.shape, *view.strides)) >= 0
    )


def _require(condition: bool, what: str) -> None:
    if not condition:
        raise InputError(f"malformed trace: a bad {what}")
