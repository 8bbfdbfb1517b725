"""Finds the waits by which an asynchronous copy is complete."""

from collections.abc import Iterator, Sequence

from kernlark.lang.index import Ix, Var, less
from kernlark.prove.index import Affine, NoProofError, simplify, solve, substitute
from kernlark.prove.plan import THREAD_VARIABLES, Landed, LandEffect
from kernlark.prove.safety.sites import Scope, Site


def find_landings(copy: Scope, group: Ix, sites: Sequence[Site]) -> tuple[Landed, ...]:
    """The first instance of each wait that covers the group."""
    waits = [(site.scope, site.mark.effect) for site in sites if isinstance(site.mark.effect, LandEffect)]
    return tuple(
        Landed(number, values)
        for number, (scope, wait) in enumerate(waits)
        for values in _first_instances(copy, group, scope, wait)
    )


def _first_instances(copy: Scope, group: Ix, scope: Scope, wait: LandEffect) -> Iterator[tuple[Ix, ...]]:
    unknowns = range(copy.variables, copy.variables + scope.variables - THREAD_VARIABLES)
    values: list[Ix] = [Var(position) for position in (*range(THREAD_VARIABLES), *unknowns)]
    constraints = [substitute(fact, values) for fact in scope.facts]
    constraints.append(less(group, substitute(wait.groups, values)))
    earliness = (-Affine.of(substitute(scope.time.to_ix(), values))).to_ix()
    try:
        cases = solve(copy.facts, constraints, unknowns, [earliness])
    except NoProofError:
        return
    for condition, solution in cases:
        yield (*values[:THREAD_VARIABLES], *(simplify(turn, (condition, *copy.facts)) for turn in solution))
