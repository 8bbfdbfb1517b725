"""64-bit addresses of shared and local memory, which the machine's pointers cannot stand for.

Beside a register that may hold one go two more: the pointer that it came from, and the distance since.
Every write of the register sets them, or makes the pointer undefined. An access goes through those two.
"""

import re
from collections.abc import Hashable

from kernlark.lang.ptx import (
    Assign,
    CompareIntegers,
    Immediate,
    Integer,
    IntOp,
    Move,
    Operand,
    Operation,
    Register,
    SelectValue,
    Space,
)
from kernlark.lang.term import Comparison
from kernlark.translate.ptx.builder import PREDICATE, TYPES, Builder, Line

# The kinds are the generic addresses `shared` and `local`, and this, an address in the shared space itself.
_WINDOW = "window"
_CONVERSIONS = {"cvta.shared.u64": "shared", "cvta.local.u64": "local", "cvta.to.shared.u64": _WINDOW}
_CARRIES = re.compile(r"(mov|add|sub|selp)\.[bsu]64")
_WORD, _LONG = TYPES["u32"], TYPES["s64"]
_ZERO = Immediate(0)


def find_addresses(builder: Builder) -> None:
    """A wrong guess here leaves a pointer undefined, and so can only stop a proof."""
    lines = [Line(builder, statement) for statement in builder.entry.statements if statement.operands]
    lines = [line for line in lines if line.is_register(line.statement.operands[0])]
    kinds: dict[Hashable, str] = {}
    for line in lines:
        opcode, (d, *sources) = line.statement.opcode, line.statement.operands
        if opcode in _CONVERSIONS:
            kinds[line.key(d)] = _CONVERSIONS[opcode]
        if opcode == "cvta.shared.u64" and sources and line.is_register(sources[0]):
            kinds[line.key(sources[0])] = _WINDOW
        if _CARRIES.fullmatch(opcode) and any(_is_shared_array(line, name) for name in sources):
            kinds[line.key(d)] = _WINDOW
    count, carriers = 0, [line for line in lines if _CARRIES.fullmatch(line.statement.opcode)]
    while count < (count := len(kinds)):
        for line in carriers:
            written, *read = map(line.key, filter(line.is_register, line.statement.operands))
            for source in filter(kinds.__contains__, read):
                kinds.setdefault(written, kinds[source])
    builder.wide_addresses = kinds
    # nvcc often computes such an address and never uses it.
    if not any(_uses_address(Line(builder, statement)) for statement in builder.entry.statements):
        builder.wide_addresses = {}


def space_of_access(line: Line) -> Space:
    """That of an access that names none."""
    kinds = [_kind(line, name) for name in _bases(line)]
    return Space(kinds[0]) if kinds in (["shared"], ["local"]) else Space.GLOBAL


def pointer_in(line: Line, name: str, space: Space) -> Operand | None:
    """The pointer for an access through the register, if it is one of these."""
    is_generic = space.value not in line.statement.opcode.split(".")
    if _kind(line, name) != (space.value if is_generic else _WINDOW if space is Space.SHARED else "other"):
        return None
    if space is Space.SHARED:
        # A shared pointer wraps at 32 bits, where this address would not.
        shifted = line.compute(Integer(IntOp.ADD, _LONG.integer, 64, _parts(line, name)[1], Immediate(2**31)))
        near = CompareIntegers(Comparison.LT, False, TYPES["u64"].integer, shifted, Immediate(2**32))
        line.stop(unless=line.compute(near))
    return line.compute(_sum(line, name, space.pointer_bits))


def narrowed(line: Line) -> Operation | None:
    """The result of a line that cuts an address in the shared space down to 32 bits."""
    name = line.statement.operands[-1]
    return (
        _sum(line, name, 32)
        if line.statement.opcode == "cvt.u32.u64" and _kind(line, name) == _WINDOW
        else None
    )


def follow(line: Line) -> None:
    """Set the two companions of what the line is about to write."""
    written = re.split(r"[,|]", line.statement.operands[0].strip("{}")) if line.statement.operands else []
    for name in written:
        if kind := _kind(line, name):
            values = _new_parts(line, kind) or (Move(line.builder.temporary()), Move(_ZERO))
            for part, value in zip(_parts(line, name), values, strict=True):
                line.emit(Assign(part.number, value))


def _new_parts(line: Line, kind: str) -> tuple[Operation, Operation] | None:
    opcode, sources = line.statement.opcode, line.statement.operands[1:]

    def parts(name: str, wanted: str) -> tuple[Operand, Operand]:
        if wanted == _WINDOW and _is_shared_array(line, name):
            return line.value(name, _LONG), _ZERO
        return _parts(line, name) if _kind(line, name) == wanted else (line.builder.temporary(), _ZERO)

    match opcode if _CARRIES.fullmatch(opcode) is None else line.mnemonic, kind, sources:
        case "cvta.local.u64", "local", [a]:
            return Move(line.value(a, _LONG)), Move(_ZERO)
        case "cvt.u64.u32", "window", [a]:
            return Move(line.value(a, _WORD)), Move(_ZERO)
        case ("cvta.shared.u64", "shared", [a]) | ("cvta.to.shared.u64", "window", [a]) | ("mov", _, [a]):
            pointer, distance = parts(
                a, kind if line.mnemonic == "mov" else _WINDOW if kind == "shared" else "shared"
            )
            return Move(pointer), Move(distance)
        case (("add" | "sub"), _, [a, b]):
            a, b = (b, a) if line.mnemonic == "add" and _kind(line, b) else (a, b)
            (pointer, distance), op = parts(a, kind), IntOp(line.mnemonic)
            return Move(pointer), Integer(op, _LONG.integer, 64, distance, line.value(b, _LONG))
        case "selp", _, [a, b, p]:
            test, arms = line.value(p, PREDICATE), zip(parts(a, kind), parts(b, kind), strict=True)
            pointers, distances = (SelectValue(test, yes, no) for yes, no in arms)
            return pointers, distances
    return None


def _sum(line: Line, name: str, bits: int) -> Integer:
    return Integer(IntOp.ADD, TYPES[f"u{bits}"].integer, bits, *_parts(line, name))


def _parts(line: Line, name: str) -> tuple[Register, Register]:
    return line.builder.register((line.key(name), "pointer")), line.builder.register(
        (line.key(name), "distance")
    )


def _kind(line: Line, name: str) -> str | None:
    kinds = line.builder.wide_addresses
    return kinds.get(line.key(name)) if kinds and line.is_register(name) else None


def _is_shared_array(line: Line, name: str) -> bool:
    region = line.builder.regions.get(name)
    return region is not None and region.space is Space.SHARED and not line.is_register(name)


def _bases(line: Line) -> list[str]:
    return re.findall(r"\[([%\w$]+)", ",".join(line.statement.operands))


def _uses_address(line: Line) -> bool:
    cut = line.statement.operands[1:] if line.statement.opcode == "cvt.u32.u64" else ()
    return any(_kind(line, name) for name in (*_bases(line), *cut))
