"""Online softmax: a sum of exponentials that is rescaled whenever its shift, a running maximum, moves.

Such a sum `d` with the shift `m` has the *weight* `d * exp(m)`, and every update or merge adds weights. So
each pair of arrays gets a ghost array of its weights, which expands as any plain sum does.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from kernlark.lang.index import Ix
from kernlark.lang.term import Apply1, Apply2, Binary, Fold, Ite, Literal, Read, Select, Term, Unary
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.algebra import Algebra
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
from kernlark.prove.equivalence.steps import Steps, if_finite, reads_in
from kernlark.prove.equivalence.terms import first_variables, joined, parts


class OnlineSums:
    """Every rewrite here is downwards."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._steps = Steps(setting)
        self._algebra = Algebra(setting)
        self.is_rescaled = cache(self._is_rescaled)

    def _is_rescaled(self, array: int) -> bool:
        setting = self._setting
        if setting.peaks or array < setting.first_kernel_array or setting.origin(array) != array:
            return False
        term, rank = setting.term(array), setting.rank
        scaled = [total.array for total, _, _ in _scalings(term)]
        copied = [part.array for part in _summands(term) if isinstance(part, Read)]
        return (
            len(scaled) > 1
            or any(rank[other] >= rank[array] for other in scaled)
            or any(rank[other] < rank[array] and self.is_rescaled(other) for other in scaled + copied)
        )

    def is_weight(self, array: int) -> bool:
        return self._setting.origin(array) != array

    def carried(self, scope: Scope, total: Read) -> Rewrite:
        """Puts the weight in place of a rescaled sum that a loop carries."""
        setting = self._setting
        users = sorted(
            array for array in setting.reached_from(total.array) if array >= setting.first_kernel_array
        )
        for scaled, old, _ in (found for user in users for found in _scalings(setting.term(user))):
            if scaled.array == total.array and isinstance(old, Read) and old.indices == scaled.indices:
                shift = Read(old.array, total.indices)
                return self._unshifted(total, shift, self._ghost(scope, total, shift))
        raise MismatchError

    def merges(self, scope: Scope, term: Term) -> Rewrite:
        """Puts weights in place of the rescaled sums that the term merges or shifts."""
        if isinstance(term, Fold):
            return keep(term)
        scalings = [found for found in _scalings(term) if self.is_rescaled(found[0].array)]
        if scalings and not isinstance(term, Ite):
            with suppress(MismatchError):
                return self._steps.plain(scope, term).then(lambda new: self._merge(scope, new))
        return in_parts(scope, term, self.merges)

    def _merge(self, scope: Scope, term: Term) -> Rewrite:
        scalings = list(_scalings(term))
        if len(scalings) == 1 and isinstance(term, Apply2) and term.op == Binary.MUL:
            return self._shifted(scope, term, *scalings[0])
        shift = joined(Binary.MAX, list(dict.fromkeys(new for _, _, new in scalings)))
        return self._unshifted(term, shift, self._added(scope, _weight(term, shift)))

    def _shifted(self, scope: Scope, term: Apply2, total: Read, old: Term, new: Term) -> Rewrite:
        """`total * exp(old - new)` is the weight times `exp(-new)`, whatever `new` is."""
        product, factor = Apply2(Binary.MUL, total, _exp(old)), _exp(Apply1(Unary.NEG, new))
        split = Apply2(Binary.MUL, _exp(old), factor)
        rewrite = in_part(
            term, int(term.a == total), lambda scale: laws.value_law("expDifference", scale, split)
        )
        rewrite = rewrite.then(laws.regroup(Binary.MUL, rewrite.after, Apply2(Binary.MUL, product, factor)))
        weighed = self._algebra.identity(_weight(total, old), product, {old}).reversed()
        return rewrite.then(
            congruence(rewrite.after, (weighed.then(self._added(scope, weighed.after)), keep(factor)))
        )

    def _unshifted(self, total: Term, shift: Term, weighed: Rewrite) -> Rewrite:
        product = Apply2(Binary.MUL, weighed.before, _exp(Apply1(Unary.NEG, shift)))
        rewrite = self._algebra.identity(product, total, {total, shift}).reversed()
        return rewrite.then(congruence(product, (weighed, keep(product.b))))

    def opened(self, scope: Scope, ghost: Read) -> Rewrite:
        """Rewrites a weight to the sum of those that went into it."""
        setting = self._setting
        rewrite = setting.unfold(scope, ghost)
        total, shift = _pair(rewrite.after)
        assert isinstance(total, Read)
        # A shift that a loop carries moves on only with a sum that the loop carries.
        moving = setting.is_carried(total.array)
        if moving and not (isinstance(shift, Read) and setting.is_carried(shift.array)):
            raise MismatchError
        rewrite = rewrite.then(
            self._steps.unfold(scope, rewrite.after, lambda read: read == total or (moving and read == shift))
        )
        if (
            not moving
            and isinstance(shift := _pair(rewrite.after)[1], Read)
            and setting.is_plain(shift.array)
        ):
            rewrite = rewrite.then(self._steps.unfold(scope, rewrite.after, lambda read: read == shift))
        return rewrite.then(self._added(scope, rewrite.after))

    def _added(self, scope: Scope, weight: Term) -> Rewrite:
        return self._steps.by_cases(scope, weight, self._added_plainly)

    def _added_plainly(self, scope: Scope, weight: Term) -> Rewrite:
        setting = self._setting
        setting.deadline.remaining()
        total, shift = _pair(weight)
        if (
            isinstance(total, Read)
            and isinstance(shift, Read)
            and total.array >= setting.first_kernel_array
            and not (setting.is_carried(total.array) and setting.is_plain(shift.array))
        ):
            return self._ghost(scope, total, shift)
        pairs = dict.fromkeys((scaled, old) for scaled, old, _ in _scalings(total))
        olds = frozenset(old for _, old in pairs)
        leaves = list(dict.fromkeys(_leaves(shift, olds)))
        elements = [leaf for leaf in leaves if leaf not in olds and not isinstance(leaf, Literal)]
        atoms = frozenset([*[scaled for scaled, _ in pairs], *olds, *elements])
        others = list(reads_in(weight, atoms))
        if not others and olds <= set(leaves):
            terms = [*[_weight(*pair) for pair in pairs], *map(self._exponential, elements)]
            added = joined(Binary.ADD, terms)
            rewrite = self._algebra.identity(added, weight, set(atoms)).reversed()
            return rewrite.then(self._named(scope, added, terms[: len(pairs)]))
        hidden = [*others, *[read for element in elements for read in reads_in(element)]]
        plain = [read.array for read in hidden if setting.is_plain(read.array)]
        if not plain:
            raise MismatchError
        latest = max(plain, key=setting.rank.__getitem__)
        rewrite = self._steps.unfold(scope, weight, lambda read: read.array == latest)
        return rewrite.then(self._added(scope, rewrite.after))

    def _exponential(self, element: Term) -> Term:
        known = self._setting.traits(element).is_number
        return _exp(element) if known else if_finite(_exp(element), element)

    def _named(self, scope: Scope, term: Term, weights: list[Term]) -> Rewrite:
        if term in weights:
            return self._added(scope, term)
        if isinstance(term, Apply2) and term.op == Binary.ADD:
            return in_parts(scope, term, lambda inner, part: self._named(inner, part, weights))
        return keep(term)

    def _ghost(self, scope: Scope, total: Read, shift: Read) -> Rewrite:
        """Rewrites the weight of the two cells to a read of their ghost."""
        indices: tuple[Ix, ...] = total.indices + (() if shift.indices == total.indices else shift.indices)
        variables = first_variables(len(indices))
        cells = (
            Read(total.array, variables[: len(total.indices)]),
            Read(shift.array, variables[-len(shift.indices) :]),
        )
        ghost = self._setting.ghost(_weight(*cells), total.array)
        return self._setting.unfold(scope, Read(ghost, indices)).reversed()


