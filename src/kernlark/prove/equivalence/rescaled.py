"""Online attention: sums that are rescaled whenever a running maximum moves.

The maximum after a turn is some number `h`. If the loop multiplies a total by `u(earlier h) / u(h)`, and
each new term has the factor `1 / u(h)`, then `u(h) * total` is a plain sum with no `h` in its terms.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from kernlark.errors import OpenObligationError
from kernlark.lang.index import Add, Ix, Num, Var
from kernlark.lang.term import Apply1, Apply2, Binary, Fold, Ite, Read, Term, Unary
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.algebra import Algebra
from kernlark.prove.equivalence.derivation import (
    Lemma,
    MismatchError,
    Rewrite,
    Scope,
    congruence,
    in_part,
    in_parts,
    keep,
)
from kernlark.prove.equivalence.lemmas import lemma_of, use
from kernlark.prove.equivalence.masks import Masks
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.shared_maxima import SharedMaxima, Unfold
from kernlark.prove.equivalence.spelling import Speller
from kernlark.prove.equivalence.terms import (
    EXPONENTIALS,
    ONE,
    ZERO,
    arrays_in,
    first_variables,
    joined,
    operands,
    parts,
    subterms,
    weaken,
    with_parts,
)
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.index import Affine

Expand = Callable[[Scope, Term, int | None], Rewrite]
"""Unfolds a term as far as it goes, bar one array."""


class Rescaled:
    """Every rewrite here is downwards."""

    def __init__(
        self, setting: Setting, tidy: Tidier, speller: Speller, expand: Expand, unfold: Unfold
    ) -> None:
        self._setting = setting
        self._tidy = tidy
        self._speller = speller
        self._expand = expand
        self._algebra = Algebra(setting)
        self._masks = Masks(setting, speller)
        self._shared_maximum = SharedMaxima(setting, tidy, speller, unfold)
        self._maximum = cache(self._maximum_lemma)
        self._total = cache(self._total_lemma)
        self.summing: set[int] = set()
        """The running maxima whose own loops are being turned into folds."""

    def maximum(self, scope: Scope, read: Read, running: int) -> Rewrite:
        """The read is of the value that a turn gives to the `running` maximum."""
        try:
            return self._used(scope, self._maximum(running, read.array), read, read.indices)
        except MismatchError:
            message = "this running maximum was not shown to be finite after each turn"
            raise OpenObligationError(message, self._setting.location(running)) from None

    def total(self, scope: Scope, read: Read) -> Rewrite:
        turn = (Affine.of(read.indices[-1]) - 1).to_ix()
        return self._used(scope, self._total(read.array), read, (*read.indices[:-1], turn))

    def _used(self, scope: Scope, lemma: Lemma | None, read: Read, values: tuple[Ix, ...]) -> Rewrite:
        if not (lemma and self._setting.proves(scope, laws.all_of(lemma.equation.facts, values))):
            raise MismatchError
        used = use(scope, lemma, values)
        rewrite = self._speller.respelt(scope, read, used.after).then(used.reversed())
        return rewrite.then(self._speller.shortened(scope, rewrite.after))

    def _turn(self, array: int) -> tuple[Scope, Read]:
        """The scope of a turn of the array's loop, and its cell after that turn."""
        facts = self._setting.turn_facts(array)
        *outer, turn = first_variables(self._setting.arity(array))
        return Scope(len(outer) + 1, facts, facts), Read(array, (*outer, Add(turn, Num(1))))

    def _maximum_lemma(self, running: int, latest: int) -> Lemma:
        setting = self._setting
        scope, following = self._turn(running)
        named = keep(following)
        while isinstance(named.after, Read) and named.after.array != latest:
            named = named.then(setting.unfold(scope, named.after)).then(lambda new: self._tidy(scope, new))
        self.summing.add(running)
        try:
            rewrite = named.reversed().then(self._shared_maximum(scope, following))
            rewrite = rewrite.then(self._expand(scope, rewrite.after, None))
        finally:
            self.summing.remove(running)
        rewrite = rewrite.then(self._speller.shortened(scope, rewrite.after))
        rewrite = rewrite.then(self._masks.named(scope, rewrite.after))
        own = self._speller.respelt(scope, Read(latest, first_variables(scope.depth)), rewrite.before)
        return lemma_of(scope, lambda _: own.then(rewrite).reversed(), ())

    def _total_lemma(self, array: int) -> Lemma | None:
        scope, following = self._turn(array)
        turn = Var(scope.depth)
        count, total = following.indices[-1], Read(array, (*following.indices[:-1], turn))
        try:
            family, step = self._step(scope, scope.enter(count), total)
            loop = laws.telescope(scope, family, count, step)
            loop = loop.then(in_part(loop.after, 0, lambda start: self._start(scope, start)))
            weight = self._tidy(scope, parts(loop.before)[0])
            inverse = _inverse(weight.after)
            one = self._algebra.identity(_times(inverse, weight.after), ONE, set()).reversed()
        except MismatchError:
            return None
        rewrite = laws.regroup(Binary.MUL, following, _times(ONE, following))
        rewrite = rewrite.then(congruence(rewrite.after, (one, keep(following))))
        weighed = congruence(loop.before, (weight, keep(following))).reversed().then(loop)
        rewrite = rewrite.then(laws.regroup(Binary.MUL, rewrite.after, _times(inverse, weighed.before)))
        rewrite = rewrite.then(congruence(rewrite.after, (keep(inverse), weighed)))
        return lemma_of(scope, lambda _: rewrite.then(self._tidy(scope, rewrite.after)).reversed(), ())

    def _step(self, outer: Scope, scope: Scope, total: Read) -> tuple[Term, Rewrite]:
        """The weighted total, and a rewrite of it after one more turn to `weighted total + new terms`."""
        following = laws.successor(outer, total)
        assert isinstance(following, Read)
        turn = self._setting.unfold(scope, following)
        turn = turn.then(self._expand(scope, turn.after, total.array))
        turn = turn.then(self._masks.with_shifts_named(scope, turn.after))
        turn = turn.then(self._tidy(scope, turn.after))
        own, factor, added = _taken_apart(turn.after, total.array)
        for shift in self._masks.shifts(factor):
            weight = _unshifted(factor, shift)
            later = self._tidy(scope, laws.successor(outer, weight))
            later = later.then(self._masks.aligned(scope, later.after, shift))
            if shift in subterms(later.after) and self._setting.traits(later.after).positive:
                break
        else:
            raise MismatchError
        scaled = _times(factor, own)
        (product,) = [part for part in operands(Binary.ADD, turn.after) if total.array in arrays_in(part)]
        turn = turn.then(laws.regroup(Binary.ADD, turn.after, Apply2(Binary.ADD, product, added)))
        kept = laws.regroup(Binary.MUL, product, scaled)
        kept = kept.then(congruence(scaled, (keep(factor), self._speller.respelt(scope, own, total))))
        turn = turn.then(congruence(turn.after, (kept, self._masks.aligned(scope, added, shift))))
        step = congruence(_times(later.before, following), (later, turn))
        step = step.then(self._cancelled(scope, later.after, turn.after, shift))
        family = _times(weight, total)
        if parts(step.after)[0] != family:
            raise MismatchError
        return family, step

    def _start(self, scope: Scope, start: Term) -> Rewrite:
        """The first total may come from an earlier loop, with a shift of its own."""
        rewrite = self._expand(scope, start, None)
        match rewrite.after:
            case Apply2(Binary.MUL, Ite(condition) as choice):
                arms = [self._start(inner, rewrite.after) for inner in scope.of_parts(choice)]
                return rewrite.then(laws.cases(condition, *arms))
            case Apply2(Binary.MUL, weight, total) if len(shifts := self._masks.shifts(weight)) == 1:
                rewrite = rewrite.then(
                    in_part(rewrite.after, 1, lambda _: self._masks.aligned(scope, total, *shifts))
                )
                return rewrite.then(self._cancelled(scope, weight, parts(rewrite.after)[1], *shifts))
        return rewrite

    def _cancelled(self, scope: Scope, weight: Term, term: Term, shift: Read) -> Rewrite:
        """Rewrites `weight * term` to the term without the shift."""
        product = _times(weight, term)

        def inside(inner: Scope, part: Term) -> Rewrite:
            factor, rest = parts(part)
            return self._cancelled(inner, factor, rest, shift)

        holders = [shift in subterms(part) for part in parts(term)]
        match term:
            case _ if term == ZERO:
                return laws.law("zeroProduct", product, ZERO)
            case Apply2(Binary.ADD, a, b):
                both = Apply2(Binary.ADD, _times(weight, a), _times(weight, b))
                return laws.value_law("distribute", product, both).then(in_parts(scope, both, inside))
            case Apply2(Binary.MUL) if sum(holders) == 1:
                position = holders.index(True)
                moved = [
                    _times(weight, part) if at == position else part for at, part in enumerate(parts(term))
                ]
                rewrite = laws.regroup(Binary.MUL, product, with_parts(term, moved))
                rewrite = rewrite.then(in_part(rewrite.after, position, lambda part: inside(scope, part)))
                return rewrite.then(self._settled(scope, rewrite.after, position))
            case Ite(condition):
                arms = []
                for inner, outcome in zip(scope.of_parts(term), (True, False), strict=True):
                    arm = congruence(product, (keep(weight), laws.resolve(inner, term, outcome)))
                    arms.append(arm.then(inside(inner, arm.after)))
                return laws.cases(condition, *arms)
            case Fold(Binary.ADD, start, count, body) if start == ZERO:
                fold = Fold(Binary.ADD, ZERO, count, _times(weaken(weight, scope.depth), body))
                entered = laws.fold_law("scale", fold, product, weight).reversed()
                return entered.then(in_part(fold, 1, lambda part: inside(scope.enter(count), part)))
        opaque = {part for part in subterms(product) if arrays_in(part) and shift not in subterms(part)}
        return self._algebra.identity(_unshifted(term, shift), product, opaque).reversed()

    def _settled(self, scope: Scope, product: Term, position: int) -> Rewrite:
        """The factor at this position has lost the shift, and may undo one by the tile's own maximum."""
        factor, other = parts(product)[position], parts(product)[1 - position]
        if factor == ONE:
            return laws.regroup(Binary.MUL, product, other)
        match self._masks.shifts(factor):
            case [shift] if self._masks.shifts(other) and self._setting.traits(factor).is_number:
                with suppress(MismatchError):
                    rewrite = laws.regroup(Binary.MUL, product, _times(factor, other))
                    aligned = self._masks.aligned(scope, other, shift)
                    rewrite = rewrite.then(congruence(rewrite.after, (keep(factor), aligned)))
                    return rewrite.then(self._cancelled(scope, factor, aligned.after, shift))
        return keep(product)


