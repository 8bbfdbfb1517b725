"""Matches two expanded terms, with their sums multiplied out further at each attempt."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

from kernlark.lang.term import Apply1, Apply2, Binary, Select, Term, Unary
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope
from kernlark.prove.equivalence.equate import Equater
from kernlark.prove.equivalence.linearity import Depth, Linearity
from kernlark.prove.equivalence.masks import Masks
from kernlark.prove.equivalence.others import Others, label_left_out
from kernlark.prove.equivalence.prepare import Preparer
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.spelling import Speller
from kernlark.prove.equivalence.terms import has_fold, subterms, variables_in
from kernlark.prove.equivalence.tidy import Tidier

# How far to multiply out the sums of the reference and of the candidate, from the cheapest attempt on.
_DEPTHS = (
    (Depth.CENTRED, Depth.NOTHING),
    (Depth.FACTORS, Depth.FACTORS),
    (Depth.MEANS, Depth.FACTORS),
    (Depth.MEANS, Depth.MEANS),
    (Depth.EVERYTHING, Depth.EVERYTHING),
)


Sides = tuple[Rewrite, Rewrite]
Outline = tuple[Rewrite, Callable[[Term], Rewrite]]
"""The reference with the operand of some reductions left folded, and the way to unfold that."""


class Attempts:
    def __init__(self, setting: Setting, tidy: Tidier, equate: Equater) -> None:
        self._tidy = tidy
        self._equate = equate
        self._masks = Masks(setting, Speller(setting))
        self._prepare = Preparer(setting, tidy)
        self._others = Others(setting, tidy, equate, self._masks)
        self._linearity = partial(Linearity, setting, equate.rearranged)

    def __call__(self, scope: Scope, sides: Sides, outlines: Iterable[Outline] | None) -> Rewrite:
        """Joins an upward rewrite of the reference's term to a downward one of the candidate's.

        With None for the outlines, no sum is multiplied out.
        """
        reference, candidate = sides
        if reference.after == candidate.after:
            return reference.then(candidate.reversed())
        sides = self._prepared(scope, reference, candidate)
        try:
            return self._joined(scope, *sides)
        except MismatchError:
            for others in () if outlines is None else self._linearised(scope, sides, outlines):
                with suppress(MismatchError):
                    return self._joined(scope, *self._prepared(scope, *others))
            raise

    def unshifted(self, scope: Scope, sides: Sides) -> Rewrite:
        """As a call, where each side may shift a softmax by any number."""
        reference, candidate = (side.then(self._masks.with_shifts_named(scope, side.after)) for side in sides)
        reference, candidate = (side.then(self._tidy(scope, side.after)) for side in (reference, candidate))
        upwards = self._linearity(Depth.FACTORS, upwards=True, divisors=True)
        downwards = self._linearity(Depth.FACTORS, upwards=False)
        reference = reference.then(upwards(scope, reference.after))
        candidate = candidate.then(downwards(scope, candidate.after))
        candidate = candidate.then(self._tidy(scope, candidate.after))
        for shift in self._masks.shifts(candidate.after)[:1]:
            if max(variables_in(shift), default=0) < scope.depth:
                candidate = candidate.then(self._masks.aligned(scope, candidate.after, shift))
        reference, candidate = self._prepared(scope, reference, candidate)
        if label := label_left_out(scope, candidate.after):
            with suppress(MismatchError):
                matched = self._others(scope, reference.after, candidate.after, label)
                return reference.then(matched).then(candidate.reversed())
        return self._joined(scope, reference, candidate)

    def _prepared(self, scope: Scope, reference: Rewrite, candidate: Rewrite) -> Sides:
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

    def _linearised(self, scope: Scope, sides: Sides, outlines: Iterable[Outline]) -> Iterator[Sides]:
        signs = (False, True) if _clamps_a_reduction(sides[1].after) else (False,)
        for depths, signed in product(_DEPTHS[:1], signs):
            yield from self._multiplied_out(scope, sides, depths, signed)
        for (outline, unfolded), signed in product(outlines, signs):
            with suppress(MismatchError):
                upwards = self._linearity(Depth.EVERYTHING, upwards=True, signs=signed)
                yield outline.then(upwards(scope, outline.after)).then(unfolded), sides[1]
        for depths, signed in product(_DEPTHS[1:], signs):
            yield from self._multiplied_out(scope, sides, depths, signed)

    def _multiplied_out(
        self, scope: Scope, sides: Sides, depths: tuple[Depth, Depth], signed: bool
    ) -> Iterator[Sides]:
        upwards = self._linearity(depths[0], upwards=True, signs=signed)
        downwards = self._linearity(depths[1], upwards=False, signs=signed)
        with suppress(MismatchError):
            left = sides[0].then(upwards(scope, sides[0].after))
            right = sides[1].then(downwards(scope, sides[1].after))
            yield left, right
            if depths[0] == Depth.EVERYTHING:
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