def _exp(term: Term) -> Term:
    return Apply1(Unary.EXP, term)


def _weight(total: Term, shift: Term) -> Term:
    guards = Apply2(Binary.ADD, laws.zero_if_finite(total), laws.zero_if_finite(shift))
    return Apply2(Binary.ADD, Apply2(Binary.MUL, total, _exp(shift)), guards)


def _pair(weight: Term) -> tuple[Term, Term]:
    total, exponential = parts(parts(weight)[0])
    return total, parts(exponential)[0]


def _summands(term: Term) -> Iterator[Term]:
    match term:
        case Apply2(Binary.ADD, a, b) | Ite(_, a, b) | Select(_, _, _, a, b):
            yield from _summands(a)
            yield from _summands(b)
        case Apply1(Unary.CONVERT, a):
            yield from _summands(a)
        case _:
            yield term


def _scalings(term: Term) -> Iterator[tuple[Read, Term, Term]]:
    """Each `total * exp(old - new)` that the term adds up, as those three."""
    for summand in _summands(term):
        match summand:
            case Apply2(
                Binary.MUL, Read() as total, Apply1(Unary.EXP, Apply2(Binary.SUB, old, new))
            ) | Apply2(Binary.MUL, Apply1(Unary.EXP, Apply2(Binary.SUB, old, new)), Read() as total):
                yield total, old, new
            case Apply2(
                Binary.MUL, Select(_, a, b, Read(), _) | Select(_, a, b, _, Read()), Apply1(Unary.EXP)
            ) | Apply2(
                Binary.MUL, Apply1(Unary.EXP), Select(_, a, b, Read(), _) | Select(_, a, b, _, Read())
            ) if _scales_the_lesser(summand):
                choice = next(part for part in parts(summand) if isinstance(part, Select))
                arms = ((choice.yes, a, b), (choice.no, b, a))
                yield from ((total, old, new) for total, old, new in arms if isinstance(total, Read))
            case Apply2(Binary.MUL, Apply2(Binary.ADD) | Select() as inner, Apply1(Unary.EXP)) | Apply2(
                Binary.MUL, Apply1(Unary.EXP), Apply2(Binary.ADD) | Select() as inner
            ):
                yield from _scalings(inner)


def _scales_the_lesser(product: Term) -> bool:
    """`(a < b ? s : t) * exp(min(a, b) - max(a, b))`, where the extremes may be written as selects."""
    choice, scale = sorted(parts(product), key=lambda part: not isinstance(part, Select))
    (difference,), compared = parts(scale), set(parts(choice)[:2])
    return isinstance(difference, Apply2) and all(set(parts(side)) == compared for side in parts(difference))


def _leaves(shift: Term, whole: frozenset[Term]) -> Iterator[Term]:
    """The values that a shift is chosen from."""
    match shift:
        case Apply2(Binary.MAX, a, b) | Select(_, _, _, a, b) if shift not in whole:
            yield from _leaves(a, whole)
            yield from _leaves(b, whole)
        case Apply2(Binary.ADD, a, Apply2(Binary.SUB, b, c)) if b == c:
            yield from _leaves(a, whole)
        case _:
            yield shift
