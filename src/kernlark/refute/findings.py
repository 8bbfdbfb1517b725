"""What a replay can find, as `Replay/Main.lean` prints it."""

import math
from dataclasses import dataclass
from enum import Enum

from kernlark.lang.ptx import Region
from kernlark.prove.reduction import Reduction
from kernlark.refute.requests import Inputs, ThreadId

# A relative gap that needs no better witness.
PLAIN_SEPARATION = 0.01
_SMALLEST_SCALE = 2.0**-6


class AccessKind(Enum):
    LOAD = "load"
    READ_ONLY_LOAD = "readOnlyLoad"
    STORE = "store"
    ATOMIC = "atomic"

    @property
    def writes(self) -> bool:
        return self in (AccessKind.STORE, AccessKind.ATOMIC)


@dataclass(frozen=True)
class Event:
    """An access. `phase` counts the thread's barriers, and `time` its steps since the last one."""

    id: ThreadId
    kind: AccessKind
    region: Region
    offset: int
    size: int
    alignment: int
    pc: int
    phase: int
    time: int


@dataclass(frozen=True)
class Range:
    """An enclosure. Both bounds are NaN for a value that is undefined."""

    low: float
    high: float

    @property
    def finite(self) -> bool:
        return math.isfinite(self.low)

    @property
    def middle(self) -> float:
        return self.low / 2 + self.high / 2


@dataclass(frozen=True)
class InvalidLaunch:
    step: int


@dataclass(frozen=True)
class Divergence:
    step: int
    first: ThreadId
    first_pc: int
    second: ThreadId
    second_pc: int


@dataclass(frozen=True)
class OutOfBounds:
    step: int
    event: Event


@dataclass(frozen=True)
class NullAccess:
    step: int
    id: ThreadId
    pc: int


@dataclass(frozen=True)
class Misaligned:
    step: int
    event: Event


@dataclass(frozen=True)
class Race:
    step: int
    earlier: Event
    later: Event
    equal_stores: bool


@dataclass(frozen=True)
class UninitializedRead:
    step: int
    event: Event


@dataclass(frozen=True)
class Difference:
    """`actual` is None if nothing stores the cell. Otherwise `step` and `store` tell what did, if known."""

    result: int
    position: int
    expected: Range
    actual: Range | None
    step: int | None
    store: Event | None
    fine_gap: float | None = None
    """The gap, if it took more than doubles to find."""

    @property
    def gap(self) -> float:
        if self.fine_gap:
            return self.fine_gap
        if self.actual is None or not self.actual.finite:
            return math.inf
        return max(self.actual.low - self.expected.high, self.expected.low - self.actual.high)

    @property
    def separation(self) -> float:
        """The gap as a share of the larger value. A tiny one may come of cancelling, hence the floor."""
        if self.actual is None or not self.actual.finite:
            return 1.0
        return self.gap / max(abs(self.expected.middle), abs(self.actual.middle), _SMALLEST_SCALE)


Fault = InvalidLaunch | Divergence | OutOfBounds | NullAccess | Misaligned | Race | UninitializedRead

# A fault comes before those that it can cause.
FAULT_KINDS: dict[type, str] = {
    InvalidLaunch: "invalid_launch",
    Divergence: "barrier_divergence",
    OutOfBounds: "out_of_bounds",
    NullAccess: "out_of_bounds",
    Misaligned: "misaligned",
    Race: "race",
    UninitializedRead: "uninitialized_read",
}


@dataclass(frozen=True)
class Answer:
    """`reads` samples the buffers and cells that the reference read for the last cell that was compared."""

    findings: tuple[Fault | Difference, ...]
    finished: bool
    steps: int
    reads: tuple[tuple[int, int], ...]

    @property
    def faults(self) -> list[Fault]:
        return [finding for finding in self.findings if isinstance(finding, Fault)]

    @property
    def difference(self) -> Difference | None:
        return next((finding for finding in self.findings if isinstance(finding, Difference)), None)


@dataclass(frozen=True)
class Refutation:
    """A replayed witness. If `harmless`, a racing or uninitialised value made no difference in the replay."""

    kind: str
    finding: Fault | Difference
    inputs: Inputs
    harmless: bool = False
    reduction: Reduction | None = None
    """What stages 1 and 2 found, if they succeeded."""
