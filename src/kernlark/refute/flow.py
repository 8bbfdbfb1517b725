"""The dataflow of safe launches as plain definitions, which a replay evaluates with no threads to run.

By `Task.ReducesTo`, the machine ends with the values of any solution of the equations. These are one.
"""

from collections import defaultdict
from functools import cache

from kernlark.lang.goal import Equation
from kernlark.lang.index import Add, Le, Num, Sub, Var
from kernlark.lang.task import Task
from kernlark.lang.term import Apply2, Binary, Comparison, Fold, Ite, Read, Select, Term, Undefined
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.equivalence.terms import (
    UNITS,
    arrays_in,
    first_variables,
    instantiate,
    parts,
    weaken,
    with_parts,
)
from kernlark.refute.requests import Flow


def flow_of(task: Task, dataflow: Dataflow) -> Flow | None:
    """None if some equation defines no array, and so would need a proof."""
    split = len(dataflow.equations) - len(task.results)
    equations: dict[int, list[Equation]] = defaultdict(list)
    for equation in dataflow.equations[:split]:
        if not isinstance(equation.left, Read):
            return None
        equations[equation.left.array].append(equation)
    if not all(_defines(array, own) for array, own in equations.items()):
        return None
    first, definitions = task.input_count + len(task.reference), _Definitions(equations)
    return Flow(
        tuple(definitions.of(array) for array in range(first, max(equations, default=0) + 1)),
        tuple(equation.right for equation in dataflow.equations[split:]),
    )


def _defines(array: int, equations: list[Equation]) -> bool:
    """One equation for every cell, or one for the start of a loop and one for each next turn."""
    depth = equations[0].variables
    outer = first_variables(depth)
    indices = [equation.left.indices for equation in equations if isinstance(equation.left, Read)]
    return indices in ([outer], [(*outer, Num(0)), (*outer, Add(Var(depth), Num(1)))])


class _Definitions:
    def __init__(self, equations: dict[int, list[Equation]]) -> None:
        self._equations = dict(equations)
        self._known: dict[int, Term] = {}
        self._open: set[int] = set()
        self._readers: dict[int, set[int]] = defaultdict(set)
        for array, own in equations.items():
            for read in {read for equation in own for read in arrays_in(equation.right)}:
                self._readers[read].add(array)

    def of(self, array: int) -> Term:
        if array not in self._known:
            self._open.add(array)
            match self._equations.get(array):
                case [equation]:
                    self._known[array] = equation.right
                case [start, turn]:
                    self._known[array] = self._carried(array, start.variables, start.right, turn.right)
                case _:
                    self._known[array] = Undefined()
            self._open.remove(array)
        return self._known[array]

    def _carried(self, array: int, depth: int, start: Term, turn: Term) -> Term:
        """A running sum, maximum or minimum becomes a fold, whose like terms a replay takes together."""
        start, outer, counter = weaken(start, depth), first_variables(depth), Var(depth)
        for op in UNITS:
            body = self._operand(op, Read(array, (*outer, counter)), turn)
            if body is not None and array not in arrays_in(body):
                return Fold(op, start, counter, instantiate(body, depth + 2, (*outer, Var(depth + 1))))
        previous = instantiate(turn, depth + 1, (*outer, Sub(counter, Num(1))))
        return Ite(Le(counter, Num(0)), start, previous)

    def _operand(self, op: Binary, own: Read, turn: Term) -> Term | None:
        """The `x` for which `turn` is `op(own, x)`."""
        dependents = self._dependents(own.array)
        entered: set[int] = set()

        @cache
        def without(term: Term) -> Term | None:
            if term == own:
                return UNITS[op]
            if dependents.isdisjoint(arrays_in(term)):
                return None
            match term:
                case Read(array, indices) if array not in self._open and array not in entered:
                    entered.add(array)
                    rest = without(instantiate(self.of(array), len(own.indices), indices))
                    entered.remove(array)
                    return rest
                case Select(comparison, a, b, yes, no) if comparison != Comparison.EQ and {a, b} == {yes, no}:
                    return without(Apply2(Binary.MAX if yes == b else Binary.MIN, a, b))
                case Apply2(inner, a, b) if inner == op or (op, inner) == (Binary.ADD, Binary.SUB):
                    if (rest := without(a)) is not None:
                        return Apply2(inner, rest, b)
                    if inner == op and (rest := without(b)) is not None:
                        return Apply2(op, a, rest)
                case Fold(inner, start, count, body) if inner == op and (rest := without(start)) is not None:
                    return Fold(op, rest, count, body)
                case Ite(_, yes, no) | Select(_, _, _, yes, no):
                    if (first := without(yes)) is not None and (second := without(no)) is not None:
                        return with_parts(term, (*parts(term)[:-2], first, second))
            return None

        return without(turn)

    def _dependents(self, array: int) -> set[int]:
        """The array, and those that read it, however indirectly."""
        found, pending = {array}, [array]
        while pending:
            fresh = self._readers[pending.pop()] - found
            found |= fresh
            pending += fresh
        return found
