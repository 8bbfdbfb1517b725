"""`cp.async`: a load and a store, whose cells no one may touch until a wait for the copy's group."""

from dataclasses import replace

from kernlark.lang.ptx import (
    Assign,
    CompareIntegers,
    Connective,
    Immediate,
    Integer,
    IntOp,
    IntType,
    Land,
    Load,
    Logic,
    Move,
    Operand,
    Pend,
    Register,
    Space,
    Store,
)
from kernlark.lang.task import Origin
from kernlark.lang.term import Comparison
from kernlark.translate.ptx import movement
from kernlark.translate.ptx.builder import TYPES, Builder, Line

_COUNT = IntType(64, True)
_WORD = TYPES["u32"]


def _committed(builder: Builder) -> Register:
    """How many groups the thread has committed, which is the number of the open one."""
    return builder.register("cp.async")


def start_counting(builder: Builder) -> None:
    if any(statement.opcode.startswith("cp.async") for statement in builder.entry.statements):
        builder.code.append(Assign(_committed(builder).number, Move(Immediate(0))))
        builder.origins.append(Origin("cp.async", None))


def translate(line: Line) -> None:
    line.require(("async",))
    groups, action = (
        _committed(line.builder),
        line.require(("ca", "cg", "commit_group", "wait_group", "wait_all")),
    )
    if action in ("ca", "cg"):
        _copy(line)
        return
    left = line.operands(int(action == "wait_group"))
    if action != "wait_group":
        line.emit(Assign(groups.number, Integer(IntOp.ADD, _COUNT, 64, groups, Immediate(1))))
    if action != "commit_group":
        pending = Immediate(line.constant(left[0]) % 2**32 if left else 0)
        line.emit(Land(line.compute(Integer(IntOp.SUB, _COUNT, 64, groups, pending))))


def _copy(line: Line) -> None:
    line.require(("shared", "shared::cta"))
    line.require(("global",))
    line.take(*movement.PREFETCH_HINTS)
    to, source, length, *limit = line.operands(4 if len(line.statement.operands) == 4 else 3)
    if (size := line.constant(length)) not in (4, 8, 16):
        raise line.unsupported(f"of {size} bytes")
    type = TYPES["b16" if line.moves_halves else "b32"]
    stored, loaded = (
        movement.vector_addresses(
            space, movement.base_of(line, space, name), offset, type, 8 * size // type.bits
        )
        for space, (name, offset) in (
            (Space.SHARED, movement.split_address(line, to)),
            (Space.GLOBAL, movement.split_address(line, source)),
        )
    )
    values = [line.builder.temporary() for _ in loaded]
    if limit:
        for value in values:
            line.emit(Assign(value.number, Move(Immediate(0))))
        line.skip(len(values), _reads_nothing(line, limit[0], size), True)
    for value, cell in zip(values, loaded, strict=True):
        line.emit(Load(value.number, cell, False))
    line.builder.copied.append(loaded[0].base)
    for value, cell in zip(values, stored, strict=True):
        line.emit(Store(cell, value))
    line.emit(Pend(replace(stored[0], size=size), _committed(line.builder)))


def _reads_nothing(line: Line, limit: str, size: int) -> Operand:
    """The last operand is a predicate, or a number of bytes that must here be all or none."""
    if line.is_register(limit) and line.register_bits(limit) == 1:
        return line.register(limit)
    none, whole = (
        line.compute(
            CompareIntegers(Comparison.EQ, False, _WORD.integer, line.value(limit, _WORD), Immediate(n))
        )
        for n in (0, size)
    )
    line.stop(unless=line.compute(Logic(Connective.OR, none, whole)))
    return none
