"""Each option's rewriting, evaluated against what PyTorch gives for the formula that it promises."""

import math

import pytest
import torch
import torch.nn.functional as F
from eager_traces import Function, run, run_function
from term_evaluator import expected_results

from kernlark.capture import Source
from kernlark.errors import InputError, OpenObligationError
from kernlark.lang.term import Format, Literal
from kernlark.options.approximations import APPROXIMATIONS
from kernlark.options.assumptions import Bound
from kernlark.options.choices import Options, with_options
from kernlark.options.guard import PremiseError
from kernlark.options.sizes import parse_setting, shapes, with_sizes
from kernlark.options.starts import Start, check_starts, with_starts
from kernlark.translate import translate
from kernlark.translate.operators.scalars import scalar

POINTS = torch.tensor([[-30, -20, -11, -1.5], [0.25, 3, 11, 12], [20, 21, 25, 1e-3]], dtype=torch.float64)


def softplus(x):
    return x.exp().log1p()


def norm(x):
    return x.norm(dim=1, keepdim=True)


def recorded(function):
    return run(lambda: Function(function), lambda: [POINTS.clone()])


def translated(reference, candidate=None, **options):
    traces = reference.trace, (candidate or reference).trace
    return with_options(translate(*traces), Options(**options), *traces)


def output(translation, before):
    return expected_results(translation.task, before)[0]


PROMISES = {
    "gelu-tanh": (F.gelu, lambda x: F.gelu(x, approximate="tanh")),
    "gelu-erf": (lambda x: F.gelu(x, approximate="tanh"), F.gelu),
    "gelu-sigmoid": (F.gelu, lambda x: x * (1.702 * x).sigmoid()),
    "softplus-uncut": (F.softplus, softplus),
    "softplus-cut=11": (F.mish, lambda x: x * torch.where(x > 11, x, softplus(x)).tanh()),
    "softplus-cut=12": (F.softplus, lambda x: torch.where(x > 12, x, softplus(x))),
    "softplus-cut-at": (F.softplus, lambda x: torch.where(x >= 20, x, softplus(x))),
    "softplus-tail-exp=10": (F.softplus, lambda x: torch.where(x < -10, x.exp(), F.softplus(x))),
    "softplus-tail-zero": (F.softplus, lambda x: torch.where(x < -20, 0, F.softplus(x))),
    "mask=-1e9": (lambda x: x.masked_fill(x < 0, -math.inf), lambda x: x.masked_fill(x < 0, -1e9)),
    "no-epsilon": (lambda x: x / (norm(x) + 1e-5), lambda x: x / norm(x)),
    "epsilon-root=1e-5": (norm, lambda x: (norm(x) ** 2 + 1e-5).sqrt()),
    "epsilon-divisor=1e-6": (lambda x: x / norm(x) / 2, lambda x: x / (norm(x) + 1e-6) / 2),
    "epsilon-floor=1e-4": (lambda x: 1 / (x * x), lambda x: 1 / (x * x).clamp(min=1e-4)),
    "epsilon-log=1e-8": (lambda x: x.abs().log(), lambda x: (x.abs() + 1e-8).log()),
    "constant=1.0507": (F.selu, lambda x: 1.0507 * F.elu(x, 1.6732632423543772)),
    "constant=1.414": (F.gelu, lambda x: x * 0.5 * (1 + (x * (1 / 1.414)).erf())),
    "constant=0.1667": (F.hardsigmoid, lambda x: (x + 3).clamp(0, 6) * 0.1667),
}


def test_every_approximation_is_tested():
    assert {text.partition("=")[0] for text in PROMISES} == set(APPROXIMATIONS)


@pytest.mark.parametrize("text", PROMISES)
def test_an_approximation_gives_its_formula_and_is_printed(text):
    exact, promised = PROMISES[text]
    reference, expected = recorded(exact), promised(POINTS)
    translation = translated(reference, recorded(lambda x: torch.zeros_like(expected)), accept=(text,))
    assert output(translation, reference.before) == pytest.approx(expected.flatten().tolist(), 1e-12, 1e-14)
    assert translation.departures[-1].startswith(f"--accept {text}: ")


def test_an_operation_left_to_pytorch_stays_exact():
    reference = recorded(F.gelu)
    assert translated(reference, accept=("gelu-tanh",)) == translated(reference)


def test_a_count_is_no_constant():
    reference, candidate = run_function(lambda x: x.var(), (4096,)), run_function(torch.sum, (4096,))
    assert translated(reference, candidate, accept=(f"constant={1 / 4096}",)) == translated(
        reference, candidate
    )


