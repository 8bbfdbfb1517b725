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
NO_SPECULATION = ("--Xopt", "-phi-node-folding-threshold=0")

_ROLLED = (
    "calls inlined, peephole optimisation off, and loops unrolled only where that keeps arrays in registers"
)
# How each build is compiled. Raw PTX is the build `given`.
BUILDS = {
    "own": "calls inlined and peephole optimisation off",
    "rolled": _ROLLED,
    "unspeculated": f"no load hoisted out of its branch, {_ROLLED}",
    "unoptimised": "calls inlined and no optimisation",
}

_NOT_INLINED = re.compile(r"__attribute__\(\((?:__)?noinline(?:__)?\)\)|\b__noinline__\b")
# CUDA's headers shuffle a double as two words, and the machine cannot cut a scalar in two.
_SHUFFLE_IN_WORDS = re.compile(
    r"""asm\ volatile\("mov\.b64\ \{%0,%1\},\ %2;"\ :\ "=r"\(lo\),\ "=r"\(hi\)\ :\ "d"\(var\)\);\s*
    hi\ =\ (__shfl\w*_sync)\(mask,\ hi,\ (\w+),\ width\);\s* lo\ =\ \1\(mask,\ lo,\ \2,\ width\);\s*
    asm\ volatile\("mov\.b64\ %0,\ \{%1,%2\};"\ :\ "=d"\(var\)\ :\ "r"\(lo\),\ "r"\(hi\)\);\s*
    return\ var;""",
    re.VERBOSE,
)
# The specifiers at the head of a function, and not of a lambda, a variable or a deduction guide.
_SPECIFIERS = re.compile(
    r"""(?:\b(?:__attribute__\(\(\w+\)\)|(?:__inline__|inline|static|extern|constexpr|explicit)\b)\s*)+
    (?!\w+\s*\([^;{]*->[^;{]*;)(?=[\w~][^;{}=\[]*?(?:operator|[\w>]\s*\((?!\()))""",
    re.VERBOSE,
)
_SHUFFLE_MARK = "/* shuffled as a float */"


def rewrite(preprocessed: str) -> str:
    return _SHUFFLE_IN_WORDS.sub(_shuffle_as_float, _NOT_INLINED.sub("", preprocessed))


def inline_all(preprocessed: str, toolkit: str) -> str:
    """With no optimisation, only a function that asks for it is inlined. CUDA's headers are left alone."""
    return "".join(
        part if toolkit in part.partition("\n")[0] else _SPECIFIERS.sub(_force_inline, part)
        for part in re.split(r'(?m)^(?=# \d+ ")', preprocessed)
    )


def _force_inline(match: re.Match[str]) -> str:
    words = set(re.findall(r"\w+", match[0]))
    if "device" not in words or words & {"extern", "global", "always_inline"}:
        return match[0]
    inline = "" if words & {"inline", "__inline__"} else "__inline__"
    return f"{match[0]}{inline} __attribute__((always_inline)) "


def _shuffle_as_float(match: re.Match[str]) -> str:
    """Right in exact arithmetic only. The conversions are assembly, so that the optimiser rounds nothing."""
    return (
        f'float narrow; asm("cvt.rn.f32.f64 %0, %1; {_SHUFFLE_MARK}" : "=f"(narrow) : "d"(var)); '
        f"narrow = {match[1]}(mask, narrow, {match[2]}, width); "
        'asm("cvt.f64.f32 %0, %1;" : "=d"(var) : "f"(narrow)); return var;' + "\n" * match[0].count("\n")
    )


def local_bytes(ptx: str) -> int:
    """A thread's array is in registers only once the loops over it are unrolled. Else it counts here."""
    return sum(map(int, re.findall(r"\.local \.align \d+ \.b8\s+[\w$]+\[(\d+)\]", ptx)))


def departures(modules: Sequence[str], build: str = "rolled") -> tuple[str, ...]:
    """Those of the compiled modules with these texts."""
    functions = opaque.functions_in("\n".join(modules))
    found = {
        f"the PTX is compiled with {BUILDS[build]}": bool(modules),
        f"maths functions are single opaque instructions: {', '.join(functions)}": bool(functions),
        "a double is shuffled as one float, which exact arithmetic cannot tell from it": any(
            _SHUFFLE_MARK in module for module in modules
        ),
    }
    return tuple(departure for departure, applies in found.items() if applies)
