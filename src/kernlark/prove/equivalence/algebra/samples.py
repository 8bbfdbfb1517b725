"""Values of formulas at sample points. They reject false identities quickly, and suggest hints."""

import random
from collections.abc import Callable, Mapping, Sequence
from decimal import Context, Decimal, DecimalException, localcontext
from operator import add, eq, le, lt, mul, sub, truediv

from kernlark.lang.term import Binary, Comparison, Unary
from kernlark.prove.equivalence.algebra.claims import (
    Atom,
    Call,
    Constant,
    ConstantOverLogTwo,
    Formula,
    Operation,
    Relation,
    Selection,
    subformulas,
)

Values = tuple[Decimal | None, ...]
"""One for each sample. None stands for an undefined or an infinite value."""

_PRECISE = Context(prec=70, Emax=10**9, Emin=-(10**9))
_TOLERANCE = Decimal("1e-25")
_SAMPLES = 64
_LOG_TWO = Decimal(2).ln(_PRECISE)


def _logarithm(x: Decimal) -> Decimal:
    return x.ln() if x else x / 0


_UNARY: Mapping[Unary, Callable[[Decimal], Decimal]] = {
    Unary.NEG: lambda x: -x,
    Unary.ABS: abs,
    Unary.RECIP: lambda x: 1 / x,
    Unary.SQRT: Decimal.sqrt,
    Unary.RSQRT: lambda x: 1 / x.sqrt(),
    Unary.EXP: Decimal.exp,
    Unary.EXP2: lambda x: (x * _LOG_TWO).exp(),
    Unary.EXPM1: lambda x: x.exp() - 1,
    Unary.LOG: _logarithm,
    Unary.LOG2: lambda x: _logarithm(x) / _LOG_TWO,
    Unary.LOG1P: lambda x: _logarithm(x + 1),
    Unary.TANH: lambda x: (2 / (1 + (-2 * abs(x)).exp()) - 1).copy_sign(x),
    # A proof may assume nothing of these three, so arbitrary functions stand in for them.
    Unary.ERF: lambda x: (x + 2) / (x * x + 3),
    Unary.SIN: lambda x: (x + 5) / (x * x + 7),
    Unary.FLOOR: lambda x: (x + 17) / (x * x + 19),
    Unary.COS: lambda x: (x + 11) / (x * x + 13),
    Unary.CONVERT: lambda x: x,
}
_BINARY: Mapping[Binary, Callable[[Decimal, Decimal], Decimal]] = {
    Binary.ADD: add,
    Binary.SUB: sub,
    Binary.MUL: mul,
    Binary.DIV: truediv,
    Binary.MIN: min,
    Binary.MAX: max,
}
_COMPARISONS = {Comparison.EQ: eq, Comparison.LT: lt, Comparison.LE: le}


def _close(a: Decimal | None, b: Decimal | None) -> bool:
    if a is None or b is None:
        return False
    with localcontext(_PRECISE):
        return abs(a - b) <= _TOLERANCE * (1 + abs(a))


class Samples:
    """Values of formulas at points that include zero, the formulas' constants, and their neighbours."""

    def __init__(self, signs: Sequence[Relation | None], formulas: Sequence[Formula]) -> None:
        constants = dict.fromkeys(
            part for formula in formulas for part in subformulas(formula) if isinstance(part, Constant)
        )
        with localcontext(_PRECISE):
            special = [_value(constant) * k for constant in constants for k in (1, -1, 2, -2)]
        self._count = _SAMPLES + len(special)
        self._values: dict[Formula, Values] = {}
        for number, sign in enumerate(signs):
            generator = random.Random(number)
            points = [_point(generator, special, sample) for sample in range(self._count)]
            self._values[Atom(number)] = tuple([_with_sign(point, sign) for point in points])

    def __call__(self, formula: Formula) -> Values:
        if formula not in self._values:
            with localcontext(_PRECISE):
                self._values[formula] = self._evaluated(formula)
        return self._values[formula]

    def _evaluated(self, formula: Formula) -> Values:
        columns = zip(
            *[self(child) for child in formula.children() if isinstance(child, Formula)], strict=True
        )
        match formula:
            case Constant():
                return (_value(formula),) * self._count
            case ConstantOverLogTwo():
                return (_value(formula) / _LOG_TWO,) * self._count
            case Call(op):
                return tuple([_attempt(_UNARY[op], column) for column in columns])
            case Operation(op):
                return tuple([_attempt(_BINARY[op], column) for column in columns])
            case Selection(comparison):
                test = _COMPARISONS[comparison]
                return tuple(
                    [None if None in (a, b) else yes if test(a, b) else no for a, b, yes, no in columns]
                )
        raise ValueError(formula)

    def refines(self, left: Formula, right: Formula) -> bool:
        """At each sample where the left is defined, and there is one, the right has the same value."""
        pairs = [(a, b) for a, b in zip(self(left), self(right), strict=True) if a is not None]
        return bool(pairs) and all(_close(a, b) for a, b in pairs)

    def agree(self, left: Formula, right: Formula) -> bool:
        """Defined at the same samples, with the same values."""
        return all(a is b or _close(a, b) for a, b in zip(self(left), self(right), strict=True))

    def often_equal(self, left: Formula, right: Formula) -> bool:
        """Equal on a whole region, not only at special points."""
        pairs = zip(self(left)[: _SAMPLES // 2], self(right), strict=False)
        return sum(_close(a, b) for a, b in pairs) >= _SAMPLES // 12


def _attempt(function: Callable[..., Decimal], arguments: Sequence[Decimal | None]) -> Decimal | None:
    try:
        return None if None in arguments else function(*arguments)
    except DecimalException:
        return None


def _point(generator: random.Random, special: Sequence[Decimal], sample: int) -> Decimal:
    """Ordinary points come first, then mixtures, and last each special value for all the atoms at once."""
    if sample >= _SAMPLES:
        return special[sample - _SAMPLES]
    if sample >= _SAMPLES // 2 and generator.random() < 0.6:
        return generator.choice([Decimal(0), generator.choice(special or [Decimal(1)])])
    return Decimal(generator.gauss(0, generator.choice([0.3, 1, 3])))


def _with_sign(point: Decimal, sign: Relation | None) -> Decimal:
    if sign == Relation.POSITIVE and not point:
        return Decimal(1)
    return point.copy_abs() if sign else point


def _value(constant: Constant | ConstantOverLogTwo) -> Decimal:
    return Decimal(-constant.numerator if constant.negative else constant.numerator) / constant.denominator
