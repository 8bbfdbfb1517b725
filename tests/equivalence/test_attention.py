"""Online softmax with rescaled sums, masks by minus infinity, and contractions over a warp's fragments."""

import math

import pytest
from dataflow_programs import Program, below, f32, fold, ix, lean_file, read, v, where, x, y

from kernlark.certificate.statement import reading_departure
from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError
from kernlark.lang.index import Le
from kernlark.lang.term import Binary, Unary
from kernlark.toolchain.lean import run_lean
from kernlark.translate.operators.scalars import function, maximum

exp, exp2 = function(Unary.EXP), function(Unary.EXP2)

LENGTH, TILE = 64, 8
LOG2_E = 1 / math.log(2)


def total(count, body, start=0):
    return fold(Binary.ADD, start, count, body)


def greatest(count, body):
    return fold(Binary.MAX, -math.inf, count, body)


def masked(row, column, score):
    return where(Le(ix(column), ix(row)), score, -math.inf)


def causal_attention():
    """The scores are given, and each value is one number."""
    scores = masked(v(0) // LENGTH, v(0) % LENGTH, x(v(0)) / 4)
    weight = exp(read(2, v(0) * LENGTH + v(1)) - read(3, v(0)))
    peak, output = greatest(LENGTH, read(2, v(0) * LENGTH + v(1))), weight / read(4, v(0)) * y(v(1))
    return Program(LENGTH, scores, peak, total(LENGTH, weight), total(LENGTH, output))


def flash(factor=LOG2_E / 4, ahead=0, rescaled=(True, True), turns=1, stale=False):
    program, row, column = causal_attention(), v(0), v(1) * TILE + v(2)
    score = masked(row + ahead, column, x(row * LENGTH + column))

    def turn(peak, *sums):
        top = maximum(peak, greatest(TILE, score))
        shift = program.store(2, peak if stale else top)(row, v(1))
        weight, rescale = exp2(score * f32(factor) - shift * f32(factor)), exp2((peak - top) * f32(factor))
        starts = [own * rescale if moves else own for own, moves in zip(sums, rescaled, strict=True)]
        return top, total(TILE, weight, starts[0]), total(TILE, weight * y(column), starts[1])

    _, weights, values = program.loops(1, row // TILE + turns, (-math.inf, 0, 0), turn, (below(row, LENGTH),))
    return program, values / weights


def flash_with_the_tiles_own_maxima(undone=True):
    program, row, column = causal_attention(), v(0), v(1) * TILE + v(2)
    score = masked(row, column, x(row * LENGTH + column) * f32(0.25))

    def turn(peak, weights, values):
        own = program.store(2, greatest(TILE, score))(row, v(1))
        top, weight = maximum(peak, own), exp(score - own)
        old, new = exp(peak - top), exp((own if undone else top) - top)
        return (
            top,
            weights * old + new * total(TILE, weight),
            values * old + new * total(TILE, weight * y(column)),
        )

    _, weights, values = program.loops(1, row // TILE + 1, (-math.inf, 0, 0), turn, (below(row, LENGTH),))
    return program, values / weights


def flash_in_pairs(shared=True):
    """Two threads share a row. The running maximum itself goes through their shuffle."""
    program, row, lane, column = causal_attention(), v(0), v(1), v(2) * 2 + v(1)
    score, facts = (
        masked(row, column, x(row * LENGTH + column) * f32(0.25)),
        (below(row, LENGTH), below(lane, 2)),
    )

    def turn(peak, weights, values):
        own = maximum(peak, score)
        offer = program.store(3, own)
        top = program.store(3, maximum(own, offer(row, 1 - lane, v(2))) if shared else own)(row, lane, v(2))
        rescale, weight = exp(peak - top), exp(score - top)
        return top, weights * rescale + weight, values * rescale + weight * y(column)

    _, *sums = program.loops(2, row // 2 + 1, (-math.inf, 0, 0), turn, facts)
    weights, values = (total(2, program.store(2, own, facts)(row, lane)) for own in sums)
    return program, values / weights


def padded_softmax(padding=-math.inf):
    cell = x(v(0) * 50 + v(1))
    output = exp(x(v(0)) - read(2, v(0) // 50)) / read(3, v(0) // 50)
    program = Program(500, greatest(50, cell), total(50, exp(cell - read(2, v(0)))), output)
    lane = where(below(v(1), 50), cell, padding)
    peak = program.store(1, greatest(64, lane))
    weights = program.store(1, total(64, exp(lane - peak(v(0)))))
    return program, exp(x(v(0)) - peak(v(0) // 50)) / weights(v(0) // 50)


def by_number(index, terms, first=0):
    if len(terms) == 1:
        return terms[0]
    return where(Le(ix(index), ix(first)), terms[0], by_number(index, terms[1:], first + 1))


def fragments(depths=(0, 1, 4, 5)):
    """A product of 16 by 16 and 16 by 4. Two lanes hold each row, four cells to a lane and instruction."""
    program = Program(64, total(16, x(v(0) // 4 * 16 + v(1)) * y(v(1) * 4 + v(0) % 4)))
    row, lane, k, sums = v(0), v(1), v(2), [0] * 4
    facts = (below(row, 16), below(lane, 2))
    for start in (0, 8):
        cells = [x(row * 16 + start + lane * 2 + depth) for depth in depths]
        offers = program.store(3, by_number(v(2), cells), (*facts, below(v(2), 4)))
        held = offers(row, k // 2 % 2, k // 4 * 2 + k % 2)
        sums = [
            program.store(2, total(8, held * y((start + k) * 4 + column), so_far), facts)(row, lane)
            for column, so_far in enumerate(sums)
        ]
    stores = [program.store(2, own, facts)(v(0) // 4, 0) for own in sums]
    return program, by_number(v(0) % 4, stores)


RIGHT = {
    "flash": flash,
    "tiles_own_maxima": flash_with_the_tiles_own_maxima,
    "in_pairs": flash_in_pairs,
    "padded_softmax": padded_softmax,
    "fragments": fragments,
}

WRONG = {
    "values_not_rescaled": lambda: flash(rescaled=(True, False)),
    "weights_not_rescaled": lambda: flash(rescaled=(False, True)),
    "mask_one_ahead": lambda: flash(ahead=1),
    "diagonal_tile_left_out": lambda: flash(turns=0),
    "shift_of_the_turn_before": lambda: flash(stale=True),
    "base_two_with_no_factor": lambda: flash(factor=0.25),
    "coarse_factor": lambda: flash(factor=1.4427 / 4),
    "tiles_own_maximum_kept": lambda: flash_with_the_tiles_own_maxima(undone=False),
    "maxima_not_shared": lambda: flash_in_pairs(shared=False),
    "padded_with_zeros": lambda: padded_softmax(padding=0),
    "fragment_in_another_order": lambda: fragments(depths=(0, 4, 1, 5)),
}


def test_lean_accepts_the_right_ones():
    parts = []
    for name, build in RIGHT.items():
        program, output = build()
        parts.append(program.lean(name, program.prove(output)))
    assert run_lean(lean_file(parts), Deadline.after(900)) == ""


@pytest.mark.parametrize("name", WRONG)
def test_wrong_ones_stay_open(name):
    program, output = WRONG[name]()
    with pytest.raises(OpenObligationError):
        program.prove(output)


def test_the_factor_of_exp2_is_a_departure():
    program, output = flash()
    (reading,) = program.prove(output).readings
    assert reading_departure(reading) == "the f32 constant 0.360673755 is read as 1/4 over log(2)"
