"""A kernel's TTIR, with the arguments of one launch, as a program."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from kernlark.capture.trace import TritonConfig, View
from kernlark.errors import UnsupportedError
from kernlark.lang import triton as ir
from kernlark.lang.ptx import ArgumentSlot, Operand, Register
from kernlark.translate.triton.builder import BYTES, Builder, Step, Tensor, pointee
from kernlark.translate.triton.control import function_name, parameters, run_region
from kernlark.translate.triton.parse import Op, parse
from kernlark.translate.triton.views import find_views, flattened, lane_bits, own_view

_ALIGNED = "{tt.divisibility = 16 : i32}"


@dataclass(frozen=True)
class TritonKernel:
    """The slots are the arguments that the kernel may read, and write, through. An atomic does both."""

    program: ir.Program
    read_slots: tuple[int, ...]
    written_slots: tuple[int, ...]


@lru_cache(maxsize=256)
def translate_triton(config: TritonConfig, forget_values: bool = False) -> TritonKernel:
    """With `forget_values`, arithmetic that has no model gives undefined, and is not refused."""
    try:
        functions = parse(config.ir, config.lines)
        program = _program(functions, config, forget_values, frozenset())
    except (KeyError, IndexError, ValueError, TypeError, RecursionError) as error:
        raise UnsupportedError(f"Triton's IR has a form that is not supported ({error!r})") from None
    statements = list(flattened(program.body))
    slots = _slots_behind(statements, config)
    read, written = (
        {slot for access in statements if isinstance(access, kinds) for slot in slots[access.cells.pointers]}
        for kinds in ((ir.Load, ir.Atomic), (ir.Store, ir.Atomic))
    )
    changed = storages(config, written)

    def must_be_alone(load: ir.Load) -> bool:
        """Lanes that repeat a load would race with a store that comes after it."""
        views = program.views[load.target]
        once = views == (own_view(load.cells.shape),) and sum(load.cells.shape) == program.lane_bits
        covered = any(all(isinstance(bit, ir.LaneBit) for bit in view) for view in views)
        return not once and (
            not covered or not changed.isdisjoint(storages(config, slots[load.cells.pointers]))
        )

    # A load that is alone needs its pointers in another view, and they may come from further loads.
    loads, alone = [load for load in statements if isinstance(load, ir.Load)], frozenset[int]()
    while more := {load.target for load in loads if must_be_alone(load)} - alone:
        alone |= more
        program = _program(functions, config, forget_values, alone)
    return TritonKernel(program, tuple(sorted(read)), tuple(sorted(written)))


def storages(config: TritonConfig, slots: Iterable[int]) -> set[int]:
    return {view.storage for slot in slots if isinstance(view := config.arguments[slot], View)}


def _program(
    functions: list[Op], config: TritonConfig, forget_values: bool, alone: frozenset[int]
) -> ir.Program:
    builder = Builder({function_name(function): function for function in functions}, forget_values, alone)
    (entry,) = (function for function in functions if function.text.startswith(" public "))
    names, values = [], []
    for slot, ((name, type, hint), argument) in enumerate(
        zip(parameters(entry), config.arguments, strict=True)
    ):
        (shape, element), *_ = Step(builder, entry).types(type)
        is_pointer = isinstance(argument, View)
        number = argument.offset * BYTES[pointee(element)] if isinstance(argument, View) else argument
        if shape or is_pointer != element.startswith("!") or (hint and (hint != _ALIGNED or number % 16)):
            raise UnsupportedError(
                f"the parameter {name[1:]}: {type} {hint} is not supported", entry.location
            )
        names.append(name)
        values.append(Tensor(ArgumentSlot(slot), (), element))
    body = run_region(builder, entry.regions[0], names, values, lambda _: None)
    statements = list(flattened(body))
    return ir.Program(body, lane_bits(statements), find_views(statements, next(builder.numbers)))


def _slots_behind(statements: list[ir.Statement], config: TritonConfig) -> dict[Operand, set[int]]:
    """The arguments that each tensor of pointers may derive from. Memory keeps no pointers."""
    users: dict[object, list[Register]] = defaultdict(list)
    for statement in statements:
        if isinstance(statement, ir.Pointwise | ir.Rearrange):
            sources = (
                statement.operation.children() if isinstance(statement, ir.Pointwise) else (statement.source,)
            )
            for source in sources:
                users[source].append(Register(statement.target))
    slots: dict[Operand, set[int]] = defaultdict(set)
    for slot in (slot for slot, argument in enumerate(config.arguments) if isinstance(argument, View)):
        waiting: list[Operand] = [ArgumentSlot(slot)]
        while waiting:
            if slot not in slots[operand := waiting.pop()]:
                slots[operand].add(slot)
                waiting += users[operand]
    return slots
