"""Guesses an index expression from its values at sample points."""

import random
from collections.abc import Iterator, Sequence
from math import lcm

from flint import fmpq_mat

from kernlark.lang.index import Ix, Var
from kernlark.prove.equivalence.derivation import MismatchError, Scope
from kernlark.prove.index import Affine, evaluate, interval, variables

Point = tuple[int, ...]

SPARE_SAMPLES = 8
_TRIES = 8000
_TRIES_FOR_A_VARIABLE = 200


def points(scope: Scope) -> Iterator[Point]:
    """Random values of the variables that satisfy the facts. They run out once too many tries have failed."""
    generator = random.Random(0)
    limits = [interval(Var(position), scope.facts) for position in range(scope.depth)]
    tests = [
        [fact for fact in scope.facts if max(variables(fact), default=0) == position]
        for position in range(scope.depth)
    ]
    point: Point = ()
    failures = 0
    for _ in range(_TRIES):
        if len(point) == scope.depth:
            yield point
            point = ()
            continue
        low, high = (limit or 0 for limit in limits[len(point)])
        longer = (*point, generator.randint(low, max(low, high)))
        if all(evaluate(fact, longer) for fact in tests[len(point)]):
            point, failures = longer, 0
        elif (failures := failures + 1) > min(_TRIES_FOR_A_VARIABLE, 2 * (high - low)):
            point, failures = (), 0


def fitted(features: Sequence[Ix], samples: Sequence[tuple[Point, int]]) -> Ix:
    """A linear function of the features, the earlier ones for choice, that gives each sample's value."""
    rows = [[1, *[evaluate(feature, point) for feature in features], value] for point, value in samples]
    if len(rows) < len(features) + SPARE_SAMPLES:
        raise MismatchError
    reduced, rank = fmpq_mat(rows).rref()
    solved = [(next(k for k, entry in enumerate(row) if entry), row[-1]) for row in reduced.tolist()[:rank]]
    if solved[-1][0] > len(features):
        raise MismatchError
    forms = [Affine(1), *map(Affine.of, features)]
    divisor = lcm(*[int(coefficient.q) for _, coefficient in solved])
    return (
        Affine.sum([(forms[k], int((coefficient * divisor).p)) for k, coefficient in solved]) // divisor
    ).to_ix()


def coefficients(rows: Sequence[Sequence[int]]) -> list[int]:
    """A constant and whole weights, with which the other entries of each row sum to its last."""
    if not rows or len(rows) < len(rows[0]) + SPARE_SAMPLES:
        raise MismatchError
    reduced, rank = fmpq_mat([[1, *row] for row in rows]).rref()
    weights, column = [0] * len(rows[0]), 0
    for row in range(rank):
        while not reduced[row, column]:
            column += 1
        weight = reduced[row, len(weights)]
        if column == len(weights) or weight.q != 1:
            raise MismatchError
        weights[column] = int(weight.p)
    return weights


def atoms_in(index: Ix) -> Iterator[Ix]:
    """The quotients, remainders and choices in an expression, the innermost first."""
    for atom, _ in Affine.of(index).terms:
        if not isinstance(atom, Var):
            for operand in atom.children():
                if not isinstance(operand, int):
                    yield from atoms_in(operand)
            yield atom
