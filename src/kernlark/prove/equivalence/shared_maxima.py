"""A running maximum that goes through the shuffles, so that it depends on the neighbours' last ones.

The maximum of the group's running maxima is an ordinary running maximum. After any turn, each thread has it.
"""

from collections.abc import Callable
from dataclasses import dataclass

from kernlark.lang.index import Num, Var
from kernlark.lang.term import Apply2, Binary, Fold, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope, in_part, keep
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.spelling import Speller
from kernlark.prove.equivalence.terms import arrays_in, body_at, joined, operands, parts, weaken
from kernlark.prove.equivalence.tidy import Tidier

Unfold = Callable[[Scope, Term, Callable[[int], bool]], Rewrite]
"""Unfolds the arrays that pass the test."""


@dataclass(frozen=True)
class SharedMaxima:
    """Every rewrite here is an equality."""

    setting: Setting
    tidy: Tidier
    speller: Speller
    unfold: Unfold

    def __call__(self, scope: Scope, following: Read) -> Rewrite:
        """Rewrites the maximum after the scope's turn to a fold. One of a thread's own is left as it is."""
        array, depth = following.array, scope.depth
        cycle = [other for other in self.setting.reached_from(array) if self._on_cycle(array, other)]
        if any(map(self.setting.is_carried, cycle)):
            return keep(following)
        earlier = Read(array, (*following.indices[:-1], Var(depth)))
        inner, count = scope.enter(following.indices[-1]), following.indices[-1]
        family = parts(self._turn(inner, laws.successor(scope, earlier), array).after)[:1]
        if not (family and isinstance(family[0], Fold) and array in arrays_in(family[0])):
            return keep(following)
        step = self._group(inner, laws.successor(scope, family[0]), array)
        step = step.then(in_part(step.after, 0, lambda old: self.speller.respelt(inner, old, family[0])))
        loop = laws.telescope(scope, family[0], count, step)
        own, group = self._turn(scope, following, array), self._group(scope, loop.before, array)
        rewrite = own.then(self.speller.respelt(scope, own.after, group.after)).then(group.reversed())
        return rewrite.then(loop).then(lambda fold: in_part(fold, 0, lambda start: self._start(scope, start)))

    def _on_cycle(self, array: int, other: int) -> bool:
        setting = self.setting
        return setting.rank[other] < setting.rank[array] and array in setting.reached_from(other)

    def _turn(self, scope: Scope, read: Term, array: int) -> Rewrite:
        """Rewrites a thread's next maximum to that of the group's maxima and the group's new terms."""
        assert isinstance(read, Read)
        rewrite = self.setting.unfold(scope, read)
        rewrite = rewrite.then(self.unfold(scope, rewrite.after, lambda other: self._on_cycle(array, other)))
        if not isinstance(fold := rewrite.after, Fold) or array not in arrays_in(fold.body):
            return rewrite
        each = operands(Binary.MAX, fold.body)
        halves = [
            joined(Binary.MAX, [part for part in each if (array in arrays_in(part)) == old])
            for old in (True, False)
        ]
        rewrite = rewrite.then(
            in_part(fold, 1, lambda body: laws.regroup(Binary.MAX, body, Apply2(Binary.MAX, *halves)))
        )
        apart = Apply2(Binary.MAX, *[Fold(Binary.MAX, fold.start, fold.count, half) for half in halves])
        return rewrite.then(laws.fold_law("distribute", rewrite.after, apart)).then(
            self.speller.shortened(scope, apart)
        )

    def _group(self, scope: Scope, maxima: Term, array: int) -> Rewrite:
        """As `_turn`, for the maximum over the group's threads, which all have the same."""
        assert isinstance(maxima, Fold)
        rewrite = in_part(maxima, 1, lambda read: self._turn(scope.enter(maxima.count), read, array))
        return rewrite.then(self._uniform(scope, rewrite.after))

    def _start(self, scope: Scope, maxima: Term) -> Rewrite:
        assert isinstance(maxima, Fold) and isinstance(maxima.body, Read)
        first = maxima.body
        rewrite = in_part(maxima, 1, lambda _: self.setting.unfold(scope.enter(maxima.count), first))
        return rewrite.then(self.tidy(scope, rewrite.after))

    def _uniform(self, scope: Scope, fold: Term) -> Rewrite:
        assert isinstance(fold, Fold)
        if not (isinstance(fold.count, Num) and fold.count.value):
            raise MismatchError
        term = body_at(fold.body, scope.depth, Num(0))
        term = self.speller.shortened(scope, term).after
        inner, same = scope.enter(fold.count), weaken(term, scope.depth)
        rewrite = in_part(fold, 1, lambda body: self.speller.respelt(inner, body, same))
        return rewrite.then(laws.fold_law("uniform", rewrite.after, term, term))
