"""Loads and stores. Each works on the end of 16 bytes, which `%a` and `%b` fill."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from kernlark.conformance.numbers import holder, integer_types, width
from kernlark.conformance.operands import patterns, vectors
from kernlark.conformance.oracles import c_type, dtype
from kernlark.conformance.probe import CONSTANTS, SPARE_AT, Probe

_TYPES = (*integer_types("bsu", (8, 16, 32, 64)), "f32", "f64")
_WORDS = ("b64", "b64")
_LOAD_HINTS = (
    *("global.nc", "global.ca", "global.cg", "global.cs", "global.cv", "global.cg.nc"),
    *("global.L2::64B", "global.L2::128B", "global.nc.L2::256B", "volatile.global", "volatile.shared"),
    "shared::cta",
)
_STORE_HINTS = (
    "global.wb",
    "global.cg",
    "global.cs",
    "global.wt",
    "volatile.global",
    "volatile.shared",
    "shared::cta",
)


def probes() -> Iterator[Probe]:
    for type, count in product(_TYPES, (1, 2, 4)):
        if width(type) * count <= 128:
            bits = f"b{width(holder(type))}"
            yield from (
                _load(space, type, count, bits) for space in ("", "global", "shared", "local", "param")
            )
            yield from (_store(space, type, count, bits) for space in ("", "global", "shared", "local"))
    for type in integer_types("bsu", (8, 16, 32)):
        yield from (_load(space, type, 2, "b64") for space in ("global", "param"))
        yield _store("global", type, 1, "b64")
    yield from (_load(qualifiers, "f32", 4, "b32") for qualifiers in _LOAD_HINTS)
    yield from (_store(qualifiers, "f32", 4, "b32") for qualifiers in _STORE_HINTS)
    yield from (_load("const", type, count, "b32") for type in ("s8", "u32", "f32") for count in (1, 4))
    yield Probe("ld.const.u32 %d0, [table+16]", (), ("u32",), ((),), c=("0",))
    yield from _others()


def _opcode(mnemonic: str, qualifiers: str, type: str, count: int) -> str:
    return ".".join(filter(None, [mnemonic, qualifiers, f"v{count}" if count > 1 else "", type]))


def _group(registers: list[str]) -> str:
    return registers[0] if len(registers) == 1 else "{" + ", ".join(registers) + "}"


def _place(qualifiers: str, offset: int) -> tuple[str, str, str]:
    """The state space, a register, and code that points it past the 16 bytes."""
    space = next(
        (name for name in ("global", "shared", "local") if name in qualifiers.replace(":", ".").split(".")),
        "",
    )
    if space in ("shared", "local"):
        register, type = ("%r1", "u32") if space == "shared" else ("%wide", "u64")
        code = f"mov.{type} {register}, spare; add.{type} {register}, {register}, 32;"
        return f".{space}", register, f".{space} .align 16 .b8 spare[32]; {code}"
    start = "%record" if space else "%generic"
    return space and f".{space}", "%wide", f"add.u64 %wide, {start}, {offset + 16};"


def _element(type: str) -> str:
    """A float is carried as its bits."""
    return type.replace("f", "b")


def _load(qualifiers: str, type: str, count: int, register: str) -> Probe:
    size, element = count * width(type) // 8, _element(type)
    start = f"{_opcode('ld', qualifiers, type, count)} {_group([f'%d{k}' for k in range(count)])}"
    results = (register,) * count
    if name := {"param": "constants", "const": "table"}.get(qualifiers):
        expected = np.frombuffer(CONSTANTS, dtype(element))[-count:]
        return Probe(f"{start}, [{name}+{16 - size}]", (), results, ((),), numpy=lambda: expected)

    space, base, before = _place(qualifiers, 0)
    if space in (".shared", ".local"):
        before += f" st{space}.v2.b64 [spare+16], {{%a, %b}};"
    return Probe(
        f"{start}, [{base}+-{size}]",
        _WORDS,
        results,
        patterns(*_WORDS),
        c=tuple(f"(({c_type(element)} *)&in[2])[{k - count}]" for k in range(count)),
        numpy=lambda a, b: np.array([a, b]).view(dtype(element))[-count:],
        before=before,
    )


def _store(qualifiers: str, type: str, count: int, register: str) -> Probe:
    """Element `k` is `%c + k`. The results are all 16 bytes, so a store that is too wide shows."""
    size, element = count * width(type) // 8, dtype(f"u{width(type)}")
    sources = [f"%s{k}" for k in range(count)]
    space, base, before = _place(qualifiers, SPARE_AT)
    before += f" st{space}.v2.b64 [{base}+-16], {{%a, %b}}; .reg .{register} %s<4>;"
    before += "".join(f" add.u{width(register)} %s{k}, %c, {k};" for k in range(count))

    def stored(a: Any, b: Any, c: Any) -> Any:
        words = np.array([a, b])
        words.view(element)[-count:] = c.astype(element) + np.arange(count, dtype=element)
        return words

    return Probe(
        f"{_opcode('st', qualifiers, type, count)} [{base}+-{size}], {_group(sources)}",
        (*_WORDS, register),
        _WORDS,
        patterns(*_WORDS, register),
        numpy=stored,
        before=before,
        after=f"ld{space}.v2.b64 {{%d0, %d1}}, [{base}+-16];",
    )


def _others() -> Iterator[Probe]:
    def copy(line: str, before: str = "", after: str = "") -> Probe:
        return Probe(line, ("b64",), ("b64",), patterns("b64"), c=("a",), before=before, after=after)

    yield copy("cvta.to.global.u64 %wide, %generic", after="ld.global.b64 %d0, [%wide];")
    yield copy("cvta.global.u64 %wide, %record", after="ld.b64 %d0, [%wide];")
    for space in ("shared", "local"):
        before = f".{space} .align 8 .b8 spare[16]; st.{space}.b64 [spare+8], %a;"
        before += " .reg .b64 %own; mov.u64 %own, spare;"
        after = "add.u64 %wide, %wide, 24; ld.b64 %d0, [%wide+-16];"
        yield copy(f"cvta.{space}.u64 %wide, %own", before, after)
    yield Probe(
        "ld.global.v2.b64 {%d0, %d1}, [%d0]",
        _WORDS,
        _WORDS,
        patterns(*_WORDS),
        c=("a", "b"),
        before="mov.b64 %d0, %record;",
    )
    for test, c in (("eq", "in == 0"), ("ne", "in != 0")):
        yield Probe(f"setp.{test}.s64 %d0, %generic, 0", (), ("pred",), ((),), c=(c,))
    # A computed float has no bits, and must still pass through memory as an integer.
    yield Probe(
        "st.global.v2.u32 [%record+32], {%r1, %r2}",
        ("f32",),
        ("f32", "f32"),
        vectors("f32"),
        c=("-a", "fabs(a)"),
        undefined=np.isnan,
        before="neg.f32 %r1, %a; abs.f32 %r2, %a;",
        after="ld.global.v2.s32 {%d0, %d1}, [%record+32];",
    )
