"""The normal form of integer data, by the laws of `IntegerLaw.lean`. Every rewrite here is an equality.

A lookup goes as far inside as it can, so that it is the same whether a formula comes before it or after.
"""

from dataclasses import dataclass
from fractions import Fraction

from kernlark.lang.goal import Goal
from kernlark.lang.index import And, Ix, Num, Var, in_range, less
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
)
from kernlark.prove.equivalence.derivation import Rewrite, Scope, congruence, in_parts, keep
from kernlark.prove.equivalence.laws import constant, integer_law
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import (
    ZERO,
    arrays_in,
    body_at,
    first_variables,
    instantiate,
    parts,
    variables_in,
    with_parts,
)

WHOLES = 1 << 31

Bounds = tuple[int, int]


def simplify_integers(setting: Setting, scope: Scope, term: Term) -> Rewrite | None:
    """One step at the top of a term whose parts are tidy."""
    if rewrite := _computed_position(setting, scope, term):
        return rewrite
    match term:
        case Apply1(Unary.WHOLE, a) if _is_below(setting, a, WHOLES):
            return integer_law("dropWhole", term, a)
        case Apply1(Unary.WHOLE, OfIndex(index) as a) if scope.shows(small := in_range(index, Num(WHOLES))):
            return integer_law("dropWholeOfIndex", term, a, scope.goal(small))
        case Apply1(Unary.WHOLE, Ite() | Select() as choice):
            arms = [Apply1(Unary.WHOLE, arm) for arm in (choice.yes, choice.no)]
            return integer_law("intoArms", term, with_parts(choice, [*parts(choice)[:-2], *arms]))
        case Select(Comparison.EQ, Read(array, (i,)), Read(other, (j,)), _, no) if (
            array == other < setting.task.input_count
            and (buffer := setting.task.buffers[array]).distinct
            and scope.shows(earlier := And(in_range(i, j), less(j, Num(buffer.cells))))
        ):
            return integer_law("distinct", term, no, scope.goal(earlier))
        case Select(test, a, b, yes, no) if (left := _bounds(setting, a)) and (right := _bounds(setting, b)):
            if (outcome := _outcome(test, left, right)) is not None:
                return integer_law("compare", term, yes if outcome else no, outcome)
        case Fold(Binary.ADD, start, Num(count), Select(Comparison.EQ, own, Read() as position, _, no)):
            is_lookup = start == no == ZERO and own == OfIndex(Var(scope.depth))
            if (
                is_lookup
                and scope.depth not in variables_in(position)
                and _is_below(setting, position, count)
            ):
                return _looked_up(scope, term, position)
    return None


def _computed_position(setting: Setting, scope: Scope, term: Term) -> Rewrite | None:
    """A kernel may scale a label first, and use the product as an index later."""
    match term:
        case Apply1(Unary.WHOLE, a) if found := _looked_up_index(setting, scope, a, WHOLES):
            return integer_law("dropWholeOfLookUp", term, a, found.position, found.goal)
        case Select(Comparison.LT, Fold() as a, b, yes, no):
            limit = b.index.value if isinstance(b, OfIndex) and isinstance(b.index, Num) else 0
            limit = max((_bounds(setting, b) or (limit,))[0], 0)
            if found := _looked_up_index(setting, scope, a, limit):
                bound = OfIndex(Num(limit))
                spelled = constant(bound, b).reversed() if isinstance(b, Literal) else keep(b)
                rewrite = congruence(term, (keep(a), spelled, keep(yes), keep(no)))
                return rewrite.then(
                    integer_law("lookUpIsBelow", rewrite.after, yes, found.position, found.goal)
                )
        case Fold(Binary.ADD, start, Num(limit), Select(Comparison.EQ, own, Fold() as inner, body, no)):
            depth = scope.depth
            if start == no == ZERO and own == OfIndex(Var(depth)):
                computed = body_at(inner, depth, Num(0))
                is_fixed = instantiate(computed, depth + 1, first_variables(depth)) == inner
                if is_fixed and (found := _looked_up_index(setting, scope, computed, limit)):
                    moved = instantiate(body, depth + 1, (*first_variables(depth), found.index))
                    after = _lookup(scope, found.count, found.position, moved)
                    return integer_law("lookUpThrough", term, after, found.position, computed, found.goal)
    return None


