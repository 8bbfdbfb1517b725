"""Finds the reference's folds among the candidate's reductions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from kernlark.lang.term import Apply2, Binary, Fold, Ite, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.cover import Coverer, Equate
from kernlark.prove.equivalence.derivation import (
    MismatchError,
    Rewrite,
    Scope,
    congruence,
    in_operands,
    keep,
)
from kernlark.prove.equivalence.lemmas import Lemmas
from kernlark.prove.equivalence.locate import Locator
from kernlark.prove.equivalence.pieces import leaves
from kernlark.prove.equivalence.repeats import Repeats
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.starts import Starts
from kernlark.prove.equivalence.terms import UNITS, arrays_in, has_fold, joined, operands
from kernlark.prove.equivalence.tidy import Tidier


class FoldFinder:
    def __init__(self, setting: Setting, tidy: Tidier, equate: Equate) -> None:
        self._lemmas = Lemmas(self._covered)
        self._starts = Starts(setting, tidy, equate)
        self._cover = Coverer(setting, tidy, equate)
        self._repeats = Repeats(setting, tidy, equate, self._covered_once)
        self.failures: list[MismatchError] = []
        """Why reductions that read the same cells were not matched, innermost first."""

    def __call__(self, scope: Scope, term: Term, folds: Sequence[Fold]) -> Rewrite:
        """Rewrites the candidate's term downwards, putting the reference's folds in place of its own."""
        possible = [fold for fold in folds if fold.op in UNITS and arrays_in(fold) <= arrays_in(term)]
        if term in folds or not possible:
            return keep(term)
        for fold in possible:
            if isinstance(term, Ite) or (isinstance(term, Apply2 | Fold) and term.op == fold.op):
                for covered in self._matches(scope, term, fold, folds):
                    return self._beside_others(scope, term, covered, folds)
        if isinstance(term, Fold):
            return keep(term)
        return in_operands(scope, term, lambda inner, part: self(inner, part, folds))

    def _matches(self, scope: Scope, term: Term, fold: Fold, folds: Sequence[Fold]) -> Iterator[Rewrite]:
        """Rewrites of some of the term's operands, downwards, to the fold."""
        if fold in operands(fold.op, term):
            yield keep(fold)
        locator, located = Locator(fold, scope.depth), []
        for operand in operands(fold.op, term):
            with suppress(MismatchError):
                if operand not in folds and any(leaves(piece := locator.piece(scope, operand))):
                    located.append(piece)
        # An operand may read what the fold reads, and still be no part of it.
        looped = [piece for piece in located if has_fold(piece.term)]
        for pieces in dict.fromkeys(map(tuple, [located, looped, *[[piece] for piece in looped]])):
            members = joined(fold.op, [piece.term for piece in pieces])
            if len(pieces) > 1 or has_fold(members) or isinstance(members, Ite):
                try:
                    yield self._lemmas(scope, fold, members).reversed()
                except MismatchError as error:
                    self.failures.append(error)

    def _covered(self, scope: Scope, fold: Fold, members: Term) -> Rewrite:
        with suppress(MismatchError):
            return self._repeats(scope, fold, members)
        return self._covered_once(scope, fold, members)

    def _covered_once(self, scope: Scope, fold: Fold, members: Term) -> Rewrite:
        return self._cover(scope, fold, Locator(fold, scope.depth).piece(scope, members))

    def _beside_others(self, scope: Scope, term: Term, covered: Rewrite, folds: Sequence[Fold]) -> Rewrite:
        fold = covered.after
        assert isinstance(fold, Fold)
        others = operands(fold.op, term)
        for member in operands(fold.op, covered.before):
            others.remove(member)
        if not others:
            return laws.regroup(fold.op, term, covered.before).then(covered)
        rest = self(scope, joined(fold.op, others), folds)
        rewrite = laws.regroup(fold.op, term, Apply2(fold.op, covered.before, rest.before))
        rewrite = rewrite.then(congruence(rewrite.after, (covered, rest)))
        if fold.op != Binary.ADD:
            with suppress(MismatchError):
                return rewrite.then(self._starts(scope, fold, rest.after).reversed())
        return keep(term) if (covered.before, rest.before) == (fold, rest.after) else rewrite
