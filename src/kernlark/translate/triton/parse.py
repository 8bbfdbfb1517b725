"""Reads TTIR as Triton prints it: one operation to a line, with regions between lines of braces."""

import re
from dataclasses import dataclass, field

from kernlark import limits
from kernlark.errors import Location, UnsupportedError

NAME = r"%[\w$.-]+(?:#\d+)?"
TYPE = r"(?:tensor<((?:\d+x)+)|(?<![\w<]))(!tt\.ptr<\w+>|i\d+|b?f\d\w*)"
_OPERATION = re.compile(r'(?:(%[^=]*) = )?"?([a-z_]+(?:\.\w+)*)"?(.*)')


@dataclass
class Block:
    label: str
    parameters: list[str]
    operations: list["Op"] = field(default_factory=list)


@dataclass
class Op:
    """`text` is what follows the name, and what follows its regions. `line` counts from 1."""

    results: list[str]
    name: str
    text: str
    line: int
    location: Location | None
    regions: list[list[Block]] = field(default_factory=list)


def parse(text: str, locations: tuple[Location | None, ...]) -> list[Op]:
    """The module's functions."""
    root = Op([], "", "", 0, None, [[Block("", [])]])
    open_ops = [root]
    for number, (raw, location) in enumerate(zip(text.split("\n"), locations, strict=True), 1):
        line, owner = raw.strip(), open_ops[-1]
        opens = line.endswith("{")
        line = line.removesuffix("{")
        if line.startswith("^"):
            label = re.split(r"[(:]", line)[0]
            block, region = Block(label, re.findall(NAME, line)), owner.regions[-1]
            region[:] = [*region, block] if region[-1].operations else [block]
            continue
        if line.startswith("}") and owner is not root:
            op = open_ops.pop()
            op.text += "" if opens else line[1:]
            op.location = op.location or location
        elif parts := _OPERATION.fullmatch(line):
            op = Op(_results(parts[1] or ""), parts[2], parts[3], number, location)
            owner.regions[-1][-1].operations.append(op)
        else:
            raise UnsupportedError(f"this line of Triton's IR is not supported: {line[:80]}", location)
        if opens:
            op.regions.append([Block("", [])])
            open_ops.append(op)
            depth = sum(outer.name in ("scf.for", "scf.while") for outer in open_ops)
            limits.require_within(limits.LOOP_NESTING, depth, "nested loops", "a kernel", location)
    match root.regions[0][0].operations:
        case [Op(name="module", regions=[[body]])] if len(open_ops) == 1:
            return body.operations
    raise UnsupportedError("Triton's IR is not one module")


def _results(text: str) -> list[str]:
    """`%a:2` defines `%a#0` and `%a#1`."""
    names = []
    for name, count in re.findall(rf"({NAME})(?::(\d+))?", text):
        names += [f"{name}#{k}" for k in range(int(count))] if count else [name]
    return names
