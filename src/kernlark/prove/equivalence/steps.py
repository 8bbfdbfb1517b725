"""The steps of a running statistic, kept in the shape that the kernel gave them.

A term says that a value is finite by adding `value - value`, which is otherwise undefined. An identity may
then treat the value as a number, though nothing is known of the array that it reads.
"""

from collections.abc import Callable, Iterator

from kernlark.lang.index import ALWAYS, NEVER, Not, Num
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
)
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Rewrite, Scope, congruence, in_part, in_parts, keep
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import UNITS, ZERO, joined, outside_folds, parts
from kernlark.prove.index import simplify_cond

LOWEST, HIGHEST = UNITS[Binary.MAX], UNITS[Binary.MIN]


def if_finite(term: Term, *values: Term) -> Term:
    """The term if the values are finite, and otherwise undefined."""
    return joined(Binary.ADD, [term, *map(laws.zero_if_finite, dict.fromkeys(values))])


def reads_in(term: Term, opaque: frozenset[Term] = frozenset()) -> Iterator[Read]:
    """The reads outside folds and outside the `opaque` subterms."""
    if isinstance(term, Read) and term not in opaque:
        yield term
    elif not (term in opaque or isinstance(term, Fold)):
        for part in parts(term):
            yield from reads_in(part, opaque)


class Steps:
    """Every rewrite here is downwards."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting

    def unfold(self, scope: Scope, term: Term, wanted: Callable[[Read], bool]) -> Rewrite:
        """Replaces the wanted reads by their definitions, once."""

        def unfolded(inner: Scope, part: Term) -> Rewrite:
            if isinstance(part, Read) and wanted(part):
                return self._setting.unfold(inner, part)
            return keep(part) if isinstance(part, Fold) else in_parts(inner, part, unfolded)

        return unfolded(scope, term).then(lambda new: self.plain(scope, new))

    def turn(self, scope: Scope, state: Term, tidy: Callable[[Scope, Term], Rewrite]) -> Rewrite:
        """One iteration, with the loop's plain arrays unfolded."""
        rewrite = self.unfold(scope, state, lambda _: True)
        while plain := {
            read.array
            for read in reads_in(rewrite.after)
            if self._setting.is_plain(read.array) and len(read.indices) > 1
        }:
            rewrite = rewrite.then(self.unfold(scope, rewrite.after, lambda read: read.array in plain))
        return rewrite.then(tidy(scope, rewrite.after))

    def by_cases(self, scope: Scope, term: Term, rewrite: Callable[[Scope, Term], Rewrite]) -> Rewrite:
        """Calls `rewrite` on forms of the term that have no choice by position."""
        choice = next((part for part in outside_folds(term) if isinstance(part, Ite)), None)
        if choice is None:
            return rewrite(scope, term)
        arms = []
        for outcome, fact in ((True, choice.condition), (False, Not(choice.condition))):
            inner = scope.assume(fact)
            arm = _resolved(inner, term, choice, outcome)
            arm = arm.then(self.plain(inner, arm.after))
            arms.append(arm.then(self.by_cases(inner, arm.after, rewrite)))
        return laws.cases(choice.condition, *arms)

    def plain(self, scope: Scope, term: Term) -> Rewrite:
        """Simplifies indices, literals and infinities, and unfolds the starts of loops. Nothing is rolled."""
        match term:
            case Fold():
                return keep(term)
            case Literal():
                return laws.constant(term, self._setting.literals.canonical(term))
            case OfIndex(index):
                return laws.reindex(scope, term, (scope.simplify(index),))
            case Read(array, indices):
                rewrite = laws.reindex(scope, term, simple := tuple(map(scope.simplify, indices)))
                if self._setting.is_carried(array) and simple[-1] == Num(0):
                    return rewrite.then(self.unfold(scope, rewrite.after, lambda _: True))
                return rewrite
            case Ite(condition) if (decided := simplify_cond(condition, scope.facts)) in (ALWAYS, NEVER):
                return laws.resolve(scope, term, decided == ALWAYS).then(lambda arm: self.plain(scope, arm))
        return in_parts(scope, term, self.plain).then(lambda new: self._lowest(new) or _settled(new))

    def _lowest(self, term: Term) -> Rewrite | None:
        """The lesser of a number and minus infinity, as a select gives it."""
        match term:
            case Select(Comparison.LT | Comparison.LE, a, b, yes, no) if (yes, no) == (a, b) and LOWEST in (
                a,
                b,
            ):
                other = b if a == LOWEST else a
                if self._setting.traits(other).is_number:
                    rewrite = laws.narrowing("comparison", term, if_finite(LOWEST, other))
                    rewrite = rewrite.then(
                        in_part(rewrite.after, 1, lambda zero: laws.value_law("cancel", zero, ZERO))
                    )
                    return rewrite.then(laws.regroup(Binary.ADD, rewrite.after, LOWEST))
        return None


def _resolved(scope: Scope, term: Term, choice: Ite, outcome: bool) -> Rewrite:
    if isinstance(term, Ite) and term.condition == choice.condition:
        return laws.resolve(scope, term, outcome).then(lambda arm: _resolved(scope, arm, choice, outcome))
    if isinstance(term, Fold):
        return keep(term)
    each = zip(scope.of_parts(term), parts(term), strict=True)
    return congruence(term, [_resolved(inner, part, choice, outcome) for inner, part in each])


def _settled(term: Term) -> Rewrite:
    match term:
        case Apply1(Unary.CONVERT, a):
            return laws.law("dropConversion", term, a)
        case Apply1(Unary.EXP, Apply2(Binary.SUB, a, b)) if a == LOWEST:
            return laws.narrowing("vanishing", term, laws.zero_if_finite(b))
        case Apply2(Binary.MAX | Binary.MIN as op, a, b) if UNITS[op] in (a, b):
            return laws.regroup(op, term, b if a == UNITS[op] else a)
        case Select(test, a, b, yes, no) if test != Comparison.EQ and (yes, no) in ((b, a), (a, b)):
            extremum = Apply2(Binary.MAX if yes == b else Binary.MIN, a, b)
            return laws.law("extremum", term, extremum).then(_settled)
        case Select(test, a, b, yes, no):
            ordered = no if test == Comparison.EQ else yes
            outcomes = (
                (a == LOWEST, ordered, b),
                (a == HIGHEST, no, b),
                (b == HIGHEST, ordered, a),
                (b == LOWEST, no, a),
            )
            for applies, arm, other in outcomes:
                if applies:
                    return laws.narrowing("comparison", term, if_finite(arm, other))
    return keep(term)
