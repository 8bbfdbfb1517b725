"""One symbolic thread on its way through a kernel, and the segments that lead Lean the same way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from kernlark.deadline import Deadline
from kernlark.errors import Location, UnsupportedError
from kernlark.lang.index import ALWAYS, NEVER, And, Cond, Le, Not, number
from kernlark.lang.ptx import Branch, Launch, Region
from kernlark.lang.task import Buffer, StepNotes
from kernlark.lang.term import Format
from kernlark.prove.index import Affine, holds, interval, simplify, simplify_cond
from kernlark.prove.plan import (
    Block,
    Clock,
    Effect,
    Jump,
    Mark,
    Marked,
    Quiet,
    Quietly,
    Restate,
    Run,
    Segment,
)
from kernlark.prove.segments.flow import Flow, NaturalLoop
from kernlark.prove.segments.formats import guess_formats
from kernlark.prove.segments.invariants import Invariant, OpenLoop
from kernlark.prove.segments.values import Named, Unknown, Value, chosen_by_data, format_of, to_form


@dataclass
class Kernel:
    """What all the paths through one launch share."""

    launch: Launch
    notes: StepNotes
    buffers: tuple[Buffer, ...]
    flow: Flow
    arrays: Iterator[int]
    deadline: Deadline
    # With no results to compare, a kernel may store or shuffle what has no term.
    values_matter: bool = True
    formats: dict[Region, Format] = field(default_factory=dict)
    steps: int = 0
    selects_states: bool = False
    # Both by the loop's head.
    invariants: Mapping[int, Invariant] = field(default_factory=dict)
    open_loops: dict[int, OpenLoop] = field(default_factory=dict)

    @cached_property
    def register_formats(self) -> dict[int, Format]:
        return guess_formats(self.launch.code)

    def location(self, pc: int | None) -> Location | None:
        known = pc is not None and pc < len(self.notes.instructions)
        return (self.notes.instructions[pc or 0].location if known else None) or self.notes.location

    def unsupported(self, what: str, *pcs: int | None) -> UnsupportedError:
        return UnsupportedError(f"{what}, in {self.notes.name}", *dict.fromkeys(map(self.location, pcs)))


@dataclass
class Path:
    """A probing path only looks for closed forms: it assumes that nothing overflows, and proves nothing."""

    kernel: Kernel
    variables: int
    facts: tuple[Cond, ...]
    pc: int
    clock: tuple[Affine, ...]
    registers: dict[int, Value]
    loop: NaturalLoop | None = None
    unrolling: frozenset[int] = frozenset()
    probing: bool = False
    # The format of what the last wait offered.
    offered: Format = Format.F32
    # What a probe takes for granted at its loop's other exits. Forks add to the same list.
    assumed: list[Cond] = field(default_factory=list)
    segments: list[Segment | Quiet] = field(default_factory=list)

    def fork(self, *facts: Cond) -> "Path":
        """A copy that assumes more, and has no segments yet."""
        return replace(self, facts=(*facts, *self.facts), registers=dict(self.registers), segments=[])

    def block(self) -> Segment:
        return Block(tuple(Quietly(part) if isinstance(part, Quiet) else part for part in self.segments))

    def clock_form(self) -> Clock:
        return Clock(*(count.to_ix() for count in self.clock))

    def get(self, register: int) -> Value:
        return self.registers.get(register, Unknown())

    def assigned(self, register: int, value: Value) -> None:
        self.registers[register] = value
        self.pc += 1
        if self.segments and isinstance(last := self.segments[-1], Run):
            self.segments[-1] = Run(last.count + 1)
        else:
            self.segments.append(Run(1))

    def mark(self, effect: Effect) -> None:
        self.segments.append(Marked(Mark(self.pc, self.clock_form(), effect)))
        self.pc += 1

    def jump(self, taken: bool) -> None:
        branch = self.kernel.launch.code[self.pc]
        assert isinstance(branch, Branch)
        self.pc = branch.target if taken else self.pc + 1
        self.segments.append(Jump(taken))

    def restate(self, register: int, value: Value) -> None:
        form = to_form(value)
        assert form is not None
        self.registers[register] = value
        self.segments.append(Restate(register, form))

    def new_array(self) -> int:
        return 0 if self.probing else next(self.kernel.arrays)

    def here(self) -> tuple[Affine, ...]:
        return tuple(Affine.var(position) for position in range(self.variables))

    def fresh_name(self, format: Format, limit: int | None = None) -> Named:
        return Named(format, self.new_array(), self.here(), limit)

    def data_format(self, register: int) -> Format | None:
        """The register's format, if it holds a scalar, or constants and indices that data chooses among."""
        value = self.get(register)
        guess = self.kernel.register_formats.get(register) if chosen_by_data(value) else None
        return format_of(value) or guess

    def simplified(self, value: Affine) -> Affine:
        return Affine.of(simplify(value.to_ix(), self.facts))

    def proves(self, claim: Cond) -> bool:
        claim = simplify_cond(claim, self.facts)
        return claim == ALWAYS or (not self.probing and claim != NEVER and holds(self.facts, claim))

    def decide(self, condition: Cond) -> bool | None:
        if self.proves(condition):
            return True
        return False if self.proves(Not(condition)) else None

    def within(self, value: Affine, low: int, high: int) -> bool:
        index = value.to_ix()
        least, most = interval(index, self.facts)
        if least is not None and most is not None and low <= least and most <= high:
            return True
        return self.probing or holds(self.facts, And(Le(number(low), index), Le(index, number(high))))
