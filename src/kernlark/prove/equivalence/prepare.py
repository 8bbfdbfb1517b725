"""Brings reductions into the form in which they are matched. Every rewrite here is an equality."""

from functools import partial

from kernlark.lang.index import Cond, Eq, Ix, Num, Var
from kernlark.lang.term import Apply2, Binary, Fold, Ite, Literal, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Rewrite, Scope, in_operands, keep
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import UNITS, ZERO, operands, parts, subterms, with_parts
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.index import Affine, conjuncts, variables


class Preparer:
    def __init__(self, setting: Setting, tidy: Tidier) -> None:
        self._setting = setting
        self._tidy = tidy

    def __call__(
        self, scope: Scope, term: Term, flatten: bool, alike: frozenset[Term] = frozenset()
    ) -> Rewrite:
        """Takes a tidy term that reads only inputs. With `flatten`, nested folds become one.

        Those that the other side has `alike` are left nested, as they are there.
        """
        flatten = flatten and not (isinstance(term, Fold) and term in alike)
        rewrite = _start_on_top(term).then(lambda new: self._tidy(scope, new))
        rewrite = rewrite.then(
            in_operands(scope, rewrite.after, lambda inner, part: self(inner, part, flatten, alike))
        )
        if rewrite.after != term:
            rewrite = rewrite.then(lambda new: self._tidy.settle(scope, new))
        match rewrite.after:
            case Fold(op, _, Num(), Fold(inner, _, Num())) as fold if flatten and op == inner and op in UNITS:
                return rewrite.then(laws.flatten(scope, fold, inner_fastest=True)).then(
                    lambda new: self._tidy(scope, new)
                )
            case Fold(op, start, _, Ite(member, _, no)) as fold if start == no == UNITS.get(op):
                if index := only_index(member, scope.depth):
                    return rewrite.then(laws.single(scope, fold, index)).then(
                        lambda new: self._tidy(scope, new)
                    )
            case Apply2(Binary.MUL) as product:
                return rewrite.then(self._guarded(scope, product))
        return rewrite

    def _guarded(self, scope: Scope, product: Apply2) -> Rewrite:
        """A product with a factor that is padded with zeros is itself padded."""
        for factor, other in ((product.a, product.b), (product.b, product.a)):
            if isinstance(factor, Ite) and factor.no == ZERO and self._setting.traits(other).is_number:
                inside, outside = scope.of_parts(factor)
                yes = self._tidy(inside, product)
                yes = yes.then(self._again(inside, yes.after, product))
                rewrite = laws.cases(factor.condition, yes, self._tidy(outside, product))
                return rewrite.then(lambda new: self._tidy.settle(scope, new))
        return keep(product)

    def _again(self, scope: Scope, term: Term, before: Term) -> Rewrite:
        if isinstance(term, Apply2) and term.op == Binary.MUL and term != before:
            return self._guarded(scope, term)
        return keep(term)


def only_index(member: Cond, position: int) -> Ix | None:
    """The one value of the variable that an equation in the condition allows, as on a diagonal."""
    for condition in conjuncts(member):
        if isinstance(condition, Eq):
            difference = Affine.of(condition.a) - Affine.of(condition.b)
            sign = difference.coefficient(Var(position))
            index = (Affine.var(position) - difference * sign).to_ix()
            if abs(sign) == 1 and position not in variables(index):
                return index
    return None


def _start_on_top(term: Term) -> Rewrite:
    """Moves the finite start of a maximum or minimum, which each thread repeats, to the top."""
    for op in (Binary.MAX, Binary.MIN):
        top = operands(op, term)
        for start in subterms(term, partial(_joins, op)):
            if isinstance(start, Literal) and start != UNITS[op] and _always_has(op, start, term):
                holders = [operand for operand in top if _erased(op, start, operand) != operand]
                if holders != [start]:
                    after = Apply2(op, start, _erased(op, start, term))
                    return laws.law("erase", term, after, op, start.format, start.bits)
    return keep(term)


def _joins(op: Binary, term: Term) -> bool:
    return isinstance(term, Ite) or (isinstance(term, Apply2 | Fold) and term.op == op)


def _erased(op: Binary, start: Term, term: Term) -> Term:
    if _joins(op, term):
        return with_parts(term, [_erased(op, start, part) for part in parts(term)])
    return UNITS[op] if term == start else term


def _always_has(op: Binary, start: Term, term: Term) -> bool:
    if not _joins(op, term):
        return term == start
    first, second = [_always_has(op, start, part) for part in parts(term)]
    match term:
        case Ite():
            return first and second
        case Fold(_, _, count):
            return first or (second and isinstance(count, Num) and count.value > 0)
    return first or second
