"""The replay's arithmetic, against Arb at 200 bits."""

import math
import random
import struct

import pytest
from flint import arb, ctx

from kernlark.deadline import Deadline
from kernlark.lang.index import ALWAYS, Num, Var
from kernlark.lang.reading import infinity_bits, magnitude
from kernlark.lang.task import Buffer, Compute, Result, Task
from kernlark.lang.term import Apply1, Apply2, Binary, Comparison, Format, Literal, Read, Select, Unary
from kernlark.refute.findings import Range
from kernlark.refute.replayer import replaying
from kernlark.refute.requests import AskCells, Pattern, Probe

X, Y = Read(0, (Num(0),)), Read(1, (Num(0),))
UNARY = {
    Unary.NEG: lambda x: -x,
    Unary.ABS: abs,
    Unary.RECIP: lambda x: 1 / x,
    Unary.SQRT: arb.sqrt,
    Unary.RSQRT: arb.rsqrt,
    Unary.EXP: arb.exp,
    Unary.EXP2: lambda x: arb(2) ** x,
    Unary.EXPM1: arb.expm1,
    Unary.LOG: arb.log,
    Unary.LOG2: lambda x: x.log() / arb(2).log(),
    Unary.LOG1P: arb.log1p,
    Unary.TANH: arb.tanh,
    Unary.ERF: arb.erf,
    Unary.SIN: arb.sin,
    Unary.COS: arb.cos,
    Unary.CONVERT: lambda x: x,
}
BINARY = {
    Binary.ADD: lambda x, y: x + y,
    Binary.SUB: lambda x, y: x - y,
    Binary.MUL: lambda x, y: x * y,
    Binary.DIV: lambda x, y: x / y,
    Binary.MIN: arb.min,
    Binary.MAX: arb.max,
    Binary.POW: lambda x, y: x**y,
}


def number(value):
    return Literal(Format.F64, int.from_bytes(struct.pack("<d", value), "little"))


def enclosures(term, points):
    """The term's enclosure at each point, or None if unknown. It shows as a difference from -1e308."""
    result = Result(1, 2, Var(0), number(-1e308))
    task = Task((Buffer(Format.F64, 1),) * 3, 2, (Compute(2, ALWAYS, term),), (), (result,))
    with replaying(task, (), Deadline.after(900)) as replayer:
        for point in points:
            inputs = tuple(Pattern(0, float(value), 0.0, 1) for value in point)
            found = replayer.ask(AskCells((Probe(0, 0),)), inputs, 1000).difference
            yield found and found.actual


def enclosure(term, x=0, y=0):
    (found,) = enclosures(term, [(x, y)])
    return found


def sample_points(seed):
    chooser = random.Random(seed)
    edges = [0.5, 1, -1, 2, 3, -3, 0.7, 5.99, 6, 30, -30, 1e-9]
    drawn = [chooser.choice((-1, 1)) * 2 ** chooser.uniform(-12, 5) for _ in range(150)]
    return [(x, chooser.choice(edges[:8] + drawn[:8])) for x in edges + drawn]


def assert_encloses(term, truth, points):
    checked = 0
    with ctx.workprec(200):
        for (x, y), found in zip(points, enclosures(term, points), strict=True):
            value = truth(arb(x), arb(y))
            if found is None or not found.finite:
                assert not value.is_finite() or not abs(value) < 1e100, (x, y)
                continue
            assert not (value < found.low or value > found.high), (x, y, found)
            assert found.high - found.low <= 1e-11 * max(1, abs(found.middle)), (x, y, found)
            checked += 1
    assert checked > len(points) / 3


@pytest.mark.parametrize("op", UNARY)
def test_a_function_is_enclosed_tightly(op):
    assert_encloses(Apply1(op, X), lambda x, _: UNARY[op](x), sample_points(op.value))


@pytest.mark.parametrize("op", UNARY)
def test_a_function_of_a_rounded_value_is_enclosed(op):
    term = Apply1(op, Apply2(Binary.DIV, X, number(7)))
    assert_encloses(term, lambda x, _: UNARY[op](x / 7), sample_points(op.value))


@pytest.mark.parametrize("op", Binary)
def test_an_operator_is_enclosed_tightly(op):
    assert_encloses(Apply2(op, X, Y), BINARY[op], sample_points(op.value))


@pytest.mark.parametrize("format", [format for format in Format if not format.is_integer])
def test_a_literal_covers_all_its_readings(format):
    chooser = random.Random(0)
    for bits in (1, 2, *(chooser.randrange(infinity_bits(format) * 3 // 4) for _ in range(12))):
        found, value = enclosure(Literal(format, bits)), magnitude(format, bits)
        assert found.low <= value <= found.high
        if value.denominator != 1:
            assert found.low <= magnitude(format, max(bits - 2, 0))
            assert magnitude(format, bits + 2) <= found.high


def test_only_a_small_natural_number_is_whole():
    found = list(enclosures(Apply1(Unary.WHOLE, X), [(x, 0) for x in (7, 0.5, -1, 2**31)]))
    assert found == [Range(7, 7), None, None, None]


def test_a_small_integer_is_a_point():
    found = enclosure(Apply2(Binary.MUL, X, number(-999)), 0.25)
    assert found.low == found.high == -249.75


def test_a_comparison_that_a_reading_could_change_covers_both_arms():
    term = Select(Comparison.LT, X, number(0.1), number(1), number(2))
    assert enclosure(term, 0.1) == Range(1, 2)
    assert enclosure(term, 0.09).low == 1
    assert enclosure(term, 0.11).low == 2


def test_a_division_by_zero_is_undefined_unless_a_gpu_could_hide_it():
    quotient = Apply2(Binary.DIV, X, Y)
    assert math.isnan(enclosure(Apply2(Binary.ADD, quotient, X), 1, 0).low)
    assert enclosure(Apply2(Binary.MAX, quotient, X), 0, 0) is None
    assert enclosure(Apply1(Unary.RECIP, quotient), 1, 0) is None


def test_passing_a_stand_in_for_infinity_is_outside_the_premises():
    term = Apply2(Binary.MAX, number(-1e30), X)
    assert enclosure(term, -1e31) is None
    assert enclosure(term, -1e10).low == -1e10