def _times(a: Term, b: Term) -> Term:
    return Apply2(Binary.MUL, a, b)


def _inverse(weight: Term) -> Term:
    """Where it can be, an exponential, which a later logarithm then undoes."""
    if isinstance(weight, Apply1) and weight.op in EXPONENTIALS:
        return Apply1(weight.op, Apply1(Unary.NEG, weight.a))
    return Apply1(Unary.RECIP, weight)


def _taken_apart(term: Term, array: int) -> tuple[Read, Term, Term]:
    """The read, the factor and the rest of `read * factor + rest`."""
    summands = operands(Binary.ADD, term)
    match [operands(Binary.MUL, part) for part in summands if array in arrays_in(part)]:
        case [factors]:
            match [factor for factor in factors if array in arrays_in(factor)]:
                case [Read() as own]:
                    others = [part for part in summands if array not in arrays_in(part)]
                    factors.remove(own)
                    return own, joined(Binary.MUL, factors), joined(Binary.ADD, others)
    raise MismatchError


def _unshifted(term: Term, shift: Term) -> Term:
    """The term with zero for the shift. This is a guess, and folds constants freely."""
    if term == shift:
        return ZERO
    changed = with_parts(term, [_unshifted(part, shift) for part in parts(term)])
    match changed:
        case _ if changed == term:
            return term
        case Apply2(Binary.ADD | Binary.SUB, a, b) if b == ZERO:
            return a
        case Apply2(Binary.ADD, a, b) if a == ZERO:
            return b
        case Apply2(Binary.MUL | Binary.DIV) | Apply1(Unary.NEG) if ZERO in parts(changed):
            return ZERO
        case Apply1(op, a) if (op in EXPONENTIALS and a == ZERO) or (op, a) == (Unary.RECIP, ONE):
            return ONE
    return changed
