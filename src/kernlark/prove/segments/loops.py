"""Follows a loop for all its turns at once, given its closed forms."""

from dataclasses import replace

from kernlark.lang.index import Le, Not, Num, Var, in_range, less
from kernlark.prove.index import Affine
from kernlark.prove.plan import Block, Loop
from kernlark.prove.segments import values
from kernlark.prove.segments.flow import NaturalLoop
from kernlark.prove.segments.induction import Induction, Walk, find_induction
from kernlark.prove.segments.joins import rejoin
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.points import closed, point
from kernlark.prove.segments.turns import most_turns
from kernlark.prove.segments.values import Data, Value


def follow_loop(path: Path, loop: NaturalLoop, walk: Walk) -> bool:
    """Move `path` from the loop's head to just after its exit. False means that the rest must be unrolled."""
    induction = find_induction(path, loop, walk)
    if induction is None:
        return False
    bound = 2 if path.probing else most_turns(path, induction.count)
    if bound is None or bound <= 1 or induction.count == Affine.const(1):
        return False
    if induction.whole_turns is None or path.probing:
        _follow_to_exit(path, loop, induction, bound, walk)
        return True
    # Which exit is used depends on the thread, so the last turn is left to be unrolled.
    _follow_whole_turns(path, loop, induction, induction.whole_turns, bound, walk)
    return False


def _follow_whole_turns(
    path: Path, loop: NaturalLoop, induction: Induction, count: Affine, bound: int, walk: Walk
) -> None:
    some = Le(Num(1), count.to_ix())
    turning, idle = path.fork(some), path.fork(Not(some))
    body = _enter(turning, loop, induction, count)
    head, at_head, counter = point(body), dict(body.registers), path.variables
    walk(body, induction.exit)
    body.jump(induction.stays_if_taken)
    walk(body, loop.head)
    _go_to_turn(body, at_head, induction, counter, Affine.var(counter) + 1)
    turning.segments.append(Loop(count.to_ix(), bound, head, point(body), body.block(), Block(())))
    _go_to_turn(turning, at_head, induction, counter, count)
    rejoin(path, some, turning, idle)


def _enter(path: Path, loop: NaturalLoop, induction: Induction, count: Affine) -> Path:
    body = path.fork(in_range(Var(path.variables), count.to_ix()))
    body = replace(body, variables=path.variables + 1, loop=loop, clock=induction.clock)
    body.registers = _at_head(path, body, loop, induction)
    return body


def _go_to_turn(
    path: Path, at_head: dict[int, Value], induction: Induction, counter: int, turn: Affine
) -> None:
    path.registers = {register: values.replace(value, {counter: turn}) for register, value in at_head.items()}
    path.clock = tuple(count.substitute({counter: turn}) for count in induction.clock)


def _follow_to_exit(path: Path, loop: NaturalLoop, induction: Induction, bound: int, walk: Walk) -> None:
    counter, count, one = path.variables, induction.count, Affine.const(1)
    turn = Affine.var(counter)
    body = _enter(path, loop, induction, count)
    head, at_head = point(body), dict(body.registers)
    walk(body, induction.exit)

    next_head = {
        register: values.replace(value, {counter: turn + one}) for register, value in at_head.items()
    }
    body.registers = {
        register: next_head[induction.feeds[register]]
        if register in induction.feeds and _feeds_first(induction, register)
        else closed(body, register)
        for register in sorted(path.kernel.flow.live[induction.exit])
    }
    latch = point(body)
    back = body.fork(less((turn + one).to_ix(), count.to_ix()))
    back.jump(induction.stays_if_taken)
    walk(back, loop.head)
    path.segments.append(Loop(count.to_ix(), bound, head, latch, body.block(), back.block()))

    last = {counter: count - one}
    path.pc, path.clock = induction.exit, tuple(count.substitute(last) for count in body.clock)
    path.registers = {register: values.replace(value, last) for register, value in body.registers.items()}
    path.jump(not induction.stays_if_taken)


def _feeds_first(induction: Induction, register: int) -> bool:
    """Whether the register is the first to feed its carried scalar, which must get only one equation."""
    fed = induction.feeds[register]
    return register == min(source for source, target in induction.feeds.items() if target == fed)


def _at_head(path: Path, body: Path, loop: NaturalLoop, induction: Induction) -> dict[int, Value]:
    registers: dict[int, Value] = {}
    for register in sorted(path.kernel.flow.live[loop.head]):
        value = induction.carried.get(register)
        if value is None:
            value = closed(path, register)
        elif isinstance(value, Data):
            value = body.fresh_name(value.format)
        registers[register] = value
    return registers
