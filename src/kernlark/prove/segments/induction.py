"""Finds a loop's closed forms and its number of turns, from one turn on stand-in variables."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from kernlark.errors import UndecidedError
from kernlark.lang.index import Cond, IfLe, Not, Num, Var
from kernlark.lang.ptx import Branch
from kernlark.prove.index import Affine, NoProofError, simplify_cond, substitute, variables
from kernlark.prove.plan import THREAD_VARIABLES
from kernlark.prove.segments import integers
from kernlark.prove.segments.assign import operand_value
from kernlark.prove.segments.flow import NaturalLoop, register_written
from kernlark.prove.segments.invariants import OpenInteger, OpenLoop
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.turns import first_failure, whole_turns
from kernlark.prove.segments.values import (
    Const,
    Data,
    Int,
    Pointer,
    Predicate,
    Unknown,
    Value,
    as_test,
    format_of,
    replace_in_cond,
)

Walk = Callable[[Path, int], None]
# The counts of the clock are followed as if they were registers.
_CLOCK = (-1, -2, -3)


@dataclass(frozen=True)
class Induction:
    """The state at the head of turn `Var(path.variables)`. A `Data` is a scalar with no closed form.

    `feeds` tells which register at the exit becomes which carried scalar. If another exit may be used,
    `whole_turns` counts the turns that come back to the head, and `count` is only an upper bound.
    """

    exit: int
    stays_if_taken: bool
    count: Affine
    clock: tuple[Affine, ...]
    carried: dict[int, Value]
    feeds: dict[int, int]
    whole_turns: Affine | None


def find_induction(path: Path, loop: NaturalLoop, walk: Walk) -> Induction | None:
    """None means that the loop must be unrolled."""
    steps = path.kernel.steps
    try:
        for exit in loop.exits:
            if found := _probe(path, loop, exit, walk):
                return found
    except (UndecidedError, NoProofError):
        path.kernel.deadline.remaining()
    finally:
        path.kernel.steps = steps
    return None


def _probe(path: Path, loop: NaturalLoop, exit: int, walk: Walk) -> Induction | None:
    flow, counter = path.kernel.flow, path.variables
    carried = sorted(flow.live[loop.head] & flow.written(loop))
    stand_in = {register: counter + 1 + k for k, register in enumerate([*_CLOCK, *carried])}
    probe = replace(path.fork(), variables=counter + 1 + len(stand_in), loop=loop, probing=True, assumed=[])
    probe.clock = tuple(Affine.var(stand_in[count]) for count in _CLOCK)
    for register in carried:
        probe.registers[register] = _standing_in(path.get(register), Affine.var(stand_in[register]))

    walk(probe, exit)
    branch = flow.code[exit]
    assert isinstance(branch, Branch)
    test, at_exit = as_test(operand_value(probe, branch.p), exit), dict(probe.registers)
    stays_if_taken = branch.target in loop.members
    probe.jump(stays_if_taken)
    walk(probe, loop.head)

    ends = {register: _end_value(probe, register) for register in carried}
    ends |= _as_registers(probe.clock)
    starts = {register: path.get(register) for register in carried} | _as_registers(path.clock)
    forms = _closed_forms(path, stand_in, starts, ends)
    if not isinstance(test, Predicate):
        return None
    condition = test.condition if branch.sense == stays_if_taken else Not(test.condition)
    if left := [register for register in ends if register not in forms]:
        if (supplied := _supplied(path, loop, left, starts, ends)) is None:
            _leave_open(path, loop, left, _numbers(forms, stand_in), stand_in, starts, ends, condition)
            return None
        forms |= supplied
    numbers = _numbers(forms, stand_in)
    stays, *others = (
        simplify_cond(replace_in_cond(c, numbers), path.facts) for c in (condition, *probe.assumed)
    )
    if (last := first_failure(path, stays)) is None:
        return None
    feeds = {
        source: register
        for register in carried
        for source in flow.live[exit]
        if isinstance(forms[register], Data) and at_exit.get(source) is probe.get(register)
    }
    clock = tuple(numbers[stand_in[count]] for count in _CLOCK)
    count, whole = path.simplified(last + 1), whole_turns(path, last, others)
    return Induction(exit, stays_if_taken, count, clock, {key: forms[key] for key in carried}, feeds, whole)


def _as_registers(clock: tuple[Affine, ...]) -> dict[int, Value]:
    return {key: Int(64, count) for key, count in zip(_CLOCK, clock, strict=True)}


def _standing_in(start: Value, variable: Affine) -> Value:
    if format := format_of(start):
        return Data(format, 1)
    if isinstance(start, Pointer):
        return Pointer(start.region, variable)
    return start if isinstance(start, Unknown) else Int(64, variable)


def _end_value(probe: Path, register: int) -> Value:
    value = probe.get(register)
    if format := probe.data_format(register):
        return Data(format, 1)
    if isinstance(value, Const):
        return Int(64, Affine.const(value.bits))
    return integers.settled(probe, value)


def _number(value: Value) -> Affine | None:
    return value.value if isinstance(value, Int) else value.offset if isinstance(value, Pointer) else None


def _closed_forms(
    path: Path, stand_in: dict[int, int], starts: dict[int, Value], ends: dict[int, Value]
) -> dict[int, Value]:
    """Those of the registers that step by a constant, or are functions of those that do."""
    forms: dict[int, Value] = {}
    known: dict[int, Affine] = {}
    while len(forms) < len(ends):
        before = len(forms)
        for register in [register for register in ends if register not in forms]:
            if form := _closed_form(path, stand_in[register], starts[register], ends[register], known):
                forms[register] = form
                if number := _number(form):
                    known[stand_in[register]] = number
        if len(forms) == before:
            break
    return forms


def _closed_form(path: Path, own: int, start: Value, end: Value, known: dict[int, Affine]) -> Value | None:
    """None while the register depends on a stand-in whose form is not `known`."""
    lost = Unknown(path.pc, "a value carried round a loop")
    if not isinstance(end, Int | Pointer):
        return end if isinstance(end, Data | Unknown) else lost
    first, after = _first(path, start, end), _number(end)
    if first is None or after is None:
        return lost
    counter, step = path.variables, after - Affine.var(own)
    if step.is_constant:
        number = first + Affine.var(counter) * step.constant
    elif all(position < counter or position in known for position in variables(after.to_ix())):
        number = after.substitute(known).substitute({counter: Affine.var(counter) - 1})
        if path.simplified(number.substitute({counter: Affine.const(0)})) != path.simplified(first):
            number = Affine.of(IfLe(Var(counter), Num(0), first.to_ix(), number.to_ix()))
    else:
        return None
    return _holding(end, number)


def _first(path: Path, start: Value, end: Value) -> Affine | None:
    if isinstance(end, Int):
        return integers.low_bits(path, start, end.bits)
    return _number(integers.settled(path, start))


def _holding(end: Value, number: Affine) -> Value:
    assert isinstance(end, Int | Pointer)
    return Int(end.bits, number) if isinstance(end, Int) else Pointer(end.region, number)


def _numbers(forms: dict[int, Value], stand_in: dict[int, int]) -> dict[int, Affine]:
    return {stand_in[register]: number for register, form in forms.items() if (number := _number(form))}


def _supplied(
    path: Path, loop: NaturalLoop, left: list[int], starts: dict[int, Value], ends: dict[int, Value]
) -> dict[int, Value] | None:
    invariant = path.kernel.invariants.get(loop.head, ())
    if len(invariant) != len(left):
        return None
    firsts = [(_first(path, starts[register], ends[register]) or Affine()).to_ix() for register in left]
    values = [*map(Var, range(THREAD_VARIABLES)), Var(path.variables), *firsts]
    return {
        register: _holding(ends[register], path.simplified(Affine.of(substitute(form, values))))
        for register, form in zip(left, invariant, strict=True)
    }


def _leave_open(
    path: Path,
    loop: NaturalLoop,
    left: list[int],
    known: dict[int, Affine],
    stand_in: dict[int, int],
    starts: dict[int, Value],
    ends: dict[int, Value],
    stays: Cond,
) -> None:
    """Notes what an invariant would have to say, in case the loop is too long to unroll."""
    kernel = path.kernel
    if path.probing or loop.head in kernel.open_loops:
        return
    known = known | {
        stand_in[register]: Affine.var(path.variables + 1 + k) for k, register in enumerate(left)
    }
    writers = {register_written(kernel.flow.code[pc]): pc for pc in sorted(loop.members)}
    open_integers = tuple(
        OpenInteger(
            (_first(path, starts[register], ends[register]) or Affine()).to_ix(),
            (_number(ends[register]) or Affine()).substitute(known).to_ix(),
            kernel.location(writers.get(register)),
        )
        for register in left
    )
    stays = simplify_cond(replace_in_cond(stays, known), path.facts)
    kernel.open_loops[loop.head] = OpenLoop(loop.head, path.variables, path.facts, open_integers, stays)
