"""`Term.eval` in ball arithmetic, on inputs that are constant. A NaN stands for what is not known."""

from collections.abc import Callable, Mapping, Sequence
from operator import add, mul, sub, truediv

from flint import arb

from kernlark.lang.index import Num
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
    Undefined,
)
from kernlark.prove.equivalence.terms import parts
from kernlark.prove.index import evaluate

_UNKNOWN = arb.nan()
# An input that carries a value past a stand-in for infinity is outside the premises.
_FAR = 9e19

_UNARY: Mapping[Unary, Callable[[arb], arb]] = {
    Unary.NEG: lambda x: -x,
    Unary.ABS: abs,
    Unary.RECIP: lambda x: 1 / x,
    Unary.SQRT: arb.sqrt,
    Unary.RSQRT: arb.rsqrt,
    Unary.EXP: arb.exp,
    Unary.EXP2: lambda x: arb(2) ** x,
    Unary.EXPM1: arb.expm1,
    Unary.LOG: arb.log,
    Unary.LOG2: lambda x: x.log() / arb(2).log(),
    Unary.LOG1P: arb.log1p,
    Unary.TANH: arb.tanh,
    Unary.ERF: arb.erf,
    Unary.SIN: arb.sin,
    Unary.COS: arb.cos,
    Unary.FLOOR: arb.floor,
    Unary.CONVERT: lambda x: x,
}
_BINARY: Mapping[Binary, Callable[[arb, arb], arb]] = {
    Binary.ADD: add,
    Binary.SUB: sub,
    Binary.MUL: mul,
    Binary.DIV: truediv,
    Binary.POW: pow,
}


class OutOfStepsError(Exception):
    pass


class Balls:
    """The arrays are the `inputs`, each one number throughout, and then the `definitions`."""

    def __init__(
        self,
        inputs: Sequence[float],
        definitions: Sequence[Term],
        literal: Callable[[Literal], arb],
        steps: int,
    ) -> None:
        self._inputs = inputs
        self._definitions = definitions
        self._literal = literal
        self._steps = steps
        self._everywhere: dict[Term, arb | None] = {}
        self._cells: dict[tuple[int, tuple[int, ...]], arb] = {}

    def at(self, term: Term, point: tuple[int, ...]) -> arb:
        if (known := self._uniform(term)) is not None:
            return known
        self._steps -= 1
        if self._steps < 0:
            raise OutOfStepsError
        match term:
            case OfIndex(index):
                return arb(evaluate(index, point))
            case Read(array, indices):
                cell = array, tuple([evaluate(index, point) for index in indices])
                if cell not in self._cells:
                    self._cells[cell] = self.at(self._definition(array), cell[1])
                return self._cells[cell]
            case Ite(condition, yes, no):
                return self.at(yes if evaluate(condition, point) else no, point)
            case Fold(op, start, count, body):
                total, turns = self.at(start, point), evaluate(count, point)
                if (each := self._uniform(body)) is not None:
                    return _repeated(op, total, each, turns)
                for turn in range(turns):
                    total = _binary(op, total, self.at(body, (*point, turn)))
                return total
        return _applied(term, [self.at(part, point) for part in parts(term)])

    def _definition(self, array: int) -> Term:
        return self._definitions[array - len(self._inputs)]

    def _uniform(self, term: Term) -> arb | None:
        """The term's value, if that is evidently the same at every point."""
        if term not in self._everywhere:
            # A term that leads back to itself is not evidently anything.
            self._everywhere[term] = None
            self._everywhere[term] = self._analysed(term)
        return self._everywhere[term]

    def _analysed(self, term: Term) -> arb | None:
        match term:
            case Literal():
                return self._literal(term)
            case OfIndex(index):
                return arb(index.value) if isinstance(index, Num) else None
            case Read(array) if array < len(self._inputs):
                return arb(self._inputs[array])
            case Read(array):
                return self._uniform(self._definition(array))
            # The guard of an operand of a PyTorch step. Outside it the solution has no value at all.
            case Ite(_, Read() as operand, Undefined()):
                return self._uniform(operand)
        values = [value for part in parts(term) if (value := self._uniform(part)) is not None]
        match term, values:
            case _ if len(values) < len(parts(term)):
                return None
            case Ite(), [yes, no]:
                return yes.union(no) if yes.is_finite() and no.is_finite() and yes.overlaps(no) else None
            case Fold(op, _, count), [start, each]:
                if isinstance(count, Num):
                    return _repeated(op, start, each, count.value)
                return start if op == Binary.ADD and each.is_zero() else None
        return _applied(term, values)


def _applied(term: Term, values: Sequence[arb]) -> arb:
    match term, values:
        case Apply1(op), [a] if op in _UNARY and a.is_finite():
            return _finite(_UNARY[op](a))
        case Apply2(op), [a, b]:
            return _binary(op, a, b)
        case Select(comparison), [a, b, yes, no] if _comparable(a, b):
            holds, fails = {
                Comparison.EQ: (a == b, a != b),
                Comparison.LT: (a < b, a >= b),
                Comparison.LE: (a <= b, a > b),
            }[comparison]
            return yes if holds else no if fails else _UNKNOWN
    return _UNKNOWN


def _binary(op: Binary, a: arb, b: arb) -> arb:
    if op in _BINARY:
        return _finite(_BINARY[op](a, b)) if a.is_finite() and b.is_finite() else _UNKNOWN
    if not _comparable(a, b):
        return _UNKNOWN
    if a <= b or a >= b:
        return b if (a <= b) == (op == Binary.MAX) else a
    return a.union(b)


def _repeated(op: Binary, start: arb, each: arb, turns: int) -> arb:
    if turns <= 0:
        return start
    if op in (Binary.ADD, Binary.MUL):
        each = _binary(Binary.MUL if op == Binary.ADD else Binary.POW, each, arb(turns))
    elif op in _BINARY:
        return _UNKNOWN
    return _binary(op, start, each)


def _comparable(a: arb, b: arb) -> bool:
    both_far = (a > _FAR and b > _FAR) or (a < -_FAR and b < -_FAR)
    return not (a.is_nan() or b.is_nan()) and (a == b or not both_far)


def _finite(value: arb) -> arb:
    return value if value.is_finite() else _UNKNOWN
