"""Makes sure that a kernel cannot tell which lane holds which cell of a `wmma` fragment.

Nothing but `wmma` may observe an element, and between two `wmma` instructions all the elements, in all the
lanes, must go through the same arithmetic. Then what holds in one layout holds in every other.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import (
    Assign,
    Branch,
    Immediate,
    Instruction,
    Load,
    Move,
    Operand,
    Reception,
    Register,
    Space,
    ThreadIdx,
    operands_of,
)
from kernlark.lang.task import Origin
from kernlark.translate.ptx.builder import Fragment


@dataclass(frozen=True)
class _AtEntry:
    register: Register


@dataclass(frozen=True)
class _Result:
    pc: int


@dataclass(frozen=True)
class _Element:
    fragment: Fragment
    position: int


# Where a value comes from, within one basic block.
_Source = Operand | _AtEntry | _Result | _Element


def blocks_that_shape_fragments(
    code: Sequence[Instruction], origins: Sequence[Origin], made: Sequence[Fragment], used: Sequence[Fragment]
) -> set[int]:
    """The basic blocks, by their starts, that the lanes of a warp must go through together."""
    _require_unobserved(code, origins, made, used)
    search = _Search(code, made)
    for fragment in used:
        pc = fragment.span.start
        elements = tuple(search.source(pc, element) for element in fragment.elements)
        if not search.alike(fragment.kind, search.block_of[pc], elements):
            raise _refusal("whose elements or lanes are not all treated alike", origins[pc])
    return search.shaping


def _refusal(why: str, origin: Origin) -> UnsupportedError:
    return UnsupportedError(
        f"a wmma fragment {why} is not supported: its layout is unspecified", origin.location
    )


def _require_unobserved(
    code: Sequence[Instruction], origins: Sequence[Origin], made: Sequence[Fragment], used: Sequence[Fragment]
) -> None:
    readers = defaultdict(list)
    for pc, instruction in enumerate(code):
        for operand in operands_of(instruction):
            readers[operand].append(pc)
    allowed = {(pc, element) for fragment in used for pc in fragment.span for element in fragment.elements}
    waiting = [element for fragment in made for element in fragment.elements]
    while waiting:
        element = waiting.pop()
        for pc in readers.pop(element, []):
            if isinstance(instruction := code[pc], Assign):
                waiting.append(Register(instruction.register))
            elif (pc, element) not in allowed:
                raise _refusal("that is read element by element", origins[pc])


class _Search:
    def __init__(self, code: Sequence[Instruction], made: Sequence[Fragment]) -> None:
        self._code = code
        self._made = {pc: fragment for fragment in made for pc in fragment.span}
        branches = {pc: step for pc, step in enumerate(code) if isinstance(step, Branch)}
        starts = sorted(
            {0, len(code), *(pc + 1 for pc in branches), *(step.target for step in branches.values())}
        )
        self.block_of: dict[int, int] = {}
        self._ends_before: dict[int, list[int]] = defaultdict(list)
        for start, end in pairwise(starts):
            self.block_of |= dict.fromkeys(range(start, end), start)
            last = branches.get(end - 1)
            if last is not None:
                self._ends_before[last.target].append(end - 1)
            if last is None or not (isinstance(last.p, Immediate) and bool(last.p.bits) == last.sense):
                self._ends_before[end].append(end - 1)
        self.shaping: set[int] = set()
        self._assumed: set[Hashable] = set()

    def source(self, pc: int, operand: Operand, inclusive: bool = False) -> _Source:
        """That of the operand before instruction `pc`, or after it."""
        if not isinstance(operand, Register):
            return operand
        for earlier in reversed(range(self.block_of[pc], pc + inclusive)):
            step = self._code[earlier]
            if isinstance(step, Assign | Load | Reception) and step.register == operand.number:
                if (fragment := self._made.get(earlier)) and operand in fragment.elements:
                    return _Element(fragment, fragment.elements.index(operand))
                if isinstance(step, Assign) and isinstance(step.operation, Move):
                    return self.source(earlier, step.operation.a)
                return _Result(earlier)
        return _AtEntry(operand)

    def alike(self, kind: Hashable, block: int, sources: tuple[_Source, ...]) -> bool:
        """Whether element `i` is one function, for all `i` and lanes, of the elements `i` of fragments."""
        if (kind, block, sources) in self._assumed:
            return True
        self._assumed.add((kind, block, sources))
        first = sources[0]
        if isinstance(first, _Element):
            whole = tuple(_Element(first.fragment, position) for position in range(len(sources)))
            return first.fragment.kind == kind and sources == whole
        if isinstance(first, _Result):
            pcs = [source.pc for source in sources if isinstance(source, _Result)]
            return len(pcs) == len(sources) and self._computed_alike(kind, block, pcs)
        if not all(isinstance(source, Operand | _AtEntry) for source in sources):
            return False
        if any(isinstance(source, _AtEntry) for source in sources):
            return all(self._left_alike(kind, last, sources) for last in self._ends_before[block])
        return len(set(sources)) == 1 and not isinstance(first, ThreadIdx)

    def _computed_alike(self, kind: Hashable, block: int, pcs: Sequence[int]) -> bool:
        steps = [self._code[pc] for pc in pcs]
        if len({_without_operands(step) for step in steps}) > 1 or _without_operands(steps[0]) is None:
            return False
        if isinstance(steps[0], Load) and len(set(pcs)) > 1:
            return False
        rows = [[self.source(pc, operand) for operand in operands_of(self._code[pc])] for pc in pcs]
        return all(self.alike(kind, block, column) for column in zip(*rows, strict=True))

    def _left_alike(self, kind: Hashable, last: int, sources: tuple[_Source, ...]) -> bool:
        left = tuple(
            self.source(last, source.register, True) if isinstance(source, _AtEntry) else source
            for source in sources
        )
        if left != sources:
            self.shaping.add(self.block_of[last])
        return self.alike(kind, self.block_of[last], left)


def _without_operands(step: Instruction) -> object:
    """What a step does to its operands, or None if lanes that agree on them may get different results."""
    if isinstance(step, Assign):
        return type(step.operation), *(
            part for part in step.operation.children() if not isinstance(part, Operand)
        )
    return Load if isinstance(step, Load) and step.address.space is not Space.LOCAL else None
