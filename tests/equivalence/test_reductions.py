"""Reductions: loops, tiles and trees are matched with the reference's folds, and faulty ones are not."""

import math
import operator

import pytest
from dataflow_programs import Program, below, f32, fold, ix, lean_file, read, v, where, x, y

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError
from kernlark.lang.index import And, Eq, Le
from kernlark.lang.term import Binary, Unary
from kernlark.toolchain.lean import LeanError, run_lean
from kernlark.translate.operators.scalars import function, if_less, maximum

exp, log, rsqrt = map(function, [Unary.EXP, Unary.LOG, Unary.RSQRT])

FLT_MAX = 3.4028234663852886e38
ROWS, COLUMNS, THREADS = 50, 1001, 8


def total(count, body):
    return fold(Binary.ADD, 0, count, body)


def greatest(count, body):
    return fold(Binary.MAX, -math.inf, count, body)


def row_reduction(program, combine, start, term, *, columns=COLUMNS, stride=THREADS, width=THREADS):
    """A strided loop in each thread and then a tree, for the row of block `v(0)`."""
    cell = v(0) * COLUMNS + v(1) + v(2) * stride
    trips = (columns - v(1) + stride - 1) // stride
    partial = program.loop(2, trips, start, lambda so_far: combine(so_far, term(cell)))
    return program.store(1, program.tree(width, combine, partial))


def row_sum(start=0, **fault):
    program = Program(ROWS, total(COLUMNS, x(v(0) * COLUMNS + v(1))))
    return program, row_reduction(program, operator.add, start, x, **fault)(v(0))


def row_mean():
    program = Program(ROWS, total(COLUMNS, x(v(0) * COLUMNS + v(1))) / COLUMNS)
    return program, row_reduction(program, operator.add, 0, lambda cell: x(cell) * f32(1 / COLUMNS))(v(0))


def row_max(start=-FLT_MAX, term=x):
    program = Program(ROWS, greatest(COLUMNS, term(v(0) * COLUMNS + v(1))))
    return program, row_reduction(program, maximum, f32(start), term)(v(0))


def max_from_first_term():
    program = Program(ROWS, greatest(COLUMNS, x(v(0) * COLUMNS + v(1))))
    term = x(v(0) * COLUMNS + v(1))
    return program, program.loop(1, COLUMNS, x(v(0) * COLUMNS), lambda best: if_less(best, term, term, best))


