"""Guesses which piece of a reduction, and which turn of a loop, has each of the reference's terms."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import chain, islice
from math import gcd
from operator import mod

from kernlark.errors import OpenObligationError
from kernlark.lang.index import NEVER, And, Cond, Div, Eq, Ix, Not, Num, Or, Var, in_range
from kernlark.lang.term import Ite
from kernlark.prove.equivalence.derivation import MismatchError, Scope
from kernlark.prove.equivalence.fitting import SPARE_SAMPLES, Point, atoms_in, fitted, points
from kernlark.prove.equivalence.pieces import INDEX, Choice, Leaf, Loop, Piece, Union, leaves
from kernlark.prove.equivalence.terms import first_variables, rebind
from kernlark.prove.index import Affine, evaluate, solve, variables

_MOST_ATOMS_SOLVED = 3

Found = list[tuple[Leaf, tuple[Loop, ...]]]


def membership(piece: Piece) -> Cond:
    """Holds where the piece has the term of index `INDEX`."""
    match piece:
        case Leaf(index=index):
            return Eq(Var(INDEX), index)
        case Choice(Ite(condition), yes, no):
            return _any(
                [
                    And(side, inner)
                    for side, arm in ((condition, yes), (Not(condition), no))
                    if (inner := membership(arm)) != NEVER
                ]
            )
        case Loop(fold, scope, body):
            iteration = owner(piece)
            return And(in_range(iteration, fold.count), rebind(membership(body), {scope.depth: iteration}))
        case Union(_, pieces):
            return _any(list(map(membership, pieces)))


def _any(conditions: list[Cond]) -> Cond:
    return reduce(Or, conditions) if conditions else NEVER


def owner(loop: Loop) -> Ix:
    """The iteration that has the term of index `INDEX`."""
    found = list(leaves(loop))
    if not found:
        return Num(0)
    leaf, loops = found[0]
    counter = loop.scope.depth
    if (guess := _confirmed(counter, found, [other.index for other, _ in found], Var(INDEX))) is not None:
        return guess
    features = [*[Div(Var(INDEX), place) for place in loop.places], *first_variables(counter)]
    features += [atom for atom in dict.fromkeys(atoms_in(leaf.index)) if max(variables(atom)) < counter]
    with suppress(MismatchError):
        wanted = len(features) + SPARE_SAMPLES
        each = [islice(_with_indices(other), wanted) for other, _ in found]
        return fitted(features, [(point, point[counter]) for point in chain(*each)])
    # A thread that scatters is told by the cell that it reads.
    for position, (_, cell) in enumerate(leaf.cells):
        keys = [other.cells[position][0] for other, _ in found]
        if (guess := _confirmed(counter, found, keys, cell)) is not None:
            return guess
    # The symbolic search has no bound on its time, and takes minutes over an index of many digits.
    if len(set(atoms_in(leaf.index))) > _MOST_ATOMS_SOLVED:
        raise MismatchError
    counters = [inner.scope.depth for inner in loops]
    constraints = [fact for fact in leaf.scope.facts if not variables(fact).isdisjoint(counters)]
    for guess in _solutions(loop.scope, [Eq(Var(INDEX), leaf.index), *constraints], counters):
        return guess
    raise MismatchError


def _with_indices(leaf: Leaf) -> Iterator[Point]:
    """Sample points of the leaf, with its index as the value of `INDEX`."""
    for point in points(leaf.scope):
        yield (*point, *[0] * (INDEX - len(point)), evaluate(leaf.index, point))


def _confirmed(counter: int, found: Found, keys: list[Ix], number: Ix) -> Ix | None:
    guess = _digit(counter, found, keys, number)
    samples = islice(_with_indices(found[0][0]), SPARE_SAMPLES)
    return guess if guess and all(evaluate(guess, point) == point[counter] for point in samples) else None


def _digit(counter: int, found: Found, keys: list[Ix], number: Ix) -> Ix | None:
    """Reads the counter as one digit of a number, which each leaf's key gives as linear in the counters."""
    stride = Affine.of(keys[0]).coefficient(Var(counter))
    sign, stride = (1, stride) if stride > 0 else (-1, -stride)
    starts, larger = [], set()
    for key, (_, loops) in zip(keys, found, strict=True):
        form = Affine.of(key) * sign
        if not stride or form.coefficient(Var(counter)) != stride:
            return None
        for loop in reversed(loops):
            step = form.coefficient(Var(loop.scope.depth))
            form -= Affine.var(loop.scope.depth) * step
            if step < 0:
                form += (Affine.of(loop.term.count) - 1) * step
            if abs(step) > stride:
                larger.add(abs(step))
        starts.append(form)
    if any(
        start.terms != starts[0].terms or max(variables(start.to_ix()), default=-1) >= counter
        for start in starts
    ):
        return None
    base = min(starts, key=lambda start: start.constant)
    steps = sorted(larger, reverse=True)
    offsets = [reduce(mod, steps, (start - base).constant) for start in starts]
    spacing = gcd(*[offset // stride * stride for offset in offsets])
    position = reduce(mod, [*steps, *filter(None, [spacing])], Affine.of(number) * sign - base)
    return (position // stride).to_ix()


def _solutions(scope: Scope, constraints: list[Cond], unknowns: list[int]) -> Iterator[Ix]:
    """Guesses for the first unknown."""
    try:
        cases = solve(scope.facts, constraints, unknowns)
    except OpenObligationError:
        return
    yield from (values[0] for _, values in cases)
