"""Follows a launch whose plain stores go to rows that a table of integers chooses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import networkx as nx

from kernlark.lang import ptx
from kernlark.lang.index import ALWAYS, Cond, Not, Num, Var, conjunction, in_range
from kernlark.lang.syntax import Node
from kernlark.prove.index import Affine, interval, simplify_cond, variables
from kernlark.prove.plan import (
    THREAD_VARIABLES,
    Kept,
    LoadEffect,
    Mark,
    Marked,
    Placement,
    StoreEffect,
    Table,
    Target,
)
from kernlark.prove.segments.assign import operand_value
from kernlark.prove.segments.flow import Flow, register_written, registers_read
from kernlark.prove.segments.path import Kernel, Path
from kernlark.prove.segments.values import Int, Predicate, as_test, limit_of
from kernlark.prove.segments.walk import advance, walk


def find_placement(start: Path) -> Placement | None:
    """None unless one load of an integer, outside all loops, is behind the addresses of stores.

    The table's array is still its buffer's number, and the loads and the buffers lack their sources.
    """
    kernel, flow = start.kernel, start.kernel.flow
    loads = _loads_behind_stores(flow)
    if len(loads) != 1 or any(loads[0] in loop.members for loop in flow.loops.values()):
        return None
    pc, load = loads[0], flow.code[loads[0]]
    assert isinstance(load, ptx.Load)
    start = replace(start, variables=THREAD_VARIABLES + 1)
    active = _condition_to_reach(start.fork(), pc)
    if active is None:
        return None
    before = start.fork(active)
    walk(before, pc + 1)
    marked, count = before.segments[-1], limit_of(before.get(load.register))
    if not count:
        return None
    read = marked.mark.effect if isinstance(marked, Marked) else None
    assert isinstance(read, LoadEffect)
    format, numbered = kernel.formats[read.region], in_range(Var(THREAD_VARIABLES), Num(count))

    after, idle = before.fork(numbered), start.fork(Not(active))
    after.registers[load.register] = Int(8 * format.bytes, Affine.var(THREAD_VARIABLES))
    walk(after, flow.end)
    if active != ALWAYS:
        walk(idle, flow.end)
    cells, last = kernel.buffers[read.region.number].cells, interval(read.cell, before.facts)[1]
    table = Table(read.region.number, cells if last is None else max(min(cells, last + 1), 0), count)
    parts = before.block(), after.block(), idle.block()
    _require_plain(kernel, list(_marks(parts)))
    return Placement(table, read.cell, load.register, format, active, *parts, ())


def _marks(tree: object) -> Iterator[Mark]:
    """A store under a condition on data counts as its load of the old value too."""
    if isinstance(tree, Target):
        yield Mark(tree.pc, tree.clock, StoreEffect(tree.region, tree.cell, tree.array))
        if isinstance(tree.old, Kept):
            yield Mark(tree.pc, tree.clock, LoadEffect(tree.region, tree.cell, False, tree.old.source))
    elif isinstance(tree, Mark):
        yield tree
    elif isinstance(tree, Node | tuple):
        for child in tree.children() if isinstance(tree, Node) else tree:
            yield from _marks(child)


def _require_plain(kernel: Kernel, marks: Sequence[Mark]) -> None:
    stores = [mark.effect for mark in marks if isinstance(mark.effect, StoreEffect)]
    chosen = {store.region for store in stores if THREAD_VARIABLES in variables(store.cell)}
    for mark in marks:
        effect = mark.effect
        if not isinstance(effect, LoadEffect | StoreEffect) or effect.region.space is not ptx.Space.GLOBAL:
            what = "a wait, an atomic, or a use of shared or local memory"
        elif isinstance(effect, LoadEffect) and effect.region in chosen:
            what = "a load of the same array, or a store under a condition on data"
        elif isinstance(effect, StoreEffect) and effect.region not in chosen:
            what = "a store at any other address"
        else:
            continue
        raise kernel.unsupported(f"beside stores at addresses from an integer tensor, {what}", mark.pc)


def _loads_behind_stores(flow: Flow) -> list[int]:
    """The loads whose values some store's address is computed from."""
    inputs: nx.DiGraph[object] = nx.DiGraph()
    inputs.add_node("address")
    for pc, instruction in enumerate(flow.code):
        match instruction:
            case ptx.Store(ptx.Address(_, ptx.Register() as base)):
                inputs.add_edge("address", base)
            case ptx.Load(register):
                inputs.add_edge(ptx.Register(register), pc)
            case _ if (written := register_written(instruction)) is not None:
                reads = map(ptx.Register, registers_read(instruction))
                inputs.add_edges_from((ptx.Register(written), read) for read in reads)
    return [node for node in nx.descendants(inputs, "address") if isinstance(node, int)]


def _condition_to_reach(path: Path, pc: int) -> Cond | None:
    """What the guards before an instruction ask of a thread, if they test only indices."""
    flow, guards, facts = path.kernel.flow, [], path.facts
    upstream = nx.ancestors(flow.graph, pc) | {pc}
    while path.pc != pc:
        branch = flow.code[path.pc] if path.pc in upstream else None
        if branch is None:
            return None
        if not isinstance(branch, ptx.Branch) or upstream.issuperset(flow.graph[path.pc]):
            advance(path, pc)
            continue
        test, taken = as_test(operand_value(path, branch.p), path.pc), branch.target in upstream
        if not isinstance(test, Predicate):
            return None
        guard = test.condition if branch.sense == taken else Not(test.condition)
        if not path.proves(guard):
            guards.append(guard)
            path = path.fork(guard)
        path.jump(taken)
    return simplify_cond(conjunction(*guards), facts)
