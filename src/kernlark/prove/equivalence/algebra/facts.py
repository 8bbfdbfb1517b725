"""Finds contradictions among polynomial facts: a Gröbner basis for equations, elimination for the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

from kernlark.prove.equivalence.algebra.claims import Relation

Polynomial = Any
"""A `flint.fmpq_mpoly`."""
Monomial = tuple[int, ...]

# Past these sizes the search settles for an incomplete answer.
_LARGEST_BASIS = 60
_MOST_INEQUALITIES = 300


@dataclass(frozen=True, eq=False)
class Fact:
    """A polynomial with its sign, and why: the sum of `terms`, or else a `source` that the caller knows."""

    poly: Polynomial
    relation: Relation
    terms: tuple[tuple[Polynomial, "Fact"], ...] = ()
    """An equation may have any multiplier. Any other fact has a positive constant."""
    source: object = None


@dataclass(frozen=True, eq=False)
class Product:
    """The source of a fact that is the square of `root` times the `factors`."""

    root: Polynomial
    factors: tuple[Fact, ...]


def _is_false(fact: Fact) -> bool:
    if not fact.poly.is_constant():
        return False
    value = 0 if fact.poly.is_zero() else fact.poly.leading_coefficient()
    holds = {Relation.ZERO: value == 0, Relation.NONZERO: value != 0, Relation.NONNEG: value >= 0}
    return not holds.get(fact.relation, value > 0)


def _sum(relation: Relation, terms: Sequence[tuple[Polynomial, Fact]]) -> Fact:
    return Fact(sum(multiplier * fact.poly for multiplier, fact in terms), relation, tuple(terms))


def _reduced(fact: Fact, basis: Sequence[Fact]) -> Fact:
    poly, terms, before = fact.poly, [(fact.poly.context().constant(1), fact)], None
    while before != len(terms):
        before = len(terms)
        for equation in basis:
            quotient, poly = divmod(poly, equation.poly)
            if not quotient.is_zero():
                terms.append((-quotient, equation))
    return fact if len(terms) == 1 else Fact(poly, fact.relation, tuple(terms))


def _critical_pair(a: Fact, b: Fact) -> Fact | None:
    leads = a.poly.monomial(0), b.poly.monomial(0)
    if not any(x and y for x, y in zip(*leads, strict=True)):
        return None
    ring, common = a.poly.context(), tuple(map(max, *leads))
    terms = [
        (
            ring.term(
                sign / fact.poly.leading_coefficient(),
                tuple(x - y for x, y in zip(common, lead, strict=True)),
            ),
            fact,
        )
        for sign, fact, lead in ((1, a, leads[0]), (-1, b, leads[1]))
    ]
    return _sum(Relation.ZERO, terms)


@dataclass(frozen=True)
class Theory:
    basis: tuple[Fact, ...] = ()
    others: tuple[Fact, ...] = ()
    """The facts that are not equations, reduced by the basis."""
    contradiction: Fact | None = None

    def assuming(self, facts: Sequence[Fact]) -> "Theory":
        basis = list(self.basis)
        pending = [fact for fact in facts if fact.relation == Relation.ZERO]
        while pending and len(basis) < _LARGEST_BASIS:
            equation = _reduced(pending.pop(0), basis)
            if _is_false(equation):
                return replace(self, contradiction=equation)
            if not equation.poly.is_zero():
                # An equation whose leading term the new one divides is reduced again.
                lead = equation.poly.monomial(0)
                stale = [old for old in basis if all(map(lambda x, y: x >= y, old.poly.monomial(0), lead))]
                basis = [old for old in basis if old not in stale]
                pending = (
                    stale + pending + list(filter(None, [_critical_pair(equation, old) for old in basis]))
                )
                basis.append(equation)
        added = [fact for fact in facts if fact.relation != Relation.ZERO]
        others = [_reduced(fact, basis) for fact in (*self.others, *added)]
        contradiction = next(filter(_is_false, others), None)
        others = [fact for fact in others if not fact.poly.is_constant()]
        inequalities = [fact for fact in others if fact.relation != Relation.NONZERO]
        contradiction = contradiction or _eliminate([*inequalities, *_monomial_signs(inequalities)])
        return Theory(tuple(basis), tuple(others), contradiction)

    def by_products(self) -> Fact | None:
        """A contradiction from products of inequalities, such as `x * (x + 3) <= 0` for x from -3 to 0."""
        inequalities = [fact for fact in self.others if fact.relation != Relation.NONZERO]
        monomials = {monomial for fact in inequalities for monomial in fact.poly.monoms()}
        products = []
        for a, b in combinations(inequalities, 2):
            relation = Relation.POSITIVE if a.relation == b.relation == Relation.POSITIVE else Relation.NONNEG
            source = Product(a.poly.context().constant(1), (a, b))
            both = _reduced(Fact(a.poly * b.poly, relation, source=source), self.basis)
            if _is_false(both):
                return both
            if not both.poly.is_constant() and all(m in monomials or sum(m) < 2 for m in both.poly.monoms()):
                products.append(both)
        return _eliminate([*inequalities, *_monomial_signs(inequalities), *products]) if products else None


def _monomial_signs(inequalities: Sequence[Fact]) -> Iterator[Fact]:
    """The sign of each product of variables that occurs, where the signs of the variables give it."""
    signs = {}
    for fact in sorted(inequalities, key=lambda fact: fact.relation == Relation.POSITIVE):
        if len(fact.poly) == 1 and sum(monomial := fact.poly.monomial(0)) == 1:
            signs[monomial.index(1)] = fact
    monomials = {monomial: fact.poly.context() for fact in inequalities for monomial in fact.poly.monoms()}
    for monomial, ring in monomials.items():
        if sum(monomial) > 1 and all(power % 2 == 0 or k in signs for k, power in enumerate(monomial)):
            root = ring.term(1, tuple(0 if k in signs else power // 2 for k, power in enumerate(monomial)))
            factors = tuple(signs[k] for k, power in enumerate(monomial) if k in signs for _ in range(power))
            poly = root * root
            for factor in factors:
                poly *= factor.poly
            strict = root.is_one() and all(factor.relation == Relation.POSITIVE for factor in factors)
            yield Fact(poly, Relation.POSITIVE if strict else Relation.NONNEG, source=Product(root, factors))


def _eliminate(inequalities: list[Fact]) -> Fact | None:
    """Fourier-Motzkin elimination, with each monomial as an unknown."""
    while inequalities and len(inequalities) < _MOST_INEQUALITIES:
        bounds: dict[Monomial, tuple[list[Fact], list[Fact]]] = {}
        for fact in inequalities:
            for monomial, coefficient in fact.poly.terms():
                if any(monomial):
                    bounds.setdefault(monomial, ([], []))[coefficient > 0].append(fact)
        monomial = min(bounds, key=lambda key: len(bounds[key][0]) * len(bounds[key][1]))
        below, above = bounds[monomial]
        inequalities = [fact for fact in inequalities if fact not in below and fact not in above]
        for pair in product(below, above):
            strict = any(fact.relation == Relation.POSITIVE for fact in pair)
            terms = [(fact.poly.context().constant(1 / abs(fact.poly[monomial])), fact) for fact in pair]
            combined = _sum(Relation.POSITIVE if strict else Relation.NONNEG, terms)
            if _is_false(combined):
                return combined
            if not combined.poly.is_constant():
                inequalities.append(combined)
    return None
