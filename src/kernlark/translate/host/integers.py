"""Integers wrap and conversions truncate. So an integer result has a model only if neither can happen."""

import operator
from collections.abc import Callable, Iterable, Mapping
from itertools import product

from kernlark.capture.trace import OperatorCall, View
from kernlark.errors import UnsupportedError
from kernlark.lang.index import Num, number
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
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
from kernlark.translate.host.storages import argument_views
from kernlark.translate.operators.scalars import value_of
from kernlark.translate.operators.tensors import Span

RANGES: dict[str, Span] = {
    "bool": (0, 1),
    "uint8": (0, 255),
    "int8": (-128, 127),
    "int32": (-(2**31), 2**31 - 1),
    "int64": (-(2**63), 2**63 - 1),
}

# A Python integer has become a float64 literal, which from here on may be another number.
_EXACT_BELOW = 2**53
# Each of these is extreme where its operands are.
_MONOTONE: dict[Binary, Callable[[int, int], int]] = {
    Binary.ADD: operator.add,
    Binary.SUB: operator.sub,
    Binary.MUL: operator.mul,
    Binary.MIN: min,
    Binary.MAX: max,
}


def hull(spans: Iterable[Span | None]) -> Span:
    ends = [end for span in spans if span for end in span]
    return min(ends), max(ends)


def fits(span: Span | None, dtype: str) -> bool:
    return span is not None and hull([span, RANGES[dtype]]) == RANGES[dtype]


def check_promotion(call: OperatorCall, result: View, operands: Iterable[Span | None]) -> None:
    """A pointwise operator first converts its integer operands to one's dtype, which must change none."""
    numbers = [value for _, value in call.arguments if isinstance(value, int | float)]
    spans = [*filter(None, operands), *((n, n) for n in numbers if isinstance(n, int))]
    dtypes = {view.dtype for view in argument_views(call) if view.dtype in RANGES} - {"bool"}
    truncates = result.dtype != "bool" and any(isinstance(n, float) for n in numbers)
    if truncates or not all(fits(span, dtype) for span in spans for dtype in dtypes):
        raise UnsupportedError("an operand that may not fit the other's integer dtype is not supported")


def as_integer(term: Term, spans: Mapping[int, Span]) -> tuple[Term, Span]:
    """The same value with indices for its literals, and bounds on it. `spans` bounds the integer arrays."""
    match term:
        case Literal() if value_of(term).is_integer() and abs(value := int(value_of(term))) < _EXACT_BELOW:
            return OfIndex(number(value)), (value, value)
        case OfIndex(Num(value)):
            return term, (value, value)
        case Read(array, _) if array in spans:
            return term, spans[array]
        case Apply1(Unary.WHOLE, _):
            return term, (0, RANGES["int32"][1])
        case Apply1(Unary.NEG | Unary.ABS as unary, a):
            a, (low, high) = as_integer(a, spans)
            return Apply1(unary, a), (-high, -low) if unary is Unary.NEG else (0, max(-low, high))
        case Apply2(op, a, b) if op in _MONOTONE:
            (a, left), (b, right) = as_integer(a, spans), as_integer(b, spans)
            corners = [_MONOTONE[op](*corner) for corner in product(left, right)]
            return Apply2(op, a, b), (min(corners), max(corners))
        case Ite(condition, yes, no):
            (yes, first), (no, second) = as_integer(yes, spans), as_integer(no, spans)
            return Ite(condition, yes, no), hull([first, second])
        case Select(comparison, a, b, yes, no):
            yes, first = as_integer(yes, spans)
            no, second = (no, first) if isinstance(no, Undefined) else as_integer(no, spans)
            return Select(comparison, a, b, yes, no), hull([first, second])
        case Fold(Binary.ADD, start, Num(count), body):
            (start, first), (body, each) = as_integer(start, spans), as_integer(body, spans)
            total = first[0] + count * each[0], first[1] + count * each[1]
            return Fold(Binary.ADD, start, Num(count), body), total
        case Fold(Binary.MIN | Binary.MAX as op, start, Num(count), body) if count > 0:
            # A specification starts these from their identity.
            body, each = as_integer(body, spans)
            return Fold(op, start, Num(count), body), each
    raise UnsupportedError("an integer or bool result that may be rounded to an integer is not supported")
