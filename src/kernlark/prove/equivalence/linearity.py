"""Takes out of sums, maxima and minima what does not depend on their index.

So a scale may sit inside or outside a sum, softmax may shift by anything, and a variance may take one pass.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import product

from kernlark.lang.index import Num
from kernlark.lang.term import Apply1, Apply2, Binary, Fold, Ite, OfIndex, Term, Unary
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.cover import Equate
from kernlark.prove.equivalence.derivation import Rewrite, Scope, congruence, in_part, in_parts, keep
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import (
    ONE,
    ZERO,
    body_at,
    has_fold,
    joined,
    operands,
    variables_in,
    weaken,
)

_MOST_MONOMIALS = 16
_MINUS_ONE = Apply1(Unary.NEG, ONE)


class Depth(IntEnum):
    """How far the body of a sum is multiplied out."""

    NOTHING = 0
    CENTRED = 1
    """Only a difference with another reduction, as in `(x - mean) ** 2`. Whatever `x` is, it stays whole."""
    FACTORS = 2
    MEANS = 3
    """Both of those."""
    EVERYTHING = 4


@dataclass(frozen=True)
class _Monomial:
    """A product of factors that are the same for every index, and of the others."""

    fixed: tuple[Term, ...] = ()
    varying: tuple[Term, ...] = ()


@dataclass(frozen=True)
class Linearity:
    setting: Setting
    equate: Equate
    depth: Depth
    upwards: bool
    signs: bool = False
    """A sum of squares becomes its maximum with zero, which keeps its sign known."""
    divisors: bool = False
    """A divisor that may be zero leaves a sum too. The sum must be known to have a term."""
    _known: dict[tuple[Scope, Term], Rewrite] = field(default_factory=dict, init=False, compare=False)

    def __call__(self, scope: Scope, term: Term) -> Rewrite:
        if self.depth == Depth.NOTHING or not has_fold(term):
            return keep(term)
        if (scope, term) not in self._known:
            # A variance keeps its sign, and so its root is defined, only until it is multiplied out.
            early = self.depth == Depth.EVERYTHING and isinstance(term, Fold) and has_fold(term.body)
            rewrite = self._at_top(scope, keep(term)) if early else keep(term)
            self._known[scope, term] = self._at_top(scope, rewrite.then(in_parts(scope, rewrite.after, self)))
        return self._known[scope, term]

    def _at_top(self, scope: Scope, rewrite: Rewrite) -> Rewrite:
        if self.divisors and isinstance(rewrite.after, Fold) and not _has_terms(rewrite.after):
            return replace(self, divisors=False)._at_top(scope, rewrite)
        if not isinstance(fold := rewrite.after, Fold) or fold.op == Binary.MUL:
            return rewrite
        if fold.op != Binary.ADD:
            return rewrite.then(self._extremum(scope, fold)) if self.depth >= Depth.FACTORS else rewrite
        coefficients = defaultdict(list)
        for monomial in self._monomials(fold.body, scope.depth):
            coefficients[tuple(sorted(monomial.varying, key=repr))].append(_product(monomial.fixed))
        if list(coefficients.values()) == [[ONE]]:
            return rewrite
        terms = [
            Apply2(Binary.MUL, joined(Binary.ADD, fixed), _product(rest))
            for rest, fixed in coefficients.items()
        ]
        expanded = self._expanded(scope, fold, joined(Binary.ADD, terms))
        if self.signs and len(terms) > 1 and self.setting.traits(fold).nonneg:
            clamped = self._changed(scope, fold, Apply2(Binary.MAX, fold, ZERO))
            return rewrite.then(clamped).then(in_part(clamped.after, 0, lambda _: expanded))
        return rewrite.then(expanded)

    def _extremum(self, scope: Scope, fold: Term) -> Rewrite:
        """Takes added numbers and positive factors out of a maximum or a minimum."""
        assert isinstance(fold, Fold)
        for op, fixed, rest in _outermost_changes(fold.body):
            if self._is_fixed(fixed, scope.depth) and (
                op == Binary.ADD or self.setting.traits(fixed).positive
            ):
                body = self._changed(scope.enter(fold.count), fold.body, Apply2(op, fixed, rest))
                rewrite, operand = (
                    congruence(fold, (keep(fold.start), body)),
                    body_at(fixed, scope.depth, Num(0)),
                )
                outside = Apply2(op, operand, Fold(fold.op, fold.start, fold.count, rest))
                rewrite = rewrite.then(laws.value_law("monotone", rewrite.after, outside, operand))
                return rewrite.then(in_part(outside, 1, lambda inner: self._extremum(scope, inner)))
        return keep(fold)

    def nested(self, scope: Scope, term: Term) -> Rewrite:
        """Turns sums of products of sums into nested sums, which may then nest in any order."""
        rewrite = in_parts(scope, term, self.nested)
        if not (isinstance(fold := rewrite.after, Fold) and fold.op == Binary.ADD):
            return rewrite
        return rewrite.then(in_part(fold, 1, lambda body: self._entered(scope.enter(fold.count), body)))

    def _entered(self, scope: Scope, term: Term) -> Rewrite:
        """Moves the other factors of a product into one that is a sum."""
        if isinstance(term, Ite) or (isinstance(term, Fold) and term.op == Binary.ADD):
            return in_parts(scope, term, self._entered)
        factors = operands(Binary.MUL, term)
        for position, total in enumerate(factors):
            others = _product((*factors[:position], *factors[position + 1 :]))
            if isinstance(total, Fold) and total.op == Binary.ADD and self.setting.traits(others).is_number:
                outside = Apply2(Binary.MUL, others, total)
                body = Apply2(Binary.MUL, weaken(others, scope.depth), total.body)
                inside = Fold(Binary.ADD, ZERO, total.count, body)
                scaled = laws.fold_law("scale", inside, outside, others).reversed()
                return self._changed(scope, term, outside).then(scaled).then(self._entered(scope, inside))
        return keep(term)

    def _changed(self, scope: Scope, term: Term, target: Term) -> Rewrite:
        return (
            self.equate(scope, term, target) if self.upwards else self.equate(scope, target, term).reversed()
        )

    def _expanded(self, scope: Scope, fold: Fold, body: Term) -> Rewrite:
        rewrite = congruence(
            fold, (keep(fold.start), self._changed(scope.enter(fold.count), fold.body, body))
        )
        return rewrite.then(lambda new: self._separated(scope, new))

    def _separated(self, scope: Scope, fold: Term) -> Rewrite:
        """Takes a sum of `coefficient * monomial` terms apart."""
        assert isinstance(fold, Fold) and isinstance(fold.body, Apply2)
        first, second = (Fold(fold.op, ZERO, fold.count, part) for part in (fold.body.a, fold.body.b))
        if fold.body.op == Binary.ADD:
            rewrite = laws.fold_law("distribute", fold, Apply2(Binary.ADD, first, second))
            return rewrite.then(in_parts(scope, rewrite.after, self._separated))
        factor = body_at(first.body, scope.depth, Num(0))
        rewrite = laws.fold_law("scale", fold, Apply2(Binary.MUL, factor, second), factor)
        if second.body == ONE and isinstance(fold.count, Num):
            counted = laws.fold_law("countOnes", second, OfIndex(fold.count))
            return rewrite.then(congruence(rewrite.after, (keep(factor), counted)))
        return rewrite

    def _is_fixed(self, term: Term, index: int) -> bool:
        return index not in variables_in(term) and self.setting.traits(term).is_number

    def _is_fixed_divisor(self, term: Term, index: int) -> bool:
        if self.divisors:
            return index not in variables_in(term) and self.setting.traits(term).finite
        return self._is_fixed(Apply2(Binary.DIV, ONE, term), index)

    def _monomials(self, term: Term, index: int) -> list[_Monomial]:
        if self._is_fixed(term, index):
            return [_Monomial(fixed=(term,))]
        if self.depth == Depth.CENTRED:
            return self._centred(term, index)
        found = self._multiplied_out(term, index)
        changed = len(found) > 1 or any(monomial.fixed for monomial in found)
        return found if changed and len(found) <= _MOST_MONOMIALS else [_Monomial(varying=(term,))]

    def _centred(self, term: Term, index: int) -> list[_Monomial]:
        found = []
        match term:
            case Apply2(Binary.SUB, a, mean) if self._is_fixed(mean, index) and has_fold(mean):
                found = [_Monomial(varying=(a,)), _Monomial(fixed=(_MINUS_ONE, mean))]
            case Apply2(Binary.MUL) | Ite():
                found = self._multiplied_out(term, index)
        return found if 1 < len(found) <= _MOST_MONOMIALS else [_Monomial(varying=(term,))]

    def _multiplied_out(self, term: Term, index: int) -> list[_Monomial]:
        match term:
            case Apply2(Binary.MUL, a, b):
                pairs = product(self._monomials(a, index), self._monomials(b, index))
                return [_Monomial(p.fixed + q.fixed, p.varying + q.varying) for p, q in pairs]
            case Apply2(Binary.DIV, a, b) if self._is_fixed_divisor(b, index):
                return _scaled(Apply2(Binary.DIV, ONE, b), self._monomials(a, index))
            case Apply1(Unary.NEG, a):
                return _scaled(_MINUS_ONE, self._monomials(a, index))
            case Apply2(Binary.ADD | Binary.SUB as op, a, b):
                mean = any(self._is_fixed(part, index) and has_fold(part) for part in (a, b))
                left, right = self._monomials(a, index), self._monomials(b, index)
                if self.depth == Depth.EVERYTHING or (
                    self.depth == Depth.MEANS and mean and op == Binary.SUB
                ):
                    return left + (right if op == Binary.ADD else _scaled(_MINUS_ONE, right))
                if len(left) == len(right) == 1 and left[0].fixed == right[0].fixed:
                    return [
                        _Monomial(
                            left[0].fixed,
                            (Apply2(op, _product(left[0].varying), _product(right[0].varying)),),
                        )
                    ]
            case Apply1(Unary.EXP, Apply2(Binary.SUB, a, b)) if self._is_fixed(b, index):
                return [_Monomial((Apply1(Unary.EXP, Apply1(Unary.NEG, b)),), (Apply1(Unary.EXP, a),))]
            case Apply1(Unary.EXP, a) if self.depth == Depth.EVERYTHING:
                terms = self._monomials(a, index)
                shift = [_product(term.fixed) for term in terms if not term.varying]
                rest = [_product(term.fixed + term.varying) for term in terms if term.varying]
                if shift and rest:
                    outer, inner = (Apply1(Unary.EXP, joined(Binary.ADD, side)) for side in (shift, rest))
                    return [_Monomial((outer,), (inner,))]
            case Ite(condition, yes, no) if no == ZERO:
                inside = self._monomials(yes, index)
                return [
                    _Monomial(part.fixed, (Ite(condition, _product(part.varying), ZERO),)) for part in inside
                ]
        return []


def _has_terms(fold: Fold) -> bool:
    return isinstance(fold.count, Num) and fold.count.value > 0


def _outermost_changes(term: Term) -> list[tuple[Binary, Term, Term]]:
    """The ways to write the term as one operand that is added to, or multiplied with, the rest."""
    match term:
        case Apply2(Binary.ADD | Binary.MUL as op, a, b):
            return [(op, a, b), (op, b, a)]
        case Apply2(Binary.SUB, a, b):
            return [(Binary.ADD, Apply1(Unary.NEG, b), a)]
        case Apply2(Binary.DIV, a, b):
            return [(Binary.MUL, Apply2(Binary.DIV, ONE, b), a)]
    return []


def _scaled(factor: Term, monomials: list[_Monomial]) -> list[_Monomial]:
    return [_Monomial((factor, *monomial.fixed), monomial.varying) for monomial in monomials]


def _product(factors: tuple[Term, ...]) -> Term:
    return joined(Binary.MUL, factors) if factors else ONE
