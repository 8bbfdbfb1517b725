"""Moves, constants and conversions."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from kernlark.conformance.numbers import FLOATS, decode, holder, integer_types, is_subnormal, width
from kernlark.conformance.operands import patterns, vectors, without
from kernlark.conformance.oracles import c_type, dtype
from kernlark.conformance.probe import Probe, simple
from kernlark.conformance.probes.floats import expand, saturated

_INTEGERS = integer_types("su", (8, 16, 32, 64))
_IN_C = (*_INTEGERS, "f32", "f64")

# A constant as PTX spells it, and as C does.
_CONSTANTS = (
    ("s16", "-2", "-2"),
    ("u32", "0xDeadBeef", "0xDeadBeef"),
    ("u32", "4000000000U", "4000000000U"),
    ("s64", "-9223372036854775807", "-9223372036854775807"),
    ("u64", "18446744073709551615", "18446744073709551615U"),
    ("u32", "WARP_SZ", "32"),
    ("pred", "0", "false"),
    ("pred", "-1", "true"),
    ("f32", "0fBFC00000", "-1.5f"),
    ("f64", "0d3FB999999999999A", "0.1"),
)
# The forms that ptxas takes, between each pair of float formats.
_BETWEEN_FLOATS = (
    *("{sat}.f16.f16", "rn.{ftz}.{sat}.f16.f32", "rn.{sat}.f16.f64", "{rn}.f16.bf16"),
    *("bf16.bf16", "rn.{ftz}.bf16.f32", "rn.bf16.f64", "{rn}.bf16.f16"),
    *("{ftz}.{sat}.f32.f16", "{ftz}.f32.bf16", "{ftz}.{sat}.f32.f32", "rn.{ftz}.{sat}.f32.f64"),
    *("{sat}.f64.f16", "f64.bf16", "{ftz}.{sat}.f64.f32", "{sat}.f64.f64"),
)
_TO_WHOLE = {"rmi": "floor", "rpi": "ceil", "rzi": "trunc", "rni": "rint"}
_FROM_INTEGERS = ("rn.{sat}.f16", "rn.bf16", "rn.{ftz}.{sat}.f32", "rn.{sat}.f64")


def probes() -> Iterator[Probe]:
    for type in (*integer_types("bsu"), "f32", "f64", "pred"):
        bits = type if type == "pred" else f"b{width(type)}"
        yield simple(f"mov.{type}", bits, (bits,), patterns(bits), c="a", numpy=lambda a: a)
    for type, text, c in _CONSTANTS:
        yield Probe(f"mov.{type} %d0, {text}", (), (type,), ((),), c=(c,))
    yield Probe(
        "mov.b32 %d0, {0, %a}",
        ("bf16",),
        ("f32",),
        vectors("bf16"),
        manual=float,
        undefined=math.isnan,
        # Unless it is used as a float, the word is stored as two halves.
        after="mul.f32 %d0, %d0, 0f3F800000;",
    )

    for target, source in product(_INTEGERS, _INTEGERS):
        for register in dict.fromkeys((holder(target), "b64" if width(target) < 64 else target)):
            yield _between_integers(target, source, register)
    for form, source in product(_FROM_INTEGERS, _INTEGERS):
        if (form, width(source)) != ("rn.bf16", 8):
            yield from (_to_float(f"cvt.{suffix}.{source}") for suffix in expand(form))
    for form in _BETWEEN_FLOATS:
        yield from (_to_float(f"cvt.{suffix}") for suffix in expand(form))
    for (mode, name), type in product(_TO_WHOLE.items(), ("f32", "f64")):
        yield simple(
            f"cvt.{mode}.{type}.{type}",
            type,
            (type,),
            vectors(type, extreme=False),
            c=f"{name}(a)",
            numpy=getattr(np, name),
            undefined=lambda a: not math.isfinite(a),
        )
    # These leave their results undefined, so all there is to show is that they change nothing else.
    for form in ("rni.s32", "rzi.s32", "rmi.ftz.s32", "rpi.u32"):
        yield Probe(
            f"cvt.{form}.f32 %r1, %a", ("b32",), ("b32",), patterns("b32"), c=("a",), after="mov.b32 %d0, %a;"
        )


def _between_integers(target: str, source: str, register: str) -> Probe:
    """A register that is wider than the target type is filled as that type's sign says."""
    return simple(
        f"cvt.{target}.{source}",
        register,
        (holder(source),),
        vectors(holder(source)),
        c=f"({c_type(target)})({c_type(source)})a",
        numpy=lambda a: a.astype(dtype(source)).astype(dtype(target)),
    )


def _to_float(opcode: str) -> Probe:
    *modifiers, target, source = opcode.split(".")
    operand = holder(source)
    probe = simple(
        opcode,
        target,
        (operand,),
        without(is_subnormal, (operand,)) if "ftz" in modifiers else vectors(operand),
        c=f"({c_type(source)})a" if source in _IN_C and target in _IN_C and "sat" not in modifiers else None,
        numpy=None if target == "bf16" else lambda a: a.astype(dtype(source)).astype(dtype(target)),
        manual=lambda a: a if source in FLOATS else decode(source, a),
        undefined=math.isnan,
    )
    return saturated(probe) if "sat" in modifiers else probe
