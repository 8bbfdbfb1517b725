"""Packed pairs of 16-bit floats. The probes pack their operands into `%r1` and `%r2`, and unpack `%r3`."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from kernlark.conformance.operands import patterns, vectors
from kernlark.conformance.probe import SPARE_AT, Probe
from kernlark.conformance.probes.floats import meaning_of

_OPCODES = ("add", "sub", "mul", "fma.rn", "min", "max", "neg", "abs", "tanh.approx")
_PACK = "mov.b32 %r1, {%a, %b}; mov.b32 %r2, {%b, %c};"
_UNPACK = "mov.b32 {%d0, %d1}, %r3;"


def probes() -> Iterator[Probe]:
    yield from (_arithmetic(opcode, type) for opcode, type in product(_OPCODES, ("f16", "bf16")))
    yield from (_arithmetic("ex2.approx", "f16"), _arithmetic("ex2.approx.ftz", "bf16"))
    for type in ("f16", "bf16"):
        yield Probe(
            f"cvt.rn.{type}x2.f32 %r3, %a, %b",
            ("f32", "f32"),
            (type, type),
            vectors("f32", "f32")[::3],
            manual=lambda a, b: [b, a],
            undefined=lambda *values: np.isnan(values).any(),
            after=_UNPACK,
        )
    cells = f"[%record+{SPARE_AT}]"
    yield _move("mov.b32 %r3, %r2", ("b", "c"))
    yield _move("mov.b32 %r3, 0x3f808001U", ("0x8001", "0x3f80"))
    yield _move("selp.b32 %r3, %r1, %r2, 0", ("b", "c"))
    yield _move(
        f"st.global.v2.b32 {cells}, {{%r1, %r2}}", ("b", "c"), f"ld.b32 %r3, [%generic+{SPARE_AT + 4}];"
    )
    yield _move(
        f"st.global.b32 {cells}, %r1",
        ("b", "a"),
        f"ld.v2.b16 {{%b, %c}}, [%generic+{SPARE_AT}]; mov.b32 %r3, {{%c, %b}};",
    )


def _move(line: str, results: tuple[str, str], after: str = "") -> Probe:
    operands = ("b16",) * 3
    return Probe(
        line, operands, operands[:2], patterns(*operands), c=results, before=_PACK, after=after + _UNPACK
    )


def _arithmetic(opcode: str, type: str) -> Probe:
    meaning = meaning_of(opcode.split(".")[0])
    oracle = meaning.numpy or meaning.manual
    assert oracle

    def halves(a: float, b: float, c: float) -> list[tuple[float, ...]]:
        return [(a, b, a)[: meaning.count], (b, c, b)[: meaning.count]]

    def expected(*values: float) -> list[float]:
        with np.errstate(all="ignore"):
            return [oracle(*half) for half in halves(*values)]

    return Probe(
        f"{opcode}.{type}x2 %r3, {', '.join(('%r1', '%r2', '%r1')[: meaning.count])}",
        (type,) * 3,
        (type, type),
        vectors(type, type, type, extreme=False)[-30:],
        manual=expected,
        undefined=lambda *values: any(meaning.undefined(*half) for half in halves(*values)),
        ulps=meaning.ulps,
        before=_PACK,
        after=_UNPACK,
    )
