"""The memory of one trace: what each storage holds, and where an address or an element lies in it."""

from collections.abc import Iterable, Iterator
from math import prod

from kernlark.capture.trace import ADDRESS_BASE, ADDRESS_STEP, OperatorCall, Trace, Value, View
from kernlark.errors import UnsupportedError
from kernlark.lang.index import Cond, Eq, Ix, Le, Num, less
from kernlark.lang.term import Format
from kernlark.translate.operators.indices import (
    ZERO,
    Index,
    contiguous_strides,
    linear,
    quotient,
    remainder,
    shifted,
)

FORMATS = {"float16": Format.F16, "bfloat16": Format.BF16, "float32": Format.F32, "float64": Format.F64}
ALL_FORMATS = FORMATS | {"bool": Format.U8, "uint8": Format.U8, "int8": Format.I8}
ALL_FORMATS |= {"int32": Format.I32, "int64": Format.I64}
CELL_BYTES = {dtype: format.bytes for dtype, format in ALL_FORMATS.items()}


def views_in(value: Value) -> Iterator[View]:
    if isinstance(value, View):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from views_in(item)


def argument_views(call: OperatorCall) -> list[View]:
    return [view for _, value in call.arguments for view in views_in(value)]


def raw_storages(trace: Trace) -> set[int]:
    """The storages that belong to no tensor."""
    views = [tensor.view for tensor in (*trace.inputs, *trace.parameters, *trace.buffers)]
    for event in (*trace.input_events, *trace.constructor_events, *trace.events):
        if isinstance(event, OperatorCall):
            views += [*argument_views(event), *views_in(event.outputs)]
    return set(range(len(trace.storages))) - {view.storage for view in (*views, *views_in(trace.outputs))}


def batch_counters(trace: Trace) -> set[int]:
    """Batch norm counts its calls in integer buffers, which nothing that is modelled can read."""
    counters = (buffer.view for buffer in trace.buffers if buffer.name.endswith("num_batches_tracked"))
    inputs = {tensor.view.storage for tensor in trace.inputs}
    return {view.storage for view in counters if view.dtype == "int64"} - inputs


def locate(address: int, trace: Trace) -> tuple[int, int] | None:
    """The storage nearest to a made-up address, and the address's offset in it, which may be negative."""
    storage = (address - ADDRESS_BASE + ADDRESS_STEP // 2) // ADDRESS_STEP
    if not 0 <= storage < len(trace.storages):
        return None
    return storage, address - ADDRESS_BASE - storage * ADDRESS_STEP


def whole(view: View, trace: Trace) -> View:
    """All of a view's storage, as a vector."""
    if view.dtype not in CELL_BYTES:
        raise UnsupportedError(f"a tensor of dtype {view.dtype} is not supported")
    cells = trace.storages[view.storage] // CELL_BYTES[view.dtype]
    return View(view.storage, view.dtype, 0, (cells,), (1,), view.on_device)


def fills_storage(view: View, trace: Trace) -> bool:
    """Whether a view's elements, in their order, are all the cells of its storage."""
    steps = zip(view.shape, view.strides, contiguous_strides(view.shape), strict=True)
    return (
        view.offset == 0
        and all(size == 1 or stride == wanted for size, stride, wanted in steps)
        and prod(view.shape) * CELL_BYTES.get(view.dtype, 0) == trace.storages[view.storage]
    )


def cells_spanned(view: View) -> range:
    """From the first cell that a view touches to the last."""
    if prod(view.shape) == 0:
        return range(0)
    extent = sum((size - 1) * stride for size, stride in zip(view.shape, view.strides, strict=True))
    return range(view.offset, view.offset + extent + 1)


def check_no_overlap(target: View, sources: Iterable[View]) -> None:
    """A step reads all its operands before it writes, which a GPU does not."""
    written = cells_spanned(target)
    for source in sources:
        read = cells_spanned(source)
        if source.storage == target.storage and read.start < written.stop and written.start < read.stop:
            raise UnsupportedError("an operation whose result may overlap an operand is not supported")


def cell_of(view: View, index: Index) -> Ix:
    terms = zip(index, view.shape, view.strides, strict=True)
    return linear([(i, stride) for i, size, stride in terms if size != 1], view.offset)


def memory_order(view: View) -> list[int]:
    """The dimensions, from the largest stride to the smallest."""
    return sorted(range(len(view.shape)), key=lambda dim: -view.strides[dim])


def index_of(view: View, cell: Ix, cells: int) -> tuple[Index, list[Cond]]:
    """The inverse of `cell_of`, and the conditions for one of a storage's `cells` to be in the view."""
    index: list[Ix] = [ZERO] * len(view.shape)
    covered: list[Cond] = [Le(Num(view.offset), cell)] if view.offset else []
    # `rest` is what the larger strides leave of the cell's offset, and it is below `bound`.
    rest, bound, extent = shifted(cell, -view.offset), cells - view.offset, len(cells_spanned(view))
    for dim in (dim for dim in memory_order(view) if view.shape[dim] != 1):
        size, stride = view.shape[dim], view.strides[dim]
        extent -= (size - 1) * stride
        if extent > stride:
            raise UnsupportedError("a write to a tensor whose elements may overlap is not supported")
        index[dim] = quotient(rest, stride)
        if size * stride < bound:
            covered.append(less(rest, Num(size * stride)))
        rest, bound = remainder(rest, stride), stride
    if bound > 1:
        covered.append(Eq(rest, ZERO))
    return tuple(index), covered
