"""Trees as runs of words, for the Lean programs that read them."""

import struct
from collections.abc import Iterator

from kernlark.lang.syntax import Node, Symbol


def words(tree: object) -> Iterator[str]:
    """A tree as `Replay/Decode.lean` reads it."""
    pending = [tree]
    while pending:
        match item := pending.pop():
            case bool():
                yield "true" if item else "false"
            case int():
                yield str(item)
            case float():
                yield str(int.from_bytes(struct.pack("<d", item), "little"))
            case Symbol():
                yield item.value
            case tuple():
                yield str(len(item))
                pending += reversed(item)
            case Node():
                yield item.lean.rpartition(".")[2]
                pending += reversed(item.children())
            case _:
                raise TypeError(f"{item!r} has no form in words")
