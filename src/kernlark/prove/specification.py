"""Derives a specification from a solution, so that another solution can be compared with it."""

import sys
from collections.abc import Callable, Sequence

from kernlark.deadline import Deadline
from kernlark.errors import UnsupportedError
from kernlark.lang.index import Eq, Var
from kernlark.lang.task import Translation
from kernlark.lang.term import Read, Term
from kernlark.prove.equivalence.derivation import Scope
from kernlark.prove.equivalence.expand import Expander
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.tidy import Tidier
from kernlark.prove.proof import RECURSION_LIMIT, Proof, finish_proof
from kernlark.prove.reduction import reduce


def derive_specification(
    specified: Callable[[Sequence[Term] | None], Translation], deadline: Deadline
) -> tuple[tuple[Term, ...], Proof]:
    """Each result, unfolded down to the inputs, and the proof that the solution meets those terms.

    `specified` gives the solution's task for some terms, or with blanks in their place.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    blank = specified(None)
    task, reduction = blank.task, reduce(blank, deadline, lambda _: None)
    setting = Setting(blank, reduction.dataflow, deadline)
    expand = Expander(setting, Tidier(setting))
    terms: dict[int, Term] = {}
    for result, equation in zip(task.results, setting.results, strict=True):
        scope = Scope(equation.variables, equation.facts, equation.facts)
        match result.expected:
            case Read(array, (cell,)) if array >= task.input_count and scope.shows(Eq(cell, Var(0))):
                terms[array] = expand(scope, equation.right).after
    if len(terms) < len(task.reference):
        raise UnsupportedError("an output that is only part of its storage is not supported")
    specification = tuple(term for _, term in sorted(terms.items()))
    return specification, finish_proof(specified(specification), reduction, deadline)
