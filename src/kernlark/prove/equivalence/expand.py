"""Unfolds arrays until a term reads only inputs, and turns the loops on the way into folds.

The array of highest rank goes first. So all the uses of a value are in sight, and can be merged into
one, before it is unfolded: a tree of any width stays one read under one fold.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from kernlark.errors import OpenObligationError
from kernlark.lang.index import Le, Num, Var
from kernlark.lang.term import Apply2, Binary, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Rewrite, Scope, in_operands, in_part, keep
from kernlark.prove.equivalence.lemmas import Lemmas, Narrowed, narrow
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import UNITS, arrays_in, joined, operands, parts
from kernlark.prove.equivalence.tidy import Tidier

# The fewest arrays behind a value for which a lemma costs less than a second expansion.
_WORTH_A_LEMMA = 4


class Expander:
    def __init__(self, setting: Setting, tidy: Tidier, kept: frozenset[int] = frozenset()) -> None:
        """The `kept` arrays stay folded, as the inputs do."""
        self._kept = kept
        self._setting = setting
        self._tidy = tidy
        self._lemmas = Lemmas(lambda scope, read: self(scope, read).reversed())

    def __call__(self, scope: Scope, term: Term) -> Rewrite:
        return self._expanded(scope, term, self._is_wanted, share=True)

    def _is_wanted(self, array: int) -> bool:
        return array >= self._setting.task.input_count and array not in self._kept

    def until_alike(self, scope: Scope, left: Term, right: Term) -> tuple[Rewrite, Rewrite]:
        """Unfolds the arrays that only one of the terms reads, bar those of loops."""
        setting, sides = self._setting, (self._tidy(scope, left), self._tidy(scope, right))
        while True:
            different = arrays_in(sides[0].after) ^ arrays_in(sides[1].after)
            plain = [
                array
                for array in different
                if array >= setting.first_kernel_array and not setting.is_carried(array)
            ]
            if not plain:
                return sides
            latest = max(plain)
            first, second = (side.then(self._without(latest, scope, side.after)) for side in sides)
            sides = first, second

    def _expanded(
        self, scope: Scope, term: Term, wanted: Callable[[int], bool], share: bool = False
    ) -> Rewrite:
        rewrite = self._tidy(scope, term)
        while pending := list(filter(wanted, arrays_in(rewrite.after))):
            latest = max(pending, key=self._setting.rank.__getitem__)
            shared = self._repeated(latest, scope, rewrite.after) if share else frozenset()
            rewrite = rewrite.then(self._without(latest, scope, rewrite.after, shared))
        return rewrite

    def _repeated(self, array: int, scope: Scope, term: Term) -> frozenset[Narrowed]:
        """The reads of an array that occur more than once, if much work lies behind it."""
        if (
            array < self._setting.first_kernel_array
            or len(self._setting.reached_from(array)) < _WORTH_A_LEMMA
        ):
            return frozenset()
        counts = Counter(_reads_of(array, scope, term))
        return frozenset(read for read, count in counts.items() if count > 1)

    def _without(
        self, array: int, scope: Scope, term: Term, shared: frozenset[Narrowed] = frozenset()
    ) -> Rewrite:
        if array not in arrays_in(term):
            return keep(term)
        if isinstance(term, Read):
            if shared and narrow(scope, [term]) in shared:
                return self._lemmas(scope, term).reversed().then(lambda new: self._tidy(scope, new))
            return self._opened(scope, term).then(lambda new: self._tidy(scope, new))
        rewrite = in_operands(scope, term, lambda inner, part: self._without(array, inner, part, shared))
        return rewrite.then(lambda new: self._tidy.settle(scope, new))

    def _opened(self, scope: Scope, read: Read) -> Rewrite:
        setting = self._setting
        position = setting.counter(read.array)
        if position is None:
            return setting.unfold(scope, read)
        count = read.indices[position]
        if not setting.proves(scope, Le(Num(0), count)):
            raise OpenObligationError("a loop's count may be negative", setting.location(read.array))
        family = Read(read.array, (*read.indices[:position], Var(scope.depth), *read.indices[position + 1 :]))
        loop = laws.telescope(scope, family, count, self._iteration(scope, family, scope.enter(count)))
        return loop.then(lambda fold: in_part(fold, 0, lambda start: self._start(scope, start)))

    def _start(self, scope: Scope, start: Term) -> Rewrite:
        assert isinstance(start, Read)
        rewrite = self._setting.unfold(scope, start).then(lambda new: self._tidy(scope, new))
        if start.array in arrays_in(rewrite.after):
            raise self._not_a_reduction(start.array)
        return rewrite

    def _iteration(self, outer: Scope, family: Read, scope: Scope) -> Rewrite:
        """Rewrites the value after one more iteration to `family op body`."""
        setting, array = self._setting, family.array

        def in_loop(other: int) -> bool:
            return setting.rank[other] < setting.rank[array] and array in setting.reached_from(other)

        following = laws.successor(outer, family)
        assert isinstance(following, Read)
        rewrite = setting.unfold(scope, following).then(lambda new: self._expanded(scope, new, in_loop))
        step = rewrite.after
        op = step.op if isinstance(step, Apply2) and step.op in UNITS else Binary.ADD
        others = [operand for operand in operands(op, step) if array not in arrays_in(operand)]
        match [operand for operand in operands(op, step) if array in arrays_in(operand)]:
            case [Read(_, indices) as total] if setting.proves(
                scope, laws.all_equal(indices, family.indices)
            ):
                rewrite = rewrite.then(laws.regroup(op, step, Apply2(op, total, joined(op, others))))
                return rewrite.then(
                    in_part(rewrite.after, 0, lambda _: laws.reindex(scope, total, family.indices))
                )
        raise self._not_a_reduction(array)

    def _not_a_reduction(self, array: int) -> OpenObligationError:
        message = "a value carried round this loop is not a plain running sum, maximum or minimum"
        return OpenObligationError(message, self._setting.location(array))


def _reads_of(array: int, scope: Scope, term: Term) -> Iterator[Narrowed]:
    if isinstance(term, Read) and term.array == array:
        yield narrow(scope, [term])
    elif array in arrays_in(term):
        for inner, part in zip(scope.of_parts(term), parts(term), strict=True):
            yield from _reads_of(array, inner, part)
