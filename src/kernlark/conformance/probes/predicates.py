"""Comparisons, logic on predicates, and selection."""

import math
import operator
from collections.abc import Iterator
from itertools import product

import numpy as np

from kernlark.conformance.numbers import integer_types, is_subnormal, width
from kernlark.conformance.operands import patterns, vectors, without
from kernlark.conformance.probe import Function, Probe, simple

_TESTS: dict[str, tuple[str, Function]] = {
    "eq": ("a == b", np.equal),
    "ne": ("a < b || a > b", lambda a, b: np.less(a, b) | np.greater(a, b)),
    "lt": ("a < b", np.less),
    "le": ("a <= b", np.less_equal),
    "gt": ("a > b", np.greater),
    "ge": ("a >= b", np.greater_equal),
}
_UNSIGNED = {"lo": _TESTS["lt"], "ls": _TESTS["le"], "hi": _TESTS["gt"], "hs": _TESTS["ge"]}
_LOGIC: dict[str, tuple[str, Function, Function]] = {
    "and": ("a && b", np.logical_and, operator.and_),
    "or": ("a || b", np.logical_or, operator.or_),
    "xor": ("a != b", np.logical_xor, operator.xor),
    "not": ("!a", np.logical_not, operator.not_),
}

_KINDS = {"finite": "isfinite(a)", "infinite": "isinf(a)", "number": "!isnan(a)", "notanumber": "isnan(a)"}


def _has_nan(a: float, b: float) -> bool:
    return math.isnan(a) or math.isnan(b)


def _unordered(c: str, numpy: Function) -> tuple[str, Function]:
    return f"isunordered(a, b) || ({c})", lambda a, b: _has_nan(a, b) or numpy(a, b)


_FLOAT_TESTS: dict[str, tuple[str, Function]] = {
    **_TESTS,
    **{f"{name}u": _unordered(*oracles) for name, oracles in _TESTS.items()},
    "num": ("!isunordered(a, b)", lambda a, b: not _has_nan(a, b)),
    "nan": ("isunordered(a, b)", _has_nan),
}


def probes() -> Iterator[Probe]:
    for type in integer_types("bsu"):
        tests = {"b": {name: _TESTS[name] for name in ("eq", "ne")}, "s": _TESTS, "u": _TESTS | _UNSIGNED}
        for name, (c, numpy) in tests[type[0]].items():
            yield simple(f"setp.{name}.{type}", "pred", (type, type), vectors(type, type), c=c, numpy=numpy)
    for name, suffix in product(_FLOAT_TESTS, ("f16", "ftz.f16", "bf16", "f32", "ftz.f32", "f64")):
        yield _float_test(name, suffix)
    for name, (c, numpy, manual) in _LOGIC.items():
        operands = ("pred",) * (1 if name == "not" else 2)
        yield simple(f"{name}.pred", "pred", operands, vectors(*operands), c=c, numpy=numpy, manual=manual)
    for type in (*integer_types("bsu"), "f32", "f64"):
        bits = f"b{width(type)}"
        chosen = tuple((*pair, truth) for pair in patterns(bits, bits) for truth in (0, 1))
        oracles = {"c": "c ? a : b", "numpy": lambda a, b, c: np.where(c, a, b)}
        yield simple(f"selp.{type}", bits, (bits, bits, "pred"), chosen, **oracles)
    for type in ("f32", "f64"):
        for kind, c in _KINDS.items():
            yield simple(f"testp.{kind}.{type}", "pred", (type,), vectors(type), c=c, undefined=math.isnan)
        yield simple(
            f"copysign.{type}",
            type,
            (type, type),
            vectors(type, type),
            c="copysign(b, a)",
            undefined=lambda a, b: _has_nan(a, b) or (a == 0 and b != 0),
        )


def _float_test(name: str, suffix: str) -> Probe:
    (c, numpy), type = _FLOAT_TESTS[name], suffix.removeprefix("ftz.")
    return simple(
        f"setp.{name}.{suffix}",
        "pred",
        (type, type),
        vectors(type, type) if suffix == type else without(is_subnormal, (type, type)),
        c=c if type in ("f32", "f64") else None,
        numpy=numpy,
        undefined=_has_nan,
    )
