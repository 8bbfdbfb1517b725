"""The subject of the theorem, as in `Trusted/Host.lean`, and the names that explain it to people."""

from dataclasses import dataclass

from kernlark.errors import Location
from kernlark.lang.index import Cond, Ix
from kernlark.lang.ptx import Launch
from kernlark.lang.syntax import Node
from kernlark.lang.term import Format, Term
from kernlark.lang.triton import Program


class Buffer(Node, lean="Buffer.mk"):
    """The cells of an input in an integer format range from `least` to `least + spread`.

    If it is `distinct`, no two are equal.
    """

    format: Format
    cells: int
    least: int = 0
    spread: int = 0
    distinct: bool = False


class LaunchStep(Node, lean="Step.launch"):
    launch: Launch


class Compute(Node, lean="Step.compute"):
    buffer: int
    mask: Cond
    term: Term


Step = LaunchStep | Compute


class Result(Node, lean="Result.mk"):
    count: int
    buffer: int
    cell: Ix
    expected: Term


class Task(Node, lean="Task.mk"):
    buffers: tuple[Buffer, ...]
    input_count: int
    steps: tuple[Step, ...]
    reference: tuple[Term, ...]
    results: tuple[Result, ...]


@dataclass(frozen=True)
class Origin:
    """The PTX line that an instruction came from, and the source line behind that."""

    text: str
    location: Location | None


@dataclass(frozen=True)
class StepNotes:
    """`name` is a kernel's or an operator's. The tuples are empty for an operator.

    `written` lists the arguments that a kernel may store through. A Triton kernel's code is `program`'s.
    """

    name: str
    location: Location | None
    instructions: tuple[Origin, ...] = ()
    shared_names: tuple[str, ...] = ()
    local_names: tuple[str, ...] = ()
    written: tuple[int, ...] = ()
    program: Program | None = None


@dataclass(frozen=True)
class Obstacle:
    """Why a proof of the task would not cover the solution. A counterexample still counts."""

    message: str
    location: Location | None


@dataclass(frozen=True)
class TensorNotes:
    name: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Translation:
    """A task, with one note for each of its buffers, steps, reference operations and results.

    The task holds `variants` ways in which autotuners may have a call go, each with all the results.
    """

    task: Task
    buffers: tuple[TensorNotes, ...]
    steps: tuple[StepNotes, ...]
    reference: tuple[StepNotes, ...]
    results: tuple[TensorNotes, ...]
    premises: tuple[str, ...]
    departures: tuple[str, ...]
    variants: int = 1
    obstacle: Obstacle | None = None
