"""One function for each law of the checker. The caller sees to the side conditions."""

from collections import defaultdict
from collections.abc import Sequence

from kernlark.lang.index import (
    ALWAYS,
    NEVER,
    Add,
    And,
    Cond,
    Div,
    Eq,
    Ix,
    Le,
    Mod,
    Not,
    Num,
    Or,
    Var,
    in_range,
)
from kernlark.lang.syntax import Apply, Name, Node
from kernlark.lang.term import Apply2, Binary, Fold, Ite, Literal, OfIndex, Read, Term
from kernlark.prove.equivalence.derivation import Rewrite, Scope, congruence, keep
from kernlark.prove.equivalence.terms import UNITS, body_at, first_variables, instantiate, joined, parts
from kernlark.prove.index import substitute


def law(name: str, before: Term, after: Term, *arguments: object) -> Rewrite:
    return Rewrite(before, after, Apply("Rewrite.law", (Apply(f"Law.{name}", arguments),)))


def fold_law(name: str, before: Term, after: Term, *arguments: object) -> Rewrite:
    return Rewrite(before, after, Apply("Rewrite.foldLaw", (Apply(f"FoldLaw.{name}", arguments),)))


def value_law(name: str, before: Term, after: Term, *arguments: object) -> Rewrite:
    return Rewrite(before, after, Apply("Rewrite.valueLaw", (Apply(f"ValueLaw.{name}", arguments),)))


def integer_law(name: str, before: Term, after: Term, *arguments: object) -> Rewrite:
    return Rewrite(before, after, Apply("Rewrite.integerLaw", (Apply(f"IntegerLaw.{name}", arguments),)))


def narrowing(name: str, before: Term, after: Term) -> Rewrite:
    """Downwards only."""
    return Rewrite(before, after, Apply("Rewrite.narrow", (Name(f"Narrowing.{name}"),)))


def zero_if_finite(term: Term) -> Term:
    return Apply2(Binary.SUB, term, term)


def in_range_of_format(op: Binary, start: Literal, cell: Term) -> Rewrite:
    return law("inRange", cell, Apply2(op, start, cell), op, start.format, start.bits)


def all_equal(old: Sequence[Ix], new: Sequence[Ix]) -> Cond:
    claim: Cond = ALWAYS
    for a, b in reversed(list(zip(old, new, strict=True))):
        if a != b:
            claim = And(Eq(a, b), claim)
    return claim


def all_of(facts: Sequence[Cond], values: Sequence[Ix]) -> Cond:
    claim: Cond = ALWAYS
    for fact in reversed(facts):
        claim = And(substitute(fact, values), claim)
    return claim


def reindex(scope: Scope, term: Read | OfIndex | Fold, new: tuple[Ix, ...]) -> Rewrite:
    after: Term
    match term:
        case Read(array, old):
            after, claim = Read(array, new), all_equal(old, new)
        case OfIndex(index):
            after, claim = OfIndex(new[0]), Eq(index, new[0])
        case Fold(op, start, count, body):
            after, claim = Fold(op, start, new[0], body), Eq(count, new[0])
    return keep(term) if after == term else law("reindex", term, after, new, scope.goal(claim))


def equivalent(old: Cond, new: Cond) -> Cond:
    return And(Or(Not(old), new), Or(Not(new), old))


def recondition(scope: Scope, term: Ite, new: Cond) -> Rewrite:
    if new == term.condition:
        return keep(term)
    return law(
        "recondition", term, Ite(new, term.yes, term.no), new, scope.goal(equivalent(term.condition, new))
    )


def resolve(scope: Scope, term: Ite, outcome: bool) -> Rewrite:
    claim = term.condition if outcome else Not(term.condition)
    return law("resolve", term, term.yes if outcome else term.no, outcome, scope.goal(claim))


def cases(condition: Cond, yes: Rewrite, no: Rewrite) -> Rewrite:
    """Joins two rewrites of one term, made under a condition and under its negation."""
    both = Ite(condition, yes.before, no.before)
    return law("split", yes.before, both, condition).then(congruence(both, (yes, no)))


def merge(term: Term) -> Rewrite:
    return law("merge", term, parts(term)[0])


def absurd(scope: Scope, term: Term, target: Term) -> Rewrite:
    return law("absurd", term, target, target, scope.goal(NEVER))


def constant(term: Term, literal: Literal) -> Rewrite:
    return keep(term) if term == literal else law("constant", term, literal, literal.format, literal.bits)


def regroup(op: Binary, term: Term, target: Term) -> Rewrite:
    """The two terms have the same operands under `op`. Subtrees that they share stay whole."""
    if term == target:
        return keep(term)
    whole = _subtrees(op, term) & _subtrees(op, target)
    # With repeated operands, the shared subtrees of the two sides may overlap in different ways.
    if sorted(map(hash, _cut(op, term, whole))) != sorted(map(hash, _cut(op, target, whole))):
        whole = set()
    numbers = defaultdict(list)
    for number, operand in enumerate(_cut(op, term, whole)):
        numbers[operand].append(number)

    def shape(tree: Term, numbered: bool) -> Node:
        if tree == UNITS[op]:
            return Name("Shape.unit")
        if isinstance(tree, Apply2) and tree.op == op and tree not in whole:
            return Apply("Shape.node", (shape(tree.a, numbered), shape(tree.b, numbered)))
        return Apply("Shape.operand", (numbers[tree].pop(0) if numbered else 0,))

    return law("regroup", term, target, op, shape(term, False), shape(target, True))


