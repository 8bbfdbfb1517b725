"""`--set`: other values for a file's top-level constants."""

import ast
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from kernlark.capture import Source
from kernlark.errors import InputError

Size = int | float | tuple["Size", ...]
Sizes = tuple[tuple[str, Size], ...]

_MOST_SHAPES = 1000


def parse_setting(text: str) -> tuple[str, list[Size]]:
    """`NAME=V1,V2`, where a value is a number or a tuple in brackets."""
    name, _, values = text.partition("=")
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = ast.literal_eval(f"[{values}]")
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        parsed = None
    if not parsed or not isinstance(parsed, list):
        raise InputError(f"--set cannot read {text!r}: write it like N=64 or N=64,100 or shape=(3,3),(5,5)")
    return name.strip(), parsed


def as_size(name: object, value: object) -> Size:
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f"--set needs the name of a constant, not {name!r}")
    if isinstance(value, list | tuple):
        return tuple(as_size(name, item) for item in value)
    if type(value) not in (bool, int, float) or not isinstance(value, int | float) or not abs(value) < 2**63:
        raise InputError(f"--set {name} needs numbers or tuples of numbers, not {value!r:.40}")
    return value


def shapes(sizes: Mapping[str, object]) -> list[Sizes]:
    """Each choice of one value for every name. A list holds several values, and anything else is one."""
    if not isinstance(sizes, Mapping):
        raise InputError("sizes must map the names of constants to values")
    choices, count = [], 1
    for name, given in sizes.items():
        values = dict.fromkeys(
            as_size(name, value) for value in (given if isinstance(given, list) else [given])
        )
        choices.append([(name, value) for value in values])
        count *= len(values)
    if not 0 < count <= _MOST_SHAPES:
        raise InputError(f"--set gives {count} shapes, but it must give from 1 to {_MOST_SHAPES}")
    return list(product(*choices))


def spelled(sizes: Sizes) -> list[str]:
    return [f"{name}={value!r}".replace(" ", "") for name, value in sizes]


def require_constants(problem: Source, sizes: Sizes) -> None:
    assignments = _assignments(problem) if sizes else None
    if assignments is None:
        return
    known = dict.fromkeys(name for _, names in assignments for name in names)
    for name, _ in sizes:
        if name not in known:
            constants = ", ".join(known) or "none"
            raise InputError(
                f"--set names {name}, but the top-level constants of {problem.name} are {constants}"
            )


def with_sizes(source: Source, sizes: Sizes) -> Source:
    """Sets each constant again on the line that assigns it, so later ones follow and no line moves."""
    lines = [line.encode() for line in source.text.split("\n")]
    for statement, names in reversed((sizes and _assignments(source)) or []):
        overrides = "".join(f"; {name} = {value!r}" for name, value in sizes if name in names)
        row, column = (statement.end_lineno or 0) - 1, statement.end_col_offset
        lines[row] = lines[row][:column] + overrides.encode() + lines[row][column:]
    return replace(source, text=b"\n".join(lines).decode())


def size_departures(sources: Sequence[Source], sizes: Sizes) -> Iterator[str]:
    for name, value in sizes:
        files = [s.name for s in sources if any(name in names for _, names in _assignments(s) or [])]
        yield f"--set: {name} is {value!r} in {' and '.join(dict.fromkeys(files))}"


def _assignments(source: Source) -> list[tuple[ast.stmt, list[str]]] | None:
    """None if the file is not Python, which capture goes on to report with its line."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(source.text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    found: list[tuple[ast.stmt, list[str]]] = []
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            nodes = [node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
            found.append((statement, [node.id for node in nodes if isinstance(node.ctx, ast.Store)]))
    return found
