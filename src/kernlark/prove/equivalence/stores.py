"""Proves a result store by store, each in the variables of the thread that stores.

Where a thread stores several cells, its indices are linear in its own variables, but need nested
quotients and remainders in terms of the cell. The goals are far easier the first way.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from kernlark.errors import OpenObligationError
from kernlark.lang.index import NEVER, Ix
from kernlark.lang.term import Ite, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope
from kernlark.prove.equivalence.fitting import SPARE_SAMPLES, fitted, points
from kernlark.prove.equivalence.lemmas import lemma_of, use
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.spelling import in_bits, samples
from kernlark.prove.equivalence.terms import arrays_in, first_variables, instantiate
from kernlark.prove.index import evaluate, interval, substitute

_FEWEST_IN_A_TILE = 4


@dataclass(frozen=True)
class ByStores:
    setting: Setting
    derive: Callable[[Scope, Term, Term], Rewrite]
    kept: frozenset[int]
    """Buffers that are not to be unfolded."""
    tile: Callable[[int, Scope, Term, Term], Rewrite]
    """As `derive`, for one of many stores to a buffer of so many cells."""

    def __call__(self, scope: Scope, expected: Term, term: Term) -> Rewrite:
        """Rewrites `expected` upwards to `term`. The scope has one variable, the number of the cell."""
        if self._is_buffer(term) and isinstance(term, Read):
            unfolded = self.setting.unfold(scope, term)
            if isinstance(unfolded.after, Ite) or self._is_buffer(unfolded.after):
                many = len(arrays_in(unfolded.after)) >= _FEWEST_IN_A_TILE
                return self._among(scope, expected, unfolded.after, many).then(unfolded.reversed())
        return self.derive(scope, expected, term)

    def _is_buffer(self, term: Term) -> bool:
        return (
            isinstance(term, Read)
            and len(term.indices) == 1
            and term.array >= self.setting.first_kernel_array
            and term.array not in self.kept
        )

    def _among(self, scope: Scope, expected: Term, term: Term, many: bool) -> Rewrite:
        match expected, term:
            case _, Ite(condition, yes, no):
                inside, outside = scope.of_parts(term)
                return laws.cases(
                    condition,
                    self._among(inside, expected, yes, many),
                    self._among(outside, expected, no, many),
                )
            case Read(), Read(_, indices) if len(indices) > 1:
                with suppress(MismatchError, OpenObligationError):
                    return self._stored(scope, expected, term, many)
        if scope.shows(NEVER):
            return laws.absurd(scope, expected, term)
        return self(scope, expected, term)

    def _stored(self, scope: Scope, expected: Read, store: Read, many: bool) -> Rewrite:
        depth, facts = len(store.indices), self.setting.facts(store.array)
        cell = self._cell(scope, store, many)
        inner = (*facts, substitute(scope.facts[-1], (cell,)))
        general = instantiate(expected, depth, (cell,)), Read(store.array, first_variables(depth))
        last = interval(expected.indices[0], scope.facts[-1:])[1]
        derive = partial(self.tile, last + 1) if many and last else self.derive
        used = use(scope, lemma_of(Scope(depth, inner, inner), derive, general), store.indices)
        assert isinstance(used.before, Read)
        claims = laws.all_equal(expected.indices, used.before.indices), laws.all_of(inner, store.indices)
        if not all(self.setting.proves(scope, claim) for claim in claims):
            raise MismatchError
        return laws.reindex(scope, expected, used.before.indices).then(used)

    def _cell(self, scope: Scope, store: Read, many: bool) -> Ix:
        """The cell as a linear function of the instance or, in a tile, of its bits."""
        depth, facts = len(store.indices), self.setting.facts(store.array)
        drawn = samples(scope) if many else islice(points(scope), depth + SPARE_SAMPLES)
        cells = [(tuple([evaluate(index, point) for index in store.indices]), point[0]) for point in drawn]
        try:
            return fitted(first_variables(depth), cells)
        except MismatchError:
            if not many:
                raise
        instances = [instance for instance, _ in cells]
        return in_bits(
            Scope(depth, facts, facts), dict(cells).__getitem__, (), range(depth), instances
        ).to_ix()
