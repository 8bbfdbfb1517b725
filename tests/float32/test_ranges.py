"""A range holds what the CPU computes, in any order."""

import random
from functools import reduce

import numpy
import pytest

from benchmarks.ieee import OPERATIONS, edge_operands, seeded_operands
from kernlark.float32.numbers import PRECISIONS, SINGLE, TF32
from kernlark.lang.term import Format, Unary
from kernlark.refute.float32 import ranges
from kernlark.refute.float32.ranges import InconclusiveError, Total, point

MIRRORS = {
    "add.f32": lambda a, b: ranges.add(a, b, SINGLE),
    "mul.f32": lambda a, b: ranges.multiply(a, b, SINGLE),
    "div.f32": lambda a, b: ranges.divide(a, b, SINGLE),
    "fma.f32": lambda a, b, c: ranges.fused(a, b, c, SINGLE),
    "sqrt.f32": lambda a: ranges.unary(Unary.SQRT, a, SINGLE),
    "cvt.rna.tf32.f32": lambda a: ranges.rounded(a, TF32, away=True),
    "cvt.f16.f32": lambda a: ranges.rounded(a, PRECISIONS[Format.F16]),
}


@pytest.mark.parametrize(
    "operation", [each for each in OPERATIONS if each.name in MIRRORS], ids=lambda each: each.name
)
def test_one_operation_gives_the_cpu_s_value(operation):
    bits = numpy.hstack([edge_operands(operation), seeded_operands(operation, 2000)])
    operands = bits.astype(numpy.uint32).view(numpy.float32)
    with numpy.errstate(all="ignore"):
        expected = operation.oracle(*operands).astype(operation.target.replace("f", "float"))
    for row, value in zip(operands.T.tolist(), expected.tolist(), strict=True):
        try:
            found = MIRRORS[operation.name](*map(point, row))
        except InconclusiveError:
            assert (operation.name, row[-1]) == ("div.f32", 0)
        else:
            assert found.is_nan if value != value else found.low == found.high == value, row


@pytest.mark.parametrize("scale", [1.0, 2.0**-70, 2.0**50])
@pytest.mark.parametrize("whole", [False, True])
def test_a_total_holds_every_order_and_fusing(scale, whole):
    draw = random.Random(0)
    for count in (1, 2, 3, 40) * 10:
        numbers = [draw.randint(-9, 9) if whole else draw.uniform(-1, 1) for _ in range(2 * count)]
        pairs = [tuple(point(SINGLE.nearest(x * scale)) for x in numbers[k::count]) for k in range(count)]
        total = reduce(Total.__add__, [Total.of(ranges.multiply(*pair, SINGLE), pair) for pair in pairs])
        allowed = total.in_any_order()
        assert allowed.is_point or not (whole and scale == 1)
        for _ in range(10):
            running = point(0)
            for a, b in draw.sample(pairs, count):
                unfused = ranges.add(running, ranges.multiply(a, b, SINGLE), SINGLE)
                running = draw.choice([unfused, ranges.fused(a, b, running, SINGLE)])
            assert not allowed.excludes(running)
