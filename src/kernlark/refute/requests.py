"""What a replay is asked to do, as in `Replay/Witness.lean`."""

from kernlark.lang.index import Cond, Ix
from kernlark.lang.ptx import Dim3
from kernlark.lang.syntax import Node
from kernlark.lang.term import Term


class Override(Node, lean="Prod.mk"):
    cell: int
    value: float


class Pattern(Node, lean="Pattern.mk"):
    """The values of one input buffer. Each is a number that the buffer's format holds exactly."""

    seed: int
    low: float
    step: float
    levels: int
    specials: tuple[float, ...] = ()
    overrides: tuple[Override, ...] = ()
    stride: int = 0
    """If not zero, the cells go round the levels in such steps, and there is no hash."""

    def value(self, cell: int) -> float:
        for override in self.overrides:
            if override.cell == cell:
                return override.value
        if self.stride:
            return self.low + self.step * ((cell * self.stride + self.seed) % self.levels)
        bits = (cell + self.seed) % 2**32
        for _ in range(2):
            bits = (bits ^ bits >> 16) * 0x45D9F3B % 2**32
        bits ^= bits >> 16
        if self.specials and bits >> 30 == 0:
            return self.specials[bits % len(self.specials)]
        return self.low + self.step * (bits % self.levels)


Inputs = tuple[Pattern, ...]


class Nobody(Node, lean="Owner.nobody"):
    pass


class UnknownOwner(Node, lean="Owner.unknown"):
    pass


class OwningThread(Node, lean="Owner.thread"):
    indices: tuple[Ix, ...]


class EitherOwner(Node, lean="Owner.ite"):
    condition: Cond
    yes: "Owner"
    no: "Owner"


Owner = Nobody | UnknownOwner | OwningThread | EitherOwner


class BufferOwner(Node, lean="Prod.mk"):
    buffer: int
    owner: Owner


class Unproved(Node, lean="Knowledge.unproved"):
    """`targets` are the buffers that a launch might store to."""

    targets: tuple[int, ...] = ()


class Safe(Node, lean="Knowledge.safe"):
    owners: tuple[BufferOwner, ...]


Knowledge = Unproved | Safe


class Flow(Node, lean="Flow.mk"):
    definitions: tuple[Term, ...]
    results: tuple[Term, ...]


class ThreadId(Node, lean="ThreadId.mk"):
    block: Dim3
    thread: Dim3


class Turn(Node, lean="Turn.mk"):
    block: Dim3
    leaders: tuple[Dim3, ...]
    alone: bool


class Blindfold(Node, lean="Blindfold.mk"):
    id: ThreadId
    pc: int
    offset: int


class Probe(Node, lean="Prod.mk"):
    result: int
    position: int


class AskLimits(Node, lean="Question.limits"):
    pass


class AskFaults(Node, lean="Question.faults"):
    step: int
    turns: tuple[Turn, ...]
    values: bool


class AskInfluence(Node, lean="Question.influence"):
    step: int
    load: Blindfold


class AskCells(Node, lean="Question.cells"):
    cells: tuple[Probe, ...]
    narrow: bool = False


class AskFlow(Node, lean="Question.flow"):
    cells: tuple[Probe, ...]


Question = AskLimits | AskFaults | AskInfluence | AskCells | AskFlow


class Request(Node, lean="Request.mk"):
    inputs: Inputs
    budget: int
    question: Question
