"""Guesses the format of what each register holds, from the instructions that use it."""

import networkx as nx

from kernlark.lang import ptx
from kernlark.lang.term import Format

INTEGER_FORMATS = {8: Format.U8, 32: Format.I32, 64: Format.I64}


def guess_formats(code: tuple[ptx.Instruction, ...]) -> dict[int, Format]:
    """Moves and selects join registers into groups. Use as a float outweighs use as an integer."""
    groups: nx.utils.UnionFind[int] = nx.utils.UnionFind()
    uses: list[tuple[int, Format]] = []
    for instruction in code:
        if isinstance(instruction, ptx.Contract):
            held = [instruction.start] if isinstance(instruction.start, ptx.Register) else []
            totals = (instruction.register, *(start.number for start in held))
            uses += [(total, instruction.rounding.format) for total in totals]
        if not isinstance(instruction, ptx.Assign):
            continue
        operation, result = instruction.operation, instruction.register
        read = [part.number for part in operation.children() if isinstance(part, ptx.Register)]
        match operation:
            case ptx.Move():
                groups.union(result, *read)
            case ptx.SelectValue(_, yes, no):
                groups.union(result, *(arm.number for arm in (yes, no) if isinstance(arm, ptx.Register)))
            case _:
                operands, written = _formats(operation)
                uses += [(register, operands) for register in read if operands]
                uses += [(result, written)] if written else []
    uses.sort(key=lambda use: not use[1].is_integer)
    formats = {groups[register]: format for register, format in uses}
    return {register: formats[groups[register]] for register in list(groups) if groups[register] in formats}


def _formats(operation: ptx.Operation) -> tuple[Format | None, Format | None]:
    """Those of the operands and of the result."""
    match operation:
        case ptx.Integer(_, type, bits):
            return INTEGER_FORMATS.get(type.bits), INTEGER_FORMATS.get(bits)
        case ptx.CompareIntegers(_, _, type):
            return INTEGER_FORMATS.get(type.bits), None
        case ptx.CompareFloats(_, _, format):
            return format, None
        case ptx.OfInteger(type, rounding):
            return INTEGER_FORMATS.get(type.bits), rounding.format
        case ptx.FloatUnary(_, source, rounding):
            return source, rounding.format
        case ptx.FloatBinary(_, rounding) | ptx.FusedMultiplyAdd(rounding):
            return rounding.format, rounding.format
    return None, None
