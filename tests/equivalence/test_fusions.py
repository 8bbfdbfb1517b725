"""Several operators in a row: buffers between steps, reductions inside reductions, and sums that swap."""

import math

import pytest
from dataflow_programs import Program, below, f32, fold, ix, lean_file, read, v, where, x, y

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError
from kernlark.lang.index import And, Eq, Le
from kernlark.lang.term import Binary, OfIndex, Unary
from kernlark.toolchain.lean import run_lean
from kernlark.translate.operators.scalars import Scalar, function, maximum

exp, tanh, rsqrt = map(function, [Unary.EXP, Unary.TANH, Unary.RSQRT])

ROWS, WIDTH, CHANNELS = 6, 40, 5


def total(count, body):
    return fold(Binary.ADD, 0, count, body)


def greatest(count, body):
    return fold(Binary.MAX, -math.inf, count, body)


def summed(program, depth, count, body, start=0):
    return program.loop(depth, count, start, lambda so_far: so_far + body)


def linear(cell, k):
    return x(cell // WIDTH * 64 + k) * y(cell % WIDTH * 64 + k)


def normalisation(source):
    """The reference's arrays after `source`: each row's mean and variance, and the normalised rows."""
    cell = read(source, v(0) * WIDTH + v(1))
    centred = cell - read(source + 1, v(0))
    output = (read(source, v(0)) - read(source + 1, v(0) // WIDTH)) * rsqrt(
        read(source + 2, v(0) // WIDTH) + 1e-5
    )
    return total(WIDTH, cell) / WIDTH, total(WIDTH, centred * centred) / WIDTH, output


def linear_then_norm(activation=tanh, shift=0):
    """The first launch's buffer is the reference's second array."""
    program = Program(ROWS * WIDTH, total(64, linear(v(0), v(1))), tanh(read(2, v(0))), *normalisation(3))
    hidden = program.buffer(ROWS * WIDTH, activation(summed(program, 1, 64, linear(v(0), v(1)))))
    cell = hidden(v(0) // WIDTH * WIDTH + v(1) + shift)
    mean = summed(program, 1, WIDTH, cell) / WIDTH
    variance = summed(program, 1, WIDTH, cell * cell) / WIDTH - mean * mean
    return program, (hidden(v(0)) - mean) * rsqrt(variance + f32(1e-5))


def mean_of_norm():
    """The mean of half a normalised row comes from sums of the row as it was."""
    half = WIDTH // 2
    output = total(half, read(5, v(0) * half + v(1))) / half
    program = Program(ROWS * 2, tanh(x(v(0))), *normalisation(2), output)
    cell = tanh(x(v(0) // 2 * WIDTH + v(1)))
    mean = summed(program, 1, WIDTH, cell) / WIDTH
    variance = maximum(summed(program, 1, WIDTH, cell * cell) / WIDTH - mean * mean, 0)
    own = summed(program, 1, half, tanh(x(v(0) * half + v(1)))) / half
    return program, (own - mean) * rsqrt(variance + f32(1e-5))


def means_with_biases(bias=1):
    means = total(WIDTH, x(v(0) * WIDTH + v(1))) / WIDTH
    program = Program(ROWS, means, total(CHANNELS, read(2, v(0) * CHANNELS + v(1)) + y(v(1))))
    mean = summed(program, 2, WIDTH, x((v(0) * CHANNELS + v(1)) * WIDTH + v(2))) / WIDTH
    return program, summed(program, 1, CHANNELS, mean + y(v(1) * bias))


def two_average_pools(divisor=6):
    pools = total(2, x(v(0) * 2 + v(1))) / 2, total(3, read(2, v(0) * 3 + v(1))) / 3
    program = Program(WIDTH, *pools)
    return program, summed(program, 1, 6, x(v(0) * 6 + v(1))) / divisor


def sum_of_linear(outputs=WIDTH):
    """The weights are summed first."""
    program = Program(ROWS, total(64, linear(v(0), v(1))), total(WIDTH, read(2, v(0) * WIDTH + v(1))))
    weights = program.buffer(64, summed(program, 1, outputs, y(v(1) * 64 + v(0))))
    return program, summed(program, 1, 64, x(v(0) * 64 + v(1)) * weights(v(1)))


def transposed(row, position, channel, tap, stride, padding):
    """One term of a transposed convolution of three taps, over rows of `WIDTH` inputs."""
    scaled = position + padding - tap
    exists = And(And(Le(ix(0), ix(scaled)), below(scaled // stride, WIDTH)), Eq(ix(scaled % stride), ix(0)))
    return where(exists, x((row * CHANNELS + channel) * WIDTH + scaled // stride) * y(channel * 3 + tap), 0)


def mean_of_transposed_convolution(padding=0):
    """With no padding, each input meets each tap once."""
    length = WIDTH * 2 + 1 - 2 * padding
    term = transposed(v(0) // length, v(0) % length, v(1), v(2), 2, padding)
    program = Program(
        ROWS, total(CHANNELS, total(3, term)), total(length, read(2, v(0) * length + v(1))) / length
    )
    inputs = summed(program, 2, WIDTH, x((v(0) * CHANNELS + v(1)) * WIDTH + v(2)))
    weights = summed(program, 2, 3, y(v(1) * 3 + v(2)))
    return program, summed(program, 1, CHANNELS, inputs * weights * f32(1 / length))


def transposed_convolution_in_a_window(unrolled=False, last=3):
    """Neighbouring outputs read the same inputs, so one read does not tell them apart."""
    length = WIDTH * 2 - 1
    term = transposed(v(0) // length, v(0) % length, v(1), v(2), 2, 1)
    window = greatest(4, tanh(read(2, v(0) // 19 * length + v(0) % 19 * 4 + v(1))))
    program = Program(ROWS * 19, total(CHANNELS, total(3, term)), window)

    def output(depth, offset):
        term = transposed(v(0) // 19, v(0) % 19 * 4 + offset, v(depth + 1), v(depth), 2, 1)
        return tanh(summed(program, depth, 3, summed(program, depth + 1, CHANNELS, term)))

    if unrolled:
        return program, maximum(maximum(output(1, 0), output(1, 1)), maximum(output(1, 2), output(1, last)))
    value = output(2, v(1))
    return program, program.loop(1, last + 1, -math.inf, lambda best: maximum(best, value))


def two_max_pools(width=4):
    """Two poolings of two in a plane are one of four."""

    def pool(source, side):
        cell = v(0) // (side * side) * (4 * side * side) + (v(0) // side % side * 2 + v(1)) * 2 * side
        return greatest(2, greatest(2, read(source, cell + v(0) % side * 2 + v(2))))

    program = Program(ROWS * 9, tanh(x(v(0))), pool(2, 6), pool(3, 3))
    value = tanh(x(v(0) // 9 * 144 + (v(0) // 3 % 3 * 4 + v(1)) * 12 + v(0) % 3 * 4 + v(2)))
    row = program.loop(2, width, -math.inf, lambda best: maximum(best, value))
    return program, program.loop(1, 4, -math.inf, lambda best: maximum(best, row))


def scaled_after_pooling(scale=0.5):
    program = Program(ROWS, (x(v(0)) + y(v(0) // 4)) * scale, greatest(4, read(2, v(0) * 4 + v(1))))
    best = program.loop(1, 4, -math.inf, lambda best: maximum(best, x(v(0) * 4 + v(1))))
    return program, best * scale + y(v(0)) * scale


def welford(float_count=False, first_taken=False, stale_mean=False):
    program = Program(ROWS * WIDTH, tanh(x(v(0))), *normalisation(2))
    turns, row = WIDTH - first_taken, v(0) // WIDTH * WIDTH
    cell = tanh(x(row + v(1) + first_taken))
    count = Scalar(OfIndex(ix(v(1) + 1 + first_taken)))
    if float_count:
        count = read(summed(program, 1, turns, f32(1)).term.array, v(0), v(1)) + 1
    start = tanh(x(row)) if first_taken else 0
    mean = program.loop(1, turns, start, lambda old: old + (cell - old) / count)
    old = read(mean.term.array, v(0), v(1))
    new = old if stale_mean else old + (cell - old) / count
    variance = summed(program, 1, turns, (cell - old) * (cell - new)) / WIDTH
    return program, (tanh(x(v(0))) - mean) * rsqrt(variance + f32(1e-5))


def welford_in_another_order(width=7):
    """The deviations come first, with their factors swapped, and the mean multiplies by a reciprocal."""
    cell = x(v(0) * width + v(1))
    centred = cell - read(2, v(0))
    program = Program(ROWS, total(width, cell) / width, total(width, centred * centred))
    share, old = 1 / Scalar(OfIndex(ix(v(1) + 1))), read(program.next_array + 1, v(0), v(1))
    new = share * (cell - old) + old
    deviations = program.loop(1, width, 0, lambda so_far: (cell - new) * (cell - old) + so_far)
    program.loop(1, width, 0, lambda _: new)
    return program, deviations


def sum_kept_in_memory(last=3):
    """Three nested loops add to one cell, and each store reads the one before."""
    program = Program(ROWS, total(60, x(v(0) * 60 + v(1))))
    own = program.next_array

    def from_turn(position, turn, otherwise):
        return where(Le(ix(1), ix(v(position))), read(own, v(0), *turn), otherwise)

    earlier = from_turn(1, (v(1) - 1, 2, last), 0)
    earlier = from_turn(3, (v(1), v(2), v(3) - 1), from_turn(2, (v(1), v(2) - 1, 3), earlier))
    stores = program.store(4, earlier + x(v(0) * 60 + v(1) * 12 + v(2) * 4 + v(3)))
    return program, stores(v(0), 4, 2, 3)


def scattered_transposed_convolution(offset=1):
    """A thread has one input and adds to three outputs, so an atomic's total ranges over all threads."""
    term = transposed(v(0) // WIDTH, v(0) % WIDTH, v(1), v(2), 1, 1)
    program = Program(ROWS * WIDTH, total(CHANNELS, total(3, term)))
    thread, tap = v(1) * 8 + v(2), v(3)
    position = thread % WIDTH + tap - offset
    hit = And(below(position, WIDTH), Eq(ix(thread // (CHANNELS * WIDTH) * WIDTH + position), ix(v(0))))
    added = where(hit, x(thread) * y(thread // WIDTH % CHANNELS * 3 + tap), 0)
    return program, total(ROWS * CHANNELS * WIDTH // 8, total(8, total(3, added)))


RIGHT = {
    "scattered_transposed_convolution": scattered_transposed_convolution,
    "two_max_pools": two_max_pools,
    "scaled_after_pooling": scaled_after_pooling,
    "welford": welford,
    "welford_in_another_order": welford_in_another_order,
    "welford_with_a_float_count": lambda: welford(float_count=True),
    "welford_from_the_first_term": lambda: welford(first_taken=True),
    "sum_kept_in_memory": sum_kept_in_memory,
    "linear_then_norm": linear_then_norm,
    "mean_of_norm": mean_of_norm,
    "means_with_biases": means_with_biases,
    "two_average_pools": two_average_pools,
    "sum_of_linear": sum_of_linear,
    "mean_of_transposed_convolution": mean_of_transposed_convolution,
    "transposed_convolution_in_a_window": transposed_convolution_in_a_window,
    "unrolled_window": lambda: transposed_convolution_in_a_window(unrolled=True),
}

WRONG = {
    "scattered_one_cell_off": lambda: scattered_transposed_convolution(offset=0),
    "negated_after_pooling": lambda: scaled_after_pooling(scale=-0.5),
    "pool_too_narrow": lambda: two_max_pools(width=3),
    "welford_with_a_stale_mean": lambda: welford(stale_mean=True),
    "memory_read_one_turn_early": lambda: sum_kept_in_memory(last=2),
    "other_activation": lambda: linear_then_norm(activation=exp),
    "reads_past_the_buffer": lambda: linear_then_norm(shift=1),
    "other_biases": lambda: means_with_biases(bias=2),
    "wrong_divisor": lambda: two_average_pools(divisor=5),
    "last_output_left_out": lambda: sum_of_linear(outputs=WIDTH - 1),
    "padding_ignored": lambda: mean_of_transposed_convolution(padding=1),
    "window_too_short": lambda: transposed_convolution_in_a_window(last=2),
    "one_output_twice": lambda: transposed_convolution_in_a_window(unrolled=True, last=2),
}


@pytest.mark.parametrize("name", RIGHT)
def test_lean_accepts_right_fusions(name):
    program, output = RIGHT[name]()
    assert run_lean(lean_file([program.lean(name, program.prove(output))]), Deadline.after(900)) == ""


@pytest.mark.parametrize("name", WRONG)
def test_wrong_fusions_stay_open(name):
    program, output = WRONG[name]()
    with pytest.raises(OpenObligationError):
        program.prove(output)