@pytest.mark.parametrize(
    ("premises", "project"),
    [
        (["input0>=0"], torch.relu),
        (["1 >= input0 > -1", "input0>=-0.5"], lambda x: x.clamp(-0.5, 1)),
        (["input0:upper"], torch.triu),
        (["input0:lower-triangular", "input0<=0"], lambda x: x.clamp(max=0).tril()),
        (["input0:diagonal"], lambda x: x.triu().tril()),
        (["input0:symmetric"], lambda x: x.triu() + x.triu(1).mT),
    ],
)
def test_a_premise_projects_the_input_and_must_hold_of_the_task_s_own(premises, project):
    def draw(change):
        return run(
            lambda: Function(lambda x: x * 2), lambda: [change(torch.randn(2, 5, 5, dtype=torch.float64))]
        )

    free = draw(lambda x: x)
    translation = translated(draw(project), assume=tuple(premises))
    expected = project(free.outputs[0] / 2) * 2
    assert output(translation, free.before) == expected.flatten().tolist()
    assert translation.task.steps[0].term == translation.task.reference[0]
    assert "input0" in translation.premises[-1]
    with pytest.raises(PremiseError, match="input0"):
        translated(free, assume=tuple(premises))


@pytest.mark.parametrize(
    ("premises", "cause"),
    [
        (("y>=0",), "are input0"),
        (("1<input0<=1",), "no float64 tensor"),
        (("input0>=1", "input0:upper"), "no float64 tensor"),
        (("input0:symmetric",), r"\[3, 4\]"),
    ],
)
def test_a_premise_that_cannot_apply_is_an_error(premises, cause):
    with pytest.raises(InputError, match=cause):
        translated(recorded(torch.relu), assume=premises)


def test_a_bound_admits_every_number_of_the_format_that_meets_it():
    assert Bound(0, strict=True).least(Format.F32) == 2.0**-149
    assert Bound(0.7).least(Format.F32) == torch.tensor(0.7).item() < 0.7 < Bound(0.7, True).least(Format.F32)
    assert Bound(-1, strict=True).least(Format.F16) == -1 + 2.0**-11
    assert Bound(-1e9).least(Format.F16) == -65504


def test_only_what_both_constructors_fill_alike_is_fixed():
    def model(last):
        module = Function(lambda x: x)
        partly = torch.zeros(4)
        partly[:2].fill_(1)
        values = (
            torch.ones(4) * 0.5,
            torch.randn(4),
            partly,
            torch.zeros(4).uniform_(),
            torch.full((4,), last),
        )
        module.values = torch.nn.ParameterList(values)
        module.register_buffer("mean", torch.zeros(4))
        return module

    reference, candidate = (
        run(lambda last=last: model(last), lambda: [torch.ones(4)]) for last in (2.0, 3.0)
    )
    premises = translated(reference, candidate, params="initial").premises[2:]
    assert [premise.partition(" throughout")[0] for premise in premises] == ["values.0 is 0.5", "mean is 0"]


def test_a_start_replaces_the_infinity_and_the_task_s_own_inputs_must_not_pass_it():
    start = Start(1, scalar(-1e20).term)
    ordinary, beyond = (run_function(lambda x, s=s: (x - s).amax(1), (3, 4)) for s in (0, 1e30))
    plain = translated(beyond)
    started = with_starts(plain, [start])
    assert output(started, beyond.before) == [-1e20] * 3
    assert started.premises[-1] == "the operands of the max in amax (model.py:7) are not below -1e+20"
    check_starts(translated(ordinary), [start], ordinary.trace)
    with pytest.raises(PremiseError, match="amax"):
        check_starts(plain, [start], beyond.trace)


@pytest.mark.parametrize(
    "start",
    [
        *(Start(0, scalar(value).term) for value in (-1e19, 1e30, -math.inf)),
        *(Start(operation, scalar(-1e30).term) for operation in (-1, 1, 2)),
        *(Start(0, Literal(Format.F32, bits)) for bits in (0xFFC00000, 0x1FF000000, -(1 << 24))),
    ],
)
def test_no_other_start_is_allowed(start):
    with pytest.raises(OpenObligationError):
        with_starts(translated(recorded(lambda x: x.amax(1).relu())), [start])


def test_a_size_is_set_on_its_own_line_and_later_constants_follow():
    text = (
        'é = "é"; a, b = (1,\n  2)  # sizes\nc = d = a * 2\nk: int = 3;\ndef f():\n    a = 5\n    return a\n'
    )
    (sizes,) = shapes({"a": 7, "d": [(1, 2)], "k": 0.5})
    changed, names = with_sizes(Source("p.py", text), sizes).text, {}
    exec(changed, names)
    assert [names[name] for name in "abcdk"] == [7, 2, 14, (1, 2), 0.5]
    assert names["f"]() == 5 and changed.count("\n") == text.count("\n")
    assert len(shapes(dict(map(parse_setting, ["a=1,2,2", "b=(3,3),(5,5),7"])))) == 6
