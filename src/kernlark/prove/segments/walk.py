"""Walks a kernel from one instruction to another, through its branches and loops."""

from kernlark.lang import ptx
from kernlark.lang.index import Cond, Not
from kernlark.prove.index import simplify_cond
from kernlark.prove.plan import Fork
from kernlark.prove.segments.access import run_atomic, run_load, run_store
from kernlark.prove.segments.assign import operand_value, run_assignment
from kernlark.prove.segments.copies import run_land, run_pend
from kernlark.prove.segments.exchange import run_agree, run_contract, run_receive, run_take, run_wait
from kernlark.prove.segments.invariants import LongLoopError
from kernlark.prove.segments.joins import live_at, merge, name_large_values, rejoin
from kernlark.prove.segments.lookups import follow_lookup, number_to_look_up
from kernlark.prove.segments.loops import follow_loop
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.updates import follow_update
from kernlark.prove.segments.values import DataPredicate, Predicate, Unknown, as_test

# A loop with no closed form is unrolled, up to these limits.
_MOST_STEPS = 40_000
_DEEPEST_BRANCH = 80


def walk(path: Path, stop: int, depth: int = 0) -> None:
    while path.pc != stop:
        advance(path, stop, depth)


def advance(path: Path, stop: int, depth: int = 0) -> None:
    """Follow one instruction, or the branch, the loop or the lookup that starts there."""
    kernel = path.kernel
    kernel.steps += 1
    kernel.deadline.remaining()
    if kernel.steps > _MOST_STEPS or depth > _DEEPEST_BRANCH:
        where = max(path.unrolling, default=path.pc)
        error = kernel.unsupported("a loop that has no closed form and is too long to unroll", where)
        heads = sorted(path.unrolling & kernel.open_loops.keys())
        raise LongLoopError(error, tuple(kernel.open_loops[head] for head in heads))
    if path.pc >= kernel.flow.end or (path.loop and path.pc not in path.loop.members):
        raise kernel.unsupported(
            "a way out of a loop that is taken on data, or only on some paths",
            path.loop.head if path.loop else None,
        )
    loops = kernel.flow.loops
    path.unrolling = frozenset(head for head in path.unrolling if path.pc in loops[head].members)
    loop = loops.get(path.pc)
    if loop and loop is not path.loop and path.pc not in path.unrolling:
        if follow_loop(path, loop, walk):
            return
        path.unrolling |= {path.pc}
    if (register := number_to_look_up(path)) is not None:
        follow_lookup(path, register, stop, lambda body: advance(body, stop, depth))
    else:
        _step(path, depth)


def _step(path: Path, depth: int) -> None:
    match instruction := path.kernel.launch.code[path.pc]:
        case ptx.Assign():
            run_assignment(path, instruction)
        case ptx.Load():
            run_load(path, instruction)
        case ptx.Store():
            run_store(path, instruction)
        case ptx.Atomic():
            run_atomic(path, instruction)
        case ptx.Wait():
            run_wait(path, instruction)
        case ptx.Receive():
            run_receive(path, instruction)
        case ptx.Take():
            run_take(path, instruction)
        case ptx.Contract():
            run_contract(path, instruction)
        case ptx.Agree():
            run_agree(path, instruction)
        case ptx.Pend():
            run_pend(path, instruction)
        case ptx.Land():
            run_land(path, instruction)
        case ptx.Branch():
            _branch(path, instruction, depth)


def _branch(path: Path, branch: ptx.Branch, depth: int) -> None:
    test = as_test(operand_value(path, branch.p), path.pc)
    if path.probing and path.loop:
        # A probe takes it that a loop's other exits are not used. The real walk checks that.
        for taken, target in ((False, branch.target), (True, path.pc + 1)):
            if target not in path.loop.members:
                if isinstance(test, Predicate) and path.pc in path.loop.exits:
                    path.assumed.append(test.condition if branch.sense == taken else Not(test.condition))
                return path.jump(taken)
    if isinstance(test, Unknown):
        raise path.kernel.unsupported(f"a branch depends on {test.why}", test.pc, path.pc)
    if isinstance(test, DataPredicate):
        _fork(path, branch, test, depth)
        return name_large_values(path)
    condition = simplify_cond(test.condition if branch.sense else Not(test.condition), path.facts)
    if (decided := path.decide(condition)) is not None:
        return path.jump(decided)
    _split(path, condition, depth)
    return name_large_values(path)


def _join(path: Path) -> int:
    join = path.kernel.flow.join(path.pc, path.loop)
    if join is None:
        raise path.kernel.unsupported("a loop that never ends", path.pc)
    return join


def _split(path: Path, condition: Cond, depth: int) -> None:
    join = _join(path)
    yes, no = path.fork(condition), path.fork(simplify_cond(Not(condition), path.facts))
    for arm, taken in ((yes, True), (no, False)):
        arm.jump(taken)
        walk(arm, join, depth + 1)
    rejoin(path, condition, yes, no)


def _fork(path: Path, branch: ptx.Branch, test: DataPredicate, depth: int) -> None:
    join = _join(path)
    if not path.kernel.flow.only_loads(path.pc, join):
        return follow_update(path, join, walk)
    taken, fallen = path.fork(), path.fork()
    taken.pc, fallen.pc = branch.target, path.pc + 1
    walk(taken, join, depth + 1)
    walk(fallen, join, depth + 1)
    path.segments.append(Fork(taken.block(), fallen.block(), live_at(path, join)))
    merge(path, test, taken, fallen)
