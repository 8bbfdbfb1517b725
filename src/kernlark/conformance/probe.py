"""A probe is a kernel around one line of PTX, with what the oracles expect of it.

The kernel's first argument points to a record of 8-byte cells: operands from byte 0, spare cells
from byte 32, and results from byte 64.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

from kernlark.conformance.numbers import decode, width
from kernlark.conformance.operands import Vector

ENTRY = "probe"
SPARE_AT = 32
RESULTS_AT = 64
# The kernel's second argument, for `ld.param` to read, and the start of `table`, for `ld.const`.
CONSTANTS = bytes.fromhex("817f00fe 1234a5c3 f00d8001 5566e7b8")

Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Probe:
    """`line` reads `%a`, `%b` and `%c`, whose types are `operands`, and writes `%d0`, `%d1` and so on.

    Each oracle takes the operands' values: `c` is an expression for each result, and the other two
    return the results of all threads. `undefined` says where the design lets the semantics give no value.
    A maths function is no real instruction, so a GPU runs `cuda`, the call that it stands for.
    """

    line: str
    operands: tuple[str, ...]
    results: tuple[str, ...]
    vectors: tuple[Vector, ...]
    c: tuple[str, ...] = ()
    numpy: Function | None = None
    manual: Function | None = None
    undefined: Function | None = None
    ulps: int = 0
    cuda: str = ""
    before: str = ""
    after: str = ""
    grid: tuple[int, int, int] = (1, 1, 1)
    block: tuple[int, int, int] = (1, 1, 1)

    @cached_property
    def name(self) -> str:
        return f"{self.line} ({' '.join([*self.operands, '->', *self.results])})"

    @cached_property
    def opcode(self) -> list[str]:
        """The mnemonic, and then the modifiers and types."""
        return re.sub(r"^@\S+ ", "", self.line).split()[0].split(".")

    @property
    def cells(self) -> tuple[str, ...]:
        """The types of all threads' results."""
        return self.results * prod(self.grid + self.block)

    @property
    def architecture(self) -> int:
        is_early = (
            self.opcode[:2] == ["cvt", "rn"] and self.opcode[3:] == ["f32"] and self.opcode[2] != "tf32"
        )
        is_early |= self.opcode[0] in ("mma", "wmma") or self.opcode[1:2] == ["rna"]
        return 90 if {"bf16", "bf16x2", "tf32"} & set(self.opcode) and not is_early else 80

    def values(self, vector: Vector) -> list[int | float]:
        return [decode(type, bits) for type, bits in zip(self.operands, vector, strict=True)]

    def may_be_undefined(self, vector: Vector) -> bool:
        return self.undefined is not None and bool(self.undefined(*self.values(vector)))


def stored_bytes(type: str) -> int:
    return 4 if type == "pred" else width(type) // 8


def header(architecture: int) -> str:
    return (
        f".version 7.8\n.target sm_{architecture}\n.address_size 64\n"
        f".const .align 16 .b8 table[{len(CONSTANTS) + 4}] = {{{', '.join(map(str, CONSTANTS))}}};\n"
        ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);\n"
    )


def entry(probe: Probe, name: str = ENTRY) -> str:
    operands = [(f"%{letter}", type) for letter, type in zip("abc", probe.operands, strict=False)]
    results = [(f"%d{k}", type) for k, type in enumerate(probe.results)]
    code = [
        *(f".reg .{_storage(type)} {register};" for register, type in operands + results),
        ".reg .b64 %generic, %record, %out, %wide; .reg .b32 %r<4>; .reg .pred %p;",
        "ld.param.u64 %generic, [record]; cvta.to.global.u64 %record, %generic;",
        f"add.u64 %out, %record, {RESULTS_AT};",
        _own_cells(probe),
        *(_load(register, type, 8 * k) for k, (register, type) in enumerate(operands)),
        probe.before,
        f"{probe.line};",
        probe.after,
        *(_store(register, type, 8 * k) for k, (register, type) in enumerate(results)),
    ]
    parameters = f".param .u64 record, .param .align 16 .b8 constants[{len(CONSTANTS)}]"
    return "\n".join([f".visible .entry {name}({parameters})", "{", *filter(None, code), "}", ""])


def _storage(type: str) -> str:
    return type if type == "pred" else f"b{width(type)}"


def _load(register: str, type: str, offset: int) -> str:
    if type == "pred":
        return f"ld.global.b32 %r0, [%record+{offset}]; setp.ne.b32 {register}, %r0, 0;"
    return f"ld.global.{_storage(type)} {register}, [%record+{offset}];"


def _store(register: str, type: str, offset: int) -> str:
    if type == "pred":
        return f"selp.b32 %r0, 1, 0, {register}; st.global.b32 [%out+{offset}], %r0;"
    return f"st.global.{_storage(type)} [%out+{offset}], {register};"


def _own_cells(probe: Probe) -> str:
    """Threads write their results in order: `tid.x` counts fastest, and `ctaid.z` slowest."""
    if probe.cells == probe.results:
        return ""
    indices = [f"%{name}.{axis}" for name in ("tid", "ctaid") for axis in "xyz"]
    extents = probe.block + probe.grid
    return " ".join(
        f"mov.u32 %r0, {index}; mad.wide.u32 %out, %r0, {8 * len(probe.results) * prod(extents[:k])}, %out;"
        for k, index in enumerate(indices)
    )


def simple(
    opcode: str, result: str, operands: tuple[str, ...], vectors: tuple[Vector, ...], **rest: Any
) -> Probe:
    """The probe of `opcode %d0, %a, …`. Its `c`, if it has one, is one expression."""
    sources = ", ".join(f"%{letter}" for letter in "abc"[: len(operands)])
    expression = rest.pop("c", None)
    c = (expression,) if expression else ()
    return Probe(f"{opcode} %d0, {sources}", operands, (result,), vectors, c=c, **rest)
