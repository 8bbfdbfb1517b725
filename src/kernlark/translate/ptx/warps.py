"""`__syncwarp`, shuffles and votes, among all the lanes of a warp."""

from functools import partial

from kernlark.lang.ptx import (
    WARP_SIZE,
    Assign,
    Axis,
    BlockDim,
    CompareFloats,
    CompareIntegers,
    Connective,
    Immediate,
    Integer,
    IntOp,
    Logic,
    Move,
    Operand,
    Receive,
    Register,
    SelectValue,
    Sync,
    ThreadIdx,
    Wait,
)
from kernlark.lang.term import Comparison, Format
from kernlark.translate.ptx.builder import PREDICATE, TYPES, Line

_WORD = TYPES["s32"]
_ALL_LANES = Immediate(0xFFFFFFFF)
_ZERO, _ONE = Immediate(0), Immediate(0x3F80_0000)


def sync_warp(line: Line) -> None:
    line.require(("sync",))
    (mask,) = line.operands(1)
    _require_all_lanes(line, mask)
    line.emit(Wait(Sync.WARP, ()))


def shuffle(line: Line) -> None:
    """The steps are those of the manual's pseudo-code for `shfl.sync`."""
    line.require(("sync",))
    line.require(("b32",))
    mode = line.require(("up", "down", "bfly", "idx"))
    results, a, b, c, mask = line.operands(5)
    _require_all_lanes(line, mask)

    apply, lane = partial(_apply, line), own_lane(line)
    last, control = Immediate(WARP_SIZE - 1), line.value(c, _WORD)
    distance = apply(IntOp.AND, line.value(b, _WORD), last)
    segment = apply(IntOp.AND, apply(IntOp.SHR, control, Immediate(8)), last)
    inside = apply(IntOp.XOR, segment, last)
    # `first` has only the segment's bits and the other operand none of them, so adding is or-ing.
    first = apply(IntOp.AND, lane, segment)
    limit = apply(IntOp.ADD, first, apply(IntOp.AND, control, inside))
    if mode == "idx":
        wanted = apply(IntOp.ADD, first, apply(IntOp.AND, distance, inside))
    else:
        wanted = apply({"up": IntOp.SUB, "down": IntOp.ADD, "bfly": IntOp.XOR}[mode], lane, distance)
    low, high = (limit, wanted) if mode == "up" else (wanted, limit)
    in_range = line.compute(CompareIntegers(Comparison.LE, False, _WORD.integer, low, high))
    source = line.compute(SelectValue(in_range, wanted, lane))

    d, _, p = results.partition("|")
    line.emit(Wait(Sync.SHUFFLE, (line.value(a, _WORD),)))
    line.emit(Receive(line.register(d).number, source))
    if p:
        line.assign(p, Move(in_range))


def vote(line: Line) -> None:
    """Each lane offers 1.0 or 0.0, and receives what every lane offered."""
    line.require(("sync",))
    mode = line.require(("any", "all", "ballot"))
    line.require(("b32",) if mode == "ballot" else ("pred",))
    d, p, mask = line.operands(3)
    _require_all_lanes(line, mask)
    line.emit(Wait(Sync.SHUFFLE, (line.compute(SelectValue(line.value(p, PREDICATE), _ONE, _ZERO)),)))

    result: Operand = Immediate(int(mode == "all"))
    for lane in range(WARP_SIZE):
        offer = line.builder.temporary()
        line.emit(Receive(offer.number, Immediate(lane)))
        holds = line.compute(CompareFloats(Comparison.LT, False, Format.F32, _ZERO, offer))
        if mode == "ballot":
            bit = line.compute(SelectValue(holds, Immediate(1 << lane), _ZERO))
            result = _apply(line, IntOp.ADD, result, bit)
        else:
            result = line.compute(Logic(Connective.AND if mode == "all" else Connective.OR, result, holds))
    line.assign(d, Move(result))


def own_lane(line: Line) -> Register:
    apply = partial(_apply, line)
    row = apply(IntOp.ADD, ThreadIdx(Axis.Y), apply(IntOp.MUL, ThreadIdx(Axis.Z), BlockDim(Axis.Y)))
    thread = apply(IntOp.ADD, ThreadIdx(Axis.X), apply(IntOp.MUL, row, BlockDim(Axis.X)))
    return apply(IntOp.AND, thread, Immediate(WARP_SIZE - 1))


def _apply(line: Line, op: IntOp, x: Operand, y: Operand) -> Register:
    return line.compute(Integer(op, _WORD.integer, 32, x, y))


def _require_all_lanes(line: Line, text: str) -> None:
    """A mask in a register is tested as the thread runs. One that is plainly partial is refused at once."""
    mask = line.value(text, _WORD)
    if mask == _ALL_LANES:
        return
    moves = [
        step.operation.a
        for step in line.builder.code
        if isinstance(step, Assign) and Register(step.register) == mask and isinstance(step.operation, Move)
    ]
    if all(isinstance(source, Immediate) and source != _ALL_LANES for source in moves or [mask]):
        raise line.unsupported("with a mask that leaves out lanes")
    line.stop(unless=line.compute(CompareIntegers(Comparison.EQ, False, _WORD.integer, mask, _ALL_LANES)))
