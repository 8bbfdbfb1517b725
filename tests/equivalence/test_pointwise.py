"""Pointwise formulas: equal ones are proved and Lean accepts the proofs, and others are left open."""

import math

import pytest
from dataflow_programs import Program, f32, lean_file, v, x, y

from kernlark.certificate.statement import reading_departure
from kernlark.deadline import Deadline
from kernlark.errors import Location, OpenObligationError
from kernlark.lang.term import Binary, Comparison, Unary
from kernlark.toolchain.lean import run_lean
from kernlark.translate.operators.scalars import (
    binary,
    function,
    if_less,
    maximum,
    minimum,
    scalar,
    select,
)

exp, expm1, log, log1p, tanh, erf, sqrt, rsqrt = map(
    function, [Unary.EXP, Unary.EXPM1, Unary.LOG, Unary.LOG1P, Unary.TANH, Unary.ERF, Unary.SQRT, Unary.RSQRT]
)


a, b = x(v(0)), y(v(0))
SIGMOID = 1 / (1 + exp(-a))
ALPHA, SCALE = 1.6732632423543772, 1.0507009873554805
ROOT = math.sqrt(2 / math.pi)
SWISH = a * minimum(maximum(a + 3, 0), 6) / 6
SWISH_BY_CASES = if_less(a, -3, 0, if_less(3, a, a, a * (a + 3) * f32(1 / 6)))

EQUAL = {
    "relu": (maximum(a, 0), if_less(0, a, a, 0)),
    "relu_by_abs": (maximum(a, 0), (a + abs(a)) * 0.5),
    "leaky_relu": (if_less(0, a, a, a * 0.01), maximum(a, a * f32(0.01))),
    "swish": (a * SIGMOID, a / (exp(-a) + 1)),
    "stable_sigmoid": (SIGMOID, if_less(a, 0, exp(a) / (1 + exp(a)), SIGMOID)),
    "sigmoid_by_tanh": (SIGMOID, 0.5 * tanh(a * 0.5) + 0.5),
    "tanh": (tanh(a), (exp(a) - exp(-a)) / (exp(a) + exp(-a))),
    "hardsigmoid": (minimum(maximum(a + 3, 0), 6) / 6, maximum(0, minimum(1, a * f32(1 / 6) + 0.5))),
    "hardswish": (
        a * minimum(maximum(a + 3, 0), 6) / 6,
        if_less(a, -3, 0, if_less(3, a, a, a * (a + 3) / 6)),
    ),
    "elu_by_extrema": (if_less(0, a, a, expm1(a)), maximum(a, 0) + minimum(0, exp(a) - 1)),
    "elu_at_zero": (if_less(0, a, a, expm1(a)), if_less(a, 0, exp(a) - 1, a)),
    "selu": (
        if_less(0, a, a * SCALE, expm1(a) * ALPHA * SCALE),
        if_less(0, a, a * f32(SCALE), f32(ALPHA * SCALE) * (exp(a) - 1)),
    ),
    "softplus": (log1p(exp(a)), maximum(a, 0) + log(1 + exp(-abs(a)))),
    "softsign": (a / (1 + abs(a)), a * (1 / (abs(a) + 1))),
    "gelu": (a * 0.5 * (1 + erf(a * math.sqrt(0.5))), 0.5 * (a * (erf(a / f32(math.sqrt(2))) + 1))),
    "gelu_tanh": (
        0.5 * a * (1 + tanh(ROOT * (a + 0.044715 * binary(Binary.POW, a, 3)))),
        a * 0.5 * (1 + tanh(a * (f32(ROOT) + f32(ROOT * 0.044715) * a * a))),
    ),
    "divisor_from_the_reference": (a / (b / 768), a * (768 / b)),
    "root": (a / sqrt(b * b + 1e-5), a * rsqrt(f32(1e-5) + b * b)),
    "huber": (
        if_less(abs(a - b), 1, 0.5 * abs(a - b) * abs(a - b), abs(a - b) - 0.5),
        if_less(abs(b - a), 1, (a - b) * (a - b) / 2, abs(b - a) - 0.5),
    ),
    "blend": ((1 - scalar(0.1)) * a + 0.1 * b, f32(0.9) * a + f32(0.1) * b),
    "relu_of_hardswish": (maximum(SWISH, 0), if_less(a, 0, 0, if_less(3, a, a, a * (a + 3) / 6))),
    "chain": (SWISH * tanh(log1p(exp(SWISH))), tanh(log(exp(SWISH_BY_CASES) + 1)) * SWISH_BY_CASES),
    "mish_as_a_fraction": (tanh(log1p(exp(a))), 1 - 2 / ((exp(a) + 1) * (exp(a) + 1) + 1)),
    "needless_clamp": (minimum(tanh(a * SIGMOID), 1), tanh(a / (1 + exp(-a)))),
    "three_constants": (a * 0.3 * 0.7 / 9, a * f32(0.3 * 0.7 / 9)),
    "more_defined": (a * a / a, a),
}

DIFFERENT = {
    "abs_for_relu": (maximum(a, 0), abs(a)),
    "relu_for_hardswish": (maximum(SWISH, 0), maximum(a, 0)),
    "less_defined": (a, a * a / a),
    "undefined_below_zero": (abs(a), sqrt(a) * sqrt(a)),
    "one_special_value": (a, select(Comparison.EQ, a, -999, 0, a)),
    "value_at_the_threshold": (if_less(0, a, 1, 0), if_less(a, 0, 0, 1)),
    "coarse_constant": (a * 0.044715, a * f32(0.0447)),
    "neighbouring_integer": (a * 1, a * f32(1.0000001)),
    "erf_has_no_laws": (erf(-a), -erf(a)),
    "far_cut_off": (log1p(exp(a)), if_less(80, a, a, log1p(exp(a)))),
    "other_cell": (a, x(v(0) + 1)),
    "other_input": (a, b),
}


def test_lean_accepts_equal_formulas():
    parts = []
    for name, (reference, candidate) in EQUAL.items():
        program = Program(1000, reference)
        parts.append(program.lean(name, program.prove(candidate)))
    assert run_lean(lean_file(parts), Deadline.after(900)) == ""


@pytest.mark.parametrize("name", DIFFERENT)
def test_different_formulas_stay_open(name):
    reference, candidate = DIFFERENT[name]
    with pytest.raises(OpenObligationError):
        Program(1000, reference).prove(candidate)


def test_a_mismatch_names_both_formulas_and_the_line():
    with pytest.raises(OpenObligationError) as raised:
        Program(1000, maximum(a, 0) + b).prove(abs(a) + b)
    assert "max(x[i], 0)" in raised.value.message
    assert "abs(x[i])" in raised.value.message
    assert raised.value.locations == (Location("solution.py", 7),)


def test_a_reading_is_a_departure():
    equivalence = Program(1000, a / 768).prove(a * f32(1 / 768))
    (reading,) = equivalence.readings
    assert reading_departure(reading) == "the f32 constant 0.00130208337 is read as 1/768"


def test_exact_constants_need_no_reading():
    assert Program(1000, a / 1024).prove(a * f32(1 / 1024)).readings == ()
