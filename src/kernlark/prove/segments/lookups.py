"""Follows code that uses a number from an integer tensor as an index, for all its values at once."""

from collections.abc import Callable
from dataclasses import replace

from kernlark.lang import ptx
from kernlark.lang.index import Num, Var, in_range
from kernlark.lang.term import Format
from kernlark.prove.index import Affine, interval
from kernlark.prove.plan import LookingUp, Lookup, Marked, Picked, Scattering
from kernlark.prove.segments import integers, values
from kernlark.prove.segments.assign import operand_value
from kernlark.prove.segments.flow import registers_read
from kernlark.prove.segments.formats import INTEGER_FORMATS
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.points import closed, point
from kernlark.prove.segments.values import Const, Data, Int, Named, Value, limit_of, size_of


def number_to_look_up(path: Path) -> int | None:
    """The register of data, if any, whose bits the next instruction needs."""
    instruction = path.kernel.launch.code[path.pc]
    operation = instruction.operation if isinstance(instruction, ptx.Assign) else None
    if not isinstance(operation, ptx.Integer | ptx.CompareIntegers | ptx.OfInteger):
        return None
    register = next((r for r in sorted(registers_read(instruction)) if limit_of(path.get(r))), None)
    if register is None or path.data_format(register) is Format.U8:
        return register
    match operation:
        case ptx.Integer(ptx.IntOp.ADD, _, 32 | 64, _, ptx.Immediate(0)) | ptx.OfInteger():
            return None
        case ptx.CompareIntegers(_, _, _, a, b):
            # The range often settles a test against a constant. One against an index is left to stage 3.
            return register if any(isinstance(operand_value(path, side), Const) for side in (a, b)) else None
    return register


def follow_lookup(path: Path, register: int, stop: int, advance: Callable[[Path], None]) -> None:
    """Goes on while an index or a predicate depends on the number, but no further than loads reach.

    It may end in one atomic.
    """
    flow, variable, start = path.kernel.flow, path.variables, path.pc
    outside = {key: closed(path, key) for key in sorted(flow.live[start])}
    number = outside[register]
    assert isinstance(number, Named) and number.limit
    path.restate(register, number)
    head = point(replace(path, registers=outside))
    body = replace(path.fork(in_range(Var(variable), Num(number.limit))), variables=variable + 1)
    as_index = Int(8 * number.format.bytes, Affine.var(variable))
    body.registers = outside | {register: as_index}
    while body.pc != stop and _only_loads_next(body) and (body.pc == start or _varying(body, variable)):
        advance(body)
    loads, atomic = body.block(), None
    if body.pc != stop and _scatters_next(body, variable):
        advance(body)
        atomic = body.segments[-1]

    picked: dict[int, Data] = {}
    kept: dict[int, Value] = {}
    for key in sorted(flow.live[body.pc]):
        value = body.get(key)
        if value is outside.get(key) or (isinstance(value, Named) and value == outside.get(key)):
            kept[key] = value
        elif format := body.data_format(key) or _float_format(body, key):
            picked[key] = Data(format, size_of(value) + 5)
        elif key in _varying(body, variable):
            picked[key] = _as_data(body, key, start)
        else:
            kept[key] = closed(body, key)
    path.pc, path.registers = body.pc, kept
    indices = tuple(index.to_ix() for index in number.indices)
    formats = tuple(Picked(key, value.format) for key, value in picked.items())
    lookup = Lookup(register, number.format, number.array, indices, number.limit, head, point(path), formats)
    path.segments.append(
        Scattering(lookup, loads, atomic.mark) if isinstance(atomic, Marked) else LookingUp(lookup, loads)
    )
    path.registers |= picked
    if path.loop and register in picked and body.get(register) == as_index:
        # The next turn must find the number under the same name.
        path.restate(register, number)


def _scatters_next(body: Path, variable: int) -> bool:
    """Whether an atomic comes next, at an address that depends on the variable."""
    match body.kernel.flow.code[body.pc : body.pc + 1]:
        case [ptx.Atomic(_, _, ptx.Address(_, ptx.Register(base)), ptx.Register())]:
            return body.pc not in body.kernel.flow.loops and base in _varying(body, variable)
    return False


def _only_loads_next(body: Path) -> bool:
    flow = body.kernel.flow
    if body.pc >= flow.end or (body.loop and (body.pc == body.loop.head or body.pc in body.loop.exits)):
        return False
    if body.pc in flow.loops:
        members = flow.loops[body.pc].members
        return all(isinstance(flow.code[pc], ptx.Assign | ptx.Load | ptx.Branch) for pc in members)
    match flow.code[body.pc]:
        case ptx.Branch(p):
            test, join = values.as_test(operand_value(body, p), body.pc), flow.join(body.pc, body.loop)
            decided = isinstance(test, values.Predicate) and body.decide(test.condition) is not None
            return decided or (join is not None and flow.only_loads(body.pc, join))
    return isinstance(flow.code[body.pc], ptx.Assign | ptx.Load)


def _float_format(body: Path, register: int) -> Format | None:
    """That of a choice among float constants."""
    format = body.kernel.register_formats.get(register)
    return (
        format if format and not format.is_integer and isinstance(body.get(register), values.Choice) else None
    )


def _varying(body: Path, variable: int) -> list[int]:
    """The live registers that are not scalars, and depend on the variable."""
    indices = {
        key: integers.settled(body, body.get(key))
        for key in body.kernel.flow.live[body.pc]
        if not (body.data_format(key) or _float_format(body, key))
    }
    moved = {variable: Affine.var(variable + 1)}
    return [key for key, value in indices.items() if values.replace(value, moved) != value]


def _as_data(body: Path, register: int, start: int) -> Data:
    value = integers.settled(body, body.get(register))
    if isinstance(value, Int) and value.bits in (32, 64):
        least, most = interval(value.value.to_ix(), body.facts)
        if least is not None and most is not None and least >= 0:
            return Data(INTEGER_FORMATS[value.bits], 5, most + 1)
    what = "an address or a condition that depends on an integer tensor and outlasts a store or a barrier"
    raise body.kernel.unsupported(what, start, body.pc)
