"""Refuses a kernel whose loops nest too deeply for the searches, which recurse over them."""

from collections.abc import Sequence
from itertools import pairwise

from kernlark import limits
from kernlark.lang.ptx import Branch, Immediate, Instruction
from kernlark.lang.task import Origin


def check_nesting(code: Sequence[Instruction], origins: Sequence[Origin]) -> None:
    """A loop is a cycle of jumps. Those within it are the cycles that remain without its first block."""
    jumps = {pc: step for pc, step in enumerate(code) if isinstance(step, Branch)}
    if sum(jump.target <= pc for pc, jump in jumps.items()) <= limits.LOOP_NESTING:
        return
    import networkx as nx  # slow to load, and few kernels come this far

    points = sorted({*jumps, *(jump.target for jump in jumps.values())})
    graph = nx.DiGraph((pc, jump.target) for pc, jump in jumps.items())
    always = {
        pc for pc, jump in jumps.items() if isinstance(jump.p, Immediate) and bool(jump.p.bits) == jump.sense
    }
    graph.add_edges_from((pc, after) for pc, after in pairwise(points) if pc not in always)
    depth = 0
    while loops := [part for part in nx.strongly_connected_components(graph) if len(part) > 1]:
        depth += 1
        location = origins[min(loops[0])].location
        limits.require_within(limits.LOOP_NESTING, depth, "nested loops", "a kernel", location)
        graph = graph.subgraph(pc for loop in loops for pc in loop - {min(loop)}).copy()
