"""Masks by minus infinity, and the shift of a softmax. Every rewrite here is an equality.

A mask moves outwards through a scale, a shift and an exponential, and so becomes padding with zeros. Any
number serves as a softmax's shift, so a maximum with one unmasked term becomes an opaque number.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from kernlark.lang.index import Add, Cond, Ix, Mul, Num, Sub, Var, in_range
from kernlark.lang.syntax import Node
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Ite,
    OfIndex,
    Read,
    Select,
    Term,
)
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import (
    MismatchError,
    Rewrite,
    Scope,
    congruence,
    in_part,
    in_parts,
    keep,
)
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.spelling import Speller
from kernlark.prove.equivalence.steps import LOWEST
from kernlark.prove.equivalence.terms import (
    EXPONENTIALS,
    ZERO,
    arrays_in,
    has_fold,
    outside_folds,
    parts,
    subterms,
)
from kernlark.prove.index import Affine, variables


class Masks:
    def __init__(self, setting: Setting, speller: Speller) -> None:
        self._setting = setting
        self._speller = speller

    def __call__(self, scope: Scope, term: Term) -> Rewrite:
        if not _has_lowest(term):
            return keep(term)
        return in_parts(scope, term, self).then(lambda new: self._at_top(scope, new))

    def with_shifts_named(self, scope: Scope, term: Term) -> Rewrite:
        """As a call, and each maximum that occurs under an exponential becomes an opaque number."""
        shifts = set(_shifts_in(scope.depth, term, False))

        def visit(inner: Scope, part: Term) -> Rewrite:
            rewrite = in_parts(inner, part, visit).then(lambda new: self._at_top(inner, new))
            if _is_maximum(part) and _abstracted(inner.depth, part)[0] in shifts:
                with suppress(MismatchError):
                    return rewrite.then(self.named(inner, rewrite.after))
            return rewrite

        return visit(scope, term) if shifts else self(scope, term)

    def _at_top(self, scope: Scope, term: Term) -> Rewrite:
        if not isinstance(term, Apply1 | Apply2 | Select):
            return keep(term)
        if LOWEST in parts(term)[:2]:
            if (rewrite := self._absorbed(term)).after != term or parts(term)[0] != LOWEST:
                return rewrite
            known = in_parts(scope, term, self._with_witnesses)
            rewrite = known.then(self._absorbed)
            return keep(term) if rewrite.after == known.after else rewrite
        for position, mask in enumerate(parts(term)[:2]):
            if isinstance(mask, Ite) and any(map(_is_masked, parts(mask))):
                arms = [
                    self._arm(inner, term, position, outcome)
                    for inner, outcome in zip(scope.of_parts(mask), (True, False), strict=True)
                ]
                if any(arm.after in (LOWEST, ZERO) or isinstance(arm.after, Ite) for arm in arms):
                    return laws.cases(mask.condition, *arms)
        return keep(term)

    def _with_witnesses(self, scope: Scope, term: Term) -> Rewrite:
        """Lets the traits show that the maxima in the term are numbers."""
        if term == LOWEST or self._setting.traits(term).is_number:
            return keep(term)
        if isinstance(term, Apply2 | Fold) and term.op == Binary.MAX:
            with suppress(MismatchError):
                return self._witnessed(scope, term)
        return in_parts(scope, term, self._with_witnesses)

    def _arm(self, scope: Scope, term: Term, position: int, outcome: bool) -> Rewrite:
        mask = parts(term)[position]
        assert isinstance(mask, Ite)
        rewrite = in_part(term, position, lambda _: laws.resolve(scope, mask, outcome))
        return rewrite.then(self._at_top(scope, rewrite.after))

    def _absorbed(self, term: Term) -> Rewrite:
        traits = self._setting.traits
        match term:
            case Apply1(op) if op in EXPONENTIALS:
                return laws.value_law("absorb", term, ZERO)
            case Apply2(Binary.ADD | Binary.MUL as op, a, b) if a != LOWEST:
                swapped = self._absorbed(Apply2(op, b, a))
                if swapped.after == LOWEST:
                    return laws.regroup(op, term, swapped.before).then(swapped)
            case Apply2(op, a, b) if a == LOWEST and traits(b).is_number:
                if op in (Binary.ADD, Binary.SUB) or (op in (Binary.MUL, Binary.DIV) and traits(b).positive):
                    return laws.value_law("absorb", term, LOWEST)
            case Select(test, a, b, yes, no) if traits(b if a == LOWEST else a).is_number:
                return laws.value_law(
                    "aboveLowest", term, yes if a == LOWEST and test != Comparison.EQ else no
                )
        return keep(term)

    def named(self, scope: Scope, maximum: Term) -> Rewrite:
        """Rewrites a maximum to a cell of an array that is known to hold numbers, and is never unfolded.

        Its indices are the digits that the maximum depends on. So threads that share it read the same cell.
        """
        traits = self._setting.traits
        rewrite = keep(maximum) if traits(maximum).is_number else self._witnessed(scope, maximum)
        if not traits(rewrite.after).is_number:
            raise MismatchError
        return rewrite.then(self.as_number(scope, rewrite.after))

    def as_number(self, scope: Scope, term: Term) -> Rewrite:
        definition, digits = _abstracted(scope.depth, term)
        return self._setting.unfold(scope, Read(self._setting.number(definition), digits)).reversed()

    def shifts(self, term: Term) -> list[Read]:
        """The named maxima in the term."""
        return [
            part for part in subterms(term) if isinstance(part, Read) and part.array in self._setting.numbers
        ]

    def aligned(self, scope: Scope, term: Term, shift: Read) -> Rewrite:
        """Writes each named maximum that is equal to the shift as the shift."""
        setting = self._setting
        if term == shift or setting.numbers.isdisjoint(arrays_in(term)):
            return keep(term)
        if not isinstance(term, Read):
            return in_parts(scope, term, lambda inner, part: self.aligned(inner, part, shift))
        with suppress(MismatchError):
            if term.array == shift.array:
                return self._speller.respelt(scope, term, shift)
            own, other = setting.unfold(scope, term), setting.unfold(scope, shift)
            return own.then(self._speller.respelt(scope, own.after, other.after)).then(other.reversed())
        return keep(term)

    def _witnessed(self, scope: Scope, term: Term) -> Rewrite:
        """Rewrites the term to its maximum with one of its operands that is a number, which comes first."""
        match term:
            case _ if self._setting.traits(term).is_number:
                same = Select(Comparison.LE, term, term, term, term)
                doubled = laws.law("extremum", same, Apply2(Binary.MAX, term, term))
                return laws.value_law("sameArms", same, term).reversed().then(doubled)
            case Ite(condition):
                for outcome, fact in ((True, condition), (False, scope.of_parts(term)[1].facts[0])):
                    if self._setting.proves(scope, fact):
                        return self._through(scope, laws.resolve(scope, term, outcome), None)
            case Fold(Binary.MAX, _, count) if self._setting.proves(scope, in_range(Num(0), count)):
                for index in (Num(0), (Affine.of(count) - 1).to_ix()):
                    with suppress(MismatchError):
                        return self._through(scope, laws.repeat(scope, term, index), 0)
            case Apply2(Binary.MAX):
                for position in (0, 1):
                    with suppress(MismatchError):
                        return self._through(scope, keep(term), position)
        raise MismatchError

    def _through(self, scope: Scope, opened: Rewrite, position: int | None) -> Rewrite:
        """The witness is that of what the term is opened to, or of one of its two operands."""
        inner = self._witnessed(scope, opened.after if position is None else parts(opened.after)[position])
        witness = parts(inner.after)[0]
        found = inner if position is None else in_part(opened.after, position, lambda _: inner)
        outside = Apply2(Binary.MAX, witness, opened.after)
        rewrite = opened.then(found).then(laws.regroup(Binary.MAX, found.after, outside))
        return rewrite.then(congruence(outside, (keep(witness), opened.reversed())))


def has_shifts(scope: Scope, term: Term) -> bool:
    return any(_shifts_in(scope.depth, term, False))


def _is_maximum(term: Term) -> bool:
    return isinstance(term, Apply2 | Fold) and term.op == Binary.MAX and has_fold(term)


def _shifts_in(depth: int, term: Term, exponent: bool) -> Iterator[Term]:
    """The maxima that exponents subtract, each over variables of its own."""
    if not has_fold(term):
        return
    if exponent and isinstance(term, Apply2) and term.op == Binary.SUB:
        for part in subterms(term.b, lambda part: not (isinstance(part, Fold) or _is_maximum(part))):
            if _is_maximum(part):
                yield _abstracted(depth, part)[0]
    inside = exponent or (isinstance(term, Apply1) and term.op in EXPONENTIALS)
    for position, part in enumerate(parts(term)):
        is_body = isinstance(term, Fold) and position == 1
        yield from _shifts_in(depth + is_body, part, inside and not is_body)


def exponentiates_a_mask(term: Term) -> bool:
    return _has_lowest(term) and any(
        _is_masked(inner)
        for part in subterms(term)
        if isinstance(part, Apply1) and part.op in EXPONENTIALS
        for inner in outside_folds(part)
    )


def _is_masked(term: Term) -> bool:
    return term == LOWEST or (isinstance(term, Ite) and any(map(_is_masked, parts(term))))


@lru_cache(maxsize=1 << 14)
def _has_lowest(term: Term) -> bool:
    return term == LOWEST or any(map(_has_lowest, parts(term)))


def _abstracted(depth: int, term: Term) -> tuple[Term, tuple[Ix, ...]]:
    """A term over new variables, and the digits of the first `depth` variables that these stand for."""

    def is_digit(node: Node) -> bool:
        return (
            isinstance(node, Ix)
            and not isinstance(node, Add | Sub | Mul | Num)
            and max(variables(node), default=depth) < depth
        )

    digits: dict[Ix, None] = {}

    def collect(node: Ix | Cond) -> None:
        if isinstance(node, Ix) and is_digit(node):
            digits[node] = None
        elif not isinstance(node, Var):
            for child in node.children():
                if not isinstance(child, int):
                    collect(child)

    for part in subterms(term):
        for index in _indices(part):
            collect(index)
    places = {digit: Var(position) for position, digit in enumerate(digits)}

    def renamed(tree: object) -> object:
        if isinstance(tree, Ix) and tree in places:
            return places[tree]
        if isinstance(tree, Var):
            return Var(tree.position - depth + len(places))
        if isinstance(tree, Node):
            return type(tree)(*map(renamed, tree.children()))
        return tuple(map(renamed, tree)) if isinstance(tree, tuple) else tree

    definition = renamed(term)
    assert isinstance(definition, Term)
    return definition, tuple(digits)


def _indices(term: Term) -> tuple[Ix | Cond, ...]:
    match term:
        case Read(_, indices):
            return indices
        case OfIndex(index) | Ite(index) | Fold(_, _, index):
            return (index,)
    return ()
