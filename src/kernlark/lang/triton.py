"""Triton's IR, as in `Trusted/Triton.lean`. A shape lists the exponents of its extents."""

from kernlark.lang.ptx import IntType, Operand, Operation, Rounding
from kernlark.lang.syntax import Node
from kernlark.lang.term import Binary

Shape = tuple[int, ...]


class Broadcast(Node, lean="Triton.Rearrangement.broadcast"):
    source: Shape
    result: Shape


class Transpose(Node, lean="Triton.Rearrangement.transpose"):
    result: Shape
    order: tuple[int, ...]


class Half(Node, lean="Triton.Rearrangement.half"):
    second: bool


Rearrangement = Broadcast | Transpose | Half


class Cells(Node, lean="Triton.Cells.mk"):
    shape: Shape
    pointers: Operand
    mask: Operand
    size: int


class Monoid(Node, lean="Triton.Monoid.mk"):
    op: Binary
    rounding: Rounding
    identity: int


class Line(Node, lean="Triton.Statement.line"):
    number: int
    body: tuple["Statement", ...]


class Pointwise(Node, lean="Triton.Statement.pointwise"):
    target: int
    operation: Operation


class Range(Node, lean="Triton.Statement.range"):
    target: int


class Rearrange(Node, lean="Triton.Statement.rearrange"):
    target: int
    source: Operand
    how: Rearrangement


class Load(Node, lean="Triton.Statement.load"):
    target: int
    cells: Cells
    other: Operand
    alone: bool


class Store(Node, lean="Triton.Statement.store"):
    cells: Cells
    value: Operand


class Atomic(Node, lean="Triton.Statement.atomic"):
    cells: Cells
    op: Binary
    rounding: Rounding
    value: Operand


class Reduce(Node, lean="Triton.Statement.reduce"):
    target: int
    monoid: Monoid
    source: Operand
    shape: Shape
    axis: int


class Scan(Node, lean="Triton.Statement.scan"):
    target: int
    monoid: Monoid
    source: Operand
    shape: Shape
    axis: int
    reverse: bool


class Dot(Node, lean="Triton.Statement.dot"):
    target: int
    rounding: Rounding
    a: Operand
    b: Operand
    c: Operand
    batch: int
    rows: int
    inner: int
    columns: int


class Barrier(Node, lean="Triton.Statement.barrier"):
    pass


class Promise(Node, lean="Triton.Statement.promise"):
    p: Operand
    shape: Shape


class IfThen(Node, lean="Triton.Statement.ifThen"):
    p: Operand
    yes: tuple["Statement", ...]
    no: tuple["Statement", ...]


class ForLoop(Node, lean="Triton.Statement.forLoop"):
    counter: int
    type: IntType
    start: Operand
    stop: Operand
    step: Operand
    body: tuple["Statement", ...]


class WhileLoop(Node, lean="Triton.Statement.whileLoop"):
    before: tuple["Statement", ...]
    p: Operand
    after: tuple["Statement", ...]


Statement = (
    Line
    | Pointwise
    | Range
    | Rearrange
    | Load
    | Store
    | Atomic
    | Reduce
    | Scan
    | Dot
    | Barrier
    | Promise
    | IfThen
    | ForLoop
    | WhileLoop
)


class LaneBit(Node, lean="Triton.Bit.lane"):
    position: int


class FixedBit(Node, lean="Triton.Bit.fixed"):
    value: bool


View = tuple[LaneBit | FixedBit, ...]


class Program(Node, lean="Triton.Program.mk"):
    body: tuple[Statement, ...]
    lane_bits: int
    views: tuple[tuple[View, ...], ...]