def tiled_matmul(size=37, tile=4, tiles=None, padding=0, transposed=False):
    row, column = v(0) // size, v(0) % size
    program = Program(size * size, total(size, x(row * size + v(1)) * y(v(1) * size + column)))
    k = v(1) * tile + v(2)
    left = program.store(3, where(below(k, size), x(v(0) * size + k), padding))
    right = program.store(
        3, where(below(k, size), y(v(0) * size + k if transposed else k * size + v(0)), padding)
    )

    def step(so_far):
        for offset in range(tile):
            so_far = left(row, v(1), offset) * right(column, v(1), offset) + so_far
        return so_far

    return program, program.loop(1, tiles or -(-size // tile), 0, step)


def diagonal_matmul():
    row, column = v(0) // 64, v(0) % 64
    diagonal = where(Eq(ix(row), ix(v(1))), x(row), 0)
    return Program(64 * 64, total(64, diagonal * y(v(1) * 64 + column))), x(row) * y(v(0))


def padded_convolution(taps=3):
    """The bias comes first, the loops nest in another order, and the taps are unrolled and guarded."""
    cell = v(0) + v(2) - 1
    padded = where(below(cell, 100), x(v(1) * 100 + cell), 0)
    program = Program(100, total(7, total(3, padded * y(v(1) * 3 + v(2)))) + y(21))
    result = y(21)
    for tap in range(taps):
        cell = v(0) + tap - 1
        before = program.store(1, result)(v(0))
        after = program.loop(1, 7, before, lambda so_far: so_far + x(v(1) * 100 + cell) * y(v(1) * 3 + tap))  # noqa: B023
        result = where(below(cell, 100), after, before)
    return program, result


def padded_max_pool():
    row, column = v(0) // 10 + v(1) - 1, v(0) % 10 + v(2) - 1
    inside = And(below(row, 10), below(column, 10))
    program = Program(100, greatest(3, greatest(3, where(inside, x(row * 10 + column), -math.inf))))
    result = f32(-FLT_MAX)
    for tap in range(9):
        row, column = v(0) // 10 + tap // 3 - 1, v(0) % 10 + tap % 3 - 1
        before = program.store(1, result)(v(0))
        result = where(And(below(row, 10), below(column, 10)), maximum(before, x(row * 10 + column)), before)
    return program, result


def softmax(start=-1e20, logarithm=False):
    """A start that the inputs can pass shifts by something other than the maximum, which cancels."""
    row, cell = v(0) // COLUMNS, v(0) * COLUMNS + v(1)
    shifted = x(v(0)) - read(2, row)
    output = shifted - log(read(3, row)) if logarithm else exp(shifted) / read(3, row)
    program = Program(
        ROWS * COLUMNS, greatest(COLUMNS, x(cell)), total(COLUMNS, exp(x(cell) - read(2, v(0)))), output
    )
    peak = row_reduction(program, maximum, f32(start), x)
    denominator = row_reduction(program, operator.add, 0, lambda cell: exp(x(cell) - peak(v(0))))
    shifted = x(v(0)) - peak(row)
    return program, shifted - log(denominator(row)) if logarithm else exp(shifted) * (1 / denominator(row))


def one_pass_norm(divisor=COLUMNS, clamped=False):
    row, cell = v(0) // COLUMNS, v(0) * COLUMNS + v(1)
    centred = x(cell) - read(2, v(0))
    output = (x(v(0)) - read(2, row)) * rsqrt(read(3, row) + 1e-5)
    statistics = total(COLUMNS, x(cell)) / COLUMNS, total(COLUMNS, centred * centred) / COLUMNS
    program = Program(ROWS * COLUMNS, *statistics, output)
    mean = row_reduction(program, operator.add, 0, x)(row) / COLUMNS
    variance = (
        row_reduction(program, operator.add, 0, lambda cell: x(cell) * x(cell))(row) / divisor - mean * mean
    )
    return program, (x(v(0)) - mean) * rsqrt((maximum(variance, 0) if clamped else variance) + f32(1e-5))


def running_sum():
    program = Program(COLUMNS, total(v(0) + 1, x(v(1))))
    return program, program.loop(1, v(0), 0, lambda so_far: so_far + x(v(1))) + x(v(0))


def twin_registers(offset=0):
    program = Program(1, total(COLUMNS, x(v(1))))
    return program, program.loop(1, COLUMNS, 0, lambda s: s + x(v(1)), twin=lambda s: s + x(v(1) + offset))


def butterfly(levels=(4, 2, 1)):
    """Every lane ends with the total. Its own value is in a register, and its partner's in an array."""
    program = Program(ROWS * 8, total(8, x(v(0) // 8 * 8 + v(1))))
    value = x(v(0))
    for distance in levels:
        partner = v(0) + distance - v(0) // distance % 2 * 2 * distance
        value = value + program.store(1, value)(partner)
    return program, value


def block_scan(levels=(1, 2, 4, 8)):
    program = Program(16, total(v(0) + 1, x(v(1))))
    level = program.store(1, x(v(0)))
    for distance in levels:
        level = program.store(1, level(v(0)) + where(Le(ix(distance), ix(v(0))), level(v(0) - distance), 0))
    return program, level(v(0))


def two_rows_per_thread(second=1):
    program = Program(ROWS, total(COLUMNS, x(v(0) * COLUMNS + v(1))))
    stores = []
    for row in (v(0) * 2, v(0) * 2 + second):
        stores.append(
            program.store(2, program.loop(2, COLUMNS, 0, lambda s, row=row: s + x(row * COLUMNS + v(2))))
        )
    return program, where(Eq(ix(v(0) % 2), ix(0)), stores[0](v(0) // 2, 0), stores[1](v(0) // 2, 0))


RIGHT = {
    "butterfly": butterfly,
    "block_scan": block_scan,
    "two_rows_per_thread": two_rows_per_thread,
    "twin_registers": twin_registers,
    "row_sum": row_sum,
    "row_mean": row_mean,
    "row_max": row_max,
    "max_from_first_term": max_from_first_term,
    "tiled_matmul": tiled_matmul,
    "diagonal_matmul": diagonal_matmul,
    "padded_convolution": padded_convolution,
    "padded_max_pool": padded_max_pool,
    "softmax": lambda: softmax(-FLT_MAX),
    "shifted_softmax": softmax,
    "shifted_log_softmax": lambda: softmax(logarithm=True),
    "one_pass_norm": one_pass_norm,
    "clamped_one_pass_norm": lambda: one_pass_norm(clamped=True),
    "running_sum": running_sum,
}

WRONG = {
    "butterfly_repeats_a_level": lambda: butterfly((4, 2, 2)),
    "scan_too_short": lambda: block_scan((1, 2, 4)),
    "same_row_twice": lambda: two_rows_per_thread(second=0),
    "twins_differ": lambda: twin_registers(offset=1),
    "last_column_left_out": lambda: row_sum(columns=COLUMNS - 1),
    "one_column_too_many": lambda: row_sum(columns=COLUMNS + 1),
    "threads_overlap": lambda: row_sum(stride=THREADS - 1),
    "tree_too_short": lambda: row_sum(width=THREADS // 2),
    "sum_from_one": lambda: row_sum(start=1),
    "max_from_zero": lambda: row_max(start=0),
    "max_from_a_start_that_inputs_pass": lambda: row_max(start=-1e19),
    "last_tile_left_out": lambda: tiled_matmul(tiles=9),
    "padded_with_ones": lambda: tiled_matmul(padding=1),
    "transposed": lambda: tiled_matmul(transposed=True),
    "tap_left_out": lambda: padded_convolution(taps=2),
    "wrong_divisor": lambda: one_pass_norm(divisor=COLUMNS - 1),
}


def proof_text(name, build):
    program, output = build()
    return program.lean(name, program.prove(output))


def test_lean_accepts_right_reductions():
    parts = [proof_text(name, build) for name, build in RIGHT.items()]
    assert run_lean(lean_file(parts), Deadline.after(900)) == ""


@pytest.mark.parametrize("name", WRONG)
def test_wrong_reductions_stay_open(name):
    program, output = WRONG[name]()
    with pytest.raises(OpenObligationError):
        program.prove(output)


@pytest.mark.parametrize(
    ("right", "wrong"), [("row_sum", "last_column_left_out"), ("tiled_matmul", "transposed")]
)
def test_lean_rejects_a_derivation_for_another_program(right, wrong):
    program, output = RIGHT[right]()
    equivalence = program.prove(output)
    faulty, output = WRONG[wrong]()
    with pytest.raises(OpenObligationError):
        faulty.prove(output)
    with pytest.raises(LeanError, match="decide"):
        run_lean(lean_file([faulty.lean("faulty", equivalence)]), Deadline.after(900))


def test_the_proof_does_not_grow_with_the_tensors():
    small, large = (proof_text("matmul", lambda size=size: tiled_matmul(size)) for size in (257, 40001))
    assert len(large.split()) <= 1.1 * len(small.split())
