"""The control flow of a flat program: its loops, its joins and its live registers."""

from dataclasses import dataclass
from functools import cached_property

import networkx as nx

from kernlark.lang.ptx import (
    Assign,
    Branch,
    Immediate,
    Instruction,
    Load,
    Reception,
    Register,
    operands_of,
)

_SINK = -1


@dataclass(frozen=True)
class NaturalLoop:
    """`exits` are the branches that leave the loop and that every turn passes, the last one first."""

    head: int
    members: frozenset[int]
    exits: tuple[int, ...]


def registers_read(instruction: Instruction) -> set[int]:
    return {operand.number for operand in operands_of(instruction) if isinstance(operand, Register)}


def register_written(instruction: Instruction) -> int | None:
    return instruction.register if isinstance(instruction, Assign | Load | Reception) else None


class Flow:
    def __init__(self, code: tuple[Instruction, ...]) -> None:
        self.code = code
        self.end = len(code)
        self.graph: nx.DiGraph[int] = nx.DiGraph()
        self.graph.add_nodes_from([0, self.end])
        self.graph.add_edges_from((pc, to) for pc in range(self.end) for to in self._successors(pc))
        self._joins: dict[NaturalLoop | None, dict[int, int]] = {}

    def _successors(self, pc: int) -> list[int]:
        match self.code[pc]:
            case Branch(Immediate(bits), sense, target):
                return [target if bool(bits) == sense else pc + 1]
            case Branch(_, _, target):
                return [target, pc + 1]
        return [pc + 1]

    @cached_property
    def live(self) -> list[frozenset[int]]:
        """The registers that may be read, from each instruction on, before they are written."""
        live: list[frozenset[int]] = [frozenset()] * (self.end + 1)
        reads = [registers_read(instruction) for instruction in self.code]
        changed = True
        while changed:
            changed = False
            for pc in reversed(range(self.end)):
                after = frozenset[int]().union(*(live[to] for to in self.graph[pc]))
                before = after - {register_written(self.code[pc])} | reads[pc]
                changed |= before != live[pc]
                live[pc] = before
        return live

    @cached_property
    def _dominators(self) -> dict[int, int]:
        return {**nx.immediate_dominators(self.graph, 0), 0: 0}

    def _dominates(self, first: int, second: int) -> bool:
        while second not in (first, 0):
            second = self._dominators[second]
        return second == first

    @cached_property
    def loops(self) -> dict[int, NaturalLoop]:
        latches: dict[int, list[int]] = {}
        for pc, to in self.graph.edges:
            if pc in self._dominators and self._dominates(to, pc):
                latches.setdefault(to, []).append(pc)
        return {head: self._loop(head, tails) for head, tails in latches.items()}

    def _loop(self, head: int, latches: list[int]) -> NaturalLoop:
        members, waiting = {head}, list(latches)
        while waiting:
            if (pc := waiting.pop()) not in members and pc in self._dominators:
                members.add(pc)
                waiting += self.graph.predecessors(pc)
        exits = [
            pc
            for pc in members
            if set(self.graph[pc]) - members and all(self._dominates(pc, latch) for latch in latches)
        ]
        exits.sort(key=lambda pc: sum(self._dominates(pc, other) for other in exits))
        return NaturalLoop(head, frozenset(members), tuple(exits))

    def written(self, loop: NaturalLoop) -> set[int]:
        return {register for pc in loop.members if (register := register_written(self.code[pc])) is not None}

    def only_loads(self, start: int, stop: int) -> bool:
        """Whether no store or barrier lies on a path from `start` to `stop`."""
        before_stop = nx.restricted_view(self.graph, [stop], [])
        reached = nx.descendants(before_stop, start) - {self.end}
        return all(isinstance(self.code[pc], Assign | Load | Branch) for pc in reached)

    def join(self, pc: int, within: NaturalLoop | None) -> int | None:
        """Where the arms of the branch at `pc` meet, if they stay in one turn of the loop `within`."""
        if within not in self._joins:
            self._joins[within] = self._post_dominators(within)
        join = self._joins[within].get(pc)
        return within.head if within and join == _SINK else join

    def _post_dominators(self, within: NaturalLoop | None) -> dict[int, int]:
        if within is None:
            return dict(nx.immediate_dominators(self.graph.reverse(copy=False), self.end))
        turn = self.graph.subgraph(within.members).edges
        backwards = nx.DiGraph((_SINK if to == within.head else to, pc) for pc, to in turn)
        return dict(nx.immediate_dominators(backwards, _SINK))
