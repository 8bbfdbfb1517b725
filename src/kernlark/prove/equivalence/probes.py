"""Finds which of the reference's terms a candidate's term is, by trying it at sample points.

Where a term holds a whole convolution, no one read tells its place. But an input and the weight that it
is multiplied by do.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, product

from kernlark.lang.index import Div, Eq, Ix, Var, number
from kernlark.lang.term import Apply2, Binary, Fold, Read, Term
from kernlark.prove.equivalence.derivation import MismatchError, Scope
from kernlark.prove.equivalence.fitting import SPARE_SAMPLES, Point, atoms_in, fitted, points
from kernlark.prove.equivalence.terms import first_variables, operands, parts, rebind, variables_in
from kernlark.prove.index import evaluate, interval, satisfy, variables

_TRIES_IN_A_TERM = 200
_MOST_SITES = 64


@dataclass(frozen=True)
class _Site:
    """Reads that are multiplied together, by array, and the number of maxima and minima around them."""

    scope: Scope
    reads: tuple[Read, ...]
    extrema: int
    counts: tuple[Ix, ...]
    """Of the folds around them."""

    @property
    def arrays(self) -> list[int]:
        return [read.array for read in self.reads]


class Prober:
    """The fold is the reference's, and sits under `depth` variables. Its index has digits at the `places`."""

    def __init__(self, fold: Fold, depth: int, places: Sequence[int]) -> None:
        self._radices = sorted({high // low for low, high in pairwise(places)} - {1})
        self._depth = depth
        sites = _sites(Scope(depth, (), ()).enter(fold.count), fold.body)
        moving = [site for site in sites if any(depth in variables_in(read) for read in site.reads)]
        self._site = min(moving, key=lambda site: (-len(site.reads), site.extrema), default=None)

    @property
    def is_needed(self) -> bool:
        """The reads lie in an inner sum under a guard, so those of its first term may mean nothing."""
        site = self._site
        return bool(
            site
            and len(site.reads) > 1
            and site.scope.depth > self._depth + 1
            and site.scope.facts != site.scope.ranges
        )

    def index(self, scope: Scope, term: Term) -> Ix:
        if self._site is None:
            raise MismatchError
        alike = [
            site for site in _sites(Scope(scope.depth, (), ()), term) if site.arrays == self._site.arrays
        ]
        fewest = min([site.extrema for site in alike], default=0)
        sites = [site for site in alike if site.extrema == fewest][:_MOST_SITES]
        if not sites:
            raise MismatchError
        atoms = [atom for read in sites[0].reads for atom in atoms_in(read.indices[0])]
        atoms += [
            atom
            for read in self._site.reads
            for atom in atoms_in(read.indices[0])
            if max(variables(atom)) < self._depth
        ]
        features = [
            *first_variables(scope.depth),
            *[atom for atom in dict.fromkeys(atoms) if max(variables(atom)) < scope.depth],
        ]
        # One loop may run through several digits, as where two poolings are fused.
        features += [
            Div(Var(position), radix)
            for position, radix in product(range(self._depth, scope.depth), self._radices)
            if (interval(Var(position), scope.facts)[1] or 0) >= radix
        ]
        samples = islice(self._samples(self._site, scope, sites), len(features) + SPARE_SAMPLES)
        return scope.simplify(fitted(features, list(samples)))

    def _samples(self, theirs: _Site, scope: Scope, sites: list[_Site]) -> Iterator[tuple[Point, int]]:
        generator = random.Random(0)
        for point in points(scope):
            if cells := _cells(generator, point, sites):
                outer = {position: number(value) for position, value in enumerate(point[: self._depth])}
                same = [
                    Eq(read.indices[0], number(cell)) for read, cell in zip(theirs.reads, cells, strict=True)
                ]
                model = satisfy([rebind(fact, outer) for fact in (*theirs.scope.facts, *same)])
                if model is None:
                    return
                yield point, evaluate(Var(self._depth), model)


def _cells(generator: random.Random, point: Point, sites: list[_Site]) -> list[int] | None:
    """The cells of some product that the term works out at this point."""
    for _ in range(_TRIES_IN_A_TERM):
        site, inner = generator.choice(sites), point
        for count in site.counts:
            inner = (*inner, generator.randrange(max(evaluate(count, inner), 1)))
        if all(evaluate(fact, inner) for fact in site.scope.facts):
            return [evaluate(read.indices[0], inner) for read in site.reads]
    return None


def _sites(scope: Scope, term: Term, extrema: int = 0, counts: tuple[Ix, ...] = ()) -> Iterator[_Site]:
    reads = [factor for factor in operands(Binary.MUL, term) if isinstance(factor, Read)]
    if isinstance(term, Read) or len({read.array for read in reads}) > 1:
        yield _Site(scope, tuple(sorted(reads, key=lambda read: read.array)), extrema, counts)
        return
    extrema += isinstance(term, Apply2 | Fold) and term.op in (Binary.MAX, Binary.MIN)
    for inner, part in zip(scope.of_parts(term), parts(term), strict=True):
        entered = (term.count,) if isinstance(term, Fold) and inner != scope else ()
        yield from _sites(inner, part, extrema, (*counts, *entered))
