"""Matches two expanded terms, with their sums multiplied out further at each attempt."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from kernlark.lang.term import Apply1, Apply2, Binary, Select, Term, Unary
from kernlark.prove.equivalence.cover import Equate
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope
from kernlark.prove.equivalence.linearity import Depth, Linearity
from kernlark.prove.equivalence.prepare import Preparer
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import has_fold, subterms
from kernlark.prove.equivalence.tidy import Tidier

# How far to multiply out the sums of the reference and of the candidate, from the cheapest attempt on.
_DEPTHS = (
    (Depth.CENTRED, Depth.NOTHING),
    (Depth.FACTORS, Depth.FACTORS),
    (Depth.MEANS, Depth.FACTORS),
    (Depth.MEANS, Depth.MEANS),
    (Depth.EVERYTHING, Depth.EVERYTHING),
)


class Attempts:
    def __init__(self, setting: Setting, tidy: Tidier, equate: Equate) -> None:
        self._setting = setting
        self._tidy = tidy
        self._equate = equate
        self._prepare = Preparer(setting, tidy)

    def __call__(self, scope: Scope, reference: Rewrite, candidate: Rewrite, patient: bool) -> Rewrite:
        """Joins an upward rewrite of the reference's term to a downward one of the candidate's."""
        if reference.after == candidate.after:
            return reference.then(candidate.reversed())
        reference, candidate = self._prepared(scope, reference, candidate)
        try:
            return self._joined(scope, reference, candidate)
        except MismatchError:
            for sides in self._linearised(scope, reference, candidate) if patient else ():
                with suppress(MismatchError):
                    return self._joined(scope, *self._prepared(scope, *sides))
            raise

    def _prepared(self, scope: Scope, reference: Rewrite, candidate: Rewrite) -> tuple[Rewrite, Rewrite]:
        reference, candidate = (side.then(self._tidy(scope, side.after)) for side in (reference, candidate))
        alike = frozenset(subterms(candidate.after))
        return (
            reference.then(self._prepare(scope, reference.after, flatten=True, alike=alike)),
            candidate.then(self._prepare(scope, candidate.after, flatten=False)),
        )

    def _joined(self, scope: Scope, reference: Rewrite, candidate: Rewrite) -> Rewrite:
        return reference.then(self._equate(scope, reference.after, candidate.after)).then(
            candidate.reversed()
        )

    def _linearised(
        self, scope: Scope, reference: Rewrite, candidate: Rewrite
    ) -> Iterator[tuple[Rewrite, ...]]:
        signs = (False, True) if _clamps_a_reduction(candidate.after) else (False,)
        for (ours, theirs), signed in product(_DEPTHS, signs):
            upwards = Linearity(self._setting, self._equate, ours, upwards=True, signs=signed)
            downwards = Linearity(self._setting, self._equate, theirs, upwards=False, signs=signed)
            with suppress(MismatchError):
                left = reference.then(upwards(scope, reference.after))
                right = candidate.then(downwards(scope, candidate.after))
                yield left, right
                if ours == Depth.EVERYTHING:
                    left, right = self._prepared(scope, left, right)
                    yield (
                        left.then(upwards.nested(scope, left.after)),
                        right.then(downwards.nested(scope, right.after)),
                    )


def _clamps_a_reduction(term: Term) -> bool:
    """As a variance from one pass may be kept from going below zero."""
    return any(
        has_fold(part)
        and (
            isinstance(part, Select)
            or (isinstance(part, Apply1 | Apply2) and part.op in (Unary.ABS, Binary.MAX))
        )
        for part in subterms(term)
    )
