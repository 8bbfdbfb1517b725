"""Mutation operators that keep a kernel's value over the reals, or nearly, and may change its bits."""

import re
from collections.abc import Iterator

import numpy

from benchmarks.mutation.operators import Operator, rewrite
from benchmarks.mutation.program import Program


def _loads(program: Program) -> str:
    return rf"(?<![&\w])(?:{'|'.join(program.names)})\[[^\[\]]+\]"


def narrow_load(program: Program) -> Iterator[Program]:
    return rewrite(
        program,
        _loads(program),
        lambda load: [f"float(c10::Half({load[0]}))", f"({load[0]} + 64.0f - 64.0f)"],
    )


def rescale_load(program: Program) -> Iterator[Program]:
    return rewrite(
        program, _loads(program), lambda load: [f"({load[0]} * 3.0f / 3.0f)", f"({load[0]} * 0.1f * 10.0f)"]
    )


def respell_load(program: Program) -> Iterator[Program]:
    """These change no bit."""
    return rewrite(program, _loads(program), lambda load: [f"-(-{load[0]})", f"float(double({load[0]}))"])


def nudge_constant(program: Program) -> Iterator[Program]:
    """By one unit in the last place, or to a double."""

    def nudged(literal: re.Match[str]) -> list[str]:
        return [f"{numpy.nextafter(numpy.float32(literal[1]), numpy.float32('inf')):.9e}f", literal[1]]

    return rewrite(program, r"\b(\d+\.\d+)f", nudged)


def respell_formula(program: Program) -> Iterator[Program]:
    """A product with the reciprocal, the fast exponential, or another grouping of a sum of three."""
    yield from rewrite(program, r"(?<=[\]v]) / ([^;]+)", lambda divisor: [f" * (1.0f / {divisor[1]})"])
    yield from rewrite(program, "expf", lambda _: ["__expf"])
    yield from rewrite(program, r"(?<=\]) \+ (\S+f \* [^;]*\] \+ [^;]+)", lambda rest: [f" + ({rest[1]})"])


ROUNDING_OPERATORS: tuple[Operator, ...] = (
    narrow_load,
    rescale_load,
    respell_load,
    nudge_constant,
    respell_formula,
)