@dataclass(frozen=True)
class _LookedUpIndex:
    count: Num
    position: Read
    index: Ix
    goal: Goal


def _looked_up_index(setting: Setting, scope: Scope, term: Term, limit: int) -> _LookedUpIndex | None:
    match term:
        case Fold(_, _, Num() as count, Select(_, _, Read() as position, OfIndex(index) as body, _)):
            inner, claim = scope.enter(count), in_range(index, Num(limit))
            if (
                term == _lookup(scope, count, position, body)
                and scope.depth not in variables_in(position)
                and _is_below(setting, position, count.value)
                and inner.shows(claim)
            ):
                return _LookedUpIndex(count, position, index, inner.goal(claim))
    return None


def _looked_up(scope: Scope, lookup: Fold, position: Read) -> Rewrite | None:
    assert isinstance(lookup.body, Select)
    body = lookup.body.yes
    if scope.depth not in variables_in(body):
        value = body_at(body, scope.depth, Num(0))
        return integer_law("lookUpFixed", lookup, value, position, value)
    if body == lookup.body.a:
        return integer_law("lookUpParts", lookup, position, position)
    if lookup.count == Num(2):
        return _as_select(scope, lookup, position)
    if isinstance(body, Apply1 | Apply2 | Select):
        each = [_lookup(scope, lookup.count, position, part) for part in parts(body)]
        return integer_law("lookUpParts", lookup, with_parts(body, each), position)
    return None


def _lookup(scope: Scope, count: Ix, position: Read, body: Term) -> Fold:
    return Fold(
        Binary.ADD, ZERO, count, Select(Comparison.EQ, OfIndex(Var(scope.depth)), position, body, ZERO)
    )


def _as_select(scope: Scope, lookup: Fold, position: Read) -> Rewrite:
    assert isinstance(lookup.body, Select)
    arms = [body_at(lookup.body.yes, scope.depth, Num(flag)) for flag in (0, 1)]
    return integer_law("lookUpFlag", lookup, Select(Comparison.EQ, position, ZERO, *arms), position)


def flags_as_choices(setting: Setting, scope: Scope, term: Term) -> Rewrite:
    """Writes each cell of a mask as a choice of zero or one, so that algebra knows it to be nothing else."""

    def is_mask(array: int) -> bool:
        return _is_below(setting, Read(array, ()), 2)

    def visit(inner: Scope, part: Term) -> Rewrite:
        match part:
            case _ if not any(map(is_mask, arrays_in(part))):
                return keep(part)
            case Read():
                lookup = _lookup(inner, Num(2), part, OfIndex(Var(inner.depth)))
                looked_up = integer_law("lookUpParts", lookup, part, part).reversed()
                return looked_up.then(_as_select(inner, lookup, part))
            case Select(Comparison.EQ, Read() as flag, zero, yes, no) if zero == ZERO:
                return congruence(part, (keep(flag), keep(zero), visit(inner, yes), visit(inner, no)))
        return in_parts(inner, part, visit)

    return visit(scope, term)


def _bounds(setting: Setting, term: Term) -> Bounds | None:
    match term:
        case Read(array) if array < setting.task.input_count:
            buffer = setting.task.buffers[array]
            return (buffer.least, buffer.least + buffer.spread) if buffer.format.is_integer else None
        case Literal() if (
            isinstance(value := setting.literals.value(term), Fraction) and value.denominator == 1
        ):
            return int(value), int(value)
    return None


def _is_below(setting: Setting, term: Term, count: int) -> bool:
    bounds = _bounds(setting, term)
    return bounds is not None and bounds[0] >= 0 and bounds[1] < count


def _outcome(test: Comparison, a: Bounds, b: Bounds) -> bool | None:
    always, never = {
        Comparison.LT: (a[1] < b[0], b[1] <= a[0]),
        Comparison.LE: (a[1] <= b[0], b[1] < a[0]),
        Comparison.EQ: (a[1] <= b[0] and b[1] <= a[0], a[1] < b[0] or b[1] < a[0]),
    }[test]
    return always if always or never else None
