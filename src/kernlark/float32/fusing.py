"""The products and sums that the compiler may turn into one fused multiply-add."""

from collections.abc import Iterator, Sequence

from kernlark.float32.code import read, written
from kernlark.lang.ptx import (
    Assign,
    FloatBinary,
    FloatUnary,
    Instruction,
    Load,
    Move,
    SelectValue,
    Space,
    Store,
)
from kernlark.lang.task import Origin
from kernlark.lang.term import Binary, Unary
from kernlark.options.imprecision import opcode_of


def may_fuse(instruction: Instruction, origin: Origin, *ops: Binary) -> bool:
    """PTX lets ptxas fuse a `mul`, an `add` or a `sub` unless it names its rounding."""
    return (
        isinstance(instruction, Assign)
        and isinstance(instruction.operation, FloatBinary)
        and instruction.operation.op in ops
        and "rn" not in opcode_of(origin).split(".")
    )


def fusable(code: Sequence[Instruction], origins: Sequence[Origin]) -> Iterator[tuple[int, int]]:
    """The places of each such pair.

    A product is followed through copies, choices and signs, and from a store to any later load of that space.
    """
    products: dict[int, int] = {}
    while True:
        known = len(products)
        stored: dict[Space, int] = {}
        for place, (instruction, origin) in enumerate(zip(code, origins, strict=True)):
            source = next((products[n] for n in read(instruction) if n in products), None)
            match instruction:
                case Store(address) if source is not None:
                    stored[address.space] = source
                case Load(register, address) if address.space in stored:
                    products.setdefault(register, stored[address.space])
                case Assign(register, Move() | SelectValue() | FloatUnary(Unary.NEG | Unary.CONVERT)):
                    if source is not None:
                        products.setdefault(register, source)
            if (target := written(instruction)) is not None and may_fuse(instruction, origin, Binary.MUL):
                products.setdefault(target, place)
        if len(products) == known:
            break
    for place, (instruction, origin) in enumerate(zip(code, origins, strict=True)):
        if may_fuse(instruction, origin, Binary.ADD, Binary.SUB):
            yield from ((products[n], place) for n in read(instruction) if n in products)
