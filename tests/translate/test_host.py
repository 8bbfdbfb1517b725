"""Inputs, parameters, launches and results, and the traces that must be refused."""

import dataclasses
import struct

import pytest
import torch
from eager_traces import LINE, Function, run, run_function
from term_evaluator import computed_results, expected_results
from thread_interpreter import module
from torch import nn

from kernlark.capture.trace import ADDRESS_BASE, ADDRESS_STEP, KernelLaunch, Memcpy, Memset
from kernlark.errors import UnsupportedError
from kernlark.lang.index import Var
from kernlark.lang.ptx import BitsArgument, PointerArgument
from kernlark.lang.task import Buffer, Result
from kernlark.lang.term import Apply1, Fold, Format, Read, Unary
from kernlark.translate import InvalidLaunchError, OutputMismatchError, translate

CELL = Var(0)
STORE = ".reg .b64 %rd<3>; ld.param.u64 %rd1, [from]; ld.param.u64 %rd2, [to]; st.global.u32 [%rd2], 0;"
POINTERS = ".param .u64 from, .param .u64 to"


def trace(function, *shapes):
    return run_function(function, *(shapes or [(3, 4)])).trace


def model(forward, **members):
    """A run of a module on a 3 x 4 input. Each member is made in order, from the module so far."""

    def construct():
        built = Function(lambda x: forward(built, x))
        for name, make in members.items():
            setattr(built, name, make(built))
        return built

    return run(construct, lambda: [torch.randn(3, 4)])


def parameter(fill=torch.randn, shape=(4,)):
    return lambda _: nn.Parameter(fill(shape))


def agree(reference, candidate):
    task = translate(reference.trace, candidate.trace).task
    expected = expected_results(task, reference.before)
    return computed_results(task, reference.before) == [pytest.approx(values) for values in expected]


def address(storage, offset=0):
    return ADDRESS_BASE + storage * ADDRESS_STEP + offset


def pointer(storage, offset=0):
    return address(storage, offset).to_bytes(8, "little")


def then(base, *events, **changes):
    return dataclasses.replace(base, events=(*base.events, *events), **changes)


def launching(base, *arguments, ptx=None, block=(32, 1, 1), shared=0, registers=None):
    launch = KernelLaunch(0, "k", "kernel", (1, 1, 1), block, shared, arguments, LINE, registers)
    return then(base, launch, modules=(ptx or module(STORE, POINTERS),))


def test_contiguous_operands_need_no_index_arithmetic():
    reference = trace(lambda x: x.view(4, 1, 3).exp())
    task = translate(reference, reference).task
    assert task.buffers == (Buffer(Format.F64, 12), Buffer(Format.F64, 12))
    assert task.reference == (Apply1(Unary.EXP, Read(0, (CELL,))),)
    assert task.results == (Result(12, 1, CELL, Read(1, (CELL,))), Result(12, 0, CELL, Read(0, (CELL,))))


@pytest.mark.parametrize(("dims", "nested"), [((1, 2), False), ((0, 2), True)])
def test_one_run_of_memory_is_one_fold(dims, nested):
    reference = trace(lambda x: x.sum(dims), (2, 3, 4))
    (fold,) = translate(reference, reference).task.reference
    assert isinstance(fold.body, Fold) == nested


def test_changing_an_input_is_seen():
    reference = run_function(torch.relu, (3, 4))
    assert agree(reference, run_function(lambda x: x.clamp(min=0), (3, 4)))
    assert not agree(reference, run_function(torch.relu_, (3, 4)))


def test_outputs_are_compared_by_index_and_not_by_cell():
    reference = run_function(lambda x: x.t().exp(), (3, 3))
    assert agree(reference, run_function(lambda x: x.t().contiguous().exp(), (3, 3)))
    assert not agree(reference, run_function(torch.exp, (3, 3)))


@pytest.mark.parametrize(
    "function", [lambda x: x.view(4, 3), lambda x: x.float(), lambda x: (x, x), lambda x: None]
)
def test_outputs_must_have_the_same_form(function):
    with pytest.raises(OutputMismatchError, match="the solution returns"):
        translate(trace(torch.exp), trace(function))


