"""The structure of a candidate's reduction, with the reference's index for each of its terms.

Everything here is a guess, which `cover.py` then proves.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from kernlark.lang.index import Ix, Var
from kernlark.lang.term import Fold, Ite, Term
from kernlark.prove.equivalence.derivation import Scope
from kernlark.prove.index import Affine, simplify

INDEX = 48
"""The variable that stands for the reference's index in guesses. It is above those of any scope."""


@dataclass(frozen=True)
class Leaf:
    term: Term
    scope: Scope
    index: Ix
    cells: tuple[tuple[Ix, Ix], ...]
    """For each read of the reference that moves with `INDEX`: the term's cell, and the reference's."""


@dataclass(frozen=True)
class Choice:
    term: Ite
    yes: "Piece"
    no: "Piece"


@dataclass(frozen=True)
class Loop:
    term: Fold
    scope: Scope
    body: "Piece"
    places: tuple[int, ...]
    """The place values of the digits that the reference's index has."""


@dataclass(frozen=True)
class Union:
    term: Term
    pieces: tuple["Piece", ...]


Piece = Leaf | Choice | Loop | Union


def leaves(piece: Piece, loops: tuple[Loop, ...] = ()) -> Iterator[tuple[Leaf, tuple[Loop, ...]]]:
    """Each leaf, with the loops around it inside the piece."""
    match piece:
        case Leaf():
            yield piece, loops
        case Choice(_, yes, no):
            yield from leaves(yes, loops)
            yield from leaves(no, loops)
        case Loop(_, _, body):
            yield from leaves(body, (*loops, piece))
        case Union(_, pieces):
            for inner in pieces:
                yield from leaves(inner, loops)


def extent(scope: Scope, piece: Piece) -> tuple[Affine, Affine] | None:
    """The least and the greatest index of the piece, if they are evident."""
    ends = []
    for leaf, loops in leaves(piece):
        for sign in (-1, 1):
            form = Affine.of(leaf.index)
            for loop in reversed(loops):
                counter = loop.scope.depth
                last = form.coefficient(Var(counter)) * sign > 0
                form = form.substitute({counter: Affine.of(loop.term.count) - 1 if last else Affine()})
            ends.append(Affine.of(simplify(form.to_ix(), scope.ranges)))
    if not ends or any(end.terms != ends[0].terms for end in ends):
        return None
    return min(ends, key=lambda end: end.constant), max(ends, key=lambda end: end.constant)
