"""Asks Lean for the code that a program lowers to. The statement has Lean's kernel confirm the answer."""

import json
from functools import lru_cache
from typing import Any

from kernlark.deadline import Deadline
from kernlark.lang.ptx import Instruction
from kernlark.lang.syntax import Node, Symbol
from kernlark.lang.triton import Program
from kernlark.lang.words import words
from kernlark.toolchain.lean import run_lean

# The first call in a checkout may have to build the library.
_SECONDS = 3600


@lru_cache(maxsize=256)
def lower(program: Program) -> tuple[tuple[Instruction, ...], tuple[int, ...]]:
    """The instructions, and the line of TTIR that each comes from."""
    query = f'import Listing.Triton\n#eval Kernlark.Triton.Print.program "{" ".join(words(program))}"'
    nodes = {kind.lean: kind for kind in Node.__subclasses__()}
    symbols = {f"Kernlark.{kind.__name__}.{s.value}": s for kind in Symbol.__subclasses__() for s in kind}

    def decode(item: Any) -> Any:
        if not isinstance(item, list):
            return item
        if not item or not isinstance(item[0], str):
            return tuple([decode(part) for part in item])
        return symbols.get(item[0]) or nodes[item[0]](*map(decode, item[1:]))

    code, lines = decode(json.loads(run_lean(query, Deadline.after(_SECONDS))))
    return code, lines
