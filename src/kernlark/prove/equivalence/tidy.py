"""The normal form of terms. Every rewrite here is an equality."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from kernlark.lang.index import ALWAYS, NEVER, And, Not, Num, Or, Var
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
    Undefined,
)
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Rewrite, Scope, congruence, in_operands, in_part, keep
from kernlark.prove.equivalence.integers import simplify_integers
from kernlark.prove.equivalence.laws import law
from kernlark.prove.equivalence.reroll import reroll
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.spelling import at_least_zero, margin
from kernlark.prove.equivalence.terms import JOINS, ONE, UNITS, ZERO, joined, operands, parts, with_parts
from kernlark.prove.index import Affine, simplify_cond

_GREATEST_POWER = 8


class Tidier:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._joins = (*JOINS, Binary.MUL) if setting.multiplies else JOINS
        self._known: dict[tuple[Scope, Term], Rewrite] = {}

    def __call__(self, scope: Scope, term: Term) -> Rewrite:
        if (scope, term) not in self._known:
            self._setting.deadline.remaining()
            rewrite = self._tidied(scope, term)
            self._known[scope, term] = rewrite
            self._known.setdefault((scope, rewrite.after), keep(rewrite.after))
        return self._known[scope, term]

    def _tidied(self, scope: Scope, term: Term) -> Rewrite:
        match term:
            case Literal():
                return laws.constant(term, self._setting.literals.canonical(term))
            case OfIndex(index) | Fold(_, _, index) if (simple := scope.simplify(index)) != index:
                return laws.reindex(scope, term, (simple,)).then(lambda new: self._inside(scope, new))
            case Read(_, indices):
                return laws.reindex(scope, term, tuple(map(scope.simplify, indices)))
            case Ite(condition, _, Undefined()) if self._setting.proves(scope, condition):
                return laws.resolve(scope, term, True).then(lambda arm: self(scope, arm))
            case Ite(condition):
                decided = simplify_cond(condition, scope.facts)
                if decided in (ALWAYS, NEVER):
                    return laws.resolve(scope, term, decided == ALWAYS).then(lambda arm: self(scope, arm))
                if self._setting.peaks and (form := margin(condition)) is not None:
                    # Simplified by the ranges, the masks of neighbouring registers would differ in shape.
                    decided = at_least_zero(Affine.of(scope.simplify(form.to_ix())))
                return laws.recondition(scope, term, decided).then(lambda new: self._inside(scope, new))
        return self._inside(scope, term)

    def _inside(self, scope: Scope, term: Term) -> Rewrite:
        return in_operands(scope, term, self).then(lambda new: self.settle(scope, new))

    def settle(self, scope: Scope, term: Term) -> Rewrite:
        """Tidies the top of a term whose parts are tidy."""
        rewrite = self._simplified(scope, term)
        return rewrite if rewrite.after == term else rewrite.then(lambda new: self(scope, new))

    def _simplified(self, scope: Scope, term: Term) -> Rewrite:
        if rewrite := simplify_integers(self._setting, scope, term):
            return rewrite
        traits = self._setting.traits
        match term:
            case OfIndex(Num(value)) if literal := self._setting.literals.integer(value):
                return laws.constant(term, literal)
            case Apply1(Unary.CONVERT, a):
                return law("dropConversion", term, a)
            case Apply2(Binary.POW, base, Literal() as exponent):
                power = self._setting.literals.value(exponent)
                if isinstance(power, Fraction) and power in range(1, _GREATEST_POWER + 1):
                    return law("power", term, _product(base, int(power)), int(power) - 1)
            case Apply2(Binary.MUL, a, b) if (a == ZERO and traits(b).is_number) or (
                b == ZERO and traits(a).is_number
            ):
                return law("zeroProduct", term, ZERO)
            case Apply2(Binary.SUB, a, b) if a == b and traits(a).is_number:
                return laws.value_law("cancel", term, ZERO)
            case Apply2(op) if op in self._joins:
                if _has_unit(op, term):
                    return laws.regroup(op, term, joined(op, operands(op, term)))
                return reroll(scope, term, self._setting.first_kernel_array)
            case Select(_, Ite(_, Literal(), Literal()) as flag, Literal()):
                arms = [
                    in_part(term, 0, partial(laws.resolve, inner, outcome=outcome))
                    for inner, outcome in zip(scope.of_parts(flag), (True, False), strict=True)
                ]
                return laws.cases(flag.condition, *arms)
            case Select(comparison, a, b, yes, no):
                if comparison != Comparison.EQ and (yes, no) in ((b, a), (a, b)):
                    return law("extremum", term, Apply2(Binary.MAX if yes == b else Binary.MIN, a, b))
                if b == UNITS[Binary.MAX] and traits(a).is_number:
                    return laws.value_law("aboveLowest", term, no)
                if yes == no and traits(a).defined and traits(b).defined:
                    return laws.value_law("sameArms", term, yes)
                if isinstance(no, Ite) and yes == no.no == ZERO and traits(a).defined and traits(b).defined:
                    return _padding_outside(scope, term, no)
                return _factored(term, self._joins)
            case Ite() if self._setting.peaks and (rewrite := _one_mask(scope, term)):
                return rewrite
            case Ite():
                return _simplified_choice(term, self._joins)
            case Fold(op) if op in UNITS:
                return self._simplified_fold(scope, term)
        return keep(term)

    def _simplified_fold(self, scope: Scope, fold: Fold) -> Rewrite:
        unit = UNITS[fold.op]
        if fold.start != unit:
            return laws.detach(fold)
        if fold.body == unit:
            return laws.fold_law("vanish", fold, unit)
        if fold.count in (Num(0), Num(1)):
            return laws.unroll(scope, fold)
        if (fold.op, fold.body) == (Binary.ADD, ONE) and isinstance(fold.count, Num):
            return laws.fold_law("countOnes", fold, OfIndex(fold.count))
        match fold.count, fold.body:
            case Num(outer_count), Fold(fold.op, _, Num(inner_count), Read(_, indices)):
                forms = list(map(Affine.of, indices))
                outer, inner = ([form.coefficient(Var(scope.depth + k)) for form in forms] for k in (0, 1))
                if any(inner) and inner == [step * outer_count for step in outer]:
                    return laws.flatten(scope, fold, inner_fastest=False)
                if any(outer) and outer == [step * inner_count for step in inner]:
                    return laws.flatten(scope, fold, inner_fastest=True)
        return keep(fold)


def _padding_outside(scope: Scope, term: Select, padded: Ite) -> Rewrite:
    """A term that is zero at a label and in the padding."""
    inside, outside = (
        congruence(term, [*map(keep, parts(term)[:3]), laws.resolve(inner, padded, outcome)])
        for inner, outcome in zip(scope.of_parts(padded), (True, False), strict=True)
    )
    return laws.cases(padded.condition, inside, outside.then(laws.value_law("sameArms", outside.after, ZERO)))


def _product(base: Term, power: int) -> Term:
    return base if power == 1 else Apply2(Binary.MUL, base, _product(base, power - 1))


def _has_unit(op: Binary, term: Term) -> bool:
    if isinstance(term, Apply2) and term.op == op:
        return _has_unit(op, term.a) or _has_unit(op, term.b)
    return term == UNITS[op]


def _simplified_choice(term: Ite, joins: Sequence[Binary]) -> Rewrite:
    units = [UNITS[op] for op in joins]
    if term.yes == term.no:
        return laws.merge(term)
    if term.yes in units and term.no not in units:
        return law("swap", term, Ite(Not(term.condition), term.no, term.yes))
    if isinstance(inner := term.yes, Ite) and inner.no == term.no:
        return law("conjoin", term, Ite(And(term.condition, inner.condition), inner.yes, term.no))
    return _factored(term, joins)


def _one_mask(scope: Scope, term: Ite) -> Rewrite | None:
    """A mask that only some tiles apply, as those on the diagonal do, is one mask with a weaker condition."""
    for position, (mask, other) in enumerate([(term.yes, term.no), (term.no, term.yes)]):
        if isinstance(mask, Ite) and mask.yes == other and mask.no in UNITS.values():
            shown = Or(term.condition if position else Not(term.condition), mask.condition)
            inside, outside = scope.assume(shown), scope.assume(Not(shown))
            lifted = laws.resolve(inside.of_parts(term)[position], mask, True)
            same = congruence(term, [lifted, keep(other)][:: -1 if position else 1]).then(laws.merge)
            hidden = laws.resolve(outside, term, not position).then(laws.resolve(outside, mask, False))
            return laws.cases(shown, same, hidden)
    return None


def _factored(term: Ite | Select, joins: Sequence[Binary]) -> Rewrite:
    """Takes out what both arms share, such as the running total of a guarded update."""
    for op in dict.fromkeys(
        arm.op for arm in (term.yes, term.no) if isinstance(arm, Apply2) and arm.op in joins
    ):
        yes, no = Counter(operands(op, term.yes)), Counter(operands(op, term.no))
        if shared := yes & no:
            common = joined(op, list(shared.elements()))
            rests = [joined(op, list((arm - shared).elements())) for arm in (yes, no)]
            tested, arms = parts(term)[:-2], parts(term)[-2:]
            split = [
                laws.regroup(op, arm, Apply2(op, common, rest)) for arm, rest in zip(arms, rests, strict=True)
            ]
            rewrite = congruence(term, [*map(keep, tested), *split])
            return rewrite.then(
                law("factor", rewrite.after, Apply2(op, common, with_parts(term, [*tested, *rests])))
            )
    return keep(term)
