"""Registers that hold a fixed address within a kernel parameter, as `__grid_constant__` gives rise to.

Such a register's own value is undefined, so only `ld.param` can make use of it.
"""

import re
from collections.abc import Hashable

from kernlark.translate.ptx.builder import Builder, Line
from kernlark.translate.ptx.control import JUMPS


def parameter_address(line: Line, name: str) -> tuple[str, int] | None:
    """The parameter, and the offset in it, that a register holds whenever a thread comes to this line."""
    builder, statements = line.builder, line.builder.entry.statements
    uses = [k for k, statement in enumerate(statements) if statement is line.statement]
    writers = [k for k in range(len(statements)) if _writes(builder, k, line.key(name))]
    if not (len(uses) == len(writers) == 1 and _always_precedes(builder, writers[0], uses[0])):
        return None
    source = Line(builder, builder.entry.statements[writers[0]])
    match source.statement.opcode, source.statement.operands:
        case "mov.b64" | "mov.u64", (own, parameter) if own == name and is_parameter(source, parameter):
            return parameter, 0
        case "add.s64", (own, base, step) if own == name and source.is_register(base):
            if not source.is_register(step) and (found := parameter_address(source, base)):
                return found[0], found[1] + source.constant(step)
    return None


def is_parameter(line: Line, name: str) -> bool:
    return not line.is_register(name) and any(own.name == name for own in line.builder.entry.parameters)


def _writes(builder: Builder, number: int, register: Hashable) -> bool:
    """Results are in the first operand, unless that is an address."""
    line = Line(builder, builder.entry.statements[number])
    first = next(iter(line.statement.operands), "")
    names = [] if first.startswith("[") else re.findall(r"[%\w$]+", first)
    return any(line.is_register(name) and line.key(name) == register for name in names)


def _always_precedes(builder: Builder, earlier: int, later: int) -> bool:
    """No thread has jumped before it comes to the earlier statement, or no jump lands between the two."""
    statements, labels = builder.entry.statements, builder.entry.labels.values()
    is_first = not any(Line(builder, statement).mnemonic in JUMPS for statement in statements[:earlier])
    is_adjacent = not any(earlier < at <= later for at in labels)
    return earlier < later and statements[earlier].guard is None and (is_first or is_adjacent)
