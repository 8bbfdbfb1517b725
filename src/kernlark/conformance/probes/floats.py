"""Float arithmetic, and the maths functions that capture keeps whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

import numpy as np

from kernlark.conformance.numbers import FLOATS, Number, is_subnormal
from kernlark.conformance.operands import vectors, without
from kernlark.conformance.probe import Function, Probe, simple

# Neither libm, NumPy nor CUDA rounds a transcendental function correctly.
_LIBRARY_ULPS = 6


@dataclass(frozen=True)
class Meaning:
    """Exact arithmetic gives no value for a NaN operand or result, nor at a `pole`.

    `extreme` is false where the series in Lean, or its repeated product, needs a small operand.
    """

    c: str
    numpy: Function | None = None
    manual: Function | None = None
    count: int = 1
    pole: Function | None = None
    ulps: int = _LIBRARY_ULPS
    extreme: bool = True

    def undefined(self, *values: float) -> bool:
        if any(map(math.isnan, values)) or (self.pole and self.pole(*values)):
            return True
        function = self.numpy or self.manual
        with np.errstate(all="ignore"):
            result = function(*map(np.float64, values)) if function else 0
        return bool(result != result)


def _fused(a: float, b: float, c: float) -> Number:
    """The product and the sum are taken in infinite precision."""
    if all(map(math.isfinite, (a, b))):
        return Fraction(a) * Fraction(b) + Fraction(c) if math.isfinite(c) else float(c)
    return float(a * b + c)


def _power_pole(a: float, b: float) -> bool:
    whole = b.is_integer()
    return (a == 0 and whole and b < 0) or (a < 0 and not whole) or (a == 1 and math.isinf(b))


_MEANINGS = {
    "add": Meaning("a + b", np.add, count=2, ulps=0),
    "sub": Meaning("a - b", np.subtract, count=2, ulps=0),
    "mul": Meaning("a * b", np.multiply, count=2, ulps=0),
    "div": Meaning("a / b", np.divide, count=2, ulps=0, pole=lambda a, b: b == 0),
    "min": Meaning("fmin(a, b)", np.fmin, count=2, ulps=0),
    "max": Meaning("fmax(a, b)", np.fmax, count=2, ulps=0),
    "fma": Meaning("_Generic(a, float: fmaf, double: fma)(a, b, c)", manual=_fused, count=3, ulps=0),
    "neg": Meaning("-a", np.negative, ulps=0),
    "abs": Meaning("fabs(a)", np.abs, ulps=0),
    "rcp": Meaning("1 / a", np.reciprocal, ulps=0, pole=lambda a: a == 0),
    "sqrt": Meaning("sqrt(a)", np.sqrt, ulps=0),
    "rsqrt": Meaning("1 / sqrt(a)", lambda a: 1 / np.sqrt(a), pole=lambda a: a == 0),
    "exp": Meaning("exp(a)", np.exp),
    "exp2": Meaning("exp2(a)", np.exp2),
    "exp10": Meaning("exp10(a)", lambda a: np.power(10, a), extreme=False),
    "expm1": Meaning("expm1(a)", np.expm1),
    "log": Meaning("log(a)", np.log),
    "log2": Meaning("log2(a)", np.log2),
    "log10": Meaning("log10(a)", np.log10),
    "log1p": Meaning("log1p(a)", np.log1p),
    "sinh": Meaning("sinh(a)", np.sinh),
    "cosh": Meaning("cosh(a)", np.cosh),
    "tanh": Meaning("tanh(a)", np.tanh),
    "sin": Meaning("sin(a)", np.sin, extreme=False),
    "cos": Meaning("cos(a)", np.cos, extreme=False),
    "tan": Meaning("tan(a)", np.tan, extreme=False),
    "erf": Meaning("erf(a)", extreme=False),
    "erfc": Meaning("erfc(a)", extreme=False),
    "normcdf": Meaning("erfc(-a / sqrt(2)) / 2", ulps=32, extreme=False),
    "round": Meaning("round(a)", pole=math.isinf, ulps=0, extreme=False),
    "hypot": Meaning("hypot(a, b)", np.hypot, count=2),
    "pow": Meaning("pow(a, b)", np.power, count=2, pole=_power_pole, extreme=False),
}
_FUNCTIONS = tuple(_MEANINGS)[tuple(_MEANINGS).index("sqrt") :]
_SAME = {"mad": "fma", "ex2": "exp2", "lg2": "log2"}
# nvcc compiles `__powf` to this formula, even for a constant whole exponent.
_FAST_POWER = Meaning(
    "exp2(b * log2(a))", lambda a, b: np.exp2(b * np.log2(np.float64(a))), count=2, extreme=False
)

# The forms that ptxas takes. A modifier in braces may be left out.
_FORMS = {
    "add sub mul": "{rn}.{ftz}.{sat}.f16 {rn}.bf16 {rn}.{ftz}.{sat}.f32 {rn}.f64",
    "fma": "rn.{ftz}.{sat}.f16 rn.bf16 rn.{ftz}.{sat}.f32 rn.f64",
    "mad": "rn.{ftz}.{sat}.f32 rn.f64",
    "min max neg abs": "{ftz}.f16 bf16 {ftz}.f32 f64",
    "div": "rn.{ftz}.f32 approx.{ftz}.f32 full.{ftz}.f32 rn.f64",
    "rcp": "rn.{ftz}.f32 approx.{ftz}.f32 rn.f64 approx.ftz.f64",
    "sqrt": "rn.{ftz}.f32 approx.{ftz}.f32 rn.f64",
    "rsqrt": "approx.{ftz}.f32 approx.{ftz}.f64",
    "ex2": "approx.f16 approx.ftz.bf16 approx.{ftz}.f32",
    "lg2 sin cos": "approx.{ftz}.f32",
    "tanh": "approx.f16 approx.bf16 approx.f32",
}


def meaning_of(mnemonic: str) -> Meaning:
    return _MEANINGS[_SAME.get(mnemonic, mnemonic)]


def expand(form: str) -> Iterator[str]:
    """`{rn}.f32` is `f32` and `rn.f32`."""
    choices = [("", part[1:-1]) if part.startswith("{") else (part,) for part in form.split(".")]
    return (".".join(filter(None, parts)) for parts in product(*choices))


def instructions() -> Iterator[Probe]:
    for mnemonics, forms in _FORMS.items():
        for mnemonic, form in product(mnemonics.split(), forms.split()):
            for suffix in expand(form):
                yield _probe(f"{mnemonic}.{suffix}", meaning_of(mnemonic))


def functions() -> Iterator[Probe]:
    for name, suffix in product(_FUNCTIONS, ("f32", "approx.f32", "f64")):
        meaning = _FAST_POWER if (name, suffix) == ("pow", "approx.f32") else _MEANINGS[name]
        call = f"{name}{'' if suffix == 'f64' else 'f'}({', '.join('ab'[: meaning.count])})"
        yield replace(_probe(f"kernlark.{name}.{suffix}", meaning), cuda=call)


def _probe(opcode: str, meaning: Meaning) -> Probe:
    *modifiers, type = opcode.split(".")
    operands = (type,) * meaning.count
    if not meaning.extreme or {"approx", "full"} & set(modifiers):
        chosen = vectors(*operands, extreme=False)
    else:
        chosen = without(is_subnormal, operands) if "ftz" in modifiers else vectors(*operands)
    probe = simple(
        opcode,
        type,
        operands,
        chosen,
        c=meaning.c if type in FLOATS[2:] else None,
        numpy=meaning.numpy,
        manual=meaning.manual,
        undefined=meaning.undefined,
        ulps=meaning.ulps,
    )
    return saturated(probe) if "sat" in modifiers else probe


def saturated(probe: Probe) -> Probe:
    """`.sat` clamps to [0, 1], and turns a NaN into zero."""
    numpy, manual = probe.numpy, probe.manual

    def clamp(x: Number) -> Number:
        return min(x, 1) if x > 0 else 0

    return replace(
        probe,
        c=tuple(f"fmin(fmax({expression}, 0), 1)" for expression in probe.c),
        numpy=(lambda *values: np.fmin(np.fmax(numpy(*values), 0), 1)) if numpy else None,
        manual=(lambda *values: clamp(manual(*values))) if manual else None,
    )