def _subtrees(op: Binary, term: Term) -> set[Term]:
    found: set[Term] = set()
    pending = [term]
    while pending:
        if isinstance(tree := pending.pop(), Apply2) and tree.op == op:
            found.add(tree)
            pending += [tree.a, tree.b]
    return found


def _cut(op: Binary, term: Term, whole: set[Term]) -> list[Term]:
    if isinstance(term, Apply2) and term.op == op and term not in whole:
        return _cut(op, term.a, whole) + _cut(op, term.b, whole)
    return [] if term == UNITS[op] else [term]


def detach(fold: Fold) -> Rewrite:
    return fold_law(
        "detach", fold, Apply2(fold.op, fold.start, Fold(fold.op, UNITS[fold.op], fold.count, fold.body))
    )


def unroll(scope: Scope, fold: Fold) -> Rewrite:
    assert isinstance(fold.count, Num)
    terms = [body_at(fold.body, scope.depth, Num(index)) for index in range(fold.count.value)]
    return fold_law("unroll", fold, joined(fold.op, [fold.start, *terms]))


def flatten(scope: Scope, fold: Fold, inner_fastest: bool) -> Rewrite:
    inner, index = fold.body, Var(scope.depth)
    assert isinstance(inner, Fold) and isinstance(fold.count, Num) and isinstance(inner.count, Num)
    m, n = fold.count.value, inner.count.value
    digits = (Div(index, n), Mod(index, n)) if inner_fastest else (Mod(index, m), Div(index, m))
    body = instantiate(inner.body, scope.depth + 1, (*first_variables(scope.depth), *digits))
    return fold_law("flatten", fold, Fold(fold.op, fold.start, Num(m * n), body), inner_fastest)


def telescope(scope: Scope, family: Term, count: Ix, step: Rewrite) -> Rewrite:
    """`step` turns `successor(scope, family)` into `family op body`."""
    assert isinstance(step.after, Apply2)
    fold = Fold(step.after.op, body_at(family, scope.depth, Num(0)), count, step.after.b)
    arguments = (family, count, scope.goal(Le(Num(0), count)), step.step)
    return Rewrite(body_at(family, scope.depth, count), fold, Apply("Rewrite.telescope", arguments))


def successor(scope: Scope, family: Term) -> Term:
    return instantiate(
        family, scope.depth + 1, (*first_variables(scope.depth), Add(Var(scope.depth), Num(1)))
    )


def part(op: Binary, count: Ix, member: Cond, term: Term) -> Fold:
    """The fold of the terms whose indices satisfy `member`."""
    return Fold(op, UNITS[op], count, Ite(member, term, UNITS[op]))


def guard_of(fold: Fold) -> Ite:
    assert isinstance(fold.body, Ite)
    return fold.body


def members(scope: Scope, fold: Fold) -> Scope:
    """The scope of the terms of a part."""
    return scope.enter(fold.count).assume(guard_of(fold).condition)


def partition(fold: Fold, left: Cond) -> Rewrite:
    body = guard_of(fold)
    halves = [part(fold.op, fold.count, And(body.condition, side), body.yes) for side in (left, Not(left))]
    return fold_law("partition", fold, Apply2(fold.op, *halves), left)


def group(scope: Scope, fold: Fold, count: Ix, owner: Ix) -> Rewrite:
    body = guard_of(fold)
    moved = (*first_variables(scope.depth), Var(scope.depth + 1))
    member = And(substitute(body.condition, moved), Eq(substitute(owner, moved), Var(scope.depth)))
    owned = part(fold.op, fold.count, member, instantiate(body.yes, scope.depth + 2, moved))
    goal = members(scope, fold).goal(in_range(owner, count))
    return fold_law("group", fold, Fold(fold.op, fold.start, count, owned), count, owner, goal)


def single(scope: Scope, fold: Fold, index: Ix) -> Rewrite:
    body = guard_of(fold)
    present = And(
        in_range(index, fold.count), substitute(body.condition, (*first_variables(scope.depth), index))
    )
    after = Ite(present, body_at(body.yes, scope.depth, index), fold.start)
    return fold_law("single", fold, after, index, members(scope, fold).goal(Eq(Var(scope.depth), index)))


def repeat(scope: Scope, fold: Fold, index: Ix) -> Rewrite:
    after = Apply2(fold.op, body_at(fold.body, scope.depth, index), fold)
    return fold_law("repeat", fold, after, index, scope.goal(in_range(index, fold.count)))
