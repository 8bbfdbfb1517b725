"""Argmax and argmin: a loop that keeps the best term so far and its place, as in `Contest.lean`."""

from contextlib import suppress

from kernlark.lang.index import Add, Ix, Num, Sub, Var
from kernlark.lang.syntax import Apply, Node
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
)
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope, congruence, keep
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.starts import is_beyond
from kernlark.prove.equivalence.steps import HIGHEST, Steps
from kernlark.prove.equivalence.terms import (
    UNITS,
    ZERO,
    body_at,
    first_variables,
    instantiate,
    subterms,
    weaken,
)
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.index import Affine


class Contests:
    def __init__(self, setting: Setting, tidy: Tidier) -> None:
        self._setting = setting
        self._tidy = tidy
        self._steps = Steps(setting)

    def __call__(self, scope: Scope, read: Read, whole: bool = False) -> Rewrite:
        """Rewrites the last place, or `whole` of it, downwards to the least place of a best term."""
        final, won = self._recognised(scope, read)
        reindexed = laws.reindex(scope, read, final.indices)
        if whole:
            reindexed = congruence(Apply1(Unary.WHOLE, read), (reindexed,))
        return reindexed.then(Rewrite(reindexed.after, won.after, won.step))

    def _recognised(self, scope: Scope, read: Read) -> tuple[Read, Rewrite]:
        *outer, count = read.indices
        counter, inner = Var(scope.depth), scope.enter(count)
        if not isinstance(count, Num) or not _may_be_a_place(self._setting, read.array):
            raise MismatchError
        match self._stepped(inner, Read(read.array, (*outer, Add(counter, Num(1))))).after:
            case Select(Comparison.LT, a, b, OfIndex(label), Read(read.array)):
                first = Affine.of(label) - Affine.of(counter)
            case _:
                raise MismatchError
        for op, best, term in ((Binary.MAX, a, b), (Binary.MIN, b, a)):
            if isinstance(best, Read) and self._setting.is_carried(best.array):
                if first == Affine(1):
                    earlier = (*first_variables(scope.depth), Sub(counter, Num(1)))
                    term = instantiate(term, scope.depth + 1, earlier)
                    return self._won(scope, read, op, term, best.array, counter, count.value)
                if first == Affine() and count.value:
                    return self._won(scope, read, op, term, best.array, Add(counter, Num(1)), count.value - 1)
        raise MismatchError

    def _won(
        self, scope: Scope, read: Read, op: Binary, term: Term, bests: int, seen: Ix, last: int
    ) -> tuple[Read, Rewrite]:
        """After `seen` iterations, the loop has taken the terms up to the contest's variable."""
        depth, inner = scope.depth, scope.enter(Num(last))
        best, place = (Read(array, (*read.indices[:-1], seen)) for array in (bests, read.array))
        challenger, label = laws.successor(scope, term), OfIndex(Add(Var(depth), Num(1)))
        steps = (
            self._shown(scope, body_at(best, depth, Num(0)), body_at(term, depth, Num(0))),
            self._shown(scope, body_at(place, depth, Num(0)), ZERO),
            self._shown(inner, laws.successor(scope, best), Apply2(op, best, challenger)),
            self._shown(
                inner,
                laws.successor(scope, place),
                _prefer(op, Comparison.LT, best, challenger, label, place),
            ),
        )
        top = weaken(Fold(op, UNITS[op], Num(last + 1), term), depth)
        places = _prefer(op, Comparison.LE, top, term, OfIndex(Var(depth)), HIGHEST)
        final = body_at(place, depth, Num(last))
        assert isinstance(final, Read)
        step = Apply("Rewrite.contest", (Apply("Contest.mk", (op, term, best, place, last)), *steps))
        won = Rewrite(final, Fold(Binary.MIN, HIGHEST, Num(last + 1), places), step)
        return final, won

    def _stepped(self, scope: Scope, state: Term) -> Rewrite:
        rewrite = self._steps.turn(scope, state, self._tidy)
        match rewrite.after:
            case Select(Comparison.LE, a, b, yes, no):
                flipped = Select(Comparison.LT, b, a, no, yes)
                return rewrite.then(laws.value_law("flip", rewrite.after, flipped))
        return rewrite

    def _shown(self, scope: Scope, state: Term, target: Term) -> Node:
        stepped, tidied = self._stepped(scope, state), self._tidy(scope, target)
        return stepped.then(self._aligned(stepped.after, tidied.after)).then(tidied.reversed()).step

    def _aligned(self, term: Term, target: Term) -> Rewrite:
        match term:
            case _ if term == target:
                return keep(term)
            case Apply2(Binary.MAX | Binary.MIN as op, a, b) if target == Apply2(op, b, a):
                return laws.regroup(op, term, target)
            case Apply2(Binary.MAX | Binary.MIN as op, a, b) if target in (a, b):
                start = b if target == a else a
                with suppress(MismatchError):
                    return self._bounded(term, start, target)
        raise MismatchError

    def _bounded(self, term: Apply2, start: Term, cell: Term) -> Rewrite:
        if not (isinstance(start, Literal) and is_beyond(self._setting, term.op, start, cell)):
            raise MismatchError
        bounded = laws.in_range_of_format(term.op, start, cell)
        return laws.regroup(term.op, term, bounded.after).then(bounded.reversed())


def _may_be_a_place(setting: Setting, array: int) -> bool:
    """A quick test, which spares every other loop the unfolding."""
    return setting.is_carried(array) and any(
        isinstance(part, Select) and OfIndex in map(type, subterms(part))
        for other in setting.reached_from(array)
        if other >= setting.first_kernel_array
        for part in subterms(setting.term(other))
    )


def _prefer(op: Binary, comparison: Comparison, a: Term, b: Term, yes: Term, no: Term) -> Select:
    return Select(comparison, a, b, yes, no) if op == Binary.MAX else Select(comparison, b, a, yes, no)
