"""How the compilation for a proof differs from the one that ships: it keeps the shape of the source.

The options are undocumented, and cicc accepts a misspelt one in silence. tests/capture/test_ptx.py
watches them.
"""

import re
from collections.abc import Sequence

from kernlark.capture.device import opaque

# Without the back end's peepholes, `i / 7` stays a division, and index arithmetic is not packed into bytes.
COMMON = ("--Xllc", "-dag-disable-combine", "--Xopt", "-nv-inline-all")
NO_UNROLLING = ("--Xopt", "-disable-LoopUnrollPass")
NO_RUNTIME_UNROLLING = ("--Xopt", "-unroll-runtime=false")

_NOT_INLINED = re.compile(r"__attribute__\(\((?:__)?noinline(?:__)?\)\)|\b__noinline__\b")


def allow_inlining(preprocessed: str) -> str:
    return _NOT_INLINED.sub("", preprocessed)


def local_bytes(ptx: str) -> int:
    """A thread's array is in registers only once the loops over it are unrolled. Else it counts here."""
    return sum(map(int, re.findall(r"\.local \.align \d+ \.b8\s+[\w$]+\[(\d+)\]", ptx)))


def departures(modules: Sequence[str]) -> tuple[str, ...]:
    """Those of the modules with these texts."""
    functions = opaque.functions_in("\n".join(modules))
    found = {
        "the PTX is compiled with calls inlined, peephole optimisation off, and loops unrolled only where "
        "that keeps arrays in registers": bool(modules),
        f"maths functions are single opaque instructions: {', '.join(functions)}": bool(functions),
    }
    return tuple(departure for departure, applies in found.items() if applies)
