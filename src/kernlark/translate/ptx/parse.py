"""The syntax of one PTX entry. Nothing here knows what an instruction means."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kernlark import limits
from kernlark.capture.device.kernel import without_comments
from kernlark.capture.trace import PtxModule
from kernlark.errors import Location, UnsupportedError
from kernlark.lang.ptx import Space

# Code may follow a `.loc` on its line.
_LOC = r"\.loc(?:\s+\d+){3}(?:,\s*function_name\s+[\w$]+(?:\s*\+\s*\d+)?,\s*inlined_at(?:\s+\d+){3})?"
_BODY_ITEM = re.compile(rf"\s*({_LOC}|[{{}}]|[\w$]+\s*:(?!:)|[^;]*;)")
_INSTRUCTION = re.compile(r"(?:@(!?)\s*([%\w$]+)\s+)?([a-z][\w.:]*)\s*(.*)")
_OPERAND = re.compile(r"(?:\{[^}]*\}|[^,])+")
_POSITION = re.compile(r"(?:\.loc|inlined_at)\s+(\d+)\s+(\d+)\s+(\d+)")
_PARAMETER = re.compile(r"\.param(?: \.align \d+)? \.[bsuf](\d+)(?: \.ptr.*)? ([\w$]+)(?:\[(\d+)\])?")
_REGISTERS = re.compile(r"\.reg ?\.(?:pred|b?[bsuf](\d+)(x2)?) ([%\w$<>, ]+)")
_ARRAY = re.compile(
    r"(?:\.(?:extern|visible|weak) )*\.(shared|local)(?: \.align (\d+))? \.[bsuf](\d+) ([\w$]+)(?:\[(\d*)\])?"
)
_CONSTANT = re.compile(
    r"(?:\.visible )?\.const \.align (\d+) \.[bsuf](\d+) ([\w$]+)(?:\[(\d+)\])? = "
    r"\{?((?:(?:0[fd][\dA-F]+|-?[1-9]\d*|0)(?:, |(?=\}?$)))+)\}?"
)
# What nvcc declares to pass the arguments and the result of a call.
_CALL_PARAMETER = re.compile(r"\.param(?: \.align \d+)? \.b\d+ (?:param|retval)\d+(?:\[\d+\])?")


@dataclass(frozen=True)
class Array:
    """The size is in bytes. It is `None` for an `extern` shared array, which the launch sizes.

    A `__constant__` variable is a local array with a `content`.
    """

    name: str
    space: Space
    alignment: int
    size: int | None
    content: bytes | None = None


@dataclass(frozen=True)
class Parameter:
    name: str
    size: int


@dataclass(frozen=True, eq=False)
class Declaration:
    """Registers called `name`, or `name0` up to `name{count - 1}`. Two are equal only if they are one."""

    name: str
    count: int | None
    bits: int

    def declares(self, register: str) -> bool:
        if self.count is None:
            return register == self.name
        number = re.fullmatch(re.escape(self.name) + r"(0|[1-9]\d*)", register)
        return number is not None and int(number[1]) < self.count


@dataclass(frozen=True)
class Guard:
    predicate: str
    sense: bool


@dataclass(frozen=True)
class Statement:
    """`scope` holds the register declarations in sight, the innermost last."""

    text: str
    guard: Guard | None
    opcode: str
    operands: tuple[str, ...]
    scope: tuple[Declaration, ...]
    location: Location | None


@dataclass(frozen=True)
class Entry:
    """A label's value is the number of the statement that follows it."""

    parameters: tuple[Parameter, ...]
    directives: dict[str, tuple[int, ...]]
    arrays: tuple[Array, ...]
    statements: tuple[Statement, ...]
    labels: dict[str, int]


def parse_entry(module: PtxModule, name: str) -> Entry:
    text = without_comments(module.text)
    header = re.search(rf"\.entry\s+{re.escape(name)}\s*\(([^)]*)\)([^{{;]*)\{{", text)
    if header is None or not re.search(r"\.address_size\s+64\b", text):
        raise UnsupportedError(f"the PTX has no 64-bit entry called {name}")

    body = _Body(module)
    for line, item in _body_items(text, header.end()):
        body.read(item, line)
    return Entry(
        parameters=tuple(_parameter(_squeeze(item)) for item in header[1].split(",") if item.strip()),
        directives={
            directive: tuple(int(number) for number in re.findall(r"\d+", numbers))
            for directive, numbers in re.findall(r"\.(\w+)([^.]*)", header[2])
        },
        arrays=(*_module_arrays(text, body), *body.arrays),
        statements=tuple(body.statements),
        labels=body.labels,
    )


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _body_items(text: str, position: int) -> Iterator[tuple[int, str]]:
    depth, line, counted = 1, 1, 0
    while item := _BODY_ITEM.match(text, position):
        position = item.end()
        line, counted = line + text.count("\n", counted, item.start(1)), item.start(1)
        depth += {"{": 1, "}": -1}.get(item[1], 0)
        if depth == 0:
            return
        yield line, _squeeze(item[1].removesuffix(";"))
    raise UnsupportedError("the PTX ends inside a kernel")


