"""Instructions that count or rearrange bits, spelt out in integer arithmetic."""

from collections.abc import Iterable
from functools import reduce

from kernlark.lang.ptx import CompareIntegers, Immediate, Integer, IntOp, Move, Operand, SelectValue
from kernlark.lang.term import Comparison
from kernlark.translate.ptx.builder import TYPES, Line, Translator, Type
from kernlark.translate.ptx.integers import resize

_WORD, _DOUBLE_WORD = TYPES["b32"], TYPES["b64"]


def _step(line: Line, op: IntOp, type: Type, a: Operand, b: Operand | int) -> Operand:
    second = Immediate(b) if isinstance(b, int) else b
    return line.compute(Integer(op, type.integer, type.bits, a, second))


def _total(line: Line, type: Type, terms: Iterable[Operand]) -> Operand:
    return reduce(lambda a, b: _step(line, IntOp.ADD, type, a, b), terms)


def _field(line: Line, type: Type, a: Operand, start: Operand | int, length: int) -> Operand:
    return _step(line, IntOp.AND, type, _step(line, IntOp.SHR, type, a, start), 2**length - 1)


def _decode(line: Line, types: tuple[str, ...]) -> tuple[str, Type, Operand]:
    (d, a), type = line.operands(2), TYPES[line.require(types)]
    return d, type, line.value(a, type)


def _count_ones(line: Line) -> None:
    d, type, a = _decode(line, ("b32", "b64"))
    line.assign(d, Move(_total(line, type, (_field(line, type, a, k, 1) for k in range(type.bits)))))


def _reverse(line: Line) -> None:
    d, type, a = _decode(line, ("b32", "b64"))
    top = type.bits - 1
    moved = (_step(line, IntOp.SHL, type, _field(line, type, a, k, 1), top - k) for k in range(type.bits))
    line.assign(d, Move(_total(line, type, moved)))


def _by_highest_bit(line: Line, type: Type, a: Operand, if_zero: int, results: Iterable[int]) -> Move:
    """`results` has one number for each place of the highest bit that is set, from place 0."""
    chosen: Operand = Immediate(if_zero)
    for place, result in enumerate(results):
        reaches = line.compute(CompareIntegers(Comparison.LE, False, type.integer, Immediate(1 << place), a))
        chosen = line.compute(SelectValue(reaches, Immediate(result), chosen))
    return Move(chosen)


def _count_leading_zeros(line: Line) -> None:
    d, type, a = _decode(line, ("b32", "b64"))
    line.assign(d, _by_highest_bit(line, type, a, type.bits, reversed(range(type.bits))))


def _find_highest(line: Line) -> None:
    d, type, a = _decode(line, ("u32", "u64"))
    places = range(type.bits)
    line.assign(
        d, _by_highest_bit(line, type, a, 2**32 - 1, places[::-1] if line.take("shiftamt") else places)
    )


def _joined(line: Line, low: str, high: str) -> Operand:
    a, b = (line.compute(resize(line.value(word, _WORD), _WORD.integer, 64)) for word in (low, high))
    return _step(line, IntOp.ADD, _DOUBLE_WORD, a, _step(line, IntOp.SHL, _DOUBLE_WORD, b, 32))


def _funnel_shift(line: Line) -> None:
    line.require(("b32",))
    d, a, b, c = line.operands(4)
    op, limit = (IntOp.MIN, 32) if line.require(("clamp", "wrap")) == "clamp" else (IntOp.AND, 31)
    amount = _step(line, op, _WORD, line.value(c, _WORD), limit)
    if line.require(("l", "r")) == "l":
        amount = _step(line, IntOp.SUB, _WORD, Immediate(32), amount)
    line.assign(d, Integer(IntOp.SHR, _DOUBLE_WORD.integer, 32, _joined(line, a, b), amount))


def _permute_bytes(line: Line) -> None:
    """Each nibble of `c` picks one of eight bytes. Its top bit asks for that byte's sign instead."""
    line.require(("b32",))
    d, a, b, c = line.operands(4)
    source, selector, placed = _joined(line, a, b), line.value(c, _WORD), []
    for k in range(4):
        start = _step(line, IntOp.MUL, _WORD, _field(line, _WORD, selector, 4 * k, 3), 8)
        byte = _field(line, _DOUBLE_WORD, source, start, 8)
        sign = _step(line, IntOp.MUL, _WORD, _field(line, _WORD, byte, 7, 1), 255)
        chosen = line.compute(SelectValue(_field(line, _WORD, selector, 4 * k + 3, 1), sign, byte))
        placed.append(_step(line, IntOp.SHL, _WORD, chosen, 8 * k))
    line.assign(d, Move(_total(line, _WORD, placed)))


def _look_up(line: Line) -> None:
    """Bit `4a + 2b + c` of the table is the result for the bits `a`, `b` and `c`. The rows are disjoint."""
    line.require(("b32",))
    d, *sources, table = line.operands(5)
    plain = [line.value(source, _WORD) for source in sources]
    a, b, c = ((_step(line, IntOp.XOR, _WORD, x, 2**32 - 1), x) for x in plain)
    rows = [
        _step(line, IntOp.AND, _WORD, _step(line, IntOp.AND, _WORD, a[row >> 2], b[row >> 1 & 1]), c[row & 1])
        for row in range(8)
        if line.constant(table) >> row & 1
    ]
    line.assign(d, Move(_total(line, _WORD, [Immediate(0), *rows])))


def _absolute_difference(line: Line) -> None:
    (d, *sources), type = line.operands(4), TYPES[line.require(("s32", "u32"))]
    a, b, c = (line.value(source, type) for source in sources)
    larger, smaller = (_step(line, op, type, a, b) for op in (IntOp.MAX, IntOp.MIN))
    line.assign(d, Move(_total(line, type, [c, _step(line, IntOp.SUB, type, larger, smaller)])))


TRANSLATORS: dict[str, Translator] = {
    "popc": _count_ones,
    "brev": _reverse,
    "clz": _count_leading_zeros,
    "bfind": _find_highest,
    "shf": _funnel_shift,
    "prmt": _permute_bytes,
    "lop3": _look_up,
    "sad": _absolute_difference,
}
