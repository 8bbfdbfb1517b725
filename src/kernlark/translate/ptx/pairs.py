"""Packed pairs of 16-bit floats. A machine register holds one scalar, so a pair is kept as two halves.

The halves of `r` are called `r:0`, the low one, and `r:1`. A use of the whole register is refused.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from kernlark.translate.ptx.builder import Builder, Line

_PACKED = {"f16x2": "f16", "bf16x2": "bf16"}


def find_pairs(builder: Builder) -> None:
    """The registers that an instruction takes for a pair, and those that share a move or access with one."""
    groups = []
    for statement in builder.entry.statements:
        line = Line(builder, statement)
        names = [name for operand in statement.operands for name in operand.strip("{}").split(",")]
        words = {
            line.key(name) for name in names if line.is_register(name) and line.register_bits(name) == 32
        }
        if line.mnemonic in ("mma", "wmma") or "trans" in line.modifiers:
            vectors = [vector for vector in statement.operands if vector.startswith("{")]
            builder.pairs |= {
                line.key(name)
                for vector, type in zip(vectors, _fragment_types(line), strict=False)
                for name in vector.strip("{}").split(",")
                if type in ("f16", "bf16", "b16") and line.is_register(name)
            }
        elif line.moves_halves and line.mnemonic in ("ld", "st", "ldmatrix"):
            builder.pairs |= words
        elif _is_packed(line) and line.mnemonic == "cvt":
            builder.pairs |= {line.key(name) for name in names[:1] if line.is_register(name)}
        elif _is_packed(line) or _packs_or_unpacks(line):
            builder.pairs |= words
        elif line.mnemonic in ("mov", "selp", "ld", "st", "ldmatrix"):
            groups.append(words)
    while joined := {word for words in groups if words & builder.pairs for word in words} - builder.pairs:
        builder.pairs |= joined


def _fragment_types(line: Line) -> list[str]:
    """Those of a matrix instruction's vectors. `wmma.mma` leaves out its factors' if they are f16."""
    types = [word for word in line.modifiers if word in ("f16", "bf16", "tf32", "f32", "b16")]
    return [types[0], "f16", "f16", types[1]] if len(types) == 2 else types


def _is_packed(line: Line) -> bool:
    return not _PACKED.keys().isdisjoint(line.modifiers)


def _packs_or_unpacks(line: Line) -> bool:
    """`{0, x}` is a conversion from bfloat16."""
    return line.statement.opcode == "mov.b32" and any(
        operand.startswith("{") and not operand.startswith("{0,") for operand in line.statement.operands
    )


def applies(line: Line) -> bool:
    moves = line.mnemonic in ("mov", "selp") and any(map(line.is_pair, line.statement.operands))
    return moves or _is_packed(line)


def halves(line: Line, operand: str) -> Sequence[str]:
    if line.is_pair(operand):
        return f"{operand}:0", f"{operand}:1"
    if operand.startswith("{") and operand.count(",") == 1:
        return operand.strip("{}").split(",")
    high, low = divmod(line.constant(operand) % 2**32, 2**16)
    return str(low), str(high)


def translate_halves(line: Line, translate: Callable[[Line], None]) -> None:
    """The same instruction on the low halves, and then on the high ones."""
    type = line.require(_PACKED if _is_packed(line) else ("b32", "u32", "s32"))
    operands = line.statement.operands
    if line.mnemonic == "cvt":
        d, high, low = line.operands(3)
        columns = [halves(line, d), (low, high)]
        words = [*line.modifiers[:-1], _PACKED[type], *line.modifiers[-1:]]
    else:
        shared = operands[3:] if line.mnemonic == "selp" else ()
        columns = [halves(line, operand) for operand in operands[: len(operands) - len(shared)]]
        columns += [(predicate, predicate) for predicate in shared]
        words = [*line.modifiers, _PACKED.get(type, "b16")]
    line.modifiers.clear()
    for half in zip(*columns, strict=True):
        if half[0] != "_":
            opcode = ".".join([line.mnemonic, *words])
            translate(Line(line.builder, replace(line.statement, opcode=opcode, operands=half)))
