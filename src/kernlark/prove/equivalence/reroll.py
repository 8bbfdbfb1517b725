"""Turns the unrolled terms of a reduction back into a fold, so that they are proved once.

One level of a tree reduction, `s[t] + s[t + 32]`, is the smallest case.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count as counting

from kernlark.lang.index import Always, And, Cond, Eq, Ix, Le, Not, Num, Or, Var
from kernlark.lang.term import Apply2, Binary, Fold, Ite, OfIndex, Read, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Rewrite, Scope, congruence, keep
from kernlark.prove.equivalence.terms import UNITS, arrays_in, has_fold, joined, operands, parts, with_parts
from kernlark.prove.index import Affine, evaluate, satisfy

# Fewer terms than this may well be a formula, such as `x[i] + x[i + 1]`.
_LEAST_TERMS = 4

Offsets = tuple[int, ...]


def reroll(scope: Scope, term: Apply2, first_kernel_array: int) -> Rewrite:
    if max(arrays_in(term), default=0) >= first_kernel_array:
        for level in (_order_partners, _guard_alike):
            if (rewrite := level(scope, term)).after != term:
                return rewrite.then(_roll_runs(scope, term.op, rewrite.after, first_kernel_array))
    return _roll_runs(scope, term.op, term, first_kernel_array)


def _roll_runs(scope: Scope, op: Binary, term: Term, first_kernel_array: int) -> Rewrite:
    """Replaces each run of operands whose indices advance by constant steps with a fold."""
    families: dict[Hashable, list[tuple[Offsets, Term]]] = defaultdict(list)
    others = []
    for operand in operands(op, term):
        if has_fold(operand) or not arrays_in(operand):
            others.append(operand)
        else:
            skeleton, offsets = _skeleton(operand)
            families[skeleton].append((offsets, operand))
    rolled = []
    for family in families.values():
        sample = family[0][1]
        cell = sample.yes if isinstance(sample, Ite) else sample
        least = 2 if isinstance(cell, Read) and cell.array >= first_kernel_array else _LEAST_TERMS
        for run in runs(sorted(family, key=lambda member: member[0])):
            if len(run) >= least:
                rolled.append(_rolled(scope, op, run))
            else:
                others += [operand for _, operand in run]
    if not rolled:
        return keep(term)
    rewrite = each(op, [*map(keep, others), *rolled])
    return laws.regroup(op, term, rewrite.before).then(rewrite)


def _order_partners(scope: Scope, term: Apply2) -> Rewrite:
    """Writes one level of a butterfly, `s[t] op s[t ^ d]`, with the lower of the two cells first."""
    a, b = term.a, term.b
    if not (isinstance(a, Read) and isinstance(b, Read) and a.array == b.array):
        return keep(term)
    differing = [k for k, (own, other) in enumerate(zip(a.indices, b.indices, strict=True)) if own != other]
    if len(differing) != 1 or (model := satisfy(scope.facts)) is None:
        return keep(term)
    position = differing[0]
    own, other = Affine.of(a.indices[position]), Affine.of(b.indices[position])
    distance = abs(evaluate((own - other).to_ix(), model))
    if (own - other).is_constant or not distance:
        return keep(term)
    lowest = [
        scope.simplify((side // (2 * distance) * 2 * distance + side % distance).to_ix())
        for side in (own, other)
    ]
    low = min(lowest, key=lambda index: len(repr(index)))
    cells = [
        (*a.indices[:position], index, *a.indices[position + 1 :])
        for index in (low, (Affine.of(low) + distance).to_ix())
    ]
    first = Eq(a.indices[position], low)
    arms = []
    for inner, order in ((scope.assume(first), cells), (scope.assume(Not(first)), cells[::-1])):
        if not all(
            inner.shows(laws.all_equal(read.indices, cell)) for read, cell in zip((a, b), order, strict=True)
        ):
            return keep(term)
        arm = congruence(term, [laws.reindex(inner, a, order[0]), laws.reindex(inner, b, order[1])])
        arms.append(
            arm.then(
                laws.regroup(term.op, arm.after, joined(term.op, [Read(a.array, cell) for cell in cells]))
            )
        )
    return laws.cases(first, *arms).then(laws.merge)


def _guard_alike(scope: Scope, term: Apply2) -> Rewrite:
    """In one level of a scan, `s[t] op (t >= d ? s[t - d] : unit)`, gives the first read the same guard."""
    for position, (own, other) in enumerate([(term.a, term.b), (term.b, term.a)]):
        match own, other:
            case Read(), Ite(Le(low, high), Read() as partner, no) if no == UNITS[term.op]:
                (shape, offsets), (partner_shape, partner_offsets) = _skeleton(own), _skeleton(partner)
                if shape == partner_shape:
                    distance = sum(_difference(offsets, partner_offsets))
                    guard = Le((Affine.of(low) - distance).to_ix(), high)
                    if distance > 0 and scope.shows(guard):
                        guarded = laws.resolve(scope, Ite(guard, own, no), True).reversed()
                        return congruence(term, [guarded, keep(other)][:: -1 if position else 1])
    return keep(term)


def each(op: Binary, rewrites: Sequence[Rewrite]) -> Rewrite:
    result = rewrites[0]
    for rewrite in rewrites[1:]:
        result = congruence(joined(op, [result.before, rewrite.before]), (result, rewrite))
    return result


def runs(family: list[tuple[Offsets, Term]]) -> Iterator[list[tuple[Offsets, Term]]]:
    run = family[:1]
    for member in family[1:]:
        step = _difference(member[0], run[-1][0])
        if any(step) and (len(run) == 1 or step == _difference(run[1][0], run[0][0])):
            run.append(member)
        else:
            yield run
            run = [member]
    yield run


def _difference(a: Offsets, b: Offsets) -> Offsets:
    return tuple([x - y for x, y in zip(a, b, strict=True)])


def _rolled(scope: Scope, op: Binary, run: list[tuple[Offsets, Term]]) -> Rewrite:
    steps = iter(_difference(run[1][0], run[0][0]))
    counter = Affine.atom(Var(scope.depth))
    body = _map_indices(run[0][1], lambda index: (Affine.of(index) + counter * next(steps)).to_ix())
    unrolled = laws.unroll(scope, Fold(op, UNITS[op], Num(len(run)), body))
    terms = zip(operands(op, unrolled.after), run, strict=True)
    aligned = each(op, [keep(UNITS[op]), *[_align(scope, term, operand) for term, (_, operand) in terms]])
    return unrolled.then(aligned).reversed()


def _align(scope: Scope, term: Term, target: Term) -> Rewrite:
    """The terms differ only in how their indices are written."""
    match term, target:
        case Read(), Read(_, indices):
            return laws.reindex(scope, term, indices)
        case OfIndex(), OfIndex(index):
            return laws.reindex(scope, term, (index,))
        case Ite(old), Ite(new) if old != new:
            return laws.recondition(scope, term, new).then(lambda changed: _align(scope, changed, target))
    return congruence(term, list(map(_align, scope.of_parts(term), parts(term), parts(target))))


def _skeleton(term: Term) -> tuple[Hashable, Offsets]:
    """The term without the constant parts of its indices, and those parts."""
    forms: list[Affine] = []
    places = counting()

    def take(index: Ix) -> Ix:
        forms.append(Affine.of(index))
        return Num(next(places))

    shape = _map_indices(term, take)
    return (shape, *[form.terms for form in forms]), tuple([form.constant for form in forms])


def _map_indices(term: Term, change: Callable[[Ix], Ix]) -> Term:
    match term:
        case Read(array, indices):
            return Read(array, tuple(map(change, indices)))
        case OfIndex(index):
            return OfIndex(change(index))
        case Ite(condition, yes, no):
            return Ite(_map_sides(condition, change), _map_indices(yes, change), _map_indices(no, change))
    return with_parts(term, [_map_indices(part, change) for part in parts(term)])


def _map_sides(condition: Cond, change: Callable[[Ix], Ix]) -> Cond:
    match condition:
        case Always():
            return condition
        case Le(a, b) | Eq(a, b):
            return type(condition)(change(a), change(b))
        case And(p, q) | Or(p, q):
            return type(condition)(_map_sides(p, change), _map_sides(q, change))
        case Not(p):
            return Not(_map_sides(p, change))
