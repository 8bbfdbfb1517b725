"""A maximum or a minimum whose index is clamped, so that it takes the term at the edge many times.

The candidate is split into the terms within the clamp, which cover the reference's fold, and the rest.
The fold then absorbs the rest.
"""

from collections.abc import Callable

from kernlark.lang.index import Cond, IfLe, Ix, Le, in_range
from kernlark.lang.term import Apply2, Binary, Fold, Ite, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.cover import Equate
from kernlark.prove.equivalence.derivation import (
    MismatchError,
    Rewrite,
    Scope,
    congruence,
    in_part,
    in_parts,
    keep,
)
from kernlark.prove.equivalence.locate import Locator
from kernlark.prove.equivalence.pieces import Leaf
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import UNITS, first_variables, instantiate, parts, subterms
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.index import Affine, variables

Cover = Callable[[Scope, Fold, Term], Rewrite]


class Repeats:
    def __init__(self, setting: Setting, tidy: Tidier, equate: Equate, cover: Cover) -> None:
        self._setting = setting
        self._tidy = tidy
        self._equate = equate
        self._cover = cover

    def __call__(self, scope: Scope, fold: Fold, members: Term) -> Rewrite:
        """Rewrites the fold upwards to the members."""
        if fold.op not in (Binary.MAX, Binary.MIN) or _clamp_in(members) is None:
            raise MismatchError
        split = self._split(scope, fold.op, members)
        once, again = (self._tidy(scope, part) for part in parts(split.after))
        rewrite = self._absorb(scope, fold, again.after)
        covered = self._cover(scope, fold, once.after).then(once.reversed())
        return rewrite.then(congruence(rewrite.after, (covered, again.reversed()))).then(split.reversed())

    def _split(self, scope: Scope, op: Binary, term: Term) -> Rewrite:
        """An equality with `once op again`."""
        unit = UNITS[op]
        if (clamp := _clamp_in(term)) is None:
            return laws.regroup(op, term, Apply2(op, term, unit))
        if isinstance(term, Apply2) and term.op == op:
            rewrite = in_parts(scope, term, lambda inner, part: self._split(inner, op, part))
            halves = zip(*map(parts, parts(rewrite.after)), strict=True)
            return rewrite.then(
                laws.regroup(op, rewrite.after, Apply2(op, *(Apply2(op, *h) for h in halves)))
            )
        if isinstance(term, Fold) and term.op == op and term.start == unit:
            rewrite = in_part(term, 1, lambda body: self._split(scope.enter(term.count), op, body))
            both = Apply2(op, *(Fold(op, unit, term.count, half) for half in parts(parts(rewrite.after)[1])))
            return rewrite.then(laws.fold_law("distribute", rewrite.after, both))
        if isinstance(term, Ite):
            rewrite = in_parts(scope, term, lambda inner, part: self._split(inner, op, part))
            return rewrite.then(_choices_apart(scope, op, rewrite.after))
        condition, moving, edge = _sides(clamp)
        inside, outside = scope.of_parts(Ite(condition, term, term))
        within, beyond = self._at(inside, term, clamp, moving), self._at(outside, term, clamp, edge)
        rewrite = laws.cases(
            condition,
            within.then(laws.regroup(op, within.after, Apply2(op, within.after, unit))),
            beyond.then(laws.regroup(op, beyond.after, Apply2(op, unit, beyond.after))),
        )
        return rewrite.then(_choices_apart(scope, op, rewrite.after))

    def _at(self, scope: Scope, term: Term, clamp: IfLe, arm: Ix) -> Rewrite:
        """Puts the arm in place of the clamp."""
        if not isinstance(term, Read):
            return in_parts(scope, term, lambda inner, part: self._at(inner, part, clamp, arm))
        step = Affine.of(arm) - Affine.of(clamp)
        indices = tuple(
            (form + step * form.coefficient(clamp)).to_ix() for form in map(Affine.of, term.indices)
        )
        if not self._setting.proves(scope, laws.all_equal(term.indices, indices)):
            raise MismatchError
        return laws.reindex(scope, term, indices)

    def _absorb(self, scope: Scope, fold: Fold, extra: Term) -> Rewrite:
        """Rewrites the fold upwards to `fold op extra`."""
        op = fold.op
        target = Apply2(op, fold, extra)
        match extra:
            case _ if extra == UNITS[op]:
                return laws.regroup(op, fold, target)
            case Apply2(fold.op, first, second):
                rewrite = self._absorb(scope, fold, second)
                rewrite = rewrite.then(in_part(rewrite.after, 0, lambda _: self._absorb(scope, fold, first)))
            case Ite(condition, yes, no):
                arms = map(self._absorb, scope.of_parts(extra), (fold, fold), (yes, no))
                rewrite = laws.cases(condition, *arms)
                return rewrite.then(laws.law("factor", rewrite.after, target))
            case Fold(fold.op, start, count, body) if start == UNITS[op]:
                moved = instantiate(fold, scope.depth + 1, first_variables(scope.depth))
                assert isinstance(moved, Fold)
                copies = Fold(op, start, count, moved)
                copied = laws.fold_law("copy", fold, Apply2(op, fold, copies), count)
                grown = in_part(copies, 1, lambda _: self._absorb(scope.enter(count), moved, body))
                grown = grown.then(laws.fold_law("distribute", grown.after, Apply2(op, copies, extra)))
                rewrite = copied.then(congruence(copied.after, (keep(fold), grown)))
                rewrite = rewrite.then(laws.regroup(op, rewrite.after, Apply2(op, copied.after, extra)))
                return rewrite.then(congruence(rewrite.after, (copied.reversed(), keep(extra))))
            case _:
                leaf = Locator(fold, scope.depth).piece(scope, extra)
                if not isinstance(leaf, Leaf) or not self._setting.proves(
                    scope, in_range(leaf.index, fold.count)
                ):
                    raise MismatchError
                rewrite = laws.repeat(scope, fold, leaf.index)
                own = self._tidy(scope, parts(rewrite.after)[0])
                own = own.then(self._equate(scope, own.after, extra))
                rewrite = rewrite.then(congruence(rewrite.after, (own, keep(fold))))
        return rewrite.then(laws.regroup(op, rewrite.after, target))


def _choices_apart(scope: Scope, op: Binary, term: Term) -> Rewrite:
    """`ite(c, a op b, x op y)` is `ite(c, a, x) op ite(c, b, y)`."""
    assert isinstance(term, Ite)
    choices = [Ite(term.condition, *arms) for arms in zip(parts(term.yes), parts(term.no), strict=True)]
    arms = (
        congruence(Apply2(op, *choices), [laws.resolve(inner, choice, outcome) for choice in choices])
        for inner, outcome in zip(scope.of_parts(term), (True, False), strict=True)
    )
    return laws.cases(term.condition, *arms).reversed()


def _clamp_in(term: Term) -> IfLe | None:
    cells = (index for part in subterms(term) if isinstance(part, Read) for index in part.indices)
    return next((atom for cell in cells for atom, _ in Affine.of(cell).terms if isinstance(atom, IfLe)), None)


def _sides(clamp: IfLe) -> tuple[Cond, Ix, Ix]:
    """Where the clamp changes nothing, its value there, and its value elsewhere."""
    if len(variables(clamp.yes)) > len(variables(clamp.no)):
        return Le(clamp.a, clamp.b), clamp.yes, clamp.no
    return Le(clamp.b, clamp.a), clamp.no, clamp.yes