def test_inputs_must_be_alike():
    with pytest.raises(UnsupportedError, match="input0"):
        translate(trace(torch.sum, (3, 4)), trace(torch.sum, (4, 3)))


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: x.sort()[0], "aten.sort"),
        (lambda x: torch.max_pool1d_with_indices(x, 2)[1].double(), "only the first result"),
        (lambda x: x.long().double(), "with loss"),
        (lambda x: ((x > 0) + (x < 1)).double(), "bool result"),
        (lambda x: x.view(torch.float32) + 1, "aten.view.dtype"),
        (lambda x: x.div(2, rounding_mode="floor"), "rounds to an integer"),
        (lambda x: x + torch.empty_like(x), "never initialised"),
        (lambda x: x + torch.rand_like(x), "randomness .*aten.rand_like"),
        (lambda x: torch.native_dropout(x, 0.5, True)[0], "randomness"),
        (lambda x: x.masked_fill(x > 0, torch.nan), "nan"),
        (lambda x: x[:, 1:].add_(x[:, :3]), "overlap"),
        (lambda x: x[:, :3].addmm_(x[:, :3], x.new_ones(3, 3)), "overlap"),
        (lambda x: x.unfold(1, 2, 1).add_(1), "overlap"),
    ],
)
def test_unmodelled_operation_is_refused_with_its_line(function, cause):
    with pytest.raises(UnsupportedError, match=cause) as refusal:
        translate(trace(function), trace(function))
    assert refusal.value.locations == (LINE,)


def test_parameters_match_by_name_in_any_order():
    reference = model(lambda m, x: x * m.a + m.b, a=parameter(), b=parameter())
    assert agree(reference, model(lambda m, x: x * m.a + m.b, b=parameter(), a=parameter()))
    assert not agree(reference, model(lambda m, x: x * m.b + m.a, b=parameter(), a=parameter()))


def test_renamed_parameters_match_in_creation_order_and_are_reported():
    reference = model(lambda m, x: x * m.a + m.b, a=parameter(), b=parameter())
    candidate = model(lambda m, x: x * m.p + m.q, p=parameter(), q=parameter())
    assert agree(reference, candidate)
    assert (
        "the solution's q is taken to be the reference's b"
        in translate(reference.trace, candidate.trace).departures
    )


def test_initial_values_tell_a_scale_from_a_shift():
    reference = model(lambda m, x: m.norm(x), norm=lambda _: nn.LayerNorm(4))
    members = {"beta": parameter(torch.zeros), "gamma": parameter(torch.ones)}
    candidate = model(lambda m, x: nn.functional.layer_norm(x, (4,), m.gamma, m.beta), **members)
    assert agree(reference, candidate)


def test_ambiguous_parameter_is_refused_only_if_it_is_used():
    reference = model(lambda m, x: x * m.a, a=parameter(), b=parameter())
    assert (
        translate(reference.trace, model(lambda m, x: x, p=parameter(torch.rand)).trace).task.input_count == 3
    )
    with pytest.raises(UnsupportedError, match="parameter p matches no one"):
        translate(reference.trace, model(lambda m, x: x * m.p, p=parameter(torch.rand)).trace)


def test_parameters_tied_in_one_model_only_are_refused():
    reference = model(lambda m, x: x * m.a + m.b, a=parameter(), b=parameter())
    tied = model(lambda m, x: x * m.a + m.b, a=parameter(), b=lambda m: nn.Parameter(m.a.data))
    with pytest.raises(UnsupportedError, match="laid out"):
        translate(reference.trace, tied.trace)


def test_constructor_may_precompute_from_parameters_and_constants():
    reference = model(lambda m, x: x * m.a * 2, a=parameter())
    assert agree(
        reference, model(lambda m, x: x * m.b, a=parameter(), b=lambda m: m.a * torch.full((4,), 2.0))
    )


def test_precomputing_from_a_parameter_that_then_changes_is_refused():
    reference = model(lambda m, x: x * m.a, a=parameter())
    stale = model(
        lambda m, x: x * m.b, a=parameter(), b=lambda m: m.a.clone(), c=lambda m: m.a.data.normal_()
    )
    with pytest.raises(UnsupportedError, match="may change afterwards"):
        translate(reference.trace, stale.trace)


def test_state_that_outlives_the_call_is_refused():
    plain = model(lambda m, x: x + 0).trace
    accumulating = model(lambda m, x: m.total.add_(x), total=lambda _: torch.zeros(3, 4)).trace
    for pair in ((plain, accumulating), (accumulating, plain)):
        with pytest.raises(UnsupportedError, match="next call would see"):
            translate(*pair)

    reading = model(lambda m, x: x + 0, table=lambda _: torch.zeros(3, 4)).trace
    translate(plain, launching(reading, pointer(1), pointer(2)))
    with pytest.raises(UnsupportedError, match="next call would see"):
        translate(plain, launching(reading, pointer(2), pointer(1)))


