"""The structure of a candidate's reduction, with the reference's index for each of its terms.

Everything here is a guess, which `cover.py` then proves.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice
from math import gcd
from operator import mod

from kernlark.errors import OpenObligationError
from kernlark.lang.index import NEVER, And, Cond, Div, Eq, Ix, Mod, Not, Num, Or, Var, in_range
from kernlark.lang.term import Apply2, Fold, Ite, Read, Term
from kernlark.prove.equivalence.derivation import MismatchError, Scope
from kernlark.prove.equivalence.fitting import SPARE_SAMPLES, Point, atoms_in, fitted, points
from kernlark.prove.equivalence.probes import Prober
from kernlark.prove.equivalence.terms import UNITS, arrays_in, first_variables, operands, parts, rebind
from kernlark.prove.index import Affine, evaluate, simplify, solve, variables

INDEX = 48
"""The variable that stands for the reference's index in guesses. It is above those of any scope."""

_MOST_ATOMS_SOLVED = 3


@dataclass(frozen=True)
class Leaf:
    term: Term
    scope: Scope
    index: Ix


@dataclass(frozen=True)
class Choice:
    term: Ite
    yes: "Piece"
    no: "Piece"


@dataclass(frozen=True)
class Loop:
    term: Fold
    scope: Scope
    body: "Piece"
    places: tuple[int, ...]
    """The place values of the digits that the reference's index has."""


@dataclass(frozen=True)
class Union:
    term: Term
    pieces: tuple["Piece", ...]


Piece = Leaf | Choice | Loop | Union


