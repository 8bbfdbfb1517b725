"""The task for safety alone: what is left undefined, and what is still refused."""

import struct

import pytest
import torch
from eager_traces import run_function
from test_host import launching
from thread_interpreter import module

from kernlark.capture.trace import ADDRESS_BASE, ADDRESS_STEP
from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import Assign, Move
from kernlark.lang.task import Compute
from kernlark.lang.term import Undefined
from kernlark.translate import translate_alone
from kernlark.translate.ptx import translate_kernel

REGISTERS = ".reg .b32 a, b; .reg .b64 c;"


def task_for(function):
    """A kernel is given the input and the function's result."""
    base = run_function(function, (3, 4)).trace
    pointers = (struct.pack("Q", ADDRESS_BASE + k * ADDRESS_STEP) for k in (0, base.outputs[0].storage))
    return translate_alone(launching(base, *pointers)).task


@pytest.mark.parametrize(
    ("function", "cells", "width"),
    [
        (lambda x: x.sort().indices, 12, 8),
        (lambda x: x.argmax(0).int(), 4, 4),
        (lambda x: x > 0, 12, 1),
        (lambda x: x.to(torch.int8), 12, 1),
        (lambda x: torch.empty(5).normal_(), 5, 4),
        (lambda x: torch.ones(2, dtype=torch.int16), 2, 2),
    ],
)
def test_an_operator_leaves_its_result_undefined(function, cells, width):
    task = task_for(function)
    fill, _ = task.steps
    assert (fill.term, task.reference, task.results) == (Undefined(), (), ())
    assert (task.buffers[fill.buffer].cells, task.buffers[fill.buffer].format.bytes) == (cells, width)


def test_allocations_and_views_initialise_nothing():
    task = task_for(lambda x: torch.empty(3, 4, dtype=torch.int32).t()[1:])
    assert not any(isinstance(step, Compute) for step in task.steps)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.empty_permuted((2, 3), (1, 0)),
        lambda x: torch.empty(4).index_fill_(0, torch.tensor([1]), 0),
        lambda x: torch.empty(4).view(torch.int32),
        lambda x: x.to(torch.complex64),
    ],
)
def test_what_may_leave_cells_uninitialised_or_has_no_width_is_refused(function):
    with pytest.raises(UnsupportedError):
        task_for(function)


@pytest.mark.parametrize(
    ("line", "count"),
    [("cvt.sat.s8.s32 a, b;", 1), ("add.rz.sat.f32 a, a, b;", 1), ("mov.b64 {a, b}, c;", 2)],
)
def test_unmodelled_arithmetic_is_undefined_only_on_request(line, count):
    code = translate_kernel(module(REGISTERS + line), "k", forget_values=True).code
    written = {step.register for step in code}
    assert len(code) == len(written) == count
    assert all(isinstance(step, Assign) and isinstance(step.operation, Move) for step in code)
    assert written.isdisjoint(step.operation.a.number for step in code)
    with pytest.raises(UnsupportedError):
        translate_kernel(module(REGISTERS + line), "k")


@pytest.mark.parametrize("line", ["atom.global.add.u32 a, [c], b;", "bar.sync 1;"])
def test_an_unmodelled_effect_is_still_refused(line):
    with pytest.raises(UnsupportedError):
        translate_kernel(module(REGISTERS + line), "k", forget_values=True)