def _parameter(text: str) -> Parameter:
    parts = _PARAMETER.fullmatch(text)
    if parts is None:
        raise UnsupportedError(f"the kernel parameter `{text}` is not supported")
    bits, name, count = parts.groups()
    return Parameter(name, int(bits) // 8 * int(count or 1))


def _array(parts: re.Match[str]) -> Array:
    space, alignment, bits, name, count = parts.groups()
    size = None if count == "" else int(bits) // 8 * int(count or 1)
    return Array(name, Space(space), int(alignment or int(bits) // 8), size)


def _outside(text: str) -> str:
    """The text without the bodies of functions. Braces after `=` hold an initialiser."""
    kept, depth = [], 0
    for piece in re.findall(r"=[^;]*|[{}]|[^{}=]+", text):
        depth += {"{": 1, "}": -1}.get(piece, 0)
        if depth == 0:
            kept.append("\n" if piece == "}" else piece)
    return "".join(kept)


def _module_arrays(text: str, body: "_Body") -> list[Array]:
    """The arrays that the entry mentions but does not declare."""
    mentioned = {word for statement in body.statements for word in re.findall(r"[%\w$]+", statement.text)}
    mentioned -= {array.name for array in body.arrays}
    lines = [_squeeze(line) for line in re.findall(r"(?m)(?:^|(?<=;))[ \t]*(\.[^;\n]*);", _outside(text))]
    arrays = [_array(parts) for parts in map(_ARRAY.fullmatch, lines) if parts]
    arrays += [_constant(parts) for parts in map(_CONSTANT.fullmatch, lines) if parts]
    return [array for array in arrays if array.name in mentioned]


def _constant(parts: re.Match[str]) -> Array:
    """Elements after the last one given are zero."""
    alignment, bits, name, count, elements = parts.groups()
    width = int(bits) // 8
    numbers = (int(text[2:], 16) if text[:2] in ("0f", "0d") else int(text) for text in elements.split(", "))
    content = b"".join((number % 256**width).to_bytes(width, "little") for number in numbers)
    size = width * int(count or 1)
    limits.require_within(limits.CONSTANT_BYTES, size, "bytes", name)
    return Array(name, Space.LOCAL, int(alignment), size, content.ljust(size, b"\0"))


class _Body:
    """Collects the items between an entry's braces."""

    def __init__(self, module: PtxModule) -> None:
        self.arrays: list[Array] = []
        self.statements: list[Statement] = []
        self.labels: dict[str, int] = {}
        self._module = module
        self._scopes: list[tuple[Declaration, ...]] = [()]
        self._location: Location | None = None
        self._known_positions: dict[tuple[str, ...], Location | None] = {}

    def read(self, item: str, line: int) -> None:
        if self._module.build == "given":
            self._location = Location(self._module.files[0].name, line)
        if item == "{":
            self._scopes.append(self._scopes[-1])
        elif item == "}":
            self._scopes.pop()
        elif re.fullmatch(_LOC, item):
            self._move_to(_POSITION.findall(item))
        elif item.endswith(":") and item[:-1].strip() not in self.labels:
            self.labels[item[:-1].strip()] = len(self.statements)
        elif parts := _REGISTERS.fullmatch(item):
            for name, count in re.findall(r"([%\w$]+)(?:<(\d+)>)?", parts[3]):
                bits = int(parts[1] or 1) * (2 if parts[2] else 1)
                self._scopes[-1] += (Declaration(name, int(count) if count else None, bits),)
        elif (parts := _ARRAY.fullmatch(item)) and len(self._scopes) == 1:
            self.arrays.append(_array(parts))
        elif not item.endswith(":") and (parts := _INSTRUCTION.fullmatch(item)):
            negation, predicate, opcode, rest = parts.groups()
            guard = Guard(predicate, not negation) if predicate else None
            operands = tuple(operand.replace(" ", "") for operand in _OPERAND.findall(rest))
            self.statements.append(Statement(item, guard, opcode, operands, self._scopes[-1], self._location))
            count = len(self.statements)
            limits.require_within(limits.INSTRUCTIONS, count, "instructions", "a kernel", self._location)
        elif item != ".pragma" and not _CALL_PARAMETER.fullmatch(item):
            raise UnsupportedError(f"the PTX statement `{item}` is not supported", self._location)

    def _move_to(self, positions: list[tuple[str, ...]]) -> None:
        """Follow a `.loc`: its own position and, for inlined code, the position of the call."""
        locations = [self._user_line(at) or self._known_positions.get(at) for at in positions[1:]]
        location = self._user_line(positions[0]) or next(iter(locations), None)
        self._known_positions[positions[0]] = location
        self._location = location or self._location

    def _user_line(self, position: tuple[str, ...]) -> Location | None:
        file, line = int(position[0]), int(position[1])
        lines = self._module.lines
        for included in self._module.files:
            if included.number == file and line > 0:
                return Location(included.name, line)
        return lines[line - 1] if file == self._module.file and 1 <= line <= len(lines) else None
