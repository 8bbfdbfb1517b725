"""Mutation operators. Each yields every program that one small edit of its kind can make.

They work on the text of a kernel that has one statement a line, and keep its number of lines.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from benchmarks.mutation.program import Extent, Program

Operator = Callable[[Program], Iterator[Program]]

_BARRIER = "__syncthreads();"
_COMPARISONS = {
    "<": ("<=", ">", "!="),
    ">": (">=", "<", "!="),
    ">=": (">", "<", "=="),
    "==": ("!=", "<=", ">="),
}
_OPERATORS = {
    " + ": (" - ", " * "),
    " - ": (" + ",),
    " * ": (" + ", " / "),
    " / ": (" * ", " % "),
    " % ": (" / ", " & "),
    " && ": (" || ",),
    " += ": (" -= ", " = "),
    " >>= ": (" -= ", " <<= "),
    "++": ("--",),
    "fmaxf": ("fminf",),
    "(-": ("(",),
}
_BUILTINS = {
    "threadIdx": ("blockIdx",),
    "blockIdx": ("threadIdx",),
    "blockDim": ("gridDim",),
    "gridDim": ("blockDim",),
    ".x": (".y",),
    ".y": (".x",),
    ".z": (".x",),
    ".w": (".z",),
}
_DECLARATION = re.compile(r"\b(int|float4|float\*?) (?:__restrict__ )?(\w+)((?:\[\d*\])*)")


def drop_barrier(program: Program) -> Iterator[Program]:
    return rewrite(program, re.escape(_BARRIER), lambda _: [""])


def move_barrier(program: Program) -> Iterator[Program]:
    """By up to three lines, which may take it into or out of a branch or a loop."""
    lines = program.kernel.splitlines(keepends=True)
    for here in (number for number, line in enumerate(lines) if _BARRIER in line):
        rest = lines[:here] + lines[here + 1 :]
        for there in range(max(here - 3, 1), min(here + 4, len(rest))):
            yield replace(program, kernel="".join([*rest[:there], lines[here], *rest[there:]]))


def shift_index(program: Program) -> Iterator[Program]:
    """A subscript, or the first value of an integer, is off by one."""
    index = r"(?<=\[)[^\[\]]+(?=\])|\bint \w+ = [^;]+"
    return rewrite(program, index, lambda match: [f"{match[0]} + 1", f"{match[0]} - 1"])


def flip_comparison(program: Program) -> Iterator[Program]:
    return rewrite(program, r"(?<= )(<|>|>=|==)(?= )", lambda match: _COMPARISONS[match[0]])


def swap_operator(program: Program) -> Iterator[Program]:
    return rewrite(program, "|".join(map(re.escape, _OPERATORS)), lambda match: _OPERATORS[match[0]])


def swap_operand(program: Program) -> Iterator[Program]:
    """A variable becomes another of its type that is in scope, or a built-in index becomes its sibling."""

    def same_type(use: re.Match[str]) -> list[str]:
        types = _scope(program.kernel[: program.kernel.rfind("\n", 0, use.start())])
        return [name for name, kind in types.items() if kind == types.get(use[0])]

    yield from rewrite(program, r"(?<!\.)(?<!int )\b\w+", same_type)
    yield from rewrite(program, "|".join(map(re.escape, _BUILTINS)), lambda match: _BUILTINS[match[0]])
    yield from rewrite(program, r"(\[[^\[\]]+\])(\[[^\[\]]+\])", lambda match: [match[2] + match[1]])


def change_constant(program: Program) -> Iterator[Program]:
    """A literal of the kernel, or a size that the host passes to it."""

    def floats(match: re.Match[str]) -> list[str]:
        value = float(match[1])
        return [f"{other}f" for other in (value + 1, value + 2**-7, value / 2)]

    yield from rewrite(program, r"(?<![\w.])\d+(?![\w.])", lambda match: map(str, _near(int(match[0]))))
    yield from rewrite(program, r"\b(\d+\.\d+)f", floats)
    yield from rewrite(program, "-INFINITY", lambda _: ["0.0f", "-1000.0f", "-FLT_MAX", "INFINITY"])
    for position, scalar in enumerate(program.scalars):
        for other in (scalar - 1, scalar + 1):
            scalars = (*program.scalars[:position], other, *program.scalars[position + 1 :])
            yield replace(program, scalars=scalars)


def change_grid(program: Program) -> Iterator[Program]:
    x, y, z = program.grid
    return (replace(program, grid=grid) for grid in [*_resized(program.grid), (x, y, 0), (x, 65536, z)])


def change_block(program: Program) -> Iterator[Program]:
    _, y, z = program.block
    return (replace(program, block=block) for block in [*_resized(program.block), (2048 // y, y, z)])


def change_shared(program: Program) -> Iterator[Program]:
    """The size of the dynamic shared memory, or an extent of a static array."""
    if size := program.shared:
        sizes = (size - 4, size - 1, size + 4, size // 4, 0, 64 * 1024)
        yield from (replace(program, shared=other) for other in sizes)
    for declaration in re.finditer(r"__shared__.*", program.kernel):
        for extent in re.compile(r"(?<=\[)\d+").finditer(program.kernel, *declaration.span()):
            yield from _edits(program, extent, map(str, _near(int(extent[0]))))


def drop_guard(program: Program) -> Iterator[Program]:
    """A whole condition, or one side of a conjunction."""
    yield from rewrite(program, r"if \(.*\) return;", lambda _: [""])
    yield from rewrite(program, r"(?<=if \().*(?=\) \{)|(?<== )[^=?\n]*(?= \?)", lambda _: ["true"])
    yield from rewrite(program, r"(?<=\()([^()\n]*) && ([^()\n]*)(?=\))", lambda match: match.groups())


def drop_statement(program: Program) -> Iterator[Program]:
    """An assignment that declares nothing."""
    return rewrite(program, r"(?m)^ +[\w.]+(\[.*\])? \+?= .*;$", lambda _: [""])


OPERATORS: tuple[Operator, ...] = (
    drop_barrier,
    move_barrier,
    shift_index,
    flip_comparison,
    swap_operator,
    swap_operand,
    change_constant,
    change_grid,
    change_block,
    change_shared,
    drop_guard,
    drop_statement,
)


def rewrite(
    program: Program, pattern: str, replacements: Callable[[re.Match[str]], Iterable[str]]
) -> Iterator[Program]:
    """Edits each match in the kernel's body, bar the declarations of shared arrays."""
    kernel = program.kernel
    for match in re.compile(pattern).finditer(kernel, kernel.index("\n")):
        line = kernel.splitlines()[kernel.count("\n", 0, match.start())]
        if "__shared__" not in line:
            yield from _edits(program, match, replacements(match))


def _edits(program: Program, match: re.Match[str], replacements: Iterable[str]) -> Iterator[Program]:
    before, after = program.kernel[: match.start()], program.kernel[match.end() :]
    return (replace(program, kernel=before + text + after) for text in replacements)


def _scope(code: str) -> dict[str, str]:
    """The type of each variable that is visible at the end of `code`. An array has a pointer's type."""
    blocks: list[dict[str, str]] = [{}]
    for line in code.splitlines():
        if "}" in line:
            blocks.pop()
        if "{" in line:
            blocks.append({})
        for kind, name, extents in _DECLARATION.findall(line):
            blocks[-1][name] = kind + "*" * extents.count("[")
    return {name: kind for block in blocks for name, kind in block.items()}


def _near(number: int) -> list[int]:
    return [other for other in (number - 1, number + 1, number * 2) if other >= 0]


def _resized(extent: Extent) -> list[Extent]:
    x, y, z = extent
    return [
        *((other, y, z) for other in _near(x)),
        *((x, other, z) for other in _near(y) if other),
        (y, x, z),
    ]
