"""Guesses which of the reference's terms a candidate's term is, from the cells that it reads."""

from collections import Counter
from collections.abc import Iterator

from kernlark.lang.index import Div, Eq, IfLe, Ix, Mod, Num, Var, in_range
from kernlark.lang.term import Apply2, Fold, Ite, Read, Term
from kernlark.prove.equivalence.derivation import MismatchError, Scope
from kernlark.prove.equivalence.fitting import atoms_in
from kernlark.prove.equivalence.pieces import INDEX, Choice, Leaf, Loop, Piece, Union
from kernlark.prove.equivalence.probes import Prober
from kernlark.prove.equivalence.terms import UNITS, arrays_in, operands, parts, rebind, subterms
from kernlark.prove.index import Affine, simplify, variables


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
        cells = [part.indices[0] for part in subterms(fold.body) if isinstance(part, Read)]
        atoms = [atom for cell in cells for atom in atoms_in(cell) if variables(atom) == {depth}]
        self._places = tuple(sorted({1, *[place for atom in atoms for place in places_of(atom)]}))
        self._prober = Prober(fold, depth, self._places)

    def piece(self, scope: Scope, term: Term) -> Piece:
        op = self._fold.op
        match term:
            case Ite(_, yes, no):
                return Choice(term, *map(self.piece, scope.of_parts(term), (yes, no)))
            case Fold(self._fold.op, _, count, body):
                return Loop(term, scope, self.piece(scope.enter(count), body), self._places)
            case Apply2(self._fold.op) if not self._is_one_term(term):
                return Union(term, tuple([self.piece(scope, operand) for operand in operands(op, term)]))
        if term == UNITS[op]:
            return Union(term, ())
        index, own = (
            self._index(scope, term),
            {array: cell for _, array, cell in _reads(term, scope.depth, 0)},
        )
        return Leaf(term, scope, index, tuple([(own[array], cell) for array, cell in self._reads]))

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
                # A clamp that a guard makes idle would hide the index's digits.
                is_clamped = any(isinstance(atom, IfLe) for atom in atoms_in(guess))
                return simplify(guess, scope.facts) if is_clamped else guess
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
        {1, *[place for atom, _ in moving.terms for place in places_of(atom) if place < count.value]}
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


def places_of(atom: Ix) -> list[int]:
    """The place values that a quotient or a remainder cuts at."""
    match atom:
        case Div(_, divisor) | Mod(Var(), divisor):
            return [divisor]
        case Mod(Div(_, divisor), modulus):
            return [divisor, divisor * modulus]
    return []


def _reads(term: Term, depth: int, level: int) -> Iterator[tuple[int, int, Ix]]:
    """Each cell that a term reads, after the number of folds around it. Their variables are set to zero."""
    if isinstance(term, Read):
        yield level, term.array, rebind(term.indices[0], {depth + inner: Num(0) for inner in range(level)})
    for part in parts(term):
        yield from _reads(part, depth, level + isinstance(term, Fold))
