"""Matches a term of the reference with a term of the candidate, both tidy and over the inputs.

The candidate's reductions and reads are first replaced by the reference's. What remains is pointwise algebra.
"""

from collections.abc import Sequence

from kernlark.lang.index import NEVER, Cond, Eq, Not
from kernlark.lang.term import Fold, Ite, OfIndex, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.algebra import Algebra
from kernlark.prove.equivalence.derivation import (
    MismatchError,
    Rewrite,
    Scope,
    in_parts,
    keep,
)
from kernlark.prove.equivalence.faults import faults_as_mismatches
from kernlark.prove.equivalence.folds import FoldFinder
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import (
    outside_folds,
)
from kernlark.prove.equivalence.tidy import Tidier


class Equater:
    def __init__(self, setting: Setting, tidy: Tidier) -> None:
        self._setting = setting
        self._tidy = tidy
        self._algebra = Algebra(setting)
        self.folds = FoldFinder(setting, tidy, self)
        self._known: dict[tuple[Scope, Term, Term], Rewrite | MismatchError] = {}

    def __call__(self, scope: Scope, reference: Term, candidate: Term) -> Rewrite:
        """Rewrites the reference's term upwards to the candidate's, or raises `MismatchError`."""
        key = scope, reference, candidate
        if key not in self._known:
            self._setting.deadline.remaining()
            try:
                with faults_as_mismatches():
                    self._known[key] = self._equated(scope, reference, candidate)
            except MismatchError as error:
                self._known[key] = error
        if isinstance(known := self._known[key], MismatchError):
            raise known
        return known

    def rearranged(self, scope: Scope, term: Term, target: Term) -> Rewrite:
        """As a call, for two formulas over the same reads and folds."""
        if _first_condition(term) or _first_condition(target):
            return self(scope, term, target)
        return self._algebra(term, target)

    def _equated(self, scope: Scope, reference: Term, candidate: Term) -> Rewrite:
        if reference == candidate:
            return keep(reference)
        if isinstance(candidate, Ite) and not (
            isinstance(reference, Fold) and candidate.no == reference.start
        ):
            return self._by_cases(scope, candidate.condition, reference, candidate)
        if condition := _first_condition(reference):
            return self._by_cases(scope, condition, reference, candidate)
        folds = [term for term in outside_folds(reference) if isinstance(term, Fold)]
        shared = self.folds(scope, candidate, folds)
        if condition := _first_condition(shared.after):
            return self._by_cases(scope, condition, reference, shared.after).then(shared.reversed())
        cells = [term for term in outside_folds(reference) if isinstance(term, Read | OfIndex)]
        shared = shared.then(self._share_cells(scope, shared.after, cells))
        return self._algebra(reference, shared.after).then(shared.reversed())

    def _by_cases(self, scope: Scope, condition: Cond, reference: Term, candidate: Term) -> Rewrite:
        arms = []
        for inner in (scope.assume(condition), scope.assume(Not(condition))):
            left, right = self._tidy(inner, reference), self._tidy(inner, candidate)
            try:
                if (left.after, right.after) == (reference, candidate):
                    raise MismatchError
                arms.append((left.then(self(inner, left.after, right.after)), right))
            except MismatchError:
                if not self._setting.proves(inner, NEVER):
                    raise
                arms.append((laws.absurd(inner, reference, right.after), right))
        split = laws.cases(condition, *[rewrite for rewrite, _ in arms])
        if split.after == candidate:
            return split
        return split.then(laws.cases(condition, *[right for _, right in arms]).reversed())

    def _share_cells(self, scope: Scope, term: Term, cells: Sequence[Read | OfIndex]) -> Rewrite:
        if term in cells or isinstance(term, Fold):
            return keep(term)
        for cell in cells:
            match term, cell:
                case Read(array, old), Read(other, new) if array == other:
                    if self._setting.proves(scope, laws.all_equal(old, new)):
                        return laws.reindex(scope, term, new)
                case OfIndex(index), OfIndex(equal) if self._setting.proves(scope, Eq(index, equal)):
                    return laws.reindex(scope, term, (equal,))
        return in_parts(scope, term, lambda inner, part: self._share_cells(inner, part, cells))


def _first_condition(term: Term) -> Cond | None:
    return next((part.condition for part in outside_folds(term) if isinstance(part, Ite)), None)
