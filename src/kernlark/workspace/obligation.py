"""An open goal, as it is kept in a workspace."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from kernlark.errors import Location


class Kind(StrEnum):
    INVARIANT = "invariant"
    FOOTPRINT = "footprint"
    EQUALITY = "equality"


_STAGES = {Kind.INVARIANT: "segments", Kind.FOOTPRINT: "safety", Kind.EQUALITY: "equivalence"}


@dataclass(frozen=True)
class Recurrence:
    """An integer that a loop carries. The expressions are Lean text."""

    name: str
    start: str
    following: str


@dataclass(frozen=True)
class Loop:
    """`parameters` are the variables that a closed form may use."""

    parameters: tuple[str, ...]
    facts: tuple[str, ...]
    stays: str
    integers: tuple[Recurrence, ...]


@dataclass(frozen=True)
class Obligation:
    """`claim` is in words. The theorem `binders : conclusion` says the same, unless there is a `loop`."""

    name: str
    claim: str
    locations: tuple[Location, ...]
    binders: tuple[str, ...] = ()
    conclusion: str = ""
    definitions: tuple[str, ...] = ()
    loop: Loop | None = None
    notes: tuple[str, ...] = ()
    is_false: bool = False
    """The theorem has a counterexample, so only a witness can settle the task."""
    arithmetic: str = "exact"
    """That of the theorem's words. A goal about indices is always `exact`."""

    @property
    def kind(self) -> Kind:
        return Kind(self.name.partition("_")[0])

    @property
    def stage(self) -> str:
        return _STAGES[self.kind]

    @property
    def key(self) -> str:
        """The same for any two goals that take the same answers."""
        return digest(repr((self.definitions, self.binders, self.conclusion, self.loop)))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
