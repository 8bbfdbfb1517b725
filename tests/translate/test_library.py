"""Copies from the host, and cuBLAS."""

import dataclasses
import struct

import pytest
import torch
from eager_traces import LINE, run_function
from test_host import address, agree, launching, pointer, then, trace

from kernlark.capture.trace import Matrices, MatrixProduct, Upload
from kernlark.capture.worker.blas import Blas
from kernlark.errors import UnsupportedError
from kernlark.lang.term import Format
from kernlark.translate import translate
from kernlark.translate.operators.scalars import scalar, value_of

ONE, HALF, TRANSPOSE = 0x3F80_0000, 0x3F00_0000, 1


class Refuser:
    def location(self):
        return LINE

    def unsupported(self, what):
        raise UnsupportedError(what)


def floats(function, *shapes):
    return run_function(function, *shapes, draw=lambda shape, dtype: torch.randn(shape))


def followed_by(run, event):
    return dataclasses.replace(run, trace=then(run.trace, event))


def gemm(ops, sizes, leading, strides=(0, 0, 0), batches=1, alpha=ONE, beta=0, handle=1):
    """Row-major `c = a @ b` is column-major `c = b @ a`. The storages are a, b and c, in that order."""
    operands = zip((1, 0, 2), leading, strides, strict=True)
    words = [word for storage, step, stride in operands for word in (address(storage), 0, step, stride)]
    return Blas(Refuser()).gemm(handle, *ops, *sizes, alpha, beta, batches, 68, *words)


def test_gemm_is_column_major():
    shapes = (2, 3), (3, 3)
    empty = floats(lambda a, b: a.new_empty(2, 3), *shapes)
    plain, transposed = (followed_by(empty, gemm((op, 0), (3, 2, 3), (3, 3, 3))) for op in (0, TRANSPOSE))
    assert agree(floats(torch.mm, *shapes), plain)
    assert not agree(floats(torch.mm, *shapes), transposed)
    assert agree(floats(lambda a, b: a @ b.t(), *shapes), transposed)
    # With a beta, the uninitialised result is read.
    assert not agree(
        floats(torch.mm, *shapes), followed_by(empty, gemm((0, 0), (3, 2, 3), (3, 3, 3), beta=ONE))
    )


def test_batched_gemm_scales_and_accumulates():
    shapes = (2, 4, 3), (3, 5)
    call = gemm((0, TRANSPOSE), (5, 3, 3), (5, 3, 5), (0, 12, 15), batches=2, alpha=HALF, beta=ONE)
    ones = floats(lambda a, b: a.new_ones(2, 3, 5), *shapes)
    assert agree(floats(lambda a, b: a[:, :3].mT @ b / 2 + 1, *shapes), followed_by(ones, call))


def test_gemv():
    shapes = (2, 3), (6,)
    call = Blas(Refuser()).gemv(1, TRANSPOSE, 3, 2, ONE, 0, address(0), 3, address(1), 2, address(2), 1)
    empty = floats(lambda a, v: a.new_empty(2), *shapes)
    assert agree(floats(lambda a, v: a @ v[::2], *shapes), followed_by(empty, call))


def test_a_call_that_cublas_rejects_is_refused():
    with pytest.raises(UnsupportedError, match="leading dimension"):
        gemm((0, 0), (3, 2, 4), (3, 3, 3))
    with pytest.raises(UnsupportedError, match="handle"):
        gemm((0, 0), (3, 2, 3), (3, 3, 3), handle=0)


@pytest.mark.parametrize(
    ("storages", "stride", "cause"), [((0, 1, 2), 4, "outside its storage"), ((0, 1, 0), 3, "overlap")]
)
def test_a_product_stays_within_its_own_memory(storages, stride, cause):
    base = floats(lambda a, b: a.new_empty(3, 3), (3, 3), (3, 3)).trace
    a, b, c = (Matrices(address(number), "float32", (1, 3, 3), (0, stride, 1)) for number in storages)
    with pytest.raises(UnsupportedError, match=cause):
        translate(base, then(base, MatrixProduct("gemm", a, b, c, 0.0, 0.0, LINE)))


def test_a_copy_from_the_host_is_a_constant():
    reference, empty = floats(lambda x: torch.tensor([0.1, -2]), (2,)), floats(torch.empty_like, (2,))
    for values, right in (((0.1, -2), True), ((-2, 0.1), False)):
        assert (
            agree(reference, followed_by(empty, Upload(address(1), struct.pack("2f", *values), LINE)))
            == right
        )
    with pytest.raises(UnsupportedError, match="with integers"):
        translate(reference.trace, then(empty.trace, Upload(address(1), struct.pack("2i", 1, 2), LINE)))


def test_a_rounded_float32_keeps_its_format():
    (tenth,) = struct.unpack("f", struct.pack("f", 0.1))
    literals = [scalar(value).term for value in (tenth, 0.1, 0.5)]
    assert [literal.format for literal in literals] == [Format.F32, Format.F64, Format.F64]
    assert list(map(value_of, literals)) == [tenth, 0.1, 0.5]


@pytest.mark.parametrize(("shared", "limit"), [(64, 32), (50_000, 60_000)])
def test_a_kernel_s_own_limit_on_shared_memory(shared, limit):
    base = trace(torch.exp)
    candidate = launching(base, pointer(0), pointer(1), shared=shared)
    limited = dataclasses.replace(candidate.events[-1], shared_limit=limit)
    with pytest.raises(UnsupportedError, match="its own limit"):
        translate(base, then(base, limited, modules=candidate.modules))
