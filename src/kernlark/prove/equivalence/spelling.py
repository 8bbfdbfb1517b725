"""Finds short spellings of indices from sample points, and rewrites a term to another spelling of itself.

A fragment of a matrix reaches a thread through several permutations of bits. Their composition is a long
expression, but its value is linear in the bits of the variables.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from kernlark.lang.index import Always, And, Cond, Div, Eq, Ix, Le, Mod, Not, Or, Var
from kernlark.lang.term import Fold, Ite, OfIndex, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, Scope, congruence, keep
from kernlark.prove.equivalence.fitting import Point, atoms_in, coefficients, points
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import parts, with_parts
from kernlark.prove.index import Affine, Atom, evaluate, interval, variables

# A wrong fit to bits survives each spare sample with probability one half.
_SPARE_SAMPLES = 20
_MOST_SAMPLES = 96

Respell = Callable[[Scope, Sequence[Affine]], Affine]
"""Gives one index for those that several terms have in the same place."""


@lru_cache(maxsize=256)
def samples(scope: Scope) -> tuple[Point, ...]:
    return tuple(islice(points(scope), _MOST_SAMPLES))


def in_bits(
    scope: Scope,
    value: Callable[[Point], int],
    forms: Sequence[Affine],
    split: Iterable[int] = (),
    at: Sequence[Point] = (),
) -> Affine:
    """Guesses the value as a sum of digits of the forms' variables, and of those to `split` as well."""
    atoms = list(dict.fromkeys(atom for form in forms for atom in atoms_in(form.to_ix())))
    odd = [atom for atom in atoms if _cuts_between_bits(atom)]
    split = set(split).union(*map(variables, atoms))
    features: list[tuple[Affine, int, int]] = []
    for position in sorted(split.union(*[variables(form.to_ix()) for form in forms])):
        low, high = interval(Var(position), scope.facts)
        number = Affine.var(position)
        if position in split and low is not None and low >= 0 and high:
            features += [(number, bit, high.bit_length()) for bit in range(high.bit_length())]
        else:
            features.append((number, 0, 1))
    features += [(Affine.of(atom), 0, 1) for atom in odd]
    taken = (at or samples(scope))[: len(features) + _SPARE_SAMPLES]
    rows = [[*_values(features, point), value(point)] for point in taken]
    constant, *weights = coefficients(rows)
    total, run = Affine(constant), 0
    for position, ((number, bit, width), weight) in enumerate(zip(features, weights, strict=True)):
        run += 1
        if bit + 1 == width or weights[position + 1] != 2 * weight:
            digit = number // (1 << (bit + 1 - run))
            total += (digit if bit + 1 == width else digit % (1 << run)) * weights[position + 1 - run]
            run = 0
    return total


def _cuts_between_bits(atom: Ix) -> bool:
    return isinstance(atom, Div | Mod) and atom.divisor.bit_count() > 1 and len(variables(atom)) == 1


def _values(features: Sequence[tuple[Affine, int, int]], point: Point) -> list[int]:
    values = []
    whole = 0
    for number, bit, width in features:
        whole = whole >> 1 if bit else evaluate(number.to_ix(), point)
        values.append(whole if bit + 1 == width else whole & 1)
    return values


def _is_digit(atom: Atom) -> bool:
    match atom:
        case Var() | Div(Var()) | Mod(Var()) | Mod(Div(Var())):
            return True
    return False


def margin(condition: Cond) -> Affine | None:
    """For an inequality, a form that is negative exactly where it fails."""
    match condition:
        case Le(a, b):
            return Affine.of(b) - Affine.of(a)
        case Not(Le(a, b)):
            return Affine.of(a) - Affine.of(b) - 1
    return None


def at_least_zero(form: Affine) -> Cond:
    above, below = form.sides()
    return Le(below, above)


def spelt(scope: Scope, terms: Sequence[Term], respell: Respell) -> Term:
    """One term in the shape that all of these have. Raises `MismatchError` if they differ in more."""

    def index(each: Iterable[Ix]) -> Ix:
        return respell(scope, list(map(Affine.of, each))).to_ix()

    first = terms[0]
    if len(set(map(_outline, terms))) > 1:
        raise MismatchError
    places = list(zip(*map(_own_indices, terms), strict=True))
    inner = [scope] * len(parts(first))
    match first:
        case Read(array):
            return Read(array, tuple(map(index, places)))
        case OfIndex():
            return OfIndex(index(places[0]))
        case Ite(_, yes, no):
            conditions = [term.condition for term in terms if isinstance(term, Ite)]
            first = Ite(_condition(scope, conditions, respell), yes, no)
        case Fold(op, start, _, body):
            count = index(places[0])
            first, inner[1] = Fold(op, start, count, body), scope.enter(count)
    each = zip(inner, zip(*map(parts, terms), strict=True), strict=True)
    return with_parts(first, [spelt(within, same, respell) for within, same in each])


def _outline(term: Term) -> object:
    if isinstance(term, Ite | OfIndex):
        return type(term)
    return (type(term), term.children()[0]) if term.children()[2:] or parts(term) else _leaf(term)


def _leaf(term: Term) -> object:
    return term.array if isinstance(term, Read) else term


