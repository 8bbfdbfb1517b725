"""A cross-entropy that sums the exponentials of all classes but the label, so that it stays accurate near 0.

The reference's sum is split into those others and the label's own term. With two classes or more, the
others are positive, and so have a logarithm.
"""

from contextlib import suppress

from kernlark.lang.index import ALWAYS, Eq, Num, Var
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Ite,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
)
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
from kernlark.prove.equivalence.equate import Equater
from kernlark.prove.equivalence.masks import Masks
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import ONE, ZERO, operands, outside_folds, parts, subterms, variables_in
from kernlark.prove.equivalence.tidy import Tidier


def label_left_out(scope: Scope, term: Term) -> Read | None:
    for part in subterms(term):
        match part:
            case Select(Comparison.EQ, OfIndex(), Read() as label, yes, _) if yes == ZERO:
                if max(variables_in(label), default=-1) < scope.depth:
                    return label
    return None


class Others:
    def __init__(self, setting: Setting, tidy: Tidier, equate: Equater, masks: Masks) -> None:
        self._setting = setting
        self._tidy = tidy
        self._equate = equate
        self._masks = masks
        self._algebra = Algebra(setting)

    def __call__(self, scope: Scope, reference: Term, candidate: Term, label: Read) -> Rewrite:
        """Rewrites the reference's term upwards to the candidate's. Neither has a shift in its sums."""
        folds = [part for part in outside_folds(reference) if isinstance(part, Fold)]
        total = next(
            (fold for fold in folds if isinstance(fold.body, Apply1) and fold.op == Binary.ADD), None
        )
        if total is None or not isinstance(total.count, Num) or total.count.value < 2:
            raise MismatchError
        split = self._split(scope, total, label)
        others = parts(split.after)[0]
        assert isinstance(others, Fold)
        named = self._positive(scope, others, upwards=True)

        upwards = _replaced(scope, reference, split.then(in_part(split.after, 0, lambda _: named)))
        for maximum in (fold for fold in folds if fold.op == Binary.MAX):
            upwards = upwards.then(_replaced(scope, upwards.after, self._masks.named(scope, maximum)))
        downwards = self._equate.folds(scope, candidate, [others, *folds])
        downwards = downwards.then(
            _replaced(scope, downwards.after, self._positive(scope, others, upwards=False))
        )
        downwards = downwards.then(self._as_softplus(downwards.after, named.after))
        return upwards.then(self._algebra(upwards.after, downwards.after)).then(downwards.reversed())

    def _split(self, scope: Scope, total: Fold, label: Read) -> Rewrite:
        term, own = total.body, OfIndex(Var(scope.depth))
        halves = [Select(Comparison.EQ, own, label, *arms) for arms in ((ZERO, term), (term, ZERO))]
        apart = self._algebra.identity(term, Apply2(Binary.ADD, *halves), {term})
        rewrite = congruence(total, (keep(ZERO), apart))
        sums = Apply2(Binary.ADD, *(Fold(Binary.ADD, ZERO, total.count, half) for half in halves))
        rewrite = rewrite.then(laws.fold_law("distribute", rewrite.after, sums))
        return rewrite.then(in_part(sums, 1, lambda looked_up: self._tidy(scope, looked_up)))

    def _positive(self, scope: Scope, others: Fold, upwards: bool) -> Rewrite:
        """Rewrites the sum to a cell that is known to be positive: one of its first two terms counts."""
        guard = laws.resolve(scope.enter(others.count), Ite(ALWAYS, others.body, ZERO), True).reversed()
        rewrite = congruence(others, (keep(ZERO), guard))
        rewrite = rewrite.then(self._first(scope, rewrite.after, 0))
        rewrite = rewrite.then(in_part(rewrite.after, 1, lambda rest: self._first(scope, rest, 1)))
        first, (second, rest) = parts(rewrite.after)[0], parts(parts(rewrite.after)[1])
        pair, terms = Apply2(Binary.ADD, first, second), (parts(first)[3], parts(second)[3])
        rewrite = rewrite.then(laws.regroup(Binary.ADD, rewrite.after, Apply2(Binary.ADD, pair, rest)))
        least, identity = Apply2(Binary.MAX, pair, Apply2(Binary.MIN, *terms)), self._algebra.identity
        bounded = (
            identity(pair, least, set(terms)) if upwards else identity(least, pair, set(terms)).reversed()
        )
        rewrite = rewrite.then(congruence(rewrite.after, (bounded, keep(rest))))
        return rewrite.then(self._masks.as_number(scope, rewrite.after))

    def _first(self, scope: Scope, part: Term, index: int) -> Rewrite:
        """Takes one term out of the sum."""
        assert isinstance(part, Fold)
        rewrite = laws.partition(part, Eq(Var(scope.depth), Num(index)))
        alone = parts(rewrite.after)[0]
        assert isinstance(alone, Fold)
        single = laws.single(scope, alone, Num(index)).then(lambda new: self._tidy(scope, new))
        return rewrite.then(in_part(rewrite.after, 0, lambda _: single))

    def _as_softplus(self, term: Term, others: Term) -> Rewrite:
        """Downwards. `max(r, 0) + ...` becomes `log(others + exp(own)) - own`, in small steps."""
        for summand in operands(Binary.ADD, term):
            match summand:
                case Apply2(Binary.MAX, Apply2(Binary.SUB, _, own) as odds, zero) if zero == ZERO:
                    logarithms = {
                        part for part in subterms(term) if isinstance(part, Apply1) and part.op == Unary.LOG
                    }
                    opaque: set[Term] = {odds, *(part for part in logarithms if odds not in subterms(part))}
                    ratio, power = Apply2(Binary.DIV, others, Apply1(Unary.EXP, own)), Apply1(Unary.EXP, odds)
                    plain = Apply1(Unary.LOG, Apply2(Binary.ADD, ONE, power))
                    with suppress(MismatchError):
                        first = self._algebra.identity(plain, term, opaque).reversed()
                        second = self._algebra.identity(ratio, power, set()).reversed()
                        rewrite = first.then(congruence(plain, [congruence(plain.a, (keep(ONE), second))]))
                        whole = Apply1(Unary.LOG, Apply2(Binary.ADD, others, ratio.b))
                        loss = Apply2(Binary.SUB, whole, own)
                        return rewrite.then(self._algebra.identity(loss, rewrite.after, set()).reversed())
        return keep(term)


def _replaced(scope: Scope, term: Term, rewrite: Rewrite) -> Rewrite:
    """Applies the rewrite wherever its term stands outside a fold."""
    if term == rewrite.before:
        return rewrite
    return (
        keep(term) if isinstance(term, Fold) else in_parts(scope, term, lambda s, p: _replaced(s, p, rewrite))
    )
