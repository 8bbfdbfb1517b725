"""The laws of `Check/Float32/FloatLaw.lean`, and which steps of an exact derivation hold in float32."""

import math
import operator
from collections.abc import Callable, Iterator
from functools import lru_cache

from kernlark.float32.numbers import SINGLE, single
from kernlark.lang.index import Num
from kernlark.lang.syntax import Apply, Name
from kernlark.lang.term import Apply1, Apply2, Binary, Format, Literal, OfIndex, Term, Unary
from kernlark.options.terms import value_of
from kernlark.prove.equivalence.derivation import Rewrite, Steps, UseLemma, keep

_EXACT_ONLY = frozenset(
    {
        *("Law.constant", "Law.dropConversion", "Law.power", "Law.zeroProduct", "Law.extremum"),
        *("FoldLaw.scale", "FoldLaw.countOnes"),
        *("Rewrite.valueLaw", "Rewrite.integerLaw", "Rewrite.narrow", "Rewrite.contest"),
    }
)


def _signed(value: float) -> tuple[float, float]:
    return value, math.copysign(1, value)


# A double holds enough of each exact result for one rounding to float32 to be right.
_OPERATIONS: dict[Unary | Binary, Callable[..., float]] = {
    Unary.NEG: operator.neg,
    Unary.ABS: abs,
    Unary.RECIP: lambda a: 1 / a,
    Unary.SQRT: math.sqrt,
    Unary.CONVERT: float,
    Binary.SUB: operator.sub,
    Binary.MUL: operator.mul,
    Binary.DIV: operator.truediv,
    Binary.MAX: lambda a, b: max(a, b, key=_signed),
    Binary.MIN: lambda a, b: min(a, b, key=_signed),
}


def float_law(name: str, before: Term, after: Term, *arguments: object) -> Rewrite:
    return Rewrite(before, after, Apply("Rewrite.floatLaw", (Apply(f"FloatLaw.{name}", arguments),)))


def respelt(term: Term, target: Term) -> Rewrite:
    """Both are constants, with one value."""
    return keep(term) if term == target else float_law("constant", term, target, target)


def commuted(product: Term) -> Rewrite:
    assert isinstance(product, Apply2)
    return float_law("mulComm", product, Apply2(Binary.MUL, product.b, product.a))


def negated(term: Term) -> Apply1:
    return Apply1(Unary.NEG, term)


def number(term: Term) -> float:
    """A float32 literal's value, or else NaN."""
    return value_of(term) if isinstance(term, Literal) and term.format is Format.F32 else math.nan


def folded(term: Term) -> Literal | None:
    """The finite result of one operation on literals."""
    match term:
        case Apply1(Unary.CONVERT, OfIndex(Num(value))) if value < 2**53:
            return single(value)
        case Apply1(op, a):
            operands = [number(a)]
        case Apply2(op, a, b):
            operands = [number(a), number(b)]
        case _:
            return None
    if op not in _OPERATIONS or any(map(math.isnan, operands)):
        return None
    try:
        result = SINGLE.nearest(_OPERATIONS[op](*operands))
    except (ZeroDivisionError, ValueError):
        return None
    return single(result) if math.isfinite(result) else None


@lru_cache(maxsize=1 << 16)
def laws_in(step: object) -> frozenset[str]:
    """The names of a derivation's rules. Regrouping a product counts as an exact law of its own."""
    return frozenset(_names(step))


def _names(step: object) -> Iterator[str]:
    match step:
        case Apply("Law.regroup", (Binary.MUL, *_)):
            yield "Law.power"
        case Apply(name, children):
            yield name
            yield from (name for child in children if isinstance(child, _STEPS) for name in laws_in(child))
        case Steps(children):
            yield from (name for child in children for name in laws_in(child))
        case UseLemma(lemma):
            yield from laws_in(lemma.step)


_STEPS = (Apply, Name, Steps, UseLemma)


def holds_in_float32(step: object) -> bool:
    return laws_in(step).isdisjoint(_EXACT_ONLY)
