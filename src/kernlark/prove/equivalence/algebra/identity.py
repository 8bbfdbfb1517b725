"""Proves an identity between two formulas, as `Identity.valid_of_refutes` asks."""

from collections.abc import Sequence
from typing import Any

from kernlark.deadline import Deadline
from kernlark.lang.syntax import Apply, Node, Symbol
from kernlark.lang.term import Format, Unary
from kernlark.prove.equivalence.algebra.certificate import refutation
from kernlark.prove.equivalence.algebra.claims import (
    TRUE,
    Atom,
    Both,
    Call,
    Claim,
    Constant,
    ConstantOverLogTwo,
    Formula,
    Relation,
    Signed,
    equal,
    meaning,
    negation,
    safe,
    subformulas,
)
from kernlark.prove.equivalence.algebra.facts import Theory
from kernlark.prove.equivalence.algebra.hints import suggest_hints
from kernlark.prove.equivalence.algebra.refute import Refuter, table_of
from kernlark.prove.equivalence.algebra.samples import Samples

# The logarithm of zero is defined, but infinite.
_UNBOUNDED = (Unary.LOG, Unary.LOG2, Unary.LOG1P)


class Sign(Symbol):
    ANY = "any"
    NONNEG = "nonneg"
    POSITIVE = "positive"

    @property
    def relation(self) -> Relation | None:
        return None if self == Sign.ANY else Relation(self.value)


class Identity(Node, lean="Identity.mk"):
    """Wherever `left` is defined, `right` has the same value. There is one sign for each atom."""

    signs: tuple[Sign, ...]
    left: Formula
    right: Formula


def prove_identity(identity: Identity, deadline: Deadline) -> tuple[object, ...] | None:
    """The table, the hints and the refutation, or None if the identity is false or no proof is found."""
    left, right = by_value(identity.left), by_value(identity.right)
    relations = [sign.relation for sign in identity.signs]
    samples = Samples(relations, (left, right))
    if not samples.refines(left, right):
        return None
    agree = Both(safe(right), equal(left, right))
    unbounded = any(isinstance(part, Call) and part.op in _UNBOUNDED for part in subformulas(left))
    wrong = negation(Both(safe(left), agree)) if unbounded else Both(safe(left), negation(agree))
    given = [wrong, *[Signed(Atom(number), sign) if sign else TRUE for number, sign in enumerate(relations)]]
    hints = list(suggest_hints(table_of(given), samples))
    laws: Sequence[Claim] = [hint.claim() for hint in hints]
    table = table_of([*given, *laws])
    claims = [*given, *map(meaning, table), *laws]
    proof = Refuter(table, deadline).refute(claims, Theory())
    if proof is None:
        return None
    stated = [Apply(f"Hint.{hint.name}", (*filter(None, [hint.op]), *hint.formulas)) for hint in hints]
    return tuple(table), tuple(stated), refutation(proof, claims)


def by_value(formula: Formula) -> Formula:
    """Forgets how each constant was written, as the checker's comparison of formulas does."""
    if isinstance(formula, Constant | ConstantOverLogTwo):
        return type(formula)(Format.F64, 0, formula.negative, formula.numerator, formula.denominator)
    children: list[Any] = [
        by_value(child) if isinstance(child, Formula) else child for child in formula.children()
    ]
    return type(formula)(*children)
