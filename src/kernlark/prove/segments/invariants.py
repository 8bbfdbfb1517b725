"""Closed forms that the search cannot find, and that a person or a model may supply. Lean checks them."""

from collections.abc import Mapping
from dataclasses import dataclass

from kernlark.errors import Location, UnsupportedError
from kernlark.lang.index import Cond, Ix

Invariant = tuple[Ix, ...]
"""A form for each open integer of a loop. Its variables are the thread's, the turn, and each one's start."""

Invariants = Mapping[tuple[int, int], Invariant]
"""By the number of the step and the loop's head."""


@dataclass(frozen=True)
class OpenInteger:
    start: Ix
    following: Ix
    location: Location | None


@dataclass(frozen=True)
class OpenLoop:
    """`Var(variables)` is the turn, and the variables after it are the integers' values in that turn."""

    head: int
    variables: int
    facts: tuple[Cond, ...]
    integers: tuple[OpenInteger, ...]
    stays: Cond


class LongLoopError(UnsupportedError):
    """`loops` are those being unrolled for want of a closed form."""

    step = 0

    def __init__(self, error: UnsupportedError, loops: tuple[OpenLoop, ...]) -> None:
        super().__init__(error.message, *error.locations)
        self.loops = loops
