"""A whole entry, as code that any launch of it runs."""

from bisect import bisect, bisect_left
from collections.abc import Collection
from dataclasses import dataclass

from kernlark.capture.trace import PtxModule
from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import Branch, Instruction, Space, Sync, Wait
from kernlark.lang.task import Origin
from kernlark.translate.ptx import (
    bits,
    control,
    copies,
    floats,
    generic,
    integers,
    matrices,
    movement,
    pairs,
    predicates,
    tables,
    unmodelled,
    wmma,
)
from kernlark.translate.ptx.builder import Builder, Line, Slot, Translator
from kernlark.translate.ptx.fragments import blocks_that_shape_fragments
from kernlark.translate.ptx.nesting import check_nesting
from kernlark.translate.ptx.parse import Array, Entry, Parameter, parse_entry
from kernlark.translate.ptx.pointers import (
    check_addresses,
    copied_slots,
    word_slots,
    words_of_halves,
    written_slots,
)

_AT_ANY_TYPE = control.TRANSLATORS | movement.TRANSLATORS | predicates.TRANSLATORS | matrices.TRANSLATORS
_AT_ANY_TYPE |= {"wmma": wmma.translate, "cp": copies.translate}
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
    copied_slots: tuple[int, ...]
    word_slots: tuple[int, ...]
    needs_whole_warps: bool
    shared: tuple[Array, ...]
    locals: tuple[Array, ...]
    maximum_block: tuple[int, ...] | None
    required_block: tuple[int, ...] | None


def translate_kernel(
    module: PtxModule, name: str, *, forget_values: bool = False, halves: Collection[Slot] = ()
) -> Kernel:
    """With `forget_values`, arithmetic that has no model gives undefined, and is not refused.

    `halves` are pointers to arrays whose cells have 16 bits.
    """
    entry = parse_entry(module, name)
    _check_entry(entry)

    builder, starts = _translate_at_cell_widths(entry, forget_values, halves)
    check_addresses(builder)
    code = [
        Branch(step.p, step.sense, starts[step.target])
        if isinstance(step, Branch) and position not in builder.inner_branches
        else step
        for position, step in enumerate(builder.code)
    ]
    origins = builder.origins
    check_nesting(code, origins)
    if builder.needs_whole_warps:
        # A lane that exits too soon then waits at another instruction than its warp, which is a fault.
        together = {len(code)}
        together |= blocks_that_shape_fragments(code, origins, builder.fragments_made, builder.fragments_used)
        code, origins = _with_waits(code, origins, together)

    return Kernel(
        code=tuple(code),
        origins=tuple(origins),
        parameters=entry.parameters,
        slots=tuple(builder.slots),
        written_slots=written_slots(builder),
        copied_slots=copied_slots(builder),
        word_slots=word_slots(builder),
        needs_whole_warps=builder.needs_whole_warps,
        shared=tuple(builder.arrays[Space.SHARED]),
        locals=tuple(builder.arrays[Space.LOCAL]),
        maximum_block=entry.directives.get("maxntid"),
        required_block=entry.directives.get("reqntid"),
    )


def _translate_at_cell_widths(
    entry: Entry, forget_values: bool, halves: Collection[Slot]
) -> tuple[Builder, list[int]]:
    """A word that goes to or from an array of halves is moved as two. The bytes are the same."""
    builder = Builder(entry)
    starts = _translate_statements(builder, forget_values)
    while (
        found := {entry.statements[bisect(starts, pc) - 1] for pc in words_of_halves(builder, halves)}
        - builder.halved
    ):
        finer = Builder(entry, builder.halved | found)
        try:
            builder, starts = finer, _translate_statements(finer, forget_values)
        except UnsupportedError:
            break
    return builder, starts


def _translate_statements(builder: Builder, forget_values: bool) -> list[int]:
    """Gives the first instruction of each statement, and the end."""
    starts = []
    pairs.find_pairs(builder)
    generic.find_addresses(builder)
    tables.fill_tables(builder)
    copies.start_counting(builder)
    for number, statement in enumerate(builder.entry.statements):
        starts.append(len(builder.code))
        line = Line(builder, statement)
        if statement.guard is not None and line.mnemonic not in control.JUMPS:
            line.emit(Branch(line.register(statement.guard.predicate), not statement.guard.sense, number + 1))
        generic.follow(line)
        _translate_line(line, forget_values)
    return [*starts, len(builder.code)]


def _with_waits(
    code: list[Instruction], origins: list[Origin], positions: set[int]
) -> tuple[list[Instruction], list[Origin]]:
    """The warp meets before each of these instructions, however it comes to them."""
    ordered = sorted(positions)
    code = [
        Branch(step.p, step.sense, step.target + bisect_left(ordered, step.target))
        if isinstance(step, Branch)
        else step
        for step in code
    ]
    origins = list(origins)
    for position in reversed(ordered):
        code.insert(position, Wait(Sync.SHUFFLE, ()))
        origins.insert(position, origins[min(position, len(origins) - 1)])
    return code, origins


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