def _own_indices(term: Term) -> Sequence[Ix]:
    match term:
        case Read(_, indices):
            return indices
        case OfIndex(index) | Fold(_, _, index):
            return (index,)
    return ()


def _condition(scope: Scope, conditions: Sequence[Cond], respell: Respell) -> Cond:
    margins = [form for form in map(margin, conditions) if form is not None]
    if len(margins) == len(conditions):
        return at_least_zero(respell(scope, margins))
    first = conditions[0]
    if len(set(map(type, conditions))) > 1:
        raise MismatchError
    sides = list(zip(*[condition.children() for condition in conditions], strict=True))
    if isinstance(first, Eq):
        return Eq(*respell(scope, [Affine.of(a) - Affine.of(b) for a, b in zip(*sides, strict=True)]).sides())
    assert isinstance(first, Always | And | Or | Not)
    return type(first)(*[_condition(scope, side, respell) for side in sides])


class Speller:
    """Every rewrite here is an equality."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._shortest: dict[tuple[Scope, Affine], Affine] = {}

    def shortened(self, scope: Scope, term: Term) -> Rewrite:
        """Writes each index as a sum of digits of the variables, where it is one."""
        plain = Scope(scope.depth, scope.ranges, scope.ranges)
        return self.respelt(scope, term, spelt(plain, [term], lambda inner, forms: self.short(inner, *forms)))

    def short(self, scope: Scope, form: Affine) -> Affine:
        used = [variables(atom) for atom, _ in form.terms]
        tangled = frozenset[int]().union(
            *[
                own
                for (atom, _), own in zip(form.terms, used, strict=True)
                if not _is_digit(atom) or used.count(own) > 1
            ]
        )
        if not tangled:
            return form
        part = Affine(0, tuple([term for term, own in zip(form.terms, used, strict=True) if own & tangled]))
        if (scope, part) not in self._shortest:
            self._shortest[scope, part] = part
            with suppress(MismatchError):
                found = in_bits(scope, lambda point: evaluate(part.to_ix(), point), [part])
                if self._setting.proves(scope, Eq(part.to_ix(), found.to_ix())):
                    self._shortest[scope, part] = found
        return form - part + self._shortest[scope, part]

    def respelt(self, scope: Scope, term: Term, target: Term) -> Rewrite:
        """The terms have one shape. Raises `MismatchError` unless their indices are shown to be equal."""
        if term == target:
            return keep(term)
        if _outline(term) != _outline(target):
            raise MismatchError
        top = keep(term)
        if isinstance(term, Read | OfIndex | Fold):
            self._require(scope, laws.all_equal(_own_indices(term), _own_indices(target)))
            top = laws.reindex(scope, term, tuple(_own_indices(target)))
        elif isinstance(term, Ite) and isinstance(target, Ite) and term.condition != target.condition:
            self._require(scope, laws.equivalent(term.condition, target.condition))
            top = laws.recondition(scope, term, target.condition)
        each = map(self.respelt, scope.of_parts(top.after), parts(term), parts(target))
        return top.then(congruence(top.after, list(each)))

    def joint(self, scope: Scope, arms: Sequence[tuple[Cond, Term]]) -> Term:
        """Guesses one term that is each of these where its condition holds."""
        split = frozenset[int]().union(*[variables(condition) for condition, _ in arms])

        def respell(inner: Scope, forms: Sequence[Affine]) -> Affine:
            common = Affine(
                0, tuple([term for term in forms[0].terms if all(term in f.terms for f in forms)])
            )
            rests = [form - common for form in forms]
            if len(set(rests)) == 1:
                return forms[0]

            def value(point: Point) -> int:
                for (condition, _), rest in zip(arms, rests, strict=True):
                    if evaluate(condition, point):
                        return evaluate(rest.to_ix(), point)
                raise MismatchError

            return common + in_bits(inner, value, rests, split)

        return spelt(scope, [term for _, term in arms], respell)

    def merged(self, scope: Scope, term: Term) -> Rewrite:
        """Joins the arms of each choice that differ only in their indices, as two loads of one tile do."""
        if isinstance(term, Ite):
            for arms in (list(_arms(term)), [(term.condition, term.yes), (Not(term.condition), term.no)]):
                with suppress(MismatchError):
                    return self._as_one(scope, term, self.joint(scope, arms), [arm for _, arm in arms])
        return congruence(term, list(map(self.merged, scope.of_parts(term), parts(term))))

    def _as_one(self, scope: Scope, term: Term, target: Term, arms: Sequence[Term]) -> Rewrite:
        if term in arms:
            return self.respelt(scope, term, target)
        each = zip(scope.of_parts(term), parts(term), strict=True)
        return congruence(term, [self._as_one(*arm, target, arms) for arm in each]).then(laws.merge)

    def _require(self, scope: Scope, claim: Cond) -> None:
        if not self._setting.proves(scope, claim):
            raise MismatchError


def _arms(choice: Ite) -> Iterable[tuple[Cond, Term]]:
    """The leaves of a tree of choices. A choice between a cell and padding is a leaf."""
    for side, arm in ((choice.condition, choice.yes), (Not(choice.condition), choice.no)):
        if isinstance(arm, Ite) and (parts(arm.no) or isinstance(arm.no, Read)):
            yield from ((And(side, condition), leaf) for condition, leaf in _arms(arm))
        else:
            yield side, arm
