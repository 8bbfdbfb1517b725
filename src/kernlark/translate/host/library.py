"""What the calls of the CUDA runtime and of cuBLAS write."""

import struct
from collections.abc import Callable

from kernlark.capture.trace import Matrices, MatrixProduct, Memcpy, Memset, Trace, Upload, View
from kernlark.errors import UnsupportedError
from kernlark.lang.task import StepNotes
from kernlark.translate.host.program import OperatorUse, Program
from kernlark.translate.host.storages import CELL_BYTES, check_no_overlap, locate
from kernlark.translate.operators.creation import listed
from kernlark.translate.operators.products import add_matrix_product
from kernlark.translate.operators.tensors import constant

_PACKING = {
    "float16": "e",
    "float32": "f",
    "float64": "d",
    "bool": "B",
    "uint8": "B",
    "int8": "b",
    "int32": "i",
    "int64": "q",
}
_SMALLEST_FLOAT32 = 2.0**-126


def call_library(
    program: Program, event: Memset | Memcpy | Upload | MatrixProduct, on_device: Callable[[int], View]
) -> None:
    """`on_device` gives a whole storage, if CUDA code may use it."""

    def cells_at(address: int, size: int) -> View:
        storage, offset = _place(address, program.trace, on_device)
        count, odd_bytes = divmod(size, CELL_BYTES[storage.dtype])
        if odd_bytes:
            raise UnsupportedError("cudaMemset and cudaMemcpy are supported only on whole elements")
        return View(storage.storage, storage.dtype, offset, (count,), (1,), True)

    def view_of(matrices: Matrices) -> View:
        storage, offset = _place(matrices.address, program.trace, on_device)
        view = View(storage.storage, matrices.dtype, offset, matrices.shape, matrices.strides, True)
        program.check(view)
        return view

    match event:
        case Memset(address, byte, size, location) if size > 0:
            target = cells_at(address, size)
            value = _decode(bytes([byte]) * CELL_BYTES[target.dtype], target.dtype)[0] if byte else 0
            program.write(target, constant(value), StepNotes("cudaMemset", location))
        case Upload(address, data, location) if data:
            target = cells_at(address, len(data))
            values = listed(_decode(data, target.dtype), target.shape)
            program.write(target, values, StepNotes("cudaMemcpy", location))
        case Memcpy(destination, source, size, location) if size > 0:
            target, origin = cells_at(destination, size), cells_at(source, size)
            if target.dtype != origin.dtype:
                raise UnsupportedError("cudaMemcpy between different dtypes is not supported")
            check_no_overlap(target, [origin])
            program.write(target, program.read(origin), StepNotes("cudaMemcpy", location))
        case MatrixProduct(name, _, _, _, alpha, beta, location):
            a, b, c = map(view_of, (event.a, event.b, event.c))
            check_no_overlap(c, [a, b])
            call = OperatorUse(program, StepNotes(name, location), c)
            product = add_matrix_product(call, program.read(c), program.read(a), program.read(b), beta, alpha)
            program.write(c, product, call.notes())


def _place(address: int, trace: Trace, on_device: Callable[[int], View]) -> tuple[View, int]:
    """The storage and the cell at an address."""
    place = locate(address, trace)
    if place is None:
        raise UnsupportedError("a library call is given an address that is not on the GPU")
    storage = on_device(place[0])
    cell, odd_bytes = divmod(place[1], CELL_BYTES[storage.dtype])
    if odd_bytes:
        raise UnsupportedError("a library call is given an address inside an element, which is not supported")
    return storage, cell


def _decode(data: bytes, dtype: str) -> tuple[float, ...]:
    if dtype not in _PACKING:
        raise UnsupportedError(f"filling a {dtype} tensor with bytes other than 0 is not supported")
    values = tuple(value for (value,) in struct.iter_unpack(f"<{_PACKING[dtype]}", data))
    # Memory from cudaMalloc counts as float32, and small integers look like this.
    if dtype == "float32" and not all(value == 0 or abs(value) >= _SMALLEST_FLOAT32 for value in values):
        raise UnsupportedError("filling float32 or cudaMalloc memory with integers is not supported")
    return values
