"""Narrows a fold to the indices that its guard lets through.

The total of an atomic ranges over every thread, though only one thread of each warp or block may add to it.
"""

from collections.abc import Iterator
from itertools import pairwise, permutations

from kernlark.lang.index import Cond, Div, Eq, Ix, Le, Mod, Not, Num, Var
from kernlark.lang.term import Fold, Ite, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.derivation import Rewrite, Scope, in_operands, in_part, keep
from kernlark.prove.equivalence.prepare import only_index
from kernlark.prove.equivalence.terms import UNITS, has_fold
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.index import Affine, conjuncts, evaluate, variables

# No block has more threads.
_MOST_TRIED = 1024


def narrow_to_hits(tidy: Tidier, scope: Scope, term: Term) -> Rewrite:
    """An equality between tidy terms."""
    if not has_fold(term):
        return keep(term)
    if isinstance(term, Fold) and term.start == UNITS.get(term.op):
        for member, stride, index in _members(scope, term):
            guarded = _guarded(tidy, scope, term, member)
            if guarded is not None:
                rewrite = guarded.then(_picked(scope, guarded.after, stride, index))
                rewrite = rewrite.then(tidy(scope, rewrite.after))
                return rewrite.then(narrow_to_hits(tidy, scope, rewrite.after))
    rewrite = in_operands(scope, term, lambda inner, part: narrow_to_hits(tidy, inner, part))
    if rewrite.after == term:
        return rewrite
    # What an inner fold leaves as its guard may narrow this one.
    rewrite = rewrite.then(tidy(scope, rewrite.after))
    return rewrite.then(narrow_to_hits(tidy, scope, rewrite.after))


def _guards(fold: Fold) -> Iterator[Cond]:
    """What must hold for a term of this fold, or of those inside it, to count."""
    term = fold.body
    while (isinstance(term, Fold) and term.op == fold.op) or (
        isinstance(term, Ite) and term.no == fold.start
    ):
        if isinstance(term, Ite):
            yield from conjuncts(term.condition)
        term = term.body if isinstance(term, Fold) else term.yes


def _members(scope: Scope, fold: Fold) -> Iterator[tuple[Cond, int, Ix]]:
    """Conditions that may hold of all the hits, with the hits' stride (zero for one hit) and the first."""
    own = Var(scope.depth)
    guards = [guard for guard in _guards(fold) if max(variables(guard), default=0) == scope.depth]
    for guard in guards:
        if index := only_index(guard, scope.depth):
            yield Eq(own, index), 0, index
    for index in _only_quotients(guards, scope.depth):
        yield Eq(own, index), 0, index
    alone = [guard for guard in guards if variables(guard) == {scope.depth}]
    if alone and isinstance(fold.count, Num) and fold.count.value <= _MOST_TRIED:
        outer = [0] * scope.depth
        hits = [k for k in range(fold.count.value) if all(evaluate(guard, (*outer, k)) for guard in alone)]
        strides = {b - a for a, b in pairwise(hits)}
        if len(hits) == 1:
            yield Eq(own, Num(hits[0])), 0, Num(hits[0])
        elif len(strides) == 1 and (stride := strides.pop()) > 1:
            yield Eq(Mod(own, stride), Num(hits[0] % stride)), stride, Num(hits[0] % stride)


def _only_quotients(guards: list[Cond], position: int) -> Iterator[Ix]:
    """The one tile that holds a cell, as from `256 * k <= i` and `i <= 256 * k + 255`."""
    margins = [Affine.of(guard.b) - Affine.of(guard.a) for guard in guards if isinstance(guard, Le)]
    for upper, lower in permutations(margins, 2):
        size, slack = -upper.coefficient(Var(position)), upper + lower
        if size > 0 and slack.is_constant and slack.constant < size:
            index = ((upper + Affine.var(position) * size) // size).to_ix()
            if position not in variables(index):
                yield index


def _guarded(tidy: Tidier, scope: Scope, fold: Fold, member: Cond) -> Rewrite | None:
    """Makes the fold a part with these members, if its other terms vanish."""
    outside = tidy(scope.enter(fold.count).assume(Not(member)), fold.body)
    if outside.after != fold.start:
        return None
    return in_part(fold, 1, lambda body: laws.cases(member, keep(body), outside))


def _picked(scope: Scope, part: Term, stride: int, first: Ix) -> Rewrite:
    assert isinstance(part, Fold)
    if not stride:
        return laws.single(scope, part, first)
    assert isinstance(part.count, Num)
    count = Num(-(-part.count.value // stride))
    grouped = laws.group(scope, part, count, Div(Var(scope.depth), stride))
    index = (Affine.var(scope.depth) * stride + Affine.of(first)).to_ix()
    return grouped.then(in_part(grouped.after, 1, lambda owned: _picked(scope.enter(count), owned, 0, index)))
