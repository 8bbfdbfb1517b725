"""Which terms are defined, finite and positive. This must claim no more than `Traits.lean` does."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from fractions import Fraction

from kernlark.lang.index import Num
from kernlark.lang.term import Apply1, Apply2, Binary, Fold, Ite, Literal, OfIndex, Read, Select, Term, Unary
from kernlark.prove.equivalence.literals import Literals, OverLogTwo, Value


@dataclass(frozen=True)
class Traits:
    """The last four speak only of a scalar that is defined."""

    defined: bool = False
    not_pos_inf: bool = False
    not_neg_inf: bool = False
    nonneg: bool = False
    positive: bool = False

    @property
    def finite(self) -> bool:
        return self.not_pos_inf and self.not_neg_inf

    @property
    def is_number(self) -> bool:
        return self.finite and self.defined

    def common(self, other: "Traits") -> "Traits":
        return Traits(*[a and b for a, b in zip(astuple(self), astuple(other), strict=True)])


def _number(defined: bool, nonneg: bool = False, positive: bool = False) -> Traits:
    return Traits(defined, True, True, nonneg, positive)


def _literal(value: Value | None) -> Traits:
    if isinstance(value, OverLogTwo):
        value = value.fraction
    if isinstance(value, Fraction):
        return _number(True, value >= 0, value > 0)
    return Traits() if value is None else Traits(True, value < 0, value > 0)


def _unary(op: Unary, a: Traits) -> Traits:
    if not a.finite:
        return Traits()
    match op:
        case Unary.ABS:
            return _number(a.defined, True)
        case Unary.EXP | Unary.EXP2:
            return _number(a.defined, True, True)
        case Unary.SQRT:
            return _number(a.defined and a.nonneg, True, a.positive)
        case Unary.RSQRT:
            return _number(a.defined and a.positive, True, True)
        case Unary.RECIP:
            return _number(a.defined and a.positive, a.nonneg, a.nonneg)
        case Unary.LOG if not a.positive:
            return Traits()
        case Unary.LOG1P if not a.nonneg:
            return Traits()
        case Unary.LOG2:
            return Traits()
    return _number(a.defined)


def _binary(op: Binary, a: Traits, b: Traits) -> Traits:
    both = a.common(b)
    match op:
        case Binary.MAX:
            bounded = a.not_neg_inf or b.not_neg_inf
            return Traits(
                both.defined, both.not_pos_inf, bounded, a.nonneg or b.nonneg, a.positive or b.positive
            )
        case Binary.MIN:
            return replace(both, not_pos_inf=a.not_pos_inf or b.not_pos_inf)
        case Binary.ADD if both.finite:
            return _number(both.defined, both.nonneg, both.nonneg and (a.positive or b.positive))
        case Binary.SUB if both.finite:
            return _number(both.defined)
        case Binary.MUL if both.finite:
            return both
        case Binary.DIV if both.finite:
            return _number(both.defined and b.positive, both.nonneg, a.positive and b.nonneg)
    return Traits()


class TraitTable:
    def __init__(self, literals: Literals, input_count: int, reference: Sequence[Term]) -> None:
        self._literals = literals
        self._input_count = input_count
        self._reference = reference
        self._known: dict[Term, Traits] = {}
        self.ghosts: dict[int, Term] = {}
        """Definitions of arrays that are the proof's own."""

    def __call__(self, term: Term) -> Traits:
        if term not in self._known:
            self._known[term] = self._analysed(term)
        return self._known[term]

    def _analysed(self, term: Term) -> Traits:
        match term:
            case Literal():
                return _literal(self._literals.value(term))
            case OfIndex():
                return _number(True)
            case Read(array) if array < self._input_count:
                return _number(True)
            case Read(array) if array < self._input_count + len(self._reference):
                return self(self._reference[array - self._input_count])
            case Read(array) if array in self.ghosts:
                return self(self.ghosts[array])
            case Apply1(op, a):
                return _unary(op, self(a))
            case Apply2(Binary.MUL, a, b) if a == b:
                return replace(self(a), nonneg=True) if self(a).finite else Traits()
            case Apply2(op, a, b):
                return _binary(op, self(a), self(b))
            case Ite(_, yes, no):
                return self(yes).common(self(no))
            case Select(_, a, b, yes, no):
                arms = self(yes).common(self(no))
                return replace(arms, defined=arms.defined and self(a).defined and self(b).defined)
            case Fold(op, start, count, body):
                once = _binary(op, self(start), self(body))
                if _binary(op, once, self(body)).common(once) == once:
                    return once if isinstance(count, Num) and count.value else self(start).common(once)
        return Traits()
