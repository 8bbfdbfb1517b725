"""Guesses which maxima and minima of the reference must start from a far literal of the candidate's.

Each such start is a premise, so a guess has one only where the proof is likely to need it.
"""

import math
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import islice, product

from kernlark.lang.task import Task
from kernlark.lang.term import Apply1, Apply2, Binary, Fold, Ite, Literal, Read, Term, Unary
from kernlark.options.starts import LEAST_MAGNITUDE, Start
from kernlark.options.terms import value_of
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.equivalence.literals import Literals
from kernlark.prove.equivalence.starts import largest_in
from kernlark.prove.equivalence.terms import arrays_in, operands, subterms
from kernlark.prove.equivalence.traits import TraitTable

_MOST_GUESSES = 4
_MOST_COMBINATIONS = 1 << 12


def guess_starts(task: Task, dataflow: Dataflow) -> list[tuple[Start, ...]]:
    """The likeliest guess first. With no far literal, the one guess is no start at all."""
    candidate = dict.fromkeys(part for equation in dataflow.equations for part in subterms(equation.right))
    far = {
        value_of(part): part
        for part in candidate
        if isinstance(part, Literal) and LEAST_MAGNITUDE <= abs(value_of(part)) < math.inf
    }
    # A fold in the candidate is an operation that it leaves to PyTorch.
    delegated = {(part.op, part.count) for part in candidate if isinstance(part, Fold)}
    choices: list[list[tuple[Start, ...]]] = []
    for operation, fold in _extrema(task.reference):
        starts = [start for literal in far.values() if (start := Start(operation, literal)).op == fold.op]
        needed = [
            start
            for start in starts
            if (fold.op, fold.count) not in delegated and not _is_harmless(task, fold, start)
        ]
        spare = [start for start in starts if start not in needed]
        choices.append([*[(start,) for start in needed], (), *[(start,) for start in spare]])
    ranks = islice(product(*[range(len(options)) for options in choices]), _MOST_COMBINATIONS)
    return [
        tuple([start for options, rank in zip(choices, picked, strict=True) for start in options[rank]])
        for picked in nsmallest(_MOST_GUESSES, ranks, key=sum)
    ]


def _extrema(reference: Sequence[Term]) -> Iterator[tuple[int, Fold]]:
    """The outermost maximum and minimum from an infinity, of each operation."""
    for operation, term in enumerate(reference):
        for op, start in ((Binary.MAX, -math.inf), (Binary.MIN, math.inf)):
            folds = (part for part in subterms(term) if isinstance(part, Fold) and part.op == op)
            if fold := next((fold for fold in folds if value_of(fold.start) == start), None):
                yield operation, fold


def _is_harmless(task: Task, fold: Fold, start: Start) -> bool:
    """The start cannot change the result, whatever the operands."""
    cell: Term = fold
    while isinstance(cell, Fold | Ite):
        cell = cell.body if isinstance(cell, Fold) else cell.yes
    if (
        isinstance(cell, Read)
        and cell.array < task.input_count
        and abs(start.value) >= largest_in(task.buffers[cell.array])
    ):
        return True
    if fold.op == Binary.MAX and TraitTable(Literals(()), task.input_count, task.reference)(cell).nonneg:
        return True
    array = task.input_count + start.operation
    users = [part for term in task.reference if array in arrays_in(term) for part in subterms(term)]
    return any(_shifts(user, array) or _clamps(user, array, fold.op) for user in users)


def _shifts(term: Term, array: int) -> bool:
    """As in a softmax, which any shift leaves alone."""
    match term:
        case Apply1(Unary.EXP, Apply2(Binary.SUB, _, shift)):
            return array in arrays_in(shift)
    return False


def _clamps(term: Term, array: int, op: Binary) -> bool:
    """As in a ReLU after a pooling."""
    joined = operands(op, term)
    return any(isinstance(part, Literal) for part in joined) and any(
        isinstance(part, Read) and part.array == array for part in joined
    )
