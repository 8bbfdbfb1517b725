"""The base of every tree that is printed as Lean, and the one printer."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from operator import attrgetter
from typing import Any, ClassVar, dataclass_transform


def _getter(names: tuple[str, ...]) -> Callable[[Any], tuple[Any, ...]]:
    """`attrgetter` is several times as fast, but gives a tuple only for two names or more."""
    if len(names) > 1:
        return attrgetter(*names)
    return lambda node: tuple([getattr(node, name) for name in names])


@dataclass_transform(frozen_default=True)
class Node:
    """An application of the Lean constant `lean` to the subclass's fields, in order.

    Subclasses are frozen dataclasses. Searches hash the same large trees often, so the hash is kept.
    """

    lean: ClassVar[str]
    __match_args__: ClassVar[tuple[str, ...]]
    _fields: ClassVar[Callable[[Any], tuple[Any, ...]]]

    def __init_subclass__(cls, lean: str = "") -> None:
        cls.lean = lean
        dataclass(frozen=True, eq=False)(cls)
        cls._fields = _getter(cls.__match_args__)

    def children(self) -> tuple[Any, ...]:
        return type(self)._fields(self)

    def __hash__(self) -> int:
        known: int | None = self.__dict__.get("_hash")
        if known is None:
            known = self.__dict__["_hash"] = hash((self.lean, self.children()))
        return known

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if type(other) is not type(self) or hash(self) != hash(other):
            return False
        return self.children() == other.children()

    def __reduce__(self) -> tuple[Any, ...]:
        # String hashes differ between processes, so the kept hash must not travel.
        return type(self), self.children()


class Symbol(Enum):
    """A Lean enumeration of the same name. A member's value is the name of its constructor."""


class Name(Node):
    """A Lean constant. The name is never taken from a user's text."""

    name: str


class Apply(Node):
    """A Lean function, applied. The name is never taken from a user's text."""

    function: str
    arguments: tuple[object, ...]


def to_lean(value: object) -> str:
    """Print a tree as a Lean term that can stand as an argument. A tuple is a list."""
    match value:
        case bool():
            return "true" if value else "false"
        case int() if value >= 0:
            # A raw literal needs no instance search, which is most of the cost of elaborating data.
            return f"(nat_lit {value})"
        case Symbol():
            return f"{type(value).__name__}.{value.value}"
        case tuple():
            return "[" + ", ".join([to_lean(item) for item in value]) + "]"
        case Name(name):
            return name
        case Apply(function, arguments):
            return _application(function, arguments)
        case Node():
            return _application(value.lean, value.children())
    raise TypeError(f"{value!r} has no Lean form")


def _application(function: str, arguments: tuple[object, ...]) -> str:
    if not arguments:
        return function
    return "(" + " ".join([function, *[to_lean(argument) for argument in arguments]]) + ")"


def comment(text: str) -> str:
    """A Lean line comment that no text can break out of."""
    return "-- " + "".join(character if " " <= character <= "~" else "?" for character in text)
