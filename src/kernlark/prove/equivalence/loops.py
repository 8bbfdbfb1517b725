"""Turns the value that a loop carries into a fold."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from kernlark.errors import OpenObligationError
from kernlark.lang.index import Add, Ix, Le, Num, Var
from kernlark.lang.term import Apply1, Apply2, Binary, Ite, Read, Select, Term, Unary
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.contests import Contests
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope, in_part, in_parts, keep
from kernlark.prove.equivalence.online import OnlineSums
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import UNITS, arrays_in, joined, operands
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.equivalence.welford import Moments
from kernlark.prove.index import Affine, substitute

Expand = Callable[[Scope, Term, Callable[[int], bool]], Rewrite]
"""Unfolds the arrays that pass the test."""


class Loops:
    """Every rewrite here is downwards."""

    def __init__(self, setting: Setting, tidy: Tidier, online: OnlineSums, expand: Expand) -> None:
        self._setting = setting
        self._tidy = tidy
        self._online = online
        self._expand = expand
        self.contests = Contests(setting, tidy)
        self._moments = Moments(
            setting, tidy, lambda scope, read: self._folded(scope, read, [len(read.indices) - 1])
        )

    def __call__(self, scope: Scope, read: Read, counters: Sequence[int]) -> Rewrite:
        """The indices at these positions count the iterations, from the outermost loop inwards."""
        setting = self._setting
        # An outer loop is summed only from the end of one of its turns. Until then, the inner ones are.
        while len(counters) > 1 and not self._ends_a_turn(scope, read, counters[0]):
            counters = counters[1:]
        count = read.indices[counters[0]]
        if not setting.proves(scope, Le(Num(0), count)):
            raise OpenObligationError("a loop's count may be negative", setting.location(read.array))
        if setting.is_carried(read.array):
            with suppress(MismatchError):
                if self._online.is_rescaled(read.array):
                    return self._online.carried(scope, read)
            with suppress(MismatchError):
                return self.contests(scope, read)
            with suppress(MismatchError):
                return self._moments(scope, read)
        with suppress(MismatchError):
            return self._folded(scope, read, counters)
        # From minus infinity, an online sum has a weight only once it has a term.
        if self._online.is_weight(read.array) and setting.proves(scope, Le(Num(1), count)):
            with suppress(MismatchError):
                return self._folded(scope, read, counters, first=1)
        message = (
            "a value carried round this loop is not a running sum, product, maximum or minimum, "
            "nor a statistic of them that is known"
        )
        raise OpenObligationError(message, setting.location(read.array))

    def _ends_a_turn(self, scope: Scope, read: Read, position: int) -> bool:
        end = self._after(read, position, read.indices[position])
        return scope.shows(laws.all_equal(read.indices, end.indices))

    def _after(self, read: Read, position: int, turn: Ix) -> Read:
        """The value at the end of a turn of one loop."""
        outer = read.indices[:position]
        turns = self._setting.earlier_turns(read.array)
        if position == max(turns):
            return Read(read.array, (*outer, turn, *read.indices[position + 1 :]))
        following = (*outer, Add(turn, Num(1)), *read.indices[position + 1 :])
        inner = [Affine.of(substitute(index, following)).to_ix() for index in turns[position][position + 1 :]]
        return Read(read.array, (*outer, turn, *inner))

    def _folded(self, scope: Scope, read: Read, counters: Sequence[int], first: int = 0) -> Rewrite:
        """Sums the first of the loops, from the value after `first` iterations. The others lie inside it."""
        if not counters:
            return self._unfolded(scope, read).then(lambda new: self._tidy(scope, new))
        position, *inner = counters
        count = (Affine.of(read.indices[position]) - first).to_ix() if first else read.indices[position]
        if not self._setting.proves(scope, Le(Num(0), count)):
            raise MismatchError
        family = self._after(read, position, Add(Var(scope.depth), Num(first)) if first else Var(scope.depth))
        step = self._iteration(scope, family, scope.enter(count), inner)
        loop = laws.telescope(scope, family, count, step)
        assert isinstance(loop.before, Read)
        if not self._setting.proves(scope, laws.all_equal(read.indices, loop.before.indices)):
            raise MismatchError
        loop = laws.reindex(scope, read, loop.before.indices).then(loop)
        return loop.then(lambda fold: in_part(fold, 0, lambda start: self._start(scope, start, counters)))

    def _unfolded(self, scope: Scope, read: Read) -> Rewrite:
        if self._online.is_weight(read.array):
            return self._online.opened(scope, read)
        return self._setting.unfold(scope, read)

    def _start(self, scope: Scope, start: Term, counters: Sequence[int]) -> Rewrite:
        assert isinstance(start, Read)
        rewrite = self._folded(scope, start, counters[1:])
        outermost = counters[0] == min(self._setting.earlier_turns(start.array))
        if outermost and start.array in arrays_in(rewrite.after):
            raise MismatchError
        return rewrite.then(self._tidy(scope, rewrite.after))

    def _iteration(self, outer: Scope, family: Read, scope: Scope, inner: Sequence[int]) -> Rewrite:
        """Rewrites the value after one more iteration to `family op body`."""
        setting, array = self._setting, family.array
        head = setting.origin(array)

        def in_loop(other: int) -> bool:
            return setting.rank[other] < setting.rank[head] and head in setting.reached_from(other)

        following = laws.successor(outer, family)
        assert isinstance(following, Read)
        rewrite = self._folded(scope, following, inner).then(lambda new: self._expand(scope, new, in_loop))
        rewrite = rewrite.then(_as_sum(scope, rewrite.after, array)).then(lambda new: self._tidy(scope, new))
        step = rewrite.after
        op = step.op if isinstance(step, Apply2) and step.op in UNITS else Binary.ADD
        others = [operand for operand in operands(op, step) if array not in arrays_in(operand)]
        match [operand for operand in operands(op, step) if array in arrays_in(operand)]:
            case [Read(_, indices) as total] if setting.proves(
                scope, laws.all_equal(indices, family.indices)
            ):
                # A term that depends on the total through another carried value would never be expanded.
                if not any(head in setting.reached_from(other) for other in arrays_in(joined(op, others))):
                    rewrite = rewrite.then(laws.regroup(op, step, Apply2(op, total, joined(op, others))))
                    return rewrite.then(
                        in_part(rewrite.after, 0, lambda _: laws.reindex(scope, total, family.indices))
                    )
        raise MismatchError


def _as_sum(scope: Scope, term: Term, array: int) -> Rewrite:
    """Writes what is taken from the array's value as a negative that is added to it."""
    match term:
        case Apply2(Binary.SUB, a, b) if array in arrays_in(a):
            added = laws.value_law("subtract", term, Apply2(Binary.ADD, a, Apply1(Unary.NEG, b)))
            return added.then(_as_sum(scope, added.after, array))
        case Apply2(Binary.ADD) | Ite() | Select() if array in arrays_in(term):
            return in_parts(scope, term, lambda inner, part: _as_sum(inner, part, array))
    return keep(term)
