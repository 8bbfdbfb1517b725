"""Arithmetic, comparisons and choices, element by element."""

from kernlark.errors import UnsupportedError
from kernlark.lang.term import Binary, Comparison, Unary
from kernlark.translate.operators import scalars
from kernlark.translate.operators.scalars import (
    Number,
    Scalar,
    exp,
    if_less,
    if_nonzero,
    log,
    scalar,
    select,
    times,
)
from kernlark.translate.operators.table import pointwise

for _name in (
    "neg",
    "abs",
    "sqrt",
    "rsqrt",
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log1p",
    "erf",
    "sin",
    "cos",
    "floor",
):
    pointwise(_name)(scalars.function(Unary(_name)))

pointwise("ceil")(scalars.ceil)
pointwise("trunc")(scalars.trunc)
pointwise("round")(scalars.rint)
pointwise("maximum", "clamp_min", "clamp_min.Tensor")(scalars.maximum)
pointwise("minimum", "clamp_max", "clamp_max.Tensor")(scalars.minimum)
pointwise("clamp", "clamp.Tensor", "hardtanh")(scalars.clamp)
pointwise("pow.Tensor_Scalar")(scalars.power)


@pointwise("add.Tensor", "add.Scalar")
def add(a: Scalar, b: Number, alpha: float) -> Scalar:
    return a + times(scalar(b), alpha)


@pointwise("sub.Tensor", "sub.Scalar")
def subtract(a: Scalar, b: Number, alpha: float) -> Scalar:
    return a - times(scalar(b), alpha)


@pointwise("rsub.Tensor", "rsub.Scalar")
def subtract_from(a: Scalar, b: Number, alpha: float) -> Scalar:
    return b - times(scalar(a), alpha)


@pointwise("mul.Tensor", "mul.Scalar")
def multiply(a: Number, b: Number) -> Scalar:
    return scalar(a) * b


@pointwise("div.Tensor", "div.Scalar", "div.Tensor_mode")
def divide(a: Number, b: Number, rounding_mode: str | None = None) -> Scalar:
    if rounding_mode is not None:
        raise UnsupportedError("a division that rounds to an integer is not supported")
    return scalar(a) / b


@pointwise("reciprocal")
def reciprocal(x: Scalar) -> Scalar:
    return 1 / x


@pointwise("pow.Tensor_Tensor", "pow.Scalar")
def power(base: Number, exponent: Number) -> Scalar:
    return scalars.binary(Binary.POW, base, exponent)


@pointwise("addcmul")
def add_product(x: Scalar, a: Scalar, b: Scalar, value: float) -> Scalar:
    return x + times(a * b, value)


@pointwise("addcdiv")
def add_quotient(x: Scalar, a: Scalar, b: Scalar, value: float) -> Scalar:
    return x + times(a / b, value)


@pointwise("lerp.Scalar", "lerp.Tensor")
def interpolate(start: Scalar, end: Scalar, weight: Number) -> Scalar:
    return start + weight * (end - start)


@pointwise("xlogy.Tensor")
def x_log_y(x: Scalar, y: Scalar) -> Scalar:
    return if_nonzero(x, x * log(y), 0)


@pointwise("logaddexp")
def log_add_exp(a: Scalar, b: Scalar) -> Scalar:
    return scalars.maximum(a, b) + scalars.log1p(exp(-abs(a - b)))


@pointwise("tan")
def tan(x: Scalar) -> Scalar:
    return scalars.function(Unary.SIN)(x) / scalars.function(Unary.COS)(x)


@pointwise("sinh")
def sinh(x: Scalar) -> Scalar:
    return (exp(x) - exp(-x)) / 2


@pointwise("cosh")
def cosh(x: Scalar) -> Scalar:
    return (exp(x) + exp(-x)) / 2


@pointwise("erfc")
def erfc(x: Scalar) -> Scalar:
    return 1 - scalars.erf(x)


@pointwise("log10")
def log10(x: Scalar) -> Scalar:
    return log(x) / log(10)


@pointwise("sign", "sgn")
def sign(x: Scalar) -> Scalar:
    return if_less(0, x, 1, if_less(x, 0, -1, 0))


@pointwise("where.self")
def choose(condition: Scalar, yes: Number, no: Number) -> Scalar:
    return if_nonzero(condition, yes, no)


@pointwise("masked_fill.Scalar", "masked_fill.Tensor")
def masked_fill(x: Scalar, mask: Scalar, value: Number) -> Scalar:
    return if_nonzero(mask, value, x)


for _name, _test in {
    "eq": lambda a, b: select(Comparison.EQ, a, b, 1, 0),
    "ne": lambda a, b: select(Comparison.EQ, a, b, 0, 1),
    "lt": lambda a, b: select(Comparison.LT, a, b, 1, 0),
    "le": lambda a, b: select(Comparison.LE, a, b, 1, 0),
    "gt": lambda a, b: select(Comparison.LT, b, a, 1, 0),
    "ge": lambda a, b: select(Comparison.LE, b, a, 1, 0),
}.items():
    pointwise(f"{_name}.Scalar", f"{_name}.Tensor")(_test)


@pointwise("logical_not", "bitwise_not", only_bool=True)
def logical_not(x: Scalar) -> Scalar:
    return if_nonzero(x, 0, 1)


@pointwise("logical_and", "bitwise_and.Tensor", only_bool=True)
def logical_and(a: Scalar, b: Scalar) -> Scalar:
    return if_nonzero(a, if_nonzero(b, 1, 0), 0)


@pointwise("logical_or", "bitwise_or.Tensor", only_bool=True)
def logical_or(a: Scalar, b: Scalar) -> Scalar:
    return if_nonzero(a, 1, if_nonzero(b, 1, 0))


@pointwise("logical_xor", "bitwise_xor.Tensor", only_bool=True)
def logical_xor(a: Scalar, b: Scalar) -> Scalar:
    return if_nonzero(a, if_nonzero(b, 0, 1), if_nonzero(b, 1, 0))
