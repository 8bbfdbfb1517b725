"""Pointers, loads, stores, atomics and barriers."""

from kernlark.lang.ptx import Immediate, Integer, IntOp, IntType, Rounding
from kernlark.lang.term import Binary, Format
from kernlark.lang.triton import Atomic, Barrier, Cells, Load, Store
from kernlark.translate.triton.builder import BYTES, TRUE, Step, Tensor, Translator, pointee

_CACHE_SETTINGS = ("cacheModifier", "evictionPolicy", "isVolatile")
_ATOMICS = {"fadd": Binary.ADD, "max": Binary.MAX, "min": Binary.MIN}


def _add_to_pointer(step: Step) -> None:
    """The offset counts elements, and is signed at its own width."""
    pointer, offset = step.operands()
    size = Immediate(BYTES[pointee(pointer.element)])
    distance = step.builder.compute(
        offset, Integer(IntOp.MUL, step.integer(offset), 64, offset.operand, size)
    )
    moved = Integer(IntOp.ADD, IntType(64, True), 64, pointer.operand, distance.operand)
    step.give(step.builder.compute(pointer, moved))


def _cells(step: Step, pointers: Tensor, masks: list[Tensor]) -> Cells:
    element = pointee(pointers.element)
    if element == "i1":  # Triton casts these to i8 first
        raise step.unsupported("on i1")
    return Cells(pointers.shape, pointers.operand, masks[0].operand if masks else TRUE, BYTES[element])


def _load(step: Step) -> None:
    """With no `other`, an element that the mask leaves out is undefined."""
    builder, (pointers, *rest) = step.builder, step.operands()
    step.ignore(*_CACHE_SETTINGS)
    element, cells = pointee(pointers.element), _cells(step, pointers, rest[:1])
    other = (rest[1] if rest[1:] else builder.fresh(pointers.shape, element)).operand
    step.give(builder.define(pointers.shape, element, lambda n: Load(n, cells, other, n in builder.alone)))


def _store(step: Step) -> None:
    pointers, value, *masks = step.operands()
    step.ignore(*_CACHE_SETTINGS)
    step.builder.emit(Store(_cells(step, pointers, masks), value.operand))


def _atomic(step: Step) -> None:
    """What the cell held before depends on the schedule, so the result is undefined."""
    pointers, value, *masks = step.operands()
    kind = step.require(*_ATOMICS)
    step.require("relaxed", "acquire", "release", "acq_rel")
    step.require("gpu", "sys")  # at the scope `cta`, programs would race
    if kind == "fadd":
        rounding = step.rounding(value.element)
    else:
        rounding = Rounding(Format.I64 if step.integer(value).bits == 64 else Format.I32, False, False)
    step.builder.emit(Atomic(_cells(step, pointers, masks), _ATOMICS[kind], rounding, value.operand))
    step.give(step.builder.fresh(value.shape, value.element))


def _barrier(step: Step) -> None:
    if step.op.name == "ttg.barrier":
        step.require("all")
    step.builder.emit(Barrier())


TRANSLATORS: dict[str, Translator] = {
    "tt.addptr": _add_to_pointer,
    "tt.load": _load,
    "tt.store": _store,
    "tt.atomic_rmw": _atomic,
    "ttg.barrier": _barrier,
    "gpu.barrier": _barrier,
}
