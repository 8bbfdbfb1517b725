"""Walks over scalar terms, and substitution as in `Check/Equivalence/Term.lean`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from typing import overload

from kernlark.lang.index import Cond, Ix, Var
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Fold,
    Format,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
)
from kernlark.prove.index import substitute, variables

ZERO = Literal(Format.F32, 0)
ONE = Literal(Format.F32, 0x3F800000)
UNITS: Mapping[Binary, Term] = {
    Binary.ADD: ZERO,
    Binary.MUL: ONE,
    Binary.MAX: Literal(Format.F32, 0xFF800000),
    Binary.MIN: Literal(Format.F32, 0x7F800000),
}
JOINS = (Binary.ADD, Binary.MAX, Binary.MIN)
"""The operations whose trees are taken for reductions. A product is most often just a formula."""
EXPONENTIALS = (Unary.EXP, Unary.EXP2)


def parts(term: Term) -> tuple[Term, ...]:
    match term:
        case Apply1(_, a):
            return (a,)
        case Apply2(_, a, b) | Ite(_, a, b) | Fold(_, a, _, b):
            return a, b
        case Select(_, a, b, yes, no):
            return a, b, yes, no
    return ()


def with_parts(term: Term, new: Sequence[Term]) -> Term:
    match term:
        case Apply1(op):
            return Apply1(op, *new)
        case Apply2(op):
            return Apply2(op, *new)
        case Ite(condition):
            return Ite(condition, *new)
        case Select(comparison):
            return Select(comparison, *new)
        case Fold(op, _, count):
            return Fold(op, new[0], count, new[1])
    return term


def subterms(term: Term, enter: Callable[[Term], bool] = lambda _: True) -> Iterator[Term]:
    """Each distinct subterm, outermost first. The parts of one that fails `enter` are left out."""
    seen = set()
    pending = [term]
    while pending:
        if (current := pending.pop()) not in seen:
            seen.add(current)
            yield current
            if enter(current):
                pending.extend(reversed(parts(current)))


def outside_folds(term: Term) -> Iterator[Term]:
    return subterms(term, lambda part: not isinstance(part, Fold))


@lru_cache(maxsize=1 << 16)
def arrays_in(term: Term) -> frozenset[int]:
    if isinstance(term, Read):
        return frozenset((term.array,))
    return frozenset().union(*map(arrays_in, parts(term)))


@lru_cache(maxsize=1 << 16)
def has_fold(term: Term) -> bool:
    return isinstance(term, Fold) or any(map(has_fold, parts(term)))


@lru_cache(maxsize=1 << 16)
def variables_in(term: Term) -> frozenset[int]:
    """The variables that occur, those of the term's own folds included."""
    own: Sequence[Ix | Cond] = ()
    match term:
        case Read(_, indices):
            own = indices
        case OfIndex(index) | Ite(index) | Fold(_, _, index):
            own = (index,)
    return frozenset().union(*map(variables, own), *map(variables_in, parts(term)))


def first_variables(count: int) -> tuple[Ix, ...]:
    return tuple(map(Var, range(count)))


@lru_cache(maxsize=1 << 16)
def instantiate(term: Term, depth: int, values: tuple[Ix, ...]) -> Term:
    """Replaces the variables by `values`, which are expressions over `depth` variables."""
    match term:
        case Read(array, indices):
            return Read(array, tuple([substitute(index, values) for index in indices]))
        case OfIndex(index):
            return OfIndex(substitute(index, values))
        case Ite(condition, yes, no):
            arms = instantiate(yes, depth, values), instantiate(no, depth, values)
            return Ite(substitute(condition, values), *arms)
        case Fold(op, start, count, body):
            body = instantiate(body, depth + 1, (*values, Var(depth)))
            return Fold(op, instantiate(start, depth, values), substitute(count, values), body)
    return with_parts(term, [instantiate(part, depth, values) for part in parts(term)])


def body_at(body: Term, depth: int, index: Ix) -> Term:
    """The body of a binder over `depth` variables, at one value of its own variable."""
    return instantiate(body, depth, (*first_variables(depth), index))


def weaken(term: Term, depth: int) -> Term:
    """A term over `depth` variables, moved under one binder."""
    return instantiate(term, depth + 1, first_variables(depth))


@overload
def rebind(node: Ix, values: Mapping[int, Ix]) -> Ix: ...
@overload
def rebind(node: Cond, values: Mapping[int, Ix]) -> Cond: ...
def rebind(node: Ix | Cond, values: Mapping[int, Ix]) -> Ix | Cond:
    """Replaces some variables, and leaves the others."""
    count = max(variables(node), default=-1) + 1
    return substitute(node, [values.get(position, Var(position)) for position in range(count)])


def operands(op: Binary, term: Term) -> list[Term]:
    """The leaves of the tree of `op` at the top of the term, bar units."""
    found = []
    pending = [term]
    while pending:
        current = pending.pop()
        if isinstance(current, Apply2) and current.op == op:
            pending += [current.b, current.a]
        elif current != UNITS.get(op):
            found.append(current)
    return found


def joined(op: Binary, terms: Sequence[Term]) -> Term:
    return reduce(lambda a, b: Apply2(op, a, b), terms) if terms else UNITS[op]
