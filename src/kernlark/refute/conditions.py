"""Cells on both sides of each condition on indices, since a branch may be wrong for one cell in a billion."""

from collections.abc import Iterator, Sequence
from itertools import islice

from kernlark.deadline import Deadline
from kernlark.lang.index import Cond, Eq, Not, Var, number
from kernlark.lang.task import LaunchStep, Task
from kernlark.lang.term import Apply1, Apply2, Ite, Select, Term
from kernlark.prove.index import evaluate, satisfy
from kernlark.prove.plan import BLOCK_VARIABLES, THREAD_VARIABLES, LaunchPlan
from kernlark.prove.reduction import Reduction
from kernlark.prove.safety.sites import Site
from kernlark.refute.knowledge import Write, stores_to
from kernlark.refute.requests import Probe

_MOST_CASES = 64
_MOST_STORES = 8


def telling_probes(
    task: Task, reduction: Reduction, results: Sequence[int], deadline: Deadline
) -> list[Probe]:
    """A result counts its cells in the order of memory, so a cell's number is usually its position."""
    cases = {
        (equation.variables, facts): None
        for equation in reversed(reduction.dataflow.equations)
        for facts in islice(_cases(equation.right, equation.facts), _MOST_CASES)
    }
    stores = {result: _stores(task, reduction, task.results[result].buffer) for result in results}
    probes = []
    for variables, facts in islice(cases, _MOST_CASES):
        deadline.remaining()
        if (values := satisfy(facts)) is None:
            continue
        point = (*values, *[0] * variables)[:variables]
        for result in results:
            cells = point[:1] if variables < THREAD_VARIABLES else _stored_cells(stores[result], point)
            probes += [Probe(result, cell) for cell in cells if 0 <= cell < task.results[result].count]
    return list(dict.fromkeys(probes))


def _cases(term: Term, facts: tuple[Cond, ...]) -> Iterator[tuple[Cond, ...]]:
    match term:
        case Ite(condition, yes, no):
            yield from _cases(yes, (condition, *facts))
            yield from _cases(no, (Not(condition), *facts))
        case Apply1() | Apply2() | Select():
            parts = [part for part in term.children() if isinstance(part, Term)]
            yield from dict.fromkeys(case for part in parts for case in _cases(part, facts))
        case _:
            yield facts


def _stores(task: Task, reduction: Reduction, buffer: int) -> list[tuple[Site, Write]]:
    return [
        store
        for step, plan in zip(task.steps, reduction.plans, strict=True)
        if isinstance(step, LaunchStep) and isinstance(plan, LaunchPlan)
        for store in stores_to(step, plan, buffer)
    ][-_MOST_STORES:]


def _stored_cells(stores: Sequence[tuple[Site, Write]], point: Sequence[int]) -> Iterator[int]:
    """For each store, a cell from the same turn of a loop if it can, or else the same thread or block."""
    for site, store in stores:
        for shared in dict.fromkeys(
            (min(site.scope.variables, len(point)), THREAD_VARIABLES, BLOCK_VARIABLES)
        ):
            pins = [Eq(Var(position), number(point[position])) for position in range(shared)]
            if (values := satisfy((*pins, *site.scope.facts))) is not None:
                yield evaluate(store.cell, values)
                break
