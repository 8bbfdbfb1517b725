"""Matches two formulas over the same reads and reductions, by bringing both to one form."""

import math
from functools import cache

from kernlark.float32.numbers import single
from kernlark.lang.term import Apply1, Apply2, Binary, Fold, Term, Unary
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.algebra import FormulaError
from kernlark.prove.equivalence.derivation import Rewrite, congruence, in_part, keep
from kernlark.prove.equivalence.terms import JOINS, joined, operands, parts, with_parts
from kernlark.prove.float32.laws import commuted, float_law, folded, negated, number, respelt


class Formulas:
    """In that form a sign is outside a product or a quotient, and operands that commute are in order."""

    def __init__(self) -> None:
        self._ranks: dict[Term, int] = {}
        self._normal = cache(self._normalised)

    def __call__(self, reference: Term, candidate: Term) -> Rewrite:
        left, right = self._normal(reference), self._normal(candidate)
        if left.after != right.after:
            raise FormulaError(*map(_as_written, _where_they_part(left.after, right.after)))
        return left.then(right.reversed())

    def _rank(self, term: Term) -> int:
        return self._ranks.setdefault(term, len(self._ranks))

    def _normalised(self, term: Term) -> Rewrite:
        if isinstance(term, Fold):
            return keep(term)
        return congruence(term, list(map(self._normal, parts(term)))).then(self._top)

    def _top(self, term: Term) -> Rewrite:
        match term:
            case Apply1(Unary.NEG):
                return _sign_settled(term)
            case Apply2(Binary.MUL | Binary.DIV):
                return self._product(term)
            case Apply2(Binary.SUB, a, b):
                swapped = float_law("subSwap", term, Apply2(Binary.SUB, negated(b), negated(a)))
                swapped = swapped.then(
                    congruence(swapped.after, list(map(_sign_settled, parts(swapped.after))))
                )
                return min(keep(term), swapped, key=lambda rewrite: self._rank(rewrite.after))
            case Apply2(op) if op in JOINS:
                if rewrite := _lower_bound_first(term):
                    return rewrite.then(self._normal)
                return laws.regroup(op, term, joined(op, sorted(operands(op, term), key=self._rank)))
        return keep(term)

    def _product(self, term: Apply2) -> Rewrite:
        for position in (0, 1):
            signed = in_part(term, position, _with_sign_apart)
            if isinstance(part := parts(signed.after)[position], Apply1) and part.op is Unary.NEG:
                rewrite = signed.then(_sign_out(signed.after, position, part.a))
                return rewrite.then(in_part(rewrite.after, 0, self._top)).then(_sign_settled)
        in_order = term.op is Binary.DIV or self._rank(term.a) <= self._rank(term.b)
        return keep(term) if in_order else commuted(term)


def _sign_settled(term: Term) -> Rewrite:
    match term:
        case Apply1(Unary.NEG, Apply1(Unary.NEG, a)):
            return float_law("negNeg", term, a)
    return respelt(term, folded(term) or term)


def _with_sign_apart(term: Term) -> Rewrite:
    value = number(term)
    return respelt(term, negated(single(-value))) if -math.inf < value < 0 else keep(term)


def _sign_out(term: Term, position: int, bare: Term) -> Rewrite:
    assert isinstance(term, Apply2)
    if position == 0:
        name = "negMul" if term.op is Binary.MUL else "negDiv"
        return float_law(name, term, negated(Apply2(term.op, bare, term.b)))
    if term.op is Binary.DIV:
        return float_law("divNeg", term, negated(Apply2(term.op, term.a, bare)))
    return commuted(term).then(lambda turned: _sign_out(turned, 0, bare))


def _lower_bound_first(term: Apply2) -> Rewrite | None:
    """`max(min(x, high), low)` is `min(max(x, low), max(high, low))`."""
    for inner, low in ((term.a, term.b), (term.b, term.a)):
        if term.op is Binary.MAX and isinstance(inner, Apply2) and inner.op is Binary.MIN:
            for x, high in ((inner.a, inner.b), (inner.b, inner.a)):
                if bound := folded(top := Apply2(Binary.MAX, high, low)):
                    rewrite = laws.regroup(Binary.MAX, term, Apply2(Binary.MAX, inner, low))
                    ordered = laws.regroup(Binary.MIN, inner, Apply2(Binary.MIN, x, high))
                    rewrite = rewrite.then(congruence(rewrite.after, [ordered, keep(low)]))
                    spread = Apply2(Binary.MIN, Apply2(Binary.MAX, x, low), top)
                    rewrite = rewrite.then(float_law("clamp", rewrite.after, spread))
                    return rewrite.then(congruence(spread, [keep(spread.a), respelt(top, bound)]))
    return None


def _as_written(term: Term) -> Term:
    """For a message: `a - (-b)` is the user's `a + b`, and `a + (-b)` their `a - b`."""
    match term := with_parts(term, list(map(_as_written, parts(term)))):
        case Apply2(Binary.SUB | Binary.ADD as op, a, Apply1(Unary.NEG, b)):
            return Apply2(Binary.ADD if op is Binary.SUB else Binary.SUB, a, b)
    return term


def _where_they_part(reference: Term, candidate: Term) -> tuple[Term, Term]:
    """The smallest parts that hold all of the difference."""
    if type(reference) is type(candidate) and getattr(reference, "op", 0) == getattr(candidate, "op", 0):
        different = [
            pair for pair in zip(parts(reference), parts(candidate), strict=True) if pair[0] != pair[1]
        ]
        if len(different) == 1 and not isinstance(reference, Fold):
            return _where_they_part(*different[0])
    return reference, candidate
