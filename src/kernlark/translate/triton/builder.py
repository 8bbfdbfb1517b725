"""What the translation of one operation works with: its operands, its words and the statements so far."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import Immediate, IntType, Move, Operand, Operation, Register, Rounding
from kernlark.lang.term import Format
from kernlark.lang.triton import Broadcast, Line, Pointwise, Rearrange, Rearrangement, Shape, Statement
from kernlark.translate.triton.parse import NAME, TYPE, Op

FLOATS = {format.value: format for format in Format if not format.is_integer}
BYTES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8} | {name: f.bytes for name, f in FLOATS.items()}
TRUE = Immediate(1)

_ATTRIBUTES = re.compile(r"\{([^{}]*)\}")
_ATTRIBUTE = re.compile(r'\s*([\w.]+)(?: = ((?:"[^"]*"|<[^<>]*>|[^,])*))?,?')


@dataclass(frozen=True)
class Tensor:
    """`element` is a type of TTIR, such as `f32`. A `shuffled` tensor's elements are in no known order."""

    operand: Operand
    shape: Shape
    element: str
    shuffled: bool = False


class Builder:
    """The statements of one kernel. The loads that define the tensors `alone` get that hint."""

    def __init__(self, functions: Mapping[str, Op], forget_values: bool, alone: frozenset[int]) -> None:
        self.functions, self.forget_values, self.alone = functions, forget_values, alone
        self.names: dict[str, Tensor] = {}
        self.statements: list[Statement] = []
        self.numbers = itertools.count()
        self.operations = 0

    @contextmanager
    def apart(self) -> Iterator[list[Statement]]:
        """Gathers the statements of a region."""
        outer, self.statements = self.statements, []
        try:
            yield self.statements
        finally:
            self.statements = outer

    def emit(self, statement: Statement) -> None:
        self.statements.append(statement)

    def fresh(self, shape: Shape, element: str) -> Tensor:
        """It is undefined until a statement sets it."""
        return Tensor(Register(next(self.numbers)), shape, element)

    def define(self, shape: Shape, element: str, statement: Callable[[int], Statement]) -> Tensor:
        number = next(self.numbers)
        self.emit(statement(number))
        return Tensor(Register(number), shape, element)

    def compute(self, like: Tensor, operation: Operation, element: str | None = None) -> Tensor:
        return self.define(like.shape, element or like.element, lambda target: Pointwise(target, operation))

    def rearrange(self, source: Tensor, shape: Shape, how: Rearrangement) -> Tensor:
        if not isinstance(source.operand, Register):
            return replace(source, shape=shape)
        return self.define(shape, source.element, lambda target: Rearrange(target, source.operand, how))

    def broadcast(self, source: Tensor, shape: Shape) -> Tensor:
        return self.rearrange(source, shape, Broadcast(source.shape, shape))

    def assign(self, variables: Sequence[Tensor], values: Sequence[Tensor]) -> None:
        """All at once: a value may be another of the variables."""
        copies = [self.compute(value, Move(value.operand)) for value in values]
        for variable, copy in zip(variables, copies, strict=True):
            assert isinstance(variable.operand, Register)
            self.emit(Pointwise(variable.operand.number, Move(copy.operand)))


class Step:
    """One operation. Its translator must take every word and attribute: one left over is unsupported."""

    def __init__(self, builder: Builder, op: Op) -> None:
        self.builder, self.op = builder, op
        listed = ",".join(_ATTRIBUTES.findall(op.text))
        self.attributes: dict[str, str] = dict(_ATTRIBUTE.findall(listed))
        head, _, self.signature = _ATTRIBUTES.sub("", op.text).partition(" : ")
        self.head = head
        self.words: list[str] = re.findall(r"[\w.@^$+-]+", re.sub(NAME, " ", head))

    def unsupported(self, why: str = "") -> UnsupportedError:
        message = f"the Triton operation {self.op.name} is not supported"
        return UnsupportedError(f"{message} {why}".strip(), self.op.location)

    @contextmanager
    def translating(self) -> Iterator[None]:
        with self.builder.apart() as statements:
            yield
            if left := [*self.words, *self.attributes]:
                raise self.unsupported(f"with {left[0]}")
        if statements:
            self.builder.emit(Line(self.op.line, tuple(statements)))

    def take(self, *choices: str) -> str | None:
        chosen = next((word for word in self.words if word in choices), None)
        if chosen is not None:
            self.words.remove(chosen)
        return chosen

    def require(self, *choices: str) -> str:
        if (chosen := self.take(*choices)) is None:
            raise self.unsupported(f"with {' '.join(self.words)}")
        return chosen

    def ignore(self, *names: str) -> None:
        """Settings that change only speed. Some are printed as `name = value` among the words."""
        for name in names:
            self.attributes.pop(name, None)
            if name in self.words:
                del self.words[self.words.index(name) : self.words.index(name) + 2]

    def number(self, attribute: str) -> int:
        return int(self.attributes.pop(attribute).partition(" ")[0])

    def operands(self, text: str | None = None, *, may_be_shuffled: bool = False) -> list[Tensor]:
        tensors = [self.builder.names[name] for name in re.findall(NAME, self.head if text is None else text)]
        if not may_be_shuffled and any(tensor.shuffled for tensor in tensors):
            raise self.unsupported("on a reshaped tensor whose elements may be reordered")
        return tensors

    def types(self, text: str) -> list[tuple[Shape, str]]:
        found = [(list(map(int, sizes.split("x")[:-1])), name) for sizes, name in re.findall(TYPE, text)]
        for sizes, name in found:
            if any(size.bit_count() != 1 for size in sizes) or pointee(name) not in BYTES:
                raise self.unsupported(f"on {'x'.join(map(str, [*sizes, name]))}")
        return [(tuple(size.bit_length() - 1 for size in sizes), name) for sizes, name in found]

    def result_type(self) -> tuple[Shape, str]:
        return self.types(self.signature)[-1]

    def give(self, *results: Tensor) -> None:
        self.builder.names.update(zip(self.op.results, results, strict=True))

    def integer(self, tensor: Tensor, signed: bool = True) -> IntType:
        if tensor.element not in ("i8", "i16", "i32", "i64"):
            raise self.unsupported(f"on {tensor.element}")
        return IntType(int(tensor.element[1:]), signed)

    def rounding(self, element: str, approximate: bool = False) -> Rounding:
        if element not in FLOATS:
            raise self.unsupported(f"on {element}")
        return Rounding(FLOATS[element], approximate, False)


def pointee(element: str) -> str:
    return element.removeprefix("!tt.ptr<").removesuffix(">")


Translator = Callable[[Step], None]
