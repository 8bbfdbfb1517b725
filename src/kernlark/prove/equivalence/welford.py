"""Welford's loop: a running mean, and a running sum of squared deviations from it.

After `n` terms, `n * mean` and `deviations + n * mean * mean` are the plain sums of the terms and of their
squares.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from kernlark.lang.index import Add, Ix, Num, Var
from kernlark.lang.term import Apply2, Binary, Fold, OfIndex, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.algebra import Algebra
from kernlark.prove.equivalence.derivation import (
    MismatchError,
    Rewrite,
    Scope,
    congruence,
    in_part,
    in_parts,
    keep,
)
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.steps import Steps, if_finite
from kernlark.prove.equivalence.terms import ONE, ZERO, arrays_in, body_at, outside_folds
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.index import Affine


class Moments:
    """Every rewrite here is downwards. `folded` turns the read of a running sum into a fold."""

    def __init__(self, setting: Setting, tidy: Tidier, folded: Callable[[Scope, Read], Rewrite]) -> None:
        self._setting = setting
        self._tidy = tidy
        self._folded = folded
        self._steps = Steps(setting)
        self._algebra = Algebra(setting)
        self._is_mean = cache(self._may_be_a_mean)
        self._open: set[int] = set()

    def __call__(self, scope: Scope, read: Read) -> Rewrite:
        # Two values that feed each other, as in Kahan's sum, would lead back here without end.
        if read.array in self._open or not any(map(self._is_mean, self._setting.reached_from(read.array))):
            raise MismatchError
        self._open.add(read.array)
        try:
            return self._closed(scope, read)
        finally:
            self._open.remove(read.array)

    def _closed(self, scope: Scope, read: Read) -> Rewrite:
        *outer, count = read.indices
        own, inner = Read(read.array, (*outer, Var(scope.depth))), scope.enter(count)
        turn = self._steps.turn(inner, laws.successor(scope, own), self._tidy)
        for part in outside_folds(turn.after):
            match part:
                case Apply2(Binary.SUB, term, Read(_, own.indices) as mean) if self._is_mean(mean.array):
                    # The loop may start with its first term already taken.
                    for taken in (0, 1):
                        with suppress(MismatchError):
                            return self._from_sums(scope, read, mean, term, taken)
        raise MismatchError

    def _may_be_a_mean(self, array: int) -> bool:
        """A quick test, which spares every other loop the unfolding."""
        setting = self._setting
        if not setting.is_carried(array):
            return False
        cycle = [other for other in setting.reached_from(array) if array in setting.reached_from(other)]
        return any(
            isinstance(part, Apply2) and part.op == Binary.SUB and arrays_in(part.b) == {array}
            for other in cycle
            for part in outside_folds(setting.term(other))
        )

    def _from_sums(self, scope: Scope, read: Read, mean: Read, term: Term, taken: int) -> Rewrite:
        count, own = read.indices[-1], Read(read.array, mean.indices)
        seen = OfIndex((Affine.var(scope.depth) + taken).to_ix())
        weighted: Term = Apply2(Binary.MUL, seen, mean)
        if own == mean:
            family, added = if_finite(weighted, mean), term
        else:
            weighted = Apply2(Binary.MUL, weighted, mean)
            family, added = if_finite(Apply2(Binary.ADD, own, weighted), own, mean), _square(term)
        loop = laws.telescope(scope, family, count, self._turn(scope, count, family, added, term))
        loop = loop.then(in_part(loop.after, 0, lambda start: self._steps.plain(scope, start)))
        op, other = (Binary.DIV, seen) if own == mean else (Binary.SUB, weighted)
        final = Apply2(op, loop.before, body_at(other, scope.depth, count))
        rewrite = self._algebra.identity(final, read, set()).reversed()
        return rewrite.then(congruence(final, (loop, keep(final.b))))

    def _turn(self, outer: Scope, count: Ix, family: Term, added: Term, term: Term) -> Rewrite:
        """Rewrites the family after one more turn to `family + added`."""
        scope, counter = outer.enter(count), Var(outer.depth)

        def counted(inner: Scope, part: Term) -> Rewrite:
            """A sum of ones is known not to be negative, so one more than it is no zero divisor."""
            match part:
                case OfIndex(index) if (rest := Affine.of(index) - Affine.of(counter)).is_constant:
                    return self._as_ones(inner, part, counter, rest.constant)
                case Read(array) if self._setting.is_carried(array) and part not in outside_folds(family):
                    with suppress(MismatchError):
                        return self._folded(inner, part).then(lambda fold: self._tidy(inner, fold))
            return keep(part) if part == term else in_parts(inner, part, counted)

        later = self._steps.turn(scope, laws.successor(outer, family), self._tidy)
        later = later.then(counted(scope, later.after))
        earlier = counted(scope, family)
        added = added if self._setting.traits(term).is_number else if_finite(added, term)
        total = Apply2(Binary.ADD, earlier.after, added)
        rewrite = later.then(self._algebra.identity(total, later.after, {term}).reversed())
        return rewrite.then(congruence(total, (earlier.reversed(), keep(added))))

    def _as_ones(self, scope: Scope, number: OfIndex, counter: Ix, more: int) -> Rewrite:
        if more < 0:
            raise MismatchError
        if more:
            rewrite = _as_sum(scope, number, counter, more)
            ones = self._as_ones(scope, OfIndex(counter), counter, 0)
            return rewrite.then(congruence(rewrite.after, (ones, self._tidy(scope, OfIndex(Num(more))))))
        own = Var(scope.depth)
        step = _as_sum(scope.enter(counter), OfIndex(Add(own, Num(1))), own, 1)
        step = step.then(in_part(step.after, 1, lambda one: laws.constant(one, ONE)))
        ones = laws.telescope(scope, OfIndex(own), counter, step)
        assert isinstance(ones.after, Fold)
        return ones.then(in_part(ones.after, 0, lambda zero: laws.constant(zero, ZERO)))


def _as_sum(scope: Scope, number: OfIndex, index: Ix, more: int) -> Rewrite:
    rewrite = laws.reindex(scope, number, (Add(index, Num(more)),))
    total = Apply2(Binary.ADD, OfIndex(index), OfIndex(Num(more)))
    return rewrite.then(laws.value_law("indexSum", rewrite.after, total))


def _square(term: Term) -> Term:
    return Apply2(Binary.MUL, term, term)
