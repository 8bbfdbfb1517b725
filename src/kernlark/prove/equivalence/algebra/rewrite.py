"""Rewrites one pointwise term to another over the same reads and reductions."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import count

from kernlark.lang.syntax import Node
from kernlark.lang.term import Apply1, Apply2, Binary, Literal, Select, Term
from kernlark.prove.equivalence import laws
from kernlark.prove.equivalence.algebra.claims import (
    Atom,
    Call,
    Constant,
    ConstantOverLogTwo,
    Formula,
    Operation,
    Selection,
)
from kernlark.prove.equivalence.algebra.identity import Identity, Sign, by_value, prove_identity
from kernlark.prove.equivalence.algebra.samples import Samples
from kernlark.prove.equivalence.derivation import MismatchError, Rewrite, congruence, keep
from kernlark.prove.equivalence.literals import OverLogTwo
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import UNITS, parts, subterms, with_parts
from kernlark.prove.equivalence.traits import Traits

_MOST_LAYERS = 4


class UseIdentity(Node):
    """A step that needs the identity to be stated and proved first."""

    identity: Identity
    certificate: tuple[object, ...]
    atoms: tuple[Term, ...]


class FormulaError(MismatchError):
    """Two formulas over the same atoms differ."""

    def __init__(self, reference: Term, candidate: Term) -> None:
        self.reference = reference
        self.candidate = candidate


class Algebra:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._certificates: dict[Identity, tuple[object, ...] | None] = {}
        self._rewritten = cache(self._rewrite)

    def __call__(self, left: Term, right: Term) -> Rewrite:
        """Rewrites `left` upwards to `right`, with identities for only the parts that differ."""
        if rewrite := self._rewritten(left, right):
            return rewrite
        raise FormulaError(left, right)

    def _rewrite(self, left: Term, right: Term) -> Rewrite | None:
        if rewrite := self._by_parts(left, right):
            return rewrite
        atoms: list[Term] = []
        formula = cache(lambda term: by_value(self._formula(term, set(), atoms)))
        sides = formula(left), formula(right)
        samples = Samples([_sign(self._setting.traits(atom)).relation for atom in atoms], sides)
        if not samples.refines(*sides):
            return None
        swept = self._swept(left, right, lambda a, b: samples.agree(formula(a), formula(b)))
        if rewrite := self._by_layers(left, swept.before):
            return rewrite.then(swept)
        return None if swept.before == right else self._by_layers(left, right)

    def _by_parts(self, left: Term, right: Term) -> Rewrite | None:
        if left == right:
            return keep(left)
        alike = isinstance(left, Apply1 | Apply2 | Select) and type(left) is type(right)
        if alike and with_parts(left, parts(right)) == right:
            if isinstance(left, Apply2) and left.op in UNITS and parts(right) == (left.b, left.a):
                return laws.regroup(left.op, left, right)
            with suppress(MismatchError):
                return congruence(left, list(map(self, parts(left), parts(right))))
        return None

    def identity(self, left: Term, right: Term, opaque: set[Term]) -> Rewrite:
        """Rewrites `left` upwards to `right` with one identity, in which each opaque term is an atom."""
        atoms: list[Term] = []
        formulas = [self._formula(side, opaque, atoms) for side in (left, right)]
        if rewrite := self._by_identity(left, right, formulas, atoms):
            return rewrite
        raise FormulaError(left, right)

    def _swept(self, left: Term, right: Term, agree: Callable[[Term, Term], bool]) -> Rewrite:
        """An upward rewrite to `right`, from a term that has the left's parts for those of equal value.

        So each activation of a chain is proved alone, and its cases do not multiply with the others'.
        """
        known = sorted(
            subterms(left, _is_operation), key=lambda term: len(list(subterms(term, _is_operation)))
        )

        @cache
        def inside(term: Term) -> Rewrite:
            rewrites = list(map(replaced, parts(term)))
            return congruence(with_parts(term, [rewrite.before for rewrite in rewrites]), rewrites)

        @cache
        def replaced(term: Term) -> Rewrite:
            if term in known or not _is_operation(term):
                return keep(term)
            below = inside(term)
            twin = next((twin for twin in known if agree(twin, term)), None)
            if twin and below.before not in known and (rewrite := self._by_layers(twin, below.before)):
                return rewrite.then(below)
            return below

        return inside(right) if _is_operation(right) else keep(right)

    def _by_layers(self, left: Term, right: Term) -> Rewrite | None:
        """One atom for each shared subterm keeps an identity small. They are opened only as far as needed."""
        if left == right:
            return keep(left)
        opaque = set(subterms(left, _is_operation)) & set(subterms(right, _is_operation))
        for layer in count(1):
            atoms: list[Term] = []
            formulas = [self._formula(side, opaque, atoms) for side in (left, right)]
            if rewrite := self._by_identity(left, right, formulas, atoms):
                return rewrite
            if not any(map(_is_operation, atoms)):
                break
            opaque = opaque.difference(atoms) if layer < _MOST_LAYERS else set()
        return None

    def _by_identity(
        self, left: Term, right: Term, formulas: list[Formula], atoms: list[Term]
    ) -> Rewrite | None:
        traits = list(map(self._setting.traits, atoms))
        if not all(
            (known.finite and (known.defined or _needs(formulas[0], Atom(k))))
            or _needs(formulas[0], Operation(Binary.SUB, Atom(k), Atom(k)))
            for k, known in enumerate(traits)
        ):
            return None
        identity = Identity(tuple(map(_sign, traits)), *formulas)
        if identity not in self._certificates:
            self._certificates[identity] = prove_identity(identity, self._setting.deadline)
        certificate = self._certificates[identity]
        return Rewrite(left, right, UseIdentity(identity, certificate, tuple(atoms))) if certificate else None

    def _formula(self, term: Term, opaque: set[Term], atoms: list[Term]) -> Formula:
        """Adds the atoms that it meets to the list."""
        if isinstance(term, Literal):
            value = self._setting.literals.value(term)
            kind = ConstantOverLogTwo if isinstance(value, OverLogTwo) else Constant
            if isinstance(value := value.fraction if isinstance(value, OverLogTwo) else value, Fraction):
                return kind(term.format, term.bits, value < 0, abs(value.numerator), value.denominator)
        if _is_operation(term) and term not in opaque:
            inner: Sequence[Formula] = [self._formula(part, opaque, atoms) for part in parts(term)]
            match term:
                case Apply1(op):
                    return Call(op, *inner)
                case Apply2(op):
                    return Operation(op, *inner)
                case Select(comparison):
                    return Selection(comparison, *inner)
        if term not in atoms:
            atoms.append(term)
        return Atom(atoms.index(term))


def _is_operation(term: Term) -> bool:
    """Whether a formula can look inside the term."""
    return isinstance(term, Apply1 | Select) or (isinstance(term, Apply2) and term.op != Binary.POW)


def _needs(formula: Formula, part: Formula) -> bool:
    """The formula is undefined whenever the part is."""
    match formula:
        case _ if formula == part:
            return True
        case Call(_, a):
            return _needs(a, part)
        case Operation(_, a, b) | Selection(_, a, b):
            return _needs(a, part) or _needs(b, part)
    return False


def _sign(traits: Traits) -> Sign:
    return Sign.POSITIVE if traits.positive else Sign.NONNEG if traits.nonneg else Sign.ANY
