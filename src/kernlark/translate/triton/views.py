"""Finds the views in which a program needs each tensor. They are hints: a missing one is only undefined."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from kernlark.lang import triton as ir
from kernlark.lang.ptx import Operand, Register
from kernlark.lang.triton import Shape, Statement, View

Need = tuple[Operand, View]


def own_view(shape: Shape) -> View:
    return tuple(ir.LaneBit(position) for position in reversed(range(sum(shape))))


def flattened(statements: Iterable[Statement]) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        match statement:
            case ir.Line(body=body) | ir.ForLoop(body=body):
                yield from flattened(body)
            case ir.IfThen(_, first, second) | ir.WhileLoop(first, _, second):
                yield from flattened((*first, *second))


def lane_bits(statements: Iterable[Statement]) -> int:
    """Enough for each tensor that is accessed or put on offer."""
    return max(
        (len(view) for statement in statements for _, view in _always_needed(statement, True)), default=0
    )


def find_views(statements: list[Statement], count: int) -> tuple[tuple[View, ...], ...]:
    definitions = defaultdict(list)
    for statement in statements:
        if isinstance(statement, ir.Pointwise | ir.Rearrange | ir.Load | ir.Dot):
            definitions[statement.target].append(statement)
    views: list[list[View]] = [[] for _ in range(count)]
    wanted = [need for statement in statements for need in _always_needed(statement, False)]
    while wanted:
        operand, view = wanted.pop()
        if isinstance(operand, Register) and view not in views[operand.number]:
            views[operand.number].append(view)
            wanted += (
                need for statement in definitions[operand.number] for need in _needed_for(statement, view)
            )
    return tuple(map(tuple, views))


def _always_needed(statement: Statement, every_load: bool) -> list[Need]:
    match statement:
        case ir.Load(_, cells, other, alone) if alone or every_load:
            return [(operand, own_view(cells.shape)) for operand in (cells.pointers, cells.mask, other)]
        case ir.Store(cells, value) | ir.Atomic(cells, value=value):
            return [(operand, own_view(cells.shape)) for operand in (cells.pointers, cells.mask, value)]
        case ir.Reduce(source=x, shape=shape) | ir.Scan(source=x, shape=shape) | ir.Promise(x, shape):
            return [(x, own_view(shape))]
        case ir.Dot(_, _, a, b, _, batch, rows, inner, columns):
            return [(a, own_view((batch, rows, inner))), (b, own_view((batch, inner, columns)))]
        case ir.IfThen(p=p) | ir.WhileLoop(p=p):
            return [(p, ())]
        case ir.ForLoop(counter, _, start, stop, step):
            return [(operand, ()) for operand in (Register(counter), start, stop, step)]
    return []


def _needed_for(statement: Statement, view: View) -> list[Need]:
    match statement:
        case ir.Pointwise(_, operation):
            return [(part, view) for part in operation.children() if isinstance(part, Register)]
        case ir.Rearrange(_, source, how):
            return [(source, _source_view(how, view))]
        case ir.Load(_, cells, other, False):
            return [(operand, view) for operand in (cells.pointers, cells.mask, other)]
        case ir.Dot(c=c):
            return [(c, view)]
    return []


def _source_view(how: ir.Rearrangement, view: View) -> View:
    if isinstance(how, ir.Half):
        return (*view, ir.FixedBit(how.second))
    axes = [view[sum(how.result[:axis]) :][:bits] for axis, bits in enumerate(how.result)]
    if isinstance(how, ir.Broadcast):
        return tuple(bit for axis, bits in zip(axes, how.source, strict=False) for bit in axis[:bits])
    return tuple(bit for axis in range(len(axes)) for bit in axes[how.order.index(axis)])
