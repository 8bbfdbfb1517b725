"""What the translation of one PTX line works with: its modifiers, its operands and the code so far."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import (
    Address,
    ArgumentSlot,
    ArrayAddress,
    Assign,
    Axis,
    BlockDim,
    BlockIdx,
    Branch,
    GridDim,
    Immediate,
    Instruction,
    IntType,
    Load,
    Move,
    Operand,
    Operation,
    Region,
    Register,
    Space,
    ThreadIdx,
)
from kernlark.lang.task import Origin
from kernlark.lang.term import Format
from kernlark.translate.ptx.parse import Array, Declaration, Entry, Statement

_SPECIAL_REGISTERS: dict[str, Operand] = {
    f"%{name}.{axis.value}": kind(axis)
    for name, kind in (("tid", ThreadIdx), ("ctaid", BlockIdx), ("ntid", BlockDim), ("nctaid", GridDim))
    for axis in Axis
} | {"WARP_SZ": Immediate(32)}

# CUDA places dynamic shared memory at a multiple of this, whatever its arrays declare.
DYNAMIC_ALIGNMENT = 16


@dataclass(frozen=True)
class Type:
    """`integer` is how bits are read. `.pred` has one bit, and the untyped `.bN` count as unsigned."""

    integer: IntType
    format: Format | None = None

    @property
    def bits(self) -> int:
        return self.integer.bits


PREDICATE = Type(IntType(1, False))
TYPES = {
    "pred": PREDICATE,
    **{f"{kind}{bits}": Type(IntType(bits, kind == "s")) for kind in "bsu" for bits in (8, 16, 32, 64)},
    **{
        format.value: Type(IntType(8 * format.bytes, False), format)
        for format in Format
        if not format.is_integer
    },
}


@dataclass(frozen=True)
class Slot:
    """Bytes of a kernel parameter that one `ld.param` reads."""

    parameter: int
    offset: int
    size: int


@dataclass(frozen=True)
class Fragment:
    """The elements of a `wmma` fragment that the instructions in `span` make, or use."""

    span: range
    kind: Hashable
    elements: tuple[Operand, ...]


class Builder:
    """The code of one kernel. Until it is finished, a branch's target is a statement's number.

    The exceptions are the branches at the positions in `inner_branches`, which stay within their line.
    """

    def __init__(self, entry: Entry, halved: frozenset[Statement] = frozenset()) -> None:
        self.entry = entry
        # The accesses whose 32-bit words are pairs of cells.
        self.halved = halved
        self.code: list[Instruction] = []
        self.origins: list[Origin] = []
        self.slots: list[Slot] = []
        self.generic_addresses: list[Register] = []
        self.wide_addresses: dict[Hashable, str] = {}
        self.inner_branches: set[int] = set()
        self.needs_whole_warps = False
        self.tiles: dict[Hashable, int] = {}
        self.fragments_made: list[Fragment] = []
        self.fragments_used: list[Fragment] = []
        # The source addresses of asynchronous copies.
        self.copied: list[Operand] = []
        self.pairs: set[Hashable] = set()
        self.regions: dict[str, Region] = {}
        self.arrays: dict[Space, list[Array]] = {Space.SHARED: [], Space.LOCAL: []}
        self._registers: dict[Hashable, Register] = {}
        for array in entry.arrays:
            self._place(array)

    def register(self, key: Hashable) -> Register:
        return self._registers.setdefault(key, Register(len(self._registers)))

    def temporary(self) -> Register:
        return self.register(object())

    def slot(self, slot: Slot) -> ArgumentSlot:
        if slot not in self.slots:
            self.slots.append(slot)
        return ArgumentSlot(self.slots.index(slot))

    def _place(self, array: Array) -> None:
        placed = self.arrays[array.space]
        sizes = [other.size for other in placed]
        if array.size is None and None in sizes:
            # All `extern` arrays start at the same address.
            self.regions[array.name] = Region(array.space, sizes.index(None))
            return
        self.regions[array.name] = Region(array.space, len(placed))
        placed.append(
            array if array.size is not None else Array(array.name, array.space, DYNAMIC_ALIGNMENT, None)
        )


class Line:
    """One statement. Its translator must take every modifier: one that is left over is unsupported."""

    def __init__(self, builder: Builder, statement: Statement) -> None:
        self.builder = builder
        self.statement = statement
        self.mnemonic, *self.modifiers = statement.opcode.split(".")

    def unsupported(self, why: str = "") -> UnsupportedError:
        message = f"the PTX instruction {self.statement.opcode} is not supported"
        return UnsupportedError(f"{message} {why}".strip(), self.statement.location)

    def take(self, *choices: str) -> str | None:
        """Remove and return the first modifier that is one of `choices`."""
        chosen = next((modifier for modifier in self.modifiers if modifier in choices), None)
        if chosen is not None:
            self.modifiers.remove(chosen)
        return chosen

    def require(self, choices: Iterable[str]) -> str:
        chosen = self.take(*choices)
        if chosen is None:
            raise self.unsupported()
        return chosen

    def take_type(self) -> Type:
        return TYPES[self.require(TYPES)]

    def operands(self, count: int) -> tuple[str, ...]:
        if len(self.statement.operands) != count:
            raise self.unsupported(f"with {len(self.statement.operands)} operands")
        return self.statement.operands

    def key(self, name: str) -> Hashable:
        return self._declared(name), name

    def register(self, name: str) -> Register:
        if self.is_pair(name):
            raise self.unsupported(f"on the packed pair {name}")
        return self.builder.register(self.key(name))

    def register_bits(self, name: str) -> int:
        return self._declared(name).bits // (2 if ":" in name else 1)

    def is_pair(self, name: str) -> bool:
        return self.is_register(name) and self.key(name) in self.builder.pairs

    @property
    def moves_halves(self) -> bool:
        return self.statement in self.builder.halved

    def is_register(self, name: str) -> bool:
        return self._declaration(name) is not None

    def value(self, text: str, type: Type) -> Operand:
        """A source operand of the given type."""
        if self.is_register(text):
            return self.register(text)
        if text in _SPECIAL_REGISTERS and type.bits == 32:
            return _SPECIAL_REGISTERS[text]
        region = self.builder.regions.get(text)
        if region is not None and type.bits >= region.space.pointer_bits:
            return ArrayAddress(region)
        if re.fullmatch(r"0[fF][\dA-Fa-f]{8}|0[dD][\dA-Fa-f]{16}", text) and 4 * len(text[2:]) == type.bits:
            return Immediate(int(text[2:], 16))
        if type == PREDICATE:
            return Immediate(int(self.constant(text) != 0))
        if type.format is None:
            return Immediate(self.constant(text) % 2**type.bits)
        raise self._unsupported_operand(text)

    def constant(self, text: str) -> int:
        if not re.fullmatch(r"-?(0|[1-9]\d*|0[xX][\dA-Fa-f]+)U?", text):
            raise self._unsupported_operand(text)
        return int(text.removesuffix("U"), 0)

    def emit(self, instruction: Instruction) -> None:
        self.builder.code.append(instruction)
        self.builder.origins.append(Origin(self.statement.text, self.statement.location))

    def assign(self, name: str, operation: Operation) -> None:
        self.emit(Assign(self.register(name).number, operation))

    def compute(self, operation: Operation) -> Register:
        """An intermediate result, in a register of its own."""
        temporary = self.builder.temporary()
        self.emit(Assign(temporary.number, operation))
        return temporary

    def forget(self, name: str) -> None:
        """Leave a register undefined, by a move from one that nothing writes."""
        for part in (f"{name}:0", f"{name}:1") if self.is_pair(name) else (name,):
            self.assign(part, Move(self.builder.temporary()))

    def skip(self, count: int, p: Operand, sense: bool) -> None:
        """Jump over the next `count` instructions if `p` is `sense`."""
        position = len(self.builder.code)
        self.builder.inner_branches.add(position)
        self.emit(Branch(p, sense, position + 1 + count))

    def stop(self, unless: Operand | None = None) -> None:
        """An access through an undefined address. It faults, so a proof shows that no thread comes here."""
        if unless is not None:
            self.skip(2, unless, True)
        nowhere = self.compute(Move(self.builder.temporary()))
        self.emit(Load(nowhere.number, Address(Space.GLOBAL, nowhere, 0, 1, 1), False))

    def _declaration(self, name: str) -> Declaration | None:
        whole = name.partition(":")[0]
        return next((found for found in reversed(self.statement.scope) if found.declares(whole)), None)

    def _declared(self, name: str) -> Declaration:
        declaration = self._declaration(name)
        if declaration is None:
            raise self._unsupported_operand(name)
        return declaration

    def _unsupported_operand(self, text: str) -> UnsupportedError:
        return self.unsupported(f"with the operand {text}")


Translator = Callable[[Line], None]
