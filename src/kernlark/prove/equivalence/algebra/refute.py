"""Refutes a set of claims by case splits, with `facts.py` to close each case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import lcm

from flint import fmpq_mpoly_ctx

from kernlark.deadline import Deadline
from kernlark.lang.syntax import Node
from kernlark.lang.term import Binary, Unary
from kernlark.prove.equivalence.algebra.claims import (
    Call,
    Claim,
    Constant,
    Either,
    Formula,
    Operation,
    Relation,
    Signed,
    Truth,
    conjuncts,
    meaning,
)
from kernlark.prove.equivalence.algebra.facts import Fact, Polynomial, Product, Theory

_RING_OPERATIONS = (Binary.ADD, Binary.SUB, Binary.MUL)
_MOST_CASES = 4000


@dataclass(frozen=True)
class Proof:
    """A contradiction, or a split on a claim or on the sign of a polynomial, with a proof for each case."""

    subject: Fact | Claim | tuple[Fact, Fact, Fact]
    cases: tuple["Proof", ...]
    needs: frozenset[object]
    """The claims, and the facts from splits on signs, that it rests on."""


def _is_variable(formula: Formula) -> bool:
    match formula:
        case Constant(denominator=1) | Call(Unary.NEG):
            return False
        case Operation(op):
            return op not in _RING_OPERATIONS
    return True


def table_of(claims: Sequence[Claim]) -> list[Formula]:
    """The subformulas that are variables, each after those that it is defined by."""
    table: list[Formula] = []
    entered = set()

    def visit(node: Node) -> None:
        if node not in entered:
            entered.add(node)
            for child in node.children():
                if isinstance(child, Node):
                    visit(child)
            if isinstance(node, Formula) and _is_variable(node):
                visit(meaning(node))
                table.append(node)

    for claim in claims:
        visit(claim)
    return table


def premises(fact: Fact) -> Iterator[Fact]:
    yield from (premise for _, premise in fact.terms)
    if isinstance(fact.source, Product):
        yield from fact.source.factors


def ancestry(fact: Fact, known: dict[Fact, None]) -> dict[Fact, None]:
    """Adds the fact to `known`, after all those that it rests on."""
    if fact not in known:
        for premise in premises(fact):
            ancestry(premise, known)
        known[fact] = None
    return known


class Refuter:
    def __init__(self, table: Sequence[Formula], deadline: Deadline) -> None:
        # Later formulas are the greater variables, so equations rewrite them to earlier ones.
        self._ring = fmpq_mpoly_ctx.get(("x", max(len(table), 1)), "lex")
        self._polynomials = dict(zip(reversed(table), self._ring.gens(), strict=False))
        self._deadline = deadline
        self._cases = 0

    def _polynomial(self, formula: Formula) -> Polynomial:
        match formula:
            case _ if formula in self._polynomials:
                return self._polynomials[formula]
            case Constant(_, _, negative, numerator):
                return self._ring.constant(-numerator if negative else numerator)
            case Call(_, a):
                return -self._polynomial(a)
            case Operation(op, a, b):
                x, y = self._polynomial(a), self._polynomial(b)
                return x + y if op == Binary.ADD else x - y if op == Binary.SUB else x * y
        raise ValueError(formula)

    def refute(
        self, claims: Sequence[Claim], theory: Theory, open_claims: Sequence[Either] | None = ()
    ) -> Proof | None:
        """With None for the claims left open so far, only looks ahead: no split on a sign is tried."""
        parts = [part for claim in claims for part in conjuncts(claim)]
        if Truth(False) in parts:
            return Proof(Truth(False), (), frozenset([Truth(False)]))
        signs = [part for part in parts if isinstance(part, Signed)]
        facts = [Fact(self._polynomial(sign.formula), sign.relation, source=sign) for sign in signs]
        splits = [part for part in parts if isinstance(part, Either)]
        return self._continue(theory, facts, [*splits, *(open_claims or ())], open_claims is not None)

    def _continue(
        self, theory: Theory, facts: Sequence[Fact], open_claims: Sequence[Either], thorough: bool
    ) -> Proof | None:
        self._deadline.remaining()
        self._cases += 1
        if self._cases > _MOST_CASES:
            return None
        theory = theory.assuming(facts) if facts else theory
        if theory.contradiction:
            return _closed(theory.contradiction)
        for claim in open_claims:
            if claim.implication and (premise := self.refute([claim.p], theory, None)):
                return self._split(claim, theory, open_claims, premise)
        for claim in open_claims:
            if not claim.implication:
                return self._split(claim, theory, open_claims, None)
        if not thorough:
            return None
        if contradiction := theory.by_products():
            return _closed(contradiction)
        return self._by_signs(theory, open_claims)

    def _split(
        self, claim: Either, theory: Theory, open_claims: Sequence[Either], first: Proof | None
    ) -> Proof | None:
        rest = [other for other in open_claims if other != claim]
        cases, needs = [], frozenset[object]([claim])
        for side, known in ((claim.p, first), (claim.q, None)):
            proof = known or self.refute([side], theory, rest)
            if proof is None or proof.needs.isdisjoint(conjuncts(side)):
                return proof
            cases.append(proof)
            needs |= proof.needs.difference(conjuncts(side))
        return Proof(claim, tuple(cases), needs)

    def _by_signs(self, theory: Theory, open_claims: Sequence[Either]) -> Proof | None:
        """Finds the equations that inequalities force, as `x <= 0` and `x >= 0` do."""
        for fact in theory.others:
            if fact.relation != Relation.POSITIVE:
                poly = fact.poly * denominator(fact.poly)
                signs = (
                    Fact(poly, Relation.POSITIVE),
                    Fact(poly, Relation.ZERO),
                    Fact(-poly, Relation.POSITIVE),
                )
                above = _at_once(theory.assuming(signs[:1]))
                if above and (below := _at_once(theory.assuming(signs[2:]))):
                    zero = self._continue(theory, signs[1:2], open_claims, True)
                    if zero is None:
                        return None
                    return Proof(signs, (above, zero, below), above.needs | zero.needs | below.needs)
        return None


def _closed(contradiction: Fact) -> Proof:
    roots = [fact for fact in ancestry(contradiction, {}) if not fact.terms]
    return Proof(contradiction, (), frozenset(fact.source or fact for fact in roots))


def _at_once(theory: Theory) -> Proof | None:
    contradiction = theory.contradiction or theory.by_products()
    return _closed(contradiction) if contradiction else None


def denominator(poly: Polynomial) -> int:
    return lcm(*[int(coefficient.q) for coefficient in poly.coeffs()])
