"""Rolls operands that hold folds, such as the chain of matrix instructions along one dot product.

`reroll.py` leaves those alone, since it runs while terms are still half expanded. Every rewrite here is an
equality.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from kernlark.lang.index import Num, Var
from kernlark.lang.term import Apply2, Binary, Fold, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Rewrite, Scope, in_operands, keep
from kernlark.prove.equivalence.reroll import Offsets, each, runs
from kernlark.prove.equivalence.spelling import Speller, spelt
from kernlark.prove.equivalence.terms import JOINS, UNITS, has_fold, operands, weaken
from kernlark.prove.index import Affine


class Chains:
    def __init__(self, speller: Speller) -> None:
        self._speller = speller

    def __call__(self, scope: Scope, term: Term) -> Rewrite:
        if not has_fold(term):
            return keep(term)
        return in_operands(scope, term, self).then(lambda new: self._at_top(scope, new))

    def _at_top(self, scope: Scope, term: Term) -> Rewrite:
        if not (isinstance(term, Apply2) and term.op in JOINS):
            return keep(term)
        families: dict[Hashable, list[tuple[Offsets, Term]]] = defaultdict(list)
        for operand in operands(term.op, term):
            shape, offsets = _skeleton(scope, operand)
            families[shape if has_fold(operand) else operand].append((offsets, operand))
        found = [
            run for family in families.values() for run in runs(sorted(family, key=lambda own: sum(own[0])))
        ]
        if all(len(run) == 1 for run in found):
            return keep(term)
        rolled = [self._rolled(scope, term.op, run) if run[1:] else keep(run[0][1]) for run in found]
        rewrite = each(term.op, rolled)
        rewrite = laws.regroup(term.op, term, rewrite.before).then(rewrite)
        return rewrite.then(self._at_top(scope, rewrite.after))

    def _rolled(self, scope: Scope, op: Binary, run: Sequence[tuple[Offsets, Term]]) -> Rewrite:
        steps = (second - first for first, second in zip(run[0][0], run[1][0], strict=True))
        count, first = Num(len(run)), weaken(run[0][1], scope.depth)
        body = spelt(
            scope.enter(count), [first], lambda _, own: own[0] + Affine.var(scope.depth) * next(steps)
        )
        fold = Fold(op, UNITS[op], count, body)
        unrolled = laws.unroll(scope, fold)
        pairs = zip(operands(op, unrolled.after), run, strict=True)
        aligned = [self._speller.respelt(scope, term, operand) for term, (_, operand) in pairs]
        rewrite = unrolled.then(each(op, [keep(UNITS[op]), *aligned])).reversed()
        if not _is_contiguous(scope, fold):
            return rewrite
        flat = laws.flatten(scope, fold, inner_fastest=True)
        return rewrite.then(flat).then(self._speller.shortened(scope, flat.after))


def _forms(scope: Scope, term: Term) -> tuple[Term, list[Affine]]:
    """The term with the constant parts of its indices left out, and those indices."""
    forms = []

    def taken(_: Scope, own: Sequence[Affine]) -> Affine:
        forms.append(own[0])
        return own[0] - own[0].constant if own[0].terms else own[0]

    return spelt(scope, [term], taken), forms


def _skeleton(scope: Scope, term: Term) -> tuple[Term, Offsets]:
    shape, forms = _forms(scope, term)
    return shape, tuple([form.constant for form in forms])


def _is_contiguous(scope: Scope, fold: Fold) -> bool:
    """Each inner fold goes on where the one before it ended."""
    match fold.body:
        case Fold(fold.op, _, Num(count), body):
            outer, inner = Var(scope.depth), Var(scope.depth + 1)
            forms = _forms(Scope(scope.depth + 2, (), ()), body)[1]
            return all(form.coefficient(outer) == form.coefficient(inner) * count for form in forms)
    return False
