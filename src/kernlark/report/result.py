"""The result of a run. The JSON has the same names and shape."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Literal


class Verdict(StrEnum):
    VERIFIED = "verified"
    REFUTED = "refuted"
    ERROR = "error"
    UNKNOWN = "unknown"

    @property
    def exit_code(self) -> int:
        return {Verdict.VERIFIED: 0, Verdict.REFUTED: 1, Verdict.ERROR: 2, Verdict.UNKNOWN: 3}[self]


@dataclass(frozen=True)
class SourceLine:
    """`note` says what part the line plays in a finding, such as which thread ran it."""

    file: str
    line: int
    text: str
    note: str = ""


@dataclass(frozen=True)
class Finding:
    """`witness` holds a counterexample's particulars, such as its threads, cell and values."""

    kind: str
    message: str
    locations: tuple[SourceLine, ...] = ()
    witness: dict[str, object] | None = field(default=None, hash=False)


class RefutedError(Exception):
    """Ends a run with the verdict `refuted`. `repro` is the text of a script that shows the fault.

    `remedy`, if there is one, searches for arguments under which the solution is verified.
    `may_be_hoisted` marks a read that the compiler may have moved out of its branch.
    """

    may_be_hoisted = False
    remedy: Callable[[], tuple[str, ...]] | None = None

    def __init__(self, finding: Finding, repro: str | None = None) -> None:
        super().__init__(finding.message)
        self.finding, self.repro = finding, repro


@dataclass(frozen=True)
class Stage:
    name: str
    status: Literal["ok", "failed"]
    summary: str
    seconds: float


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Kernel:
    """One launch."""

    name: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]


@dataclass(frozen=True)
class Operation:
    """An operation of the reference, and who carries it out in the solution."""

    name: str
    by: Literal["kernels", "pytorch", "both"]
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Segment:
    """A loop, barrier, read or write that the proof follows. `depth` counts the loops around it."""

    kernel: str
    kind: str
    text: str
    file: str
    line: int
    last_line: int
    depth: int


@dataclass(frozen=True)
class Imprecision:
    """A place where the solution narrows its precision or approximates. Exact arithmetic ignores it."""

    kind: str
    description: str
    location: SourceLine | None


@dataclass(frozen=True)
class Tokens:
    """What a language model used at one stage. `input` includes what was read from its cache, `cached`."""

    stage: str
    requests: int = 0
    input: int = 0
    cached: int = 0
    output: int = 0


@dataclass(frozen=True)
class OpenGoal:
    """What automation left of a stage, as a Lean file in a workspace. `claim` is in words."""

    name: str
    stage: str
    claim: str
    locations: tuple[SourceLine, ...]
    answered: bool
    file: str


@dataclass(frozen=True)
class Result:
    """`operators` are the steps of the candidate that PyTorch or the CUDA runtime carries out.

    `verified_with` holds the further arguments under which a refuted solution is verified.
    `shapes` holds one result for each choice of `sizes`.
    `cached` says what came from an earlier run: the whole result, Lean's check of the proof, or its check of
    the `cached_kernels`.
    """

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    stages: tuple[Stage, ...] = ()
    premises: tuple[str, ...] = ()
    departures: tuple[str, ...] = ()
    kernels: tuple[Kernel, ...] = ()
    operators: tuple[str, ...] = ()
    inputs: tuple[Tensor, ...] = ()
    claim: Literal["equivalence", "safety"] = "equivalence"
    arithmetic: str = "exact"
    warnings: tuple[str, ...] = ()
    certificate: str | None = None
    repro: str | None = None
    seconds: float = 0.0
    operations: tuple[Operation, ...] = ()
    verified_with: tuple[str, ...] = ()
    reference: Literal["Model", "ModelNew"] = "Model"
    sizes: dict[str, object] = field(default_factory=dict, hash=False)
    shapes: tuple["Result", ...] = ()
    workspace: str | None = None
    goals: tuple[OpenGoal, ...] = ()
    imprecisions: tuple[Imprecision, ...] = ()
    grade: str | None = None
    tokens: tuple[Tokens, ...] = ()
    transcript: str | None = None
    segments: tuple[Segment, ...] = ()
    cached: Literal["result", "proof", "kernels"] | None = None
    cached_kernels: tuple[str, ...] = ()
    has_repro: bool = False

    def __bool__(self) -> bool:
        """True only if verified, so that `if verify(...)` cannot pass a faulty kernel."""
        return self.verdict is Verdict.VERIFIED

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)


def combined(shapes: Sequence[Result]) -> Result:
    """The first result with the worst verdict, and what all of them assume."""
    order = [Verdict.REFUTED, Verdict.ERROR, Verdict.UNKNOWN, Verdict.VERIFIED]
    worst = min(shapes, key=lambda shape: order.index(shape.verdict))
    enough = all(shape or shape.verified_with == worst.verified_with for shape in shapes)
    return replace(
        worst,
        shapes=tuple(shapes),
        premises=tuple(dict.fromkeys(premise for shape in shapes for premise in shape.premises)),
        departures=tuple(dict.fromkeys(departure for shape in shapes for departure in shape.departures)),
        imprecisions=tuple(dict.fromkeys(place for shape in shapes for place in shape.imprecisions)),
        grade=max(shape.grade or "" for shape in shapes) if worst.grade else None,  # "reordered" is the later
        cached=next((shape.cached for shape in shapes if shape.cached), None),
        cached_kernels=tuple(dict.fromkeys(name for shape in shapes for name in shape.cached_kernels)),
        verified_with=worst.verified_with if enough else (),
        seconds=round(sum(shape.seconds for shape in shapes), 2),
    )
