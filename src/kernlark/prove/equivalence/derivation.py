"""Derivations, as in `Check/Equivalence/Rewrite.lean`, and the ways to combine them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernlark.lang.goal import Equation, Goal
from kernlark.lang.index import Cond, Ix, Not, Var, in_range
from kernlark.lang.syntax import Apply, Name, Node
from kernlark.lang.term import Apply1, Apply2, Fold, Ite, Select, Term
from kernlark.prove.equivalence.terms import JOINS, parts, with_parts
from kernlark.prove.index import holds, simplify

KEEP = Name("Rewrite.keep")
_CONGRUENCES = {Apply1: "unary", Apply2: "binary", Ite: "ite", Select: "select", Fold: "fold"}


class MismatchError(Exception):
    """An attempt to rewrite one term to another failed. The search may try something else."""


@dataclass(frozen=True)
class Scope:
    """The variables in scope and the facts about them, newest first.

    Indices are simplified under the `ranges` alone. So a read looks the same in both arms of a branch.
    """

    depth: int
    facts: tuple[Cond, ...]
    ranges: tuple[Cond, ...]

    def assume(self, fact: Cond) -> "Scope":
        return Scope(self.depth, (fact, *self.facts), self.ranges)

    def enter(self, count: Ix) -> "Scope":
        fact = in_range(Var(self.depth), count)
        return Scope(self.depth + 1, (fact, *self.facts), (fact, *self.ranges))

    def of_parts(self, term: Term) -> tuple["Scope", ...]:
        match term:
            case Ite(condition):
                return self.assume(condition), self.assume(Not(condition))
            case Fold(_, _, count):
                return self, self.enter(count)
        return (self,) * len(parts(term))

    def goal(self, claim: Cond) -> Goal:
        """Stands in a step for its certificate, which is made only if the step is kept."""
        return Goal(self.facts, claim)

    def shows(self, claim: Cond) -> bool:
        return holds(self.facts, claim)

    def simplify(self, index: Ix) -> Ix:
        return simplify(index, self.ranges)


class Steps(Node):
    """One step after another."""

    steps: tuple[Node, ...]


class Lemma(Node):
    """`step` rewrites the equation's left side upwards to its right side."""

    equation: Equation
    step: Node


class UseLemma(Node):
    """A step that needs the lemma to be proved first. The goal is the lemma's facts at `values`."""

    lemma: Lemma
    values: tuple[Ix, ...]
    goal: Goal


@dataclass(frozen=True)
class Rewrite:
    """`step` turns `before` into `after`. Unless it is an equality, its maker says in which direction."""

    before: Term
    after: Term
    step: Node

    def then(self, later: "Rewrite | Callable[[Term], Rewrite]") -> "Rewrite":
        if not isinstance(later, Rewrite):
            later = later(self.after)
        assert later.before == self.after
        if KEEP in (self.step, later.step):
            return later if self.step == KEEP else self
        return Rewrite(self.before, later.after, Steps((*_listed(self.step), *_listed(later.step))))

    def reversed(self) -> "Rewrite":
        if self.before == self.after:
            return keep(self.before)
        return Rewrite(self.after, self.before, Apply("Rewrite.reverse", (self.before, self.step)))


def _listed(step: Node) -> tuple[Node, ...]:
    return step.steps if isinstance(step, Steps) else (step,)


def keep(term: Term) -> Rewrite:
    return Rewrite(term, term, KEEP)


def congruence(term: Term, rewrites: Sequence[Rewrite]) -> Rewrite:
    """Rewrites each part of a term."""
    assert parts(term) == tuple([rewrite.before for rewrite in rewrites])
    if all(rewrite.before == rewrite.after for rewrite in rewrites):
        return keep(term)
    step = Apply(f"Rewrite.{_CONGRUENCES[type(term)]}", tuple([rewrite.step for rewrite in rewrites]))
    return Rewrite(term, with_parts(term, [rewrite.after for rewrite in rewrites]), step)


def in_parts(scope: Scope, term: Term, rewrite: Callable[[Scope, Term], Rewrite]) -> Rewrite:
    return congruence(term, list(map(rewrite, scope.of_parts(term), parts(term))))


def in_part(term: Term, position: int, rewrite: Callable[[Term], Rewrite]) -> Rewrite:
    each = [rewrite(part) if at == position else keep(part) for at, part in enumerate(parts(term))]
    return congruence(term, each)


def in_operands(scope: Scope, term: Term, rewrite: Callable[[Scope, Term], Rewrite]) -> Rewrite:
    """Like `in_parts`, but a tree of one monoid operation counts as one node."""

    def visit(inner: Scope, part: Term) -> Rewrite:
        if isinstance(term, Apply2) and isinstance(part, Apply2) and part.op == term.op and term.op in JOINS:
            return in_parts(inner, part, visit)
        return rewrite(inner, part)

    return in_parts(scope, term, visit)
