"""Names each theorem of an exported proof by its content, so that an earlier run's check of it can stand."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kernlark.certificate.statement import step_namespace
from kernlark.reuse.keys import theorem_key
from kernlark.reuse.store import Store

# Which fields of a line of `Acceptance/Parse.lean` are numbers of terms.
_SUBTERMS = {"app": (1, 2), "fun": (1, 2), "forall": (1, 2), "let": (1, 2, 3), "projection": (3,)}


@dataclass(frozen=True)
class Theorem:
    """`line` counts from 0."""

    step: int
    line: int
    key: str


@dataclass
class Earlier:
    """What earlier runs have checked of the theorems about these steps."""

    store: Store
    steps: Sequence[int]
    _new: list[Theorem] = field(default_factory=list)
    _known: list[Theorem] = field(default_factory=list)

    def known_lines(self, statement: Path, proof: Path, modules: Sequence[str]) -> list[int]:
        """Takes the two exports, and the library's modules that are loaded."""
        for theorem in theorems_in(statement, proof, modules, self.steps):
            (self._known if self.store.get(theorem.key) is True else self._new).append(theorem)
        return [theorem.line for theorem in self._known]

    def unchanged_steps(self) -> list[int]:
        return sorted({theorem.step for theorem in self._known} - {theorem.step for theorem in self._new})

    def keep_new(self) -> None:
        """Once the whole proof is accepted."""
        for theorem in self._new:
            self.store.put(theorem.key, True)


def theorems_in(statement: Path, proof: Path, modules: Sequence[str], wanted: Iterable[int]) -> list[Theorem]:
    """Those about the `wanted` steps. Two have one key only if they are the same once every name from outside
    the library is replaced by what it stands for.
    """
    steps: dict[object, int] = {("Kernlark", step_namespace(number)): number for number in wanted}
    declared: dict[str, bytes] = {}
    for _ in _declarations(statement, declared):
        pass
    return [
        Theorem(step, line, theorem_key(digest.hex(), modules))
        for line, kind, name, digest in _declarations(proof, declared)
        if kind == "theorem" and (step := steps.get(tuple(name[:2]))) is not None
    ]


def _declarations(export: Path, declared: dict[str, bytes]) -> Iterator[tuple[int, str, list[object], bytes]]:
    terms: list[bytes] = []
    with export.open(encoding="utf-8", newline="\n") as lines:
        for number, line in enumerate(lines):
            kind, *_ = fields = json.loads(line, parse_int=str.encode)  # `int` refuses very long numbers
            if kind not in ("theorem", "definition", "axiom", "other"):
                terms.append(_term(fields, terms, declared))
                continue
            _, name, *rest = fields
            # The kernel refuses the other two kinds, and checks every definition in every run.
            if kind == "definition" and not rest[0]:
                digest = terms[int(rest[2])]
            else:
                digest = _hashed(repr((kind, rest[:1])).encode(), *(terms[int(part)] for part in rest[1:3]))
            declared[repr(name)] = digest
            yield number, kind, name, digest


def _term(fields: list[Any], terms: list[bytes], declared: Mapping[str, bytes]) -> bytes:
    if fields[0] == "constant" and (meaning := declared.get(repr(fields[1]))):
        return _hashed(b"instance", meaning, repr(fields[2]).encode()) if fields[2] else meaning
    subterms = _SUBTERMS.get(fields[0], ())
    own = [each for position, each in enumerate(fields) if position not in subterms]
    return _hashed(repr(own).encode(), *(terms[int(fields[position])] for position in subterms))


def _hashed(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()
