"""The normal form of terms in float32: constants are folded, and a choice may become a max or a min."""

import math

from kernlark.float32.numbers import single
from kernlark.lang.claim import Claim, Grade
from kernlark.lang.term import Apply1, Apply2, Binary, Comparison, Literal, Select, Term, Unary
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Rewrite, Scope, congruence, in_part, keep
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import ONE, ZERO
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.float32.laws import (
    commuted,
    float_law,
    folded,
    holds_in_float32,
    negated,
    number,
    respelt,
)

_EXTREMA = (Binary.MAX, Binary.MIN)


class FloatTidier(Tidier):
    def __init__(self, setting: Setting, claim: Claim) -> None:
        super().__init__(setting)
        self._claim = claim
        self._reordered = claim.grade is Grade.REORDERED

    def _tidied(self, scope: Scope, term: Term) -> Rewrite:
        return keep(term) if isinstance(term, Literal) else super()._tidied(scope, term)

    def _simplified(self, scope: Scope, term: Term) -> Rewrite:
        if rewrite := self._formula(term) or (self._choice(term) if isinstance(term, Select) else None):
            return rewrite
        rewrite = super()._simplified(scope, term)
        return rewrite if holds_in_float32(rewrite.step) else keep(term)

    def _formula(self, term: Term) -> Rewrite | None:
        if literal := folded(term):
            return respelt(term, literal)
        match term:
            case Apply1(Unary.NEG, Apply1(Unary.NEG, a)):
                return float_law("negNeg", term, a)
            case Apply1(Unary.RECIP, a):
                return float_law("recip", term, Apply2(Binary.DIV, ONE, a))
            case Apply2(Binary.DIV, a, Literal() as c) if abs(math.frexp(number(c))[0]) == 0.5:
                if number(factor := single(1 / number(c))) * number(c) == 1:
                    return float_law("scale", term, Apply2(Binary.MUL, a, factor), factor)
            case Apply2(Binary.MUL, a, b) if self._reordered and ZERO in (a, b):
                if self._setting.traits(b if a == ZERO else a).is_number:
                    turned = keep(term) if a == ZERO else commuted(term)
                    return turned.then(float_law("zeroProduct", turned.after, ZERO))
        return None

    def _choice(self, term: Select) -> Rewrite | None:
        comparison, a, b, yes, no = term.comparison, term.a, term.b, term.yes, term.no
        if comparison is Comparison.LE and a == ZERO and b == yes and _scales(no, b):
            return _leaky(term)
        if self._claim.compares_nan or comparison is Comparison.EQ:
            return None
        if comparison is Comparison.LE:
            return float_law("flip", term, Select(Comparison.LT, b, a, no, yes))
        if b == ZERO and no == a and _scales(yes, a):
            flipped = Select(Comparison.LE, b, a, no, yes)
            return float_law("flip", flipped, term).reversed().then(_leaky(flipped))
        if b == ZERO and (yes, no) == (negated(a), a) and self._reordered:
            return float_law("abs", term, Apply1(Unary.ABS, a))
        if not self._orders(a, b):
            return None
        if (yes, no) == (b, a):
            return float_law("maximum", term, Apply2(Binary.MAX, a, b))
        if (yes, no) == (a, b):
            return float_law("minimum", term, Apply2(Binary.MIN, a, b))
        return _second_bound(term)

    def _orders(self, a: Term, b: Term) -> bool:
        if self._reordered:
            return True
        return (not math.isnan(number(a)) and a != single(-0.0)) or (not math.isnan(number(b)) and b != ZERO)


def _scales(term: Term, x: Term) -> bool:
    if not (isinstance(term, Apply2) and term.op is Binary.MUL and x in (term.a, term.b)):
        return False
    return 0 < number(term.b if term.a == x else term.a) < math.inf


def _leaky(term: Select) -> Rewrite:
    assert isinstance(term.no, Apply2)
    rewrite = keep(term) if term.no.a == term.b else in_part(term, 3, commuted)
    turned = rewrite.after
    return rewrite.then(float_law("leaky", turned, Select(Comparison.LT, *turned.children()[1:])))


def _second_bound(term: Select) -> Rewrite | None:
    """`x < low ? low : min(x, high)` is `min(high, x < low ? low : x)`, and likewise the other way round."""
    for limit, x in ((term.a, term.b), (term.b, term.a)):
        clamped = term.no if term.yes == limit else term.yes if term.no == limit else None
        if isinstance(clamped, Apply2) and clamped.op in _EXTREMA and x in (clamped.a, clamped.b):
            op, bound = clamped.op, clamped.b if clamped.a == x else clamped.a
            if folded(Apply2(op, bound, limit)) == limit:
                arms = {
                    limit: respelt(limit, Apply2(op, bound, limit)),
                    clamped: laws.regroup(op, clamped, Apply2(op, bound, x)),
                }
                rewrite = congruence(term, [keep(term.a), keep(term.b), arms[term.yes], arms[term.no]])
                yes, no = (limit, x) if term.yes == limit else (x, limit)
                inner = Select(term.comparison, term.a, term.b, yes, no)
                return rewrite.then(laws.law("factor", rewrite.after, Apply2(op, bound, inner)))
    return None
