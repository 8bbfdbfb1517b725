"""Matches the cells of a register tile with the reference all at once.

Expanded, the stores of a tile differ only in their indices, which are one function of the cell that each
fills. Written over the digits of that cell they are one term, and one lemma serves them all.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise

from kernlark.lang.index import Ix, Num, Var, in_range
from kernlark.lang.term import Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Lemma, MismatchError, Rewrite, Scope
from kernlark.prove.equivalence.fitting import atoms_in, coefficients
from kernlark.prove.equivalence.lemmas import lemma_of, use
from kernlark.prove.equivalence.locate import places_of
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.spelling import Speller, samples, spelt
from kernlark.prove.equivalence.terms import (
    first_variables,
    has_fold,
    instantiate,
    parts,
    subterms,
    with_parts,
)
from kernlark.prove.index import Affine, evaluate, variables

# Each wrong guess costs a whole match.
_MOST_FAILURES = 2

Derive = Callable[[Scope, Term, Term], Rewrite]
Expand = Callable[[Scope, Term], Rewrite]


class Tiles:
    def __init__(self, setting: Setting, derive: Derive, reference: Expand, candidate: Expand) -> None:
        self._setting = setting
        self._speller = Speller(setting)
        self._derive = derive
        self._reference = reference
        self._candidate = candidate
        self._reads = cache(self._reads_of)
        self._failures = 0
        self._general = cache(self._general_lemma)

    def __call__(self, cells: int, scope: Scope, expected: Term, store: Term) -> Rewrite:
        """Rewrites a read of the reference's array, which has so many `cells`, upwards to the store."""
        assert isinstance(expected, Read)
        expanded = self._candidate(scope, store)
        if has_fold(expanded.after) and self._failures < _MOST_FAILURES:
            with suppress(MismatchError):
                return self._by_lemma(cells, scope, expected, expanded.after).then(expanded.reversed())
        return self._derive(scope, expected, expanded.after).then(expanded.reversed())

    def _by_lemma(self, cells: int, scope: Scope, expected: Read, term: Term) -> Rewrite:
        places, cell = self._places(expected.array, cells), Affine.of(expected.indices[0])
        counts = [*[high // low for low, high in pairwise(places)], -(-cells // places[-1])]
        digits = [
            self._speller.short(scope, Affine.of(scope.simplify((cell // place % count).to_ix()))).to_ix()
            for place, count in zip(places, counts, strict=True)
        ]
        general = _over(scope, digits, counts, term)
        for position, digit in enumerate(digits):
            if isinstance(digit, Num):
                # A digit that is fixed in one store moves each read as it moves the reference's.
                reads = self._reads(expected.array, cells)
                strides = {
                    read.array: evaluate(read.indices[0], (places[position],)) - evaluate(read.indices[0], ())
                    for read in reads
                }
                general = _moved(general, Affine.var(position) - digit.value, strides)
        lemma = self._general(expected.array, places, tuple(counts), general)
        if not (lemma and self._setting.proves(scope, laws.all_of(lemma.equation.facts, digits))):
            raise MismatchError
        used = use(scope, lemma, tuple(digits))
        respelt = self._speller.respelt
        return respelt(scope, expected, used.before).then(used).then(respelt(scope, used.after, term))

    def _reads_of(self, array: int, cells: int) -> list[Read]:
        """What the reference reads for the cell that is variable 0."""
        term = self._reference(Scope(0, (), ()).enter(Num(cells)), Read(array, (Var(0),))).after
        return [part for part in subterms(term) if isinstance(part, Read)]

    def _places(self, array: int, cells: int) -> tuple[int, ...]:
        """The place values at which the reference cuts the number of a cell."""
        reads = self._reads(array, cells)
        atoms = [atom for read in reads for atom in atoms_in(read.indices[0]) if variables(atom) == {0}]
        places = [1]
        for place in sorted({place for atom in atoms for place in places_of(atom)}):
            if place % places[-1] == 0 and places[-1] < place < cells:
                places.append(place)
        return tuple(places)

    def _general_lemma(
        self, array: int, places: tuple[int, ...], counts: tuple[int, ...], term: Term
    ) -> Lemma | None:
        facts = tuple([in_range(Var(position), Num(count)) for position, count in enumerate(counts)])
        cell = Affine.sum([(Affine.var(position), place) for position, place in enumerate(places)])
        try:
            return lemma_of(
                Scope(len(counts), facts, facts), self._derive, (Read(array, (cell.to_ix(),)), term)
            )
        except MismatchError:
            self._failures += 1
            return None


def _moved(term: Term, change: Affine, strides: Mapping[int, int]) -> Term:
    if isinstance(term, Read) and strides.get(term.array):
        return Read(term.array, ((Affine.of(term.indices[0]) + change * strides[term.array]).to_ix(),))
    return with_parts(term, [_moved(part, change, strides) for part in parts(term)])


def _over(scope: Scope, digits: Sequence[Ix], counts: Sequence[int], term: Term) -> Term:
    """Guesses the term over variables for the digits. A block's rows show as a quotient of one."""
    depth, count = scope.depth, len(digits)
    features = [(position, 0) for position in range(count)]
    features += [
        (position, shift)
        for position in range(count)
        for shift in reversed(range(1, (counts[position] - 1).bit_length()))
    ]
    rows = [
        ([values[position] >> shift for position, shift in features], point)
        for point in samples(scope)
        for values in [[evaluate(digit, point) for digit in digits]]
    ]

    @cache
    def fitted(form: Affine) -> Affine:
        index = form.to_ix()
        constant, *weights = coefficients([[*row, evaluate(index, point)] for row, point in rows])
        quotients = [Affine.var(depth + position) // (1 << shift) for position, shift in features]
        return Affine.sum(zip(quotients, weights, strict=True), constant)

    def respell(_: Scope, forms: Sequence[Affine]) -> Affine:
        (form,) = forms
        outer = Affine(0, tuple([term for term in form.terms if min(variables(term[0])) < depth]))
        if max(variables(outer.to_ix()), default=-1) >= depth:
            raise MismatchError
        return form - outer + fitted(outer)

    moved = spelt(
        Scope(depth + count, (), ()), [instantiate(term, depth + count, first_variables(depth))], respell
    )
    return instantiate(moved, count, (*[Num(0)] * depth, *first_variables(count)))
