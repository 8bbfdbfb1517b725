"""Kernels and launches, as in `Trusted/Ptx.lean`."""

from kernlark.lang.index import Ix
from kernlark.lang.syntax import Node, Symbol
from kernlark.lang.term import Binary, Comparison, Format, Unary


class Space(Symbol):
    GLOBAL = "global"
    SHARED = "shared"
    LOCAL = "local"

    @property
    def pointer_bits(self) -> int:
        return 32 if self is Space.SHARED else 64


class Axis(Symbol):
    X = "x"
    Y = "y"
    Z = "z"


class IntOp(Symbol):
    ADD = "add"
    SUB = "sub"
    MUL = "mul"
    MUL_HIGH = "mulHigh"
    DIV = "div"
    REM = "rem"
    MIN = "min"
    MAX = "max"
    SHL = "shl"
    SHR = "shr"
    AND = "and"
    OR = "or"
    XOR = "xor"


class Connective(Symbol):
    AND = "and"
    OR = "or"
    XOR = "xor"


class Sync(Symbol):
    BLOCK = "block"
    WARP = "warp"
    SHUFFLE = "shuffle"


class Region(Node, lean="Region.mk"):
    space: Space
    number: int


class IntType(Node, lean="IntType.mk"):
    bits: int
    signed: bool


class Rounding(Node, lean="Rounding.mk"):
    format: Format
    approximate: bool
    flush_to_zero: bool


class Dim3(Node, lean="Dim3.mk"):
    x: int
    y: int
    z: int


class Register(Node, lean="Operand.register"):
    number: int


class Immediate(Node, lean="Operand.immediate"):
    bits: int


class ArrayAddress(Node, lean="Operand.array"):
    region: Region


class ArgumentSlot(Node, lean="Operand.argument"):
    number: int


class ThreadIdx(Node, lean="Operand.threadIdx"):
    axis: Axis


class BlockIdx(Node, lean="Operand.blockIdx"):
    axis: Axis


class BlockDim(Node, lean="Operand.blockDim"):
    axis: Axis


class GridDim(Node, lean="Operand.gridDim"):
    axis: Axis


Operand = Register | Immediate | ArrayAddress | ArgumentSlot | ThreadIdx | BlockIdx | BlockDim | GridDim


class Move(Node, lean="Operation.move"):
    a: Operand


class Integer(Node, lean="Operation.integer"):
    op: IntOp
    type: IntType
    result_bits: int
    a: Operand
    b: Operand


class CompareIntegers(Node, lean="Operation.compareIntegers"):
    comparison: Comparison
    negate: bool
    type: IntType
    a: Operand
    b: Operand


class CompareFloats(Node, lean="Operation.compareFloats"):
    comparison: Comparison
    negate: bool
    format: Format
    a: Operand
    b: Operand


class Logic(Node, lean="Operation.logic"):
    op: Connective
    p: Operand
    q: Operand


class SelectValue(Node, lean="Operation.select"):
    p: Operand
    yes: Operand
    no: Operand


class FloatUnary(Node, lean="Operation.unary"):
    op: Unary
    source: Format
    rounding: Rounding
    a: Operand


class FloatBinary(Node, lean="Operation.binary"):
    op: Binary
    rounding: Rounding
    a: Operand
    b: Operand


class FusedMultiplyAdd(Node, lean="Operation.fusedMultiplyAdd"):
    rounding: Rounding
    a: Operand
    b: Operand
    c: Operand


class OfInteger(Node, lean="Operation.ofInteger"):
    type: IntType
    rounding: Rounding
    a: Operand


Operation = (
    Move
    | Integer
    | CompareIntegers
    | CompareFloats
    | Logic
    | SelectValue
    | FloatUnary
    | FloatBinary
    | FusedMultiplyAdd
    | OfInteger
)


class Address(Node, lean="Address.mk"):
    """A negative displacement is given in two's complement, at the space's pointer width."""

    space: Space
    base: Operand
    displacement: int
    size: int
    alignment: int
    tile: int = 0


class Pick(Node, lean="Pick.mk"):
    """Variable 0 is the thread's own lane, and variable 1 the position in a contraction."""

    lane: Ix
    slot: Ix


class Assign(Node, lean="Instruction.assign"):
    register: int
    operation: Operation


class Load(Node, lean="Instruction.load"):
    register: int
    address: Address
    read_only: bool


class Store(Node, lean="Instruction.store"):
    address: Address
    value: Operand


class Atomic(Node, lean="Instruction.atomic"):
    op: Binary
    rounding: Rounding
    address: Address
    value: Operand


class Branch(Node, lean="Instruction.branch"):
    """An unconditional jump tests `Immediate(1)`, and `ret` jumps past the last instruction."""

    p: Operand
    sense: bool
    target: int


class Wait(Node, lean="Instruction.wait"):
    sync: Sync
    offers: tuple[Operand, ...]


class Receive(Node, lean="Instruction.receive"):
    register: int
    lane: Operand


class Take(Node, lean="Instruction.take"):
    register: int
    pick: Pick


class Contract(Node, lean="Instruction.contract"):
    register: int
    op: Binary
    source: Format
    rounding: Rounding
    start: Operand
    count: Ix
    factors: tuple[Pick, ...]


class Agree(Node, lean="Instruction.agree"):
    address: Address


class Pend(Node, lean="Instruction.pend"):
    address: Address
    group: Operand


class Land(Node, lean="Instruction.land"):
    groups: Operand


# These read what the warp offered at its last wait.
Reception = Receive | Take | Contract
Instruction = Assign | Load | Store | Atomic | Branch | Wait | Reception | Agree | Pend | Land


def operands_of(instruction: Instruction) -> list[Operand]:
    if isinstance(instruction, Wait):
        return list(instruction.offers)
    parts = instruction.operation.children() if isinstance(instruction, Assign) else instruction.children()
    return [
        part.base if isinstance(part, Address) else part
        for part in parts
        if isinstance(part, Operand | Address)
    ]


BARRIER = Wait(Sync.BLOCK, ())
WARP_SIZE = 32


class BitsArgument(Node, lean="Argument.bits"):
    bits: int


class PointerArgument(Node, lean="Argument.pointer"):
    buffer: int
    offset: int


class Launch(Node, lean="Launch.mk"):
    code: tuple[Instruction, ...]
    grid: Dim3
    block: Dim3
    arguments: tuple[BitsArgument | PointerArgument, ...]
    shared: tuple[int, ...]
    locals: tuple[int, ...]
    wide: bool = False

    @property
    def warp_size(self) -> int:
        return self.block.x * self.block.y * self.block.z if self.wide else WARP_SIZE
