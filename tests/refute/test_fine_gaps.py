"""A gap below the precision of doubles is found, and a rounded constant is not taken for one."""

import math

import pytest
from dataflow_programs import Program, below, f32, fold, read, v, where, x, y

from kernlark.lang.term import Binary, Comparison, Select, Unary
from kernlark.refute.fine_gaps import fine_gap
from kernlark.refute.flow import flow_of
from kernlark.translate.operators.scalars import Scalar, function, minimum

exp, tanh, log1p, rsqrt = map(function, [Unary.EXP, Unary.TANH, Unary.LOG1P, Unary.RSQRT])


def above(limit, value, yes, no):
    return Scalar(Select(Comparison.LT, f32(limit).term, value.term, yes.term, no.term))


def mish(value, cut=None):
    softplus = log1p(exp(value))
    return value * tanh(above(cut, value, value, softplus) if cut else softplus)


def gap_after_a_padded_sum(reference, candidate):
    """Both sides apply their function to a billion terms and a bias."""
    terms = where(below(v(1) - 1, 10**9), x(v(0) + v(1)) * y(v(1)), 0)
    program = Program(8, fold(Binary.ADD, 0, 10**9 + 2, terms) + y(v(0)), reference(read(2, v(0))))
    total = program.loop(1, 10**9 + 2, y(v(0)), lambda so_far: so_far + terms)
    translation, dataflow = program.finish(candidate(total))
    return fine_gap(translation.task, flow_of(translation.task, dataflow), [0])


def test_a_cut_softplus_inside_a_mish_is_found():
    found, inputs = gap_after_a_padded_sum(
        lambda value: mish(value) * 0.3, lambda value: mish(value, cut=20) * f32(0.3)
    )
    bias = inputs[1].low
    assert (inputs[0].low, bias) == (0, 24)
    assert found.gap == pytest.approx(0.3 * bias * 4 * math.exp(-3 * bias), rel=1e-6, abs=0)
    assert found.expected.middle == pytest.approx(0.3 * bias)


@pytest.mark.parametrize(
    ("reference", "candidate"),
    [
        (mish, mish),
        (lambda value: minimum(mish(value), 1), lambda value: minimum(mish(value, cut=20), 1)),
        (lambda value: value * math.sqrt(0.5), lambda value: value * rsqrt(f32(2))),
        (
            lambda value: minimum(value, rsqrt(f32(2)) * 3),
            lambda value: minimum(value, f32(3 * math.sqrt(0.5))),
        ),
    ],
    ids=["same", "cut_hidden_by_a_clamp", "rounded_in_the_reference", "rounded_where_only_extremes_reach"],
)
def test_no_gap_is_claimed(reference, candidate):
    assert gap_after_a_padded_sum(reference, candidate) is None
