"""`__constant__` variables with initialisers. Each thread starts by filling a local array with the values."""

import re
from math import gcd

from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import Address, ArrayAddress, Immediate, Space, Store
from kernlark.lang.task import Origin
from kernlark.translate.ptx.builder import Builder

_MOST_ELEMENTS = 256


def fill_tables(builder: Builder) -> None:
    for array in builder.entry.arrays:
        if array.content is None:
            continue
        size = gcd(len(array.content), array.alignment, _narrowest_load(builder))
        if len(array.content) > _MOST_ELEMENTS * size:
            raise UnsupportedError(f"a __constant__ array of over {_MOST_ELEMENTS} elements is not supported")
        base = ArrayAddress(builder.regions[array.name])
        for offset in range(0, len(array.content), size):
            bits = int.from_bytes(array.content[offset : offset + size], "little")
            builder.code.append(Store(Address(Space.LOCAL, base, offset, size, size), Immediate(bits)))
            builder.origins.append(Origin(f".const {array.name}", None))


def _narrowest_load(builder: Builder) -> int:
    """Any width gives the same bytes, but a proof follows only an array that is accessed at one width."""
    loads = (re.fullmatch(r"ld\.const.*\.[bsuf](\d+)", each.opcode) for each in builder.entry.statements)
    return min((max(int(load[1]) // 8, 1) for load in loads if load), default=8)
