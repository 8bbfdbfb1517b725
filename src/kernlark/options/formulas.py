"""What each approximation does to the term of one operation, given the approximation's number."""

import math
from collections.abc import Callable

from kernlark.lang.term import Apply1, Apply2, Binary, Comparison, Literal, Read, Select, Term, Unary
from kernlark.options.terms import rewritten, subterms, value_of
from kernlark.translate.operators.activations import gelu, sigmoid
from kernlark.translate.operators.scalars import Scalar, exp, if_less, maximum, scalar, sqrt

LARGEST_EPSILON = 1e-3
CONSTANT_TOLERANCE = 1e-3
# A larger divisor is a count. One that is a little off, as in a biased variance, is no approximation.
_LARGEST_CONSTANT_DIVISOR = 16


def gelu_tanh(term: Term, _: float) -> Term:
    return _gelu(term, lambda x: gelu(x, "tanh"))


def gelu_erf(term: Term, _: float) -> Term:
    return _gelu(term, lambda x: gelu(x, "none"))


def gelu_sigmoid(term: Term, _: float) -> Term:
    return _gelu(term, lambda x: x * sigmoid(1.702 * x))


def _gelu(term: Term, formula: Callable[[Scalar], Scalar]) -> Term:
    operands = [Scalar(part) for part in subterms(term) if isinstance(part, Read)]
    forms = {gelu(x, form).term: formula(x).term for x in operands for form in ("none", "tanh")}
    return rewritten(term, forms.get)


def softplus_uncut(term: Term, _: float = math.nan) -> Term:
    def rule(part: Term) -> Term | None:
        match part:
            # A lower limit is no cut-off, but another function.
            case Select(Comparison.LT, limit, _, _, smooth) if value_of(limit) >= 10:
                return smooth
        return None

    return rewritten(term, rule)


def softplus_cut(term: Term, limit: float) -> Term:
    return _softplus(softplus_uncut(term), lambda x, smooth: if_less(limit, x, x, smooth))


def softplus_cut_at(term: Term, limit: float) -> Term:
    return _softplus(softplus_uncut(term), lambda x, smooth: if_less(x, limit, smooth, x))


def softplus_tail_exp(term: Term, limit: float) -> Term:
    return _softplus(term, lambda x, smooth: if_less(x, -limit, exp(x), smooth))


def softplus_tail_zero(term: Term, limit: float) -> Term:
    return _softplus(term, lambda x, smooth: if_less(x, -limit, 0, smooth))


def _softplus(term: Term, formula: Callable[[Scalar, Scalar], Scalar]) -> Term:
    def rule(part: Term) -> Term | None:
        match part:
            case Apply1(Unary.LOG1P, Apply1(Unary.EXP, x)):
                return formula(Scalar(x), Scalar(part)).term
        return None

    return rewritten(term, rule)


def mask(term: Term, value: float) -> Term:
    return rewritten(term, lambda part: scalar(value).term if value_of(part) == -math.inf else None)


def no_epsilon(term: Term, _: float) -> Term:
    def rule(part: Term) -> Term | None:
        match part:
            case Apply2(Binary.ADD | Binary.MAX, rest, epsilon) if 0 < value_of(epsilon) <= LARGEST_EPSILON:
                return rest
        return None

    return rewritten(term, rule)


def epsilon_root(term: Term, epsilon: float) -> Term:
    return _added_under((Unary.SQRT, Unary.RSQRT), term, epsilon)


def epsilon_log(term: Term, epsilon: float) -> Term:
    return _added_under((Unary.LOG,), term, epsilon)


def _added_under(functions: tuple[Unary, ...], term: Term, epsilon: float) -> Term:
    def rule(part: Term) -> Term | None:
        if isinstance(part, Apply1) and part.op in functions and _varies(part.a):
            return Apply1(part.op, (Scalar(part.a) + epsilon).term)
        return None

    return rewritten(term, rule)


def epsilon_divisor(term: Term, epsilon: float) -> Term:
    return _divisors(term, lambda divisor: divisor + epsilon)


def epsilon_floor(term: Term, epsilon: float) -> Term:
    return _divisors(term, lambda divisor: maximum(divisor, epsilon))


def _divisors(term: Term, formula: Callable[[Scalar], Scalar]) -> Term:
    def rule(part: Term) -> Term | None:
        match part:
            case Apply2(Binary.DIV, dividend, divisor) if _varies(divisor):
                return (Scalar(dividend) / formula(Scalar(divisor))).term
            case Apply1(Unary.RSQRT, square) if _varies(square):
                return (1 / formula(sqrt(Scalar(square)))).term
        return None

    return rewritten(term, rule)


def _varies(term: Term) -> bool:
    return any(isinstance(part, Read) for part in subterms(term))


def constant(term: Term, number: float) -> Term:
    def near(value: float) -> bool:
        return abs(value / number - 1) <= CONSTANT_TOLERANCE

    def rule(part: Term) -> Term | None:
        match part:
            case Apply2(Binary.DIV, dividend, Literal() as divisor):
                value = value_of(divisor)
                if 1 < value <= _LARGEST_CONSTANT_DIVISOR and near(1 / value):
                    return (Scalar(rewritten(dividend, rule)) * number).term
            case Literal() if math.isfinite(value := value_of(part)) and not value.is_integer():
                for old, new in ((abs(value), number), (1 / abs(value), 1 / number)):
                    if near(old):
                        return scalar(math.copysign(new, value)).term
        return None

    return rewritten(term, rule)
