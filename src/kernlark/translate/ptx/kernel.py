"""A whole entry, as code that any launch of it runs."""

from dataclasses import dataclass

from kernlark.capture.trace import PtxModule
from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import Branch, Instruction, Space
from kernlark.lang.task import Origin
from kernlark.translate.ptx import (
    bits,
    control,
    floats,
    integers,
    movement,
    pairs,
    predicates,
    tables,
    unmodelled,
)
from kernlark.translate.ptx.builder import Builder, Line, Slot, Translator
from kernlark.translate.ptx.parse import Array, Entry, Parameter, parse_entry
from kernlark.translate.ptx.pointers import check_addresses, written_slots

_AT_ANY_TYPE = control.TRANSLATORS | movement.TRANSLATORS | predicates.TRANSLATORS
_ON_INTEGERS = integers.TRANSLATORS | bits.TRANSLATORS

# The last two only guide register allocation.
_DIRECTIVES = ("maxntid", "reqntid", "minnctapersm", "maxnreg")


@dataclass(frozen=True)
class Kernel:
    """Argument `k` of a launch is the bytes of `slots[k]`. The launch bounds are the PTX's own."""

    code: tuple[Instruction, ...]
    origins: tuple[Origin, ...]
    parameters: tuple[Parameter, ...]
    slots: tuple[Slot, ...]
    written_slots: tuple[int, ...]
    shared: tuple[Array, ...]
    locals: tuple[Array, ...]
    maximum_block: tuple[int, ...] | None
    required_block: tuple[int, ...] | None


def translate_kernel(module: PtxModule, name: str, *, forget_values: bool = False) -> Kernel:
    """With `forget_values`, arithmetic that has no model gives undefined, and is not refused."""
    entry = parse_entry(module, name)
    _check_entry(entry)

    builder, starts = Builder(entry), []
    pairs.find_pairs(builder)
    tables.fill_tables(builder)
    for number, statement in enumerate(entry.statements):
        starts.append(len(builder.code))
        line = Line(builder, statement)
        if statement.guard is not None and line.mnemonic not in control.JUMPS:
            line.emit(Branch(line.register(statement.guard.predicate), not statement.guard.sense, number + 1))
        _translate_line(line, forget_values)
    starts.append(len(builder.code))
    check_addresses(builder)

    return Kernel(
        code=tuple(
            Branch(step.p, step.sense, starts[step.target])
            if isinstance(step, Branch) and position not in builder.inner_branches
            else step
            for position, step in enumerate(builder.code)
        ),
        origins=tuple(builder.origins),
        parameters=entry.parameters,
        slots=tuple(builder.slots),
        written_slots=written_slots(builder),
        shared=tuple(builder.arrays[Space.SHARED]),
        locals=tuple(builder.arrays[Space.LOCAL]),
        maximum_block=entry.directives.get("maxntid"),
        required_block=entry.directives.get("reqntid"),
    )


def _check_entry(entry: Entry) -> None:
    for directive in entry.directives:
        if directive not in _DIRECTIVES:
            raise UnsupportedError(f"the PTX directive .{directive} is not supported")


def _translate_line(line: Line, forget_values: bool) -> None:
    start = len(line.builder.code)
    try:
        if pairs.applies(line):
            pairs.translate_halves(line, _translate_whole)
        else:
            _translate_whole(line)
    except UnsupportedError:
        if not (forget_values and line.mnemonic in unmodelled.ONLY_COMPUTE):
            raise
        unmodelled.forget_results(line, start)


def _translate_whole(line: Line) -> None:
    _translator(line)(line)
    if line.modifiers:
        raise line.unsupported()


def _translator(line: Line) -> Translator:
    if line.mnemonic in _AT_ANY_TYPE:
        family = _AT_ANY_TYPE
    elif "pred" in line.modifiers:
        family = predicates.LOGIC
    elif any(modifier in floats.FORMATS for modifier in line.modifiers):
        family = floats.TRANSLATORS
    else:
        family = _ON_INTEGERS
    if line.mnemonic not in family:
        raise line.unsupported()
    return family[line.mnemonic]
