"""Some cells of a list of array definitions, in float64. NaN stands for undefined."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from kernlark.lang import index as ix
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
from kernlark.translate.operators.scalars import value_of

Cells = NDArray[np.int64]
Values = NDArray[np.float64]
Reader = Callable[[int, Cells], Values]


class OverBudgetError(Exception):
    pass


def _divide(a: Values, b: Values) -> Values:
    return np.where(b == 0, np.nan, a / b)


def _exp(a: Values) -> Values:
    """Exact arithmetic neither overflows nor underflows, so a finite argument is kept moderate."""
    return np.exp(np.where(np.isfinite(a), np.clip(a, -200, 200), a))


_UNARY: dict[Unary, Callable[[Values], Values]] = {
    Unary.NEG: np.negative,
    Unary.ABS: np.abs,
    Unary.RECIP: lambda a: _divide(np.ones_like(a), a),
    Unary.SQRT: np.sqrt,
    Unary.RSQRT: lambda a: _divide(np.ones_like(a), np.sqrt(a)),
    Unary.EXP: _exp,
    Unary.EXP2: lambda a: _exp(a * math.log(2)),
    Unary.EXPM1: lambda a: _exp(a) - 1,
    Unary.LOG: np.log,
    Unary.LOG2: np.log2,
    Unary.LOG1P: np.log1p,
    Unary.TANH: np.tanh,
    Unary.ERF: np.vectorize(math.erf, otypes=[np.float64]),
    Unary.SIN: np.sin,
    Unary.COS: np.cos,
    Unary.FLOOR: np.floor,
    Unary.CONVERT: np.positive,
}
_FOLDS: dict[Binary, np.ufunc] = {
    Binary.ADD: np.add,
    Binary.MUL: np.multiply,
    Binary.MIN: np.minimum,
    Binary.MAX: np.maximum,
}
_BINARY: dict[Binary, Callable[[Values, Values], Values]] = {
    **_FOLDS,
    Binary.SUB: np.subtract,
    Binary.DIV: _divide,
    Binary.POW: lambda a, b: np.where(np.isnan(a) | np.isnan(b) | ((a == 0) & (b < 0)), np.nan, a**b),
}
_COMPARISONS = {Comparison.EQ: np.equal, Comparison.LT: np.less, Comparison.LE: np.less_equal}


class Sampler:
    """A fold with more than `width` terms is estimated from that many, and then `exact` is false."""

    def __init__(self, width: int, budget: int) -> None:
        self.exact = True
        self._width = width
        self._budget = budget

    @np.errstate(all="ignore")
    def evaluate(
        self, definitions: Sequence[Term], first: int, inputs: Reader, term: Term, cells: Cells
    ) -> Values:
        """`term` at `cells`. Definition `k` is array `first + k`, and `inputs` gives the earlier ones."""
        # No index depends on a value, so a pass from the last array finds every cell that is needed.
        wanted: dict[int, list[Cells]] = defaultdict(list)

        def note(array: int, at: Cells) -> Values:
            wanted[array].append(at)
            return np.zeros(len(at))

        needed: dict[int, Cells] = {}
        self._value(term, [cells], note)
        for array in reversed(range(first + len(definitions))):
            if array in wanted:
                needed[array] = np.unique(np.concatenate(wanted[array]))
                if array >= first:
                    self._value(definitions[array - first], [needed[array]], note)

        values: dict[int, Values] = {}

        def read(array: int, at: Cells) -> Values:
            return values[array][np.searchsorted(needed[array], at)]

        for array, at in sorted(needed.items()):
            values[array] = (
                inputs(array, at) if array < first else self._value(definitions[array - first], [at], read)
            )
        return self._value(term, [cells], read)

    def _spend(self, work: int) -> None:
        self._budget -= work
        if self._budget < 0:
            raise OverBudgetError

    def _value(self, term: Term, variables: list[Cells], read: Reader) -> Values:
        """Each variable is a vector with one entry for each point at which the term is wanted."""
        points = len(variables[0])
        self._spend(points)

        def value(part: Term) -> Values:
            return self._value(part, variables, read)

        match term:
            case Undefined():
                return np.full(points, np.nan)
            case Literal():
                return np.full(points, value_of(term))
            case OfIndex(index):
                return _index(index, variables).astype(np.float64)
            case Read(array, indices):
                return read(array, _index(indices[0], variables))
            case Apply1(unary, a):
                return _UNARY[unary](value(a))
            case Apply2(binary, a, b):
                return _BINARY[binary](value(a), value(b))
            case Ite(condition, yes, no):
                result, holds = np.empty(points), _holds(condition, variables)
                for arm, chosen in ((yes, holds), (no, ~holds)):
                    result[chosen] = self._value(arm, [variable[chosen] for variable in variables], read)
                return result
            case Select(comparison, a, b, yes, no):
                left, right = value(a), value(b)
                selected = np.where(_COMPARISONS[comparison](left, right), value(yes), value(no))
                return np.where(np.isnan(left) | np.isnan(right), np.nan, selected)
            case Fold():
                return self._fold(term, variables, read)

    def _fold(self, fold: Fold, variables: list[Cells], read: Reader) -> Values:
        counts = np.maximum(_index(fold.count, variables), 0)
        taken = np.minimum(counts, self._width)
        self.exact &= bool((taken == counts).all())
        self._spend(int(taken.sum()))
        point = np.repeat(np.arange(len(counts)), taken)
        step = np.arange(len(point)) - np.repeat(np.cumsum(taken) - taken, taken)
        # The middle of each of `taken` equal parts, which avoids the padding at a window's edge.
        positions = (2 * step + 1) * counts[point] // (2 * taken[point])
        terms = self._value(fold.body, [*(variable[point] for variable in variables), positions], read)
        if fold.op is Binary.ADD:
            terms = terms * counts[point] / taken[point]
        result = self._value(fold.start, variables, read).copy()
        _FOLDS[fold.op].at(result, point, terms)
        return result


def _index(index: ix.Ix, variables: list[Cells]) -> Cells:
    match index:
        case ix.Var(position):
            return variables[position]
        case ix.Num(value):
            return np.full(len(variables[0]), value, np.int64)
        case ix.Add(a, b):
            return _index(a, variables) + _index(b, variables)
        case ix.Sub(a, b):
            return _index(a, variables) - _index(b, variables)
        case ix.Mul(a, factor):
            return _index(a, variables) * factor
        case ix.Div(a, divisor):
            return _index(a, variables) // divisor
        case ix.Mod(a, divisor):
            return _index(a, variables) % divisor
        case ix.IfLe(a, b, yes, no):
            return np.where(_holds(ix.Le(a, b), variables), _index(yes, variables), _index(no, variables))


def _holds(condition: ix.Cond, variables: list[Cells]) -> NDArray[np.bool_]:
    match condition:
        case ix.Always():
            return np.ones(len(variables[0]), np.bool_)
        case ix.Le(a, b):
            return _index(a, variables) <= _index(b, variables)
        case ix.Eq(a, b):
            return np.equal(_index(a, variables), _index(b, variables))
        case ix.And(p, q):
            return _holds(p, variables) & _holds(q, variables)
        case ix.Or(p, q):
            return _holds(p, variables) | _holds(q, variables)
        case ix.Not(p):
            return ~_holds(p, variables)
