"""Compares the Lean model of IEEE-754 with the CPU, bit for bit: `python -m benchmarks.ieee [OPERANDS]`.

All NaNs count as one. The CPU has no tf32, and its `fmax` leaves the sign of a zero open. So those oracles,
and the one for flushing to zero, spell out the PTX manual's rule on top of NumPy.
"""

import ctypes
import ctypes.util
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy
import torch

from kernlark.deadline import Deadline
from kernlark.toolchain import lean

Array = numpy.ndarray[Any, Any]
# The bits in all, and those of the fraction.
_LAYOUTS = {"f16": (16, 10), "bf16": (16, 7), "f32": (32, 23), "f64": (64, 52)}
_LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
_LIBM.fmaf.restype, _LIBM.fmaf.argtypes = ctypes.c_float, [ctypes.c_float] * 3


@dataclass(frozen=True)
class Operation:
    """`oracle` takes values and gives values, or truths if there is no `target` format."""

    name: str
    source: str
    target: str | None
    arity: int
    oracle: Callable[..., Array]


def _values(bits: Array, format: str) -> Array:
    if format == "bf16":
        return _values(bits << 16, "f32")
    width = _LAYOUTS[format][0]
    return bits.astype(f"uint{width}").view(f"float{width}")


def _bits(values: Array, format: str | None) -> Array:
    if format is None:
        return values.astype(numpy.uint64)
    width = _LAYOUTS[format][0]
    if format == "bf16":
        bits = torch.from_numpy(values).bfloat16().view(torch.uint16).numpy()
    else:
        bits = values.astype(f"float{width}").view(f"uint{width}")
    return numpy.where(numpy.isnan(values), numpy.uint64(2 ** (width - 1) - 1), bits.astype(numpy.uint64))


def _fused(*operands: Array) -> Array:
    return numpy.array(list(map(_LIBM.fmaf, *(x.tolist() for x in operands))), numpy.float32)


def _extremum(choose: Callable[[Array, Array], Array], negative: bool) -> Callable[[Array, Array], Array]:
    return lambda a, b: numpy.where(a == b, numpy.where(numpy.signbit(a) == negative, a, b), choose(a, b))


def _flushing(oracle: Callable[..., Array]) -> Callable[..., Array]:
    def flush(x: Array) -> Array:
        return numpy.where(abs(x) < numpy.finfo(numpy.float32).tiny, x * 0, x)

    return lambda *operands: flush(oracle(*map(flush, operands)))


def _tf32(away: bool) -> Callable[[Array], Array]:
    def oracle(x: Array) -> Array:
        bits = x.view(numpy.uint32)
        half = 0x1000 if away else 0xFFF + (bits >> 13 & 1)
        return numpy.where(numpy.isnan(x), x, ((bits + half) >> 13 << 13).view(numpy.float32))

    return oracle


_ARITHMETIC: dict[str, tuple[int, Callable[..., Array]]] = {
    "add": (2, numpy.add),
    "sub": (2, numpy.subtract),
    "mul": (2, numpy.multiply),
    "div": (2, numpy.divide),
    "fma": (3, _fused),
    "sqrt": (1, numpy.sqrt),
    "min": (2, _extremum(numpy.fmin, negative=True)),
    "max": (2, _extremum(numpy.fmax, negative=False)),
    "neg": (1, numpy.negative),
    "abs": (1, numpy.abs),
    "floor": (1, numpy.floor),
}
_TESTS = {"eq": numpy.equal, "lt": numpy.less, "le": numpy.less_equal}
OPERATIONS = [
    *(Operation(f"{name}.f32", "f32", "f32", *entry) for name, entry in _ARITHMETIC.items()),
    *(
        Operation(f"{name}.ftz.f32", "f32", "f32", _ARITHMETIC[name][0], _flushing(_ARITHMETIC[name][1]))
        for name in ("add", "mul", "fma")
    ),
    *(Operation(f"setp.{name}.f32", "f32", None, 2, test) for name, test in _TESTS.items()),
    *(Operation(f"cvt.{other}.f32", "f32", other, 1, numpy.copy) for other in ("f16", "bf16", "f64")),
    *(Operation(f"cvt.f32.{other}", other, "f32", 1, numpy.copy) for other in ("f16", "bf16", "f64")),
    *(Operation(f"cvt.{mode}.tf32.f32", "f32", "f32", 1, _tf32(mode == "rna")) for mode in ("rna", "rn")),
]