class Locator:
    """Finds the terms of one fold of the reference, which sits under `depth` variables."""

    def __init__(self, fold: Fold, depth: int) -> None:
        self._fold = fold
        self._arrays = arrays_in(fold.body)
        reads = [
            (level, array, rebind(index, {depth: Var(INDEX)}))
            for level, array, index in _reads(fold.body, depth + 1, 0)
            if depth in variables(index)
        ]
        nearest = min([level for level, _, _ in reads], default=0)
        self._reads = list(dict.fromkeys((array, index) for level, array, index in reads if level == nearest))
        atoms = [atom for _, index in self._reads for atom in atoms_in(index) if variables(atom) == {INDEX}]
        self._places = tuple(sorted({1, *[place for atom in atoms for place in _places(atom)]}))
        self._prober = Prober(fold, depth)

    def piece(self, scope: Scope, term: Term) -> Piece:
        op = self._fold.op
        match term:
            case Ite(_, yes, no):
                return Choice(term, *map(self.piece, scope.of_parts(term), (yes, no)))
            case Fold(self._fold.op, _, count, body):
                return Loop(term, scope, self.piece(scope.enter(count), body), self._places)
            case Apply2(self._fold.op) if not self._is_one_term(term):
                return Union(term, tuple([self.piece(scope, operand) for operand in operands(op, term)]))
        return Union(term, ()) if term == UNITS[op] else Leaf(term, scope, self._index(scope, term))

    def _is_one_term(self, term: Term) -> bool:
        """Each of the reference's terms may itself be a sum, as `mean + bias` is."""
        op, body = self._fold.op, self._fold.body
        while isinstance(body, Ite):
            body = body.yes
        ours, theirs = (Counter(map(arrays_in, operands(op, side))) for side in (term, body))
        return theirs.total() > 1 and ours == theirs

    def _index(self, scope: Scope, term: Term) -> Ix:
        if arrays_in(term) != self._arrays:
            raise MismatchError
        first, second = (self._by_reads, self._prober.index)[:: -1 if self._prober.is_needed else 1]
        try:
            return first(scope, term)
        except MismatchError:
            return second(scope, term)

    def _by_reads(self, scope: Scope, term: Term) -> Ix:
        """The index at which the reference reads what this term reads."""
        found = sorted(dict.fromkeys(_reads(term, scope.depth, 0)), key=lambda read: read[0])
        options = [
            (index, [cell for _, other, cell in found if other == array]) for array, index in self._reads
        ]
        for guess in self._guesses(scope, options):
            if all(
                any(scope.shows(Eq(rebind(index, {INDEX: guess}), cell)) for cell in cells)
                for index, cells in options
            ):
                return guess
        raise MismatchError

    def _guesses(self, scope: Scope, options: list[tuple[Ix, list[Ix]]]) -> Iterator[Ix]:
        for index, cells in options:
            form = Affine.of(index)
            stride = form.coefficient(Var(INDEX))
            rest = form - Affine.var(INDEX) * stride
            if stride and INDEX not in variables(rest.to_ix()):
                for cell in cells:
                    difference = Affine.of(scope.simplify((Affine.of(cell) - rest).to_ix()))
                    yield scope.simplify((difference // stride).to_ix())
        # A kernel that takes the same digits as the reference shows the number that it takes them from.
        for atom in dict.fromkeys(atom for _, cells in options for cell in cells for atom in atoms_in(cell)):
            if isinstance(atom, Div | Mod) and atom.divisor in self._places:
                yield atom.a
        for index, cells in options:
            for cell in cells:
                if (guess := _decoded(scope, index, cell, self._fold.count)) is not None:
                    yield guess


def _decoded(scope: Scope, index: Ix, cell: Ix, count: Ix) -> Ix | None:
    """Where `index` moves by a fixed step for each digit of `INDEX`, reads the digits off the cell."""
    form = Affine.of(index)
    moving = Affine(0, tuple([term for term in form.terms if INDEX in variables(term[0])]))
    if variables(moving.to_ix()) != {INDEX} or not isinstance(count, Num):
        return None
    places = sorted(
        {1, *[place for atom, _ in moving.terms for place in _places(atom) if place < count.value]}
    )
    at = {place: moving.substitute({INDEX: Affine(place)}).constant for place in (0, *places)}
    rest = Affine.of(scope.simplify((Affine.of(cell) - form + moving - at[0]).to_ix()))
    total = Affine()
    for step, place in sorted([(at[place] - at[0], place) for place in places], reverse=True):
        if step <= 0:
            return None
        whole = Affine(rest.constant // step, rest.split(step)[0].terms)
        for digit in (whole, whole + 1, whole - 1):
            if scope.shows(in_range((rest - digit * step).to_ix(), Num(step))):
                total, rest = total + digit * place, rest - digit * step
                break
        else:
            # One loop may run through several digits, as where two poolings are fused.
            digit, rest = (Affine.of(scope.simplify(part.to_ix())) for part in (rest // step, rest % step))
            total += digit * place
    return total.to_ix()


def _places(atom: Ix) -> list[int]:
    """The place values that a quotient or a remainder cuts at."""
    match atom:
        case Div(_, divisor) | Mod(Var(), divisor):
            return [divisor]
        case Mod(Div(_, divisor), modulus):
            return [divisor, divisor * modulus]
    return []


def _solutions(scope: Scope, constraints: list[Cond], unknowns: list[int]) -> Iterator[Ix]:
    """Guesses for the first unknown."""
    try:
        cases = solve(scope.facts, constraints, unknowns)
    except OpenObligationError:
        return
    yield from (values[0] for _, values in cases)


def _reads(term: Term, depth: int, level: int) -> Iterator[tuple[int, int, Ix]]:
    """Each cell that a term reads, after the number of folds around it. Their variables are set to zero."""
    if isinstance(term, Read):
        yield level, term.array, rebind(term.indices[0], {depth + inner: Num(0) for inner in range(level)})
    for part in parts(term):
        yield from _reads(part, depth, level + isinstance(term, Fold))


def leaves(piece: Piece, loops: tuple[Loop, ...] = ()) -> Iterator[tuple[Leaf, tuple[Loop, ...]]]:
    """Each leaf, with the loops around it inside the piece."""
    match piece:
        case Leaf():
            yield piece, loops
        case Choice(_, yes, no):
            yield from leaves(yes, loops)
            yield from leaves(no, loops)
        case Loop(_, _, body):
            yield from leaves(body, (*loops, piece))
        case Union(_, pieces):
            for inner in pieces:
                yield from leaves(inner, loops)


def membership(piece: Piece) -> Cond:
    """Holds where the piece has the term of index `INDEX`."""
    match piece:
        case Leaf(_, _, index):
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
    guess = _digit(counter, found)
    if guess is not None and all(
        evaluate(guess, point) == point[counter] for point in islice(_with_indices(leaf), SPARE_SAMPLES)
    ):
        return guess
    features = [*[Div(Var(INDEX), place) for place in loop.places], *first_variables(counter)]
    features += [atom for atom in dict.fromkeys(atoms_in(leaf.index)) if max(variables(atom)) < counter]
    with suppress(MismatchError):
        wanted = len(features) + SPARE_SAMPLES
        each = [islice(_with_indices(other), wanted) for other, _ in found]
        return fitted(features, [(point, point[counter]) for point in chain(*each)])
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


def _digit(counter: int, found: list[tuple[Leaf, tuple[Loop, ...]]]) -> Ix | None:
    """Reads the counter as one digit of the index, if every leaf's index is linear in the counters."""
    stride = Affine.of(found[0][0].index).coefficient(Var(counter))
    sign, stride = (1, stride) if stride > 0 else (-1, -stride)
    starts, larger = [], set()
    for leaf, loops in found:
        form = Affine.of(leaf.index) * sign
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
    position = reduce(mod, [*steps, *filter(None, [spacing])], Affine.var(INDEX) * sign - base)
    return (position // stride).to_ix()


def extent(scope: Scope, piece: Piece) -> tuple[Affine, Affine] | None:
    """The least and the greatest index of the piece, if they are evident."""
    ends = []
    for leaf, loops in leaves(piece):
        for sign in (-1, 1):
            form = Affine.of(leaf.index)
            for loop in reversed(loops):
                counter = loop.scope.depth
                last = form.coefficient(Var(counter)) * sign > 0
                form = form.substitute({counter: Affine.of(loop.term.count) - 1 if last else Affine()})
            ends.append(Affine.of(simplify(form.to_ix(), scope.ranges)))
    if not ends or any(end.terms != ends[0].terms for end in ends):
        return None
    return min(ends, key=lambda end: end.constant), max(ends, key=lambda end: end.constant)
