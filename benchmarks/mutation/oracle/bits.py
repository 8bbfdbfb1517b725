"""Inputs on which a mutant must give its seed's bits, because every order of the sums gives the same."""

import re
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from benchmarks.mutation.program import Program


def telling_inputs(program: Program) -> Iterator[bytes]:
    """A seed that sums does so along the rows of its first input, which then have one cell that is not 0."""
    generator = np.random.default_rng(0)
    for scale in (1.0, 8.0, 2.0**-10, 2.0**-126, 2.0**40) * 8:
        arrays = [generator.normal(size=shape) for _, shape in program.inputs]
        first = arrays[0] * scale
        if re.search("sum|mean|matmul|@", program.reference):
            first *= np.arange(first.shape[-1]) == generator.integers(
                0, first.shape[-1], (*first.shape[:-1], 1)
            )
        yield b"".join(array.astype(np.float32).tobytes() for array in (first, *arrays[1:]))


def witness_inputs(program: Program, witness: list[dict[str, Any]]) -> bytes:
    """Those that a refutation in float32 states."""
    words = [
        int(given["cells"].get(str(cell), given["repeats"][cell % len(given["repeats"])]), 16)
        for given, (_, shape) in zip(witness, program.inputs, strict=True)
        for cell in range(prod(shape))
    ]
    return np.array(words, np.uint32).tobytes()
