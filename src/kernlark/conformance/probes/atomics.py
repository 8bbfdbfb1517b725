"""Atomic reductions. Each works on a cell that holds `%a`, and the result is what the cell then holds."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from kernlark.conformance.numbers import is_subnormal, width
from kernlark.conformance.operands import vectors, without
from kernlark.conformance.probe import SPARE_AT, Probe
from kernlark.conformance.probes.floats import meaning_of

_OPERATIONS = (
    "add.noftz.f16",
    "add.noftz.bf16",
    "add.f32",
    "add.f64",
    "max.s32",
    "min.s32",
    "max.s64",
    "min.s64",
)
_QUALIFIED = ("add.f32", "relaxed.gpu.global.add.f32", "sys.global.add.f32", "cta.shared.add.f32")


def probes() -> Iterator[Probe]:
    plain = [f"{space}.{operation}" for space, operation in product(("global", "shared"), _OPERATIONS)]
    return (_probe(f"{mnemonic}.{form}") for mnemonic in ("atom", "red") for form in (*plain, *_QUALIFIED))


def _probe(opcode: str) -> Probe:
    words = opcode.split(".")
    type, bits = words[-1], f"b{width(words[-1])}"
    space = next((f".{name}" for name in ("global", "shared") if name in words), "")
    cell = {".shared": "spare", ".global": f"%record+{SPARE_AT}", "": f"%generic+{SPARE_AT}"}[space]
    adds = "add" in words
    return Probe(
        f"{opcode} {'%b, ' if words[0] == 'atom' else ''}[{cell}], %b",
        (type, type),
        (type,),
        without(is_subnormal, (type, type))[::4] if adds else vectors(type, type),
        numpy=np.add if adds else np.maximum if "max" in words else np.minimum,
        undefined=meaning_of("add").undefined if adds else None,
        before=f".shared .align 8 .b8 spare[8]; st{space}.{bits} [{cell}], %a;",
        after=f"ld{space}.{bits} %d0, [{cell}];",
    )