def edge_operands(operation: Operation) -> Array:
    """Zeros, the ends of the subnormal and normal numbers, neighbours of 1, ties, infinities and a NaN."""
    width, fraction = _LAYOUTS[operation.source]
    least, infinity = 1 << fraction, (1 << width - 1) - (1 << fraction)
    one = infinity >> fraction + 1 << fraction
    sizes = [0, 1, least, one, one + 1, infinity - 1, infinity, infinity + 1]
    if operation.arity < 3:
        sizes += [3, least - 1, one - 1, one - least, one + least // 2, one - (fraction + 1) * least]
    if operation.arity == 1:
        ties = [one + k * (1 << place) + d for place in range(fraction) for k in (1, 3) for d in (-1, 0, 1)]
        # The ends of half precision, and of a float32 within a double.
        ends = [
            one + k * least + d
            for k in (-150, -149, -126, -25, -24, -14, 16, 128)
            for d in (-(2**12), -1, 0, 1)
        ]
        sizes += [size for size in ties + ends if 0 < size < infinity]
    patterns = [sign << width - 1 | size for size in sizes for sign in (0, 1)]
    return numpy.array(list(product(patterns, repeat=operation.arity)), numpy.uint64).T


def seeded_operands(operation: Operation, count: int) -> Array:
    """Any bits in one half. In the other, sizes near 1, where terms cancel and half precision has room."""
    width, fraction = _LAYOUTS[operation.source]
    draw = numpy.random.default_rng(list(operation.name.encode()))
    bits = draw.integers(0, 2**width, (operation.arity, count), numpy.uint64)
    bias = 2 ** (width - fraction - 2) - 1
    exponents = draw.integers(bias - 14, bias + 15, bits.shape, numpy.uint64)
    near = bits & numpy.uint64(2 ** (width - 1) + 2**fraction - 1) | exponents << numpy.uint64(fraction)
    return numpy.where(numpy.arange(count) % 2, bits, near)


def mismatches(command: Sequence[str | Path], cases: Sequence[tuple[Operation, Array]]) -> list[str]:
    """`command` runs `Conformance/Ieee.lean`."""
    lines = [f"{each.name} {' '.join(map(str, row))}" for each, bits in cases for row in bits.T.tolist()]
    with numpy.errstate(all="ignore"):
        expected = [
            result
            for each, bits in cases
            for result in _bits(
                each.oracle(*(_values(row, each.source) for row in bits)), each.target
            ).tolist()
        ]
    library = lean.build_library(["Conformance.Ieee"], Deadline.after(3600))
    text = "\n".join(lines) + "\n"
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=True, env=lean.environment(library)
    )
    answers = zip(lines, map(int, done.stdout.split()), expected, strict=True)
    return [
        f"{line}: Lean gives {ours:#x}, the CPU {theirs:#x}"
        for line, ours, theirs in answers
        if ours != theirs
    ]


def main(count: int) -> int:
    lean.lake_build(lean.SOURCES, ["ieee"], Deadline.after(3600))
    wrong = 0
    for operation in OPERATIONS:
        found = mismatches(
            [lean.SOURCES / ".lake/build/bin/ieee"], [(operation, seeded_operands(operation, count))]
        )
        print(f"{operation.name:18} {len(found)} of {count} differ", *found[:1], flush=True)
        wrong += len(found)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000))