def test_an_output_that_the_next_call_overwrites_is_reported():
    plain = model(lambda m, x: x + 0).trace
    reusing = model(lambda m, x: m.out.copy_(x), out=lambda _: torch.empty(3, 4)).trace
    reported = [
        any("overwrites" in line for line in translate(plain, c).departures) for c in (plain, reusing)
    ]
    assert reported == [False, True]


def test_running_statistics_are_compared_or_else_a_departure():
    def stateless(m, x):
        return nn.functional.batch_norm(x, None, None, m.norm.weight, m.norm.bias, training=True)

    def stale(candidate):
        return [line for line in translate(reference.trace, candidate.trace).departures if "running" in line]

    reference = model(lambda m, x: m.norm(x), norm=lambda _: nn.BatchNorm1d(4))
    skipping = model(stateless, norm=lambda _: nn.BatchNorm1d(4))
    assert agree(reference, reference) and not stale(reference)
    assert agree(reference, skipping) and "norm.running_mean, norm.running_var" in stale(skipping)[0]
    assert not agree(reference, model(lambda m, x: m.norm(x), norm=lambda _: nn.BatchNorm1d(4, momentum=0.5)))


def test_launch_arguments_become_pointers_and_bits():
    body = ".reg .b64 a; ld.param.u64 a, [s+8]; ld.param.u32 a, [s+4]; ld.param.u64 a, [s+16];"
    packed = struct.pack("<iiQQ", 1, -2, address(1, -8), 0)
    base = trace(torch.exp)
    candidate = launching(base, packed, ptx=module(body, ".param .align 8 .b8 s[24]"), shared=64)
    launch = translate(base, candidate).task.steps[-1].launch
    assert launch.arguments == (PointerArgument(1, 2**64 - 8), BitsArgument(2**32 - 2), BitsArgument(0))
    assert launch.shared == (64,)


def test_bits_of_a_made_up_address_are_never_given_out():
    base = trace(torch.exp)
    with pytest.raises(UnsupportedError, match="part of a pointer"):
        translate(
            base,
            launching(base, pointer(0), ptx=module(".reg .b32 a; ld.param.u32 a, [p];", ".param .u64 p")),
        )


@pytest.mark.parametrize(
    ("bounds", "fits"), [(".maxntid 32, 1, 1", True), (".maxntid 31", False), (".reqntid 32", False)]
)
def test_launch_bounds(bounds, fits):
    base = trace(torch.exp)
    candidate = launching(
        base, pointer(0), pointer(1), ptx=module(STORE, POINTERS, directives=bounds), block=(16, 2, 1)
    )
    if fits:
        assert len(translate(base, candidate).task.steps) == 2
    else:
        with pytest.raises(InvalidLaunchError, match="launch bounds"):
            translate(base, candidate)


@pytest.mark.parametrize(("threads", "most"), [(1024, 64), (512, 128), (513, 96), (384, 168)])
def test_a_block_must_fit_in_the_register_file(threads, most):
    base = trace(torch.relu)
    arguments = (base, pointer(0), pointer(1))
    translate(base, launching(*arguments, block=(threads, 1, 1), registers=most))
    with pytest.raises(InvalidLaunchError, match=f"{most + 1} registers"):
        translate(base, launching(*arguments, block=(threads, 1, 1), registers=most + 1))


def test_kernel_is_given_only_tensors_on_the_device():
    base = trace(torch.exp)
    (x,) = base.inputs
    on_host = dataclasses.replace(x, view=dataclasses.replace(x.view, on_device=False))
    with pytest.raises(InvalidLaunchError, match="on the CPU"):
        translate(base, launching(dataclasses.replace(base, inputs=(on_host,)), pointer(0), pointer(1)))


def test_memset_and_memcpy_are_steps():
    reference = run_function(lambda x: torch.cat([x[1:], x.new_zeros(1, 4)]), (3, 4))
    empty = run_function(torch.empty_like, (3, 4))
    copy, clear = Memcpy(address(1), address(0, 32), 64, LINE), Memset(address(1, 64), 0, 32, LINE)
    assert agree(reference, dataclasses.replace(empty, trace=then(empty.trace, copy, clear)))
    for wrong in (
        Memset(address(1), 255, 8, LINE),
        Memset(address(1), 0, 4, LINE),
        Memset(address(1, 64), 0, 40, LINE),
    ):
        with pytest.raises(UnsupportedError):
            translate(reference.trace, then(empty.trace, wrong))


def test_memory_from_cuda_malloc_is_a_buffer():
    base = trace(torch.exp)
    candidate = launching(dataclasses.replace(base, storages=(*base.storages, 40)), pointer(0), pointer(2))
    assert translate(base, candidate).task.buffers[2] == Buffer(Format.F32, 10)
