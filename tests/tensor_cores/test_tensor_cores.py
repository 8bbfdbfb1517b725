"""Matrix instructions and asynchronous copies: the right kernels are proved, and no flawed one is."""

from dataclasses import replace
from pathlib import Path

import pytest

from kernlark.capture import Source, capture_reference, capture_solution
from kernlark.capture.trace import KernelLaunch, PtxModule
from kernlark.certificate.accept import accept
from kernlark.certificate.statement import statement_text
from kernlark.deadline import Deadline
from kernlark.errors import UndecidedError, UnsupportedError
from kernlark.prove.duties import Cause
from kernlark.prove.explain import FailedGoalError
from kernlark.prove.reduction import reduce
from kernlark.refute import Refutation, decide
from kernlark.sources import load_source
from kernlark.translate import translate
from kernlark.translate.ptx import translate_kernel

PROBLEM = Source(
    "problem.py",
    """import torch
class Model(torch.nn.Module):
    def forward(self, a, b):
        return a @ b
def get_inputs(): return [torch.randn(32, 64).half(), torch.randn(64, 16).half()]
def get_init_inputs(): return []
""",
)


def later():
    return Deadline.after(1800)


@pytest.fixture(scope="module")
def translation_of():
    reference = capture_reference(PROBLEM, later())
    solution = load_source(Path(__file__).with_name("launches.py"), "solution", [Path(__file__).parent])
    candidate = capture_solution(PROBLEM, solution, "sm_80", later())

    def translation_of(kernel, **changes):
        events = [
            replace(event, **changes) if isinstance(event, KernelLaunch) else event
            for event in candidate.events
            if not isinstance(event, KernelLaunch) or event.name == kernel
        ]
        return translate(reference, replace(candidate, events=tuple(events)))

    return translation_of


@pytest.mark.parametrize("kernel", ["pipelined<0>", "opaque<0>"])
def test_a_right_kernel_is_proved(translation_of, kernel):
    translation = translation_of(kernel)
    proof = decide(translation, later(), lambda _: None)
    assert not isinstance(proof, Refutation)
    accept(statement_text(translation, proof.readings), proof.text, later())


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        ("pipelined<1>", "race"),
        ("pipelined<2>", "race"),
        ("pipelined<3>", "race"),
        ("pipelined<4>", "wrong_output"),
        ("pipelined<5>", "wrong_output"),
        ("opaque<6>", "barrier_divergence"),
        ("opaque<13>", "race"),
    ],
)
def test_a_flaw_is_refuted(translation_of, kernel, kind):
    assert decide(translation_of(kernel), later(), lambda _: None).kind == kind


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        ("pipelined<1>", Cause.RACE),
        ("pipelined<2>", Cause.RACE),
        ("pipelined<3>", Cause.RACE),
        ("opaque<6>", Cause.DIVERGENCE),
        ("opaque<11>", Cause.DIVERGENCE),
        ("opaque<12>", Cause.ALIGNMENT),
        ("opaque<13>", Cause.RACE),
    ],
)
def test_a_fault_also_leaves_a_false_goal(translation_of, kernel, cause):
    with pytest.raises(FailedGoalError) as raised:
        reduce(translation_of(kernel), later(), lambda _: None)
    assert (raised.value.duty.cause, raised.value.values is None) == (cause, False)


@pytest.mark.parametrize("kernel", ["opaque<7>", "opaque<8>", "opaque<10>", "opaque<14>"])
def test_a_kernel_that_could_see_the_layout_is_refused(translation_of, kernel):
    with pytest.raises(UnsupportedError, match="layout is unspecified"):
        translation_of(kernel)


def test_arithmetic_on_a_fragment_in_some_lanes_is_not_followed(translation_of):
    with pytest.raises(UndecidedError, match="barrier"):
        reduce(translation_of("opaque<9>"), later(), lambda _: None)


def test_a_short_warp_is_refused(translation_of):
    with pytest.raises(UnsupportedError, match="whole warps"):
        translation_of("opaque<0>", block=(48, 1, 1))


def test_a_copy_from_a_tensor_that_the_launch_writes_is_refused(translation_of):
    with pytest.raises(UnsupportedError, match="also writes"):
        translation_of("pipelined<14>")


@pytest.mark.parametrize(
    "line",
    [
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0,%r1,%r2,%r3}, %d, %d, 1, 1, 1, 0, 0",
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%d, {%r1,%r2}], [%r3]",
        "mbarrier.init.shared::cta.b64 [%r0], 1",
    ],
)
def test_hopper_is_refused_by_name(line):
    text = ".version 9.0\n.target sm_90a\n.address_size 64\n.visible .entry k()\n"
    text += f"{{\n.reg .b32 %r<4>;\n.reg .b64 %d;\n{line};\n}}\n"
    with pytest.raises(UnsupportedError, match=line.split()[0]):
        translate_kernel(PtxModule(text, 1, ()), "k")
