"""Finds running maxima, and the places where a kernel's terms spell out their next values."""

from collections.abc import Iterator
from dataclasses import dataclass

from kernlark.lang.index import Ix
from kernlark.lang.term import Fold, Read, Term
from kernlark.prove.equivalence.terms import first_variables, instantiate, parts


@dataclass(frozen=True)
class Peak:
    """The array `latest` has the definition `term`, which is what a turn gives to the array `running`."""

    running: int
    latest: int
    term: Term
    arity: int

    def indices(self, depth: int, instance: Term) -> tuple[Ix, ...] | None:
        """The cell of `latest` that this term spells out, if there is one."""
        for own, other in _reads_alike(self.term, instance):
            if own.indices[: self.arity] == first_variables(self.arity):
                cell = other.indices[: self.arity]
                return cell if instantiate(self.term, depth, cell) == instance else None
        return None


def _reads_alike(term: Term, other: Term) -> Iterator[tuple[Read, Read]]:
    if isinstance(term, Read) and isinstance(other, Read):
        if term.array == other.array:
            yield term, other
    elif type(term) is type(other):
        pairs = list(zip(parts(term), parts(other), strict=True))
        for pair in pairs[:1] if isinstance(term, Fold) else pairs:
            yield from _reads_alike(*pair)
