"""Integer instructions on symbolic values, as `Check/Segments/Operation.lean` will follow them."""

from kernlark.lang.index import Always as AlwaysCond
from kernlark.lang.index import And, Cond, Eq, IfLe, Ix, Le, Not, Num, Or, less
from kernlark.lang.ptx import IntOp, IntType
from kernlark.lang.term import Comparison
from kernlark.prove.index import Affine, bounds, holds, simplify_cond
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.values import (
    Choice,
    Const,
    Int,
    Pointer,
    Predicate,
    Union,
    Value,
    as_test,
    leaves,
)

_MOST_VALUES = 4


def read(type: IntType, bits: int) -> int:
    low = bits % (1 << type.bits)
    return low - (1 << type.bits) if type.signed and low >> (type.bits - 1) else low


def limits(type: IntType) -> tuple[int, int]:
    low = -(1 << (type.bits - 1)) if type.signed else 0
    return low, low + (1 << type.bits) - 1


def shift_scale(type: IntType, amount: int) -> int:
    return 1 << min(amount % (1 << 32), type.bits)


def on_constants(op: IntOp, type: IntType, m: int, n: int) -> int | None:
    a, b = read(type, m), read(type, n)
    if op in (IntOp.DIV, IntOp.REM):
        if b == 0:
            return None
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return quotient if op is IntOp.DIV else a - quotient * b
    return {
        IntOp.ADD: a + b,
        IntOp.SUB: a - b,
        IntOp.MUL: a * b,
        IntOp.MUL_HIGH: a * b >> type.bits,
        IntOp.MIN: min(a, b),
        IntOp.MAX: max(a, b),
        IntOp.SHL: a * shift_scale(type, n),
        IntOp.SHR: a // shift_scale(type, n),
        IntOp.AND: read(type, m & n),
        IntOp.OR: read(type, m | n),
        IntOp.XOR: read(type, m ^ n),
    }[op]


def masked(value: Affine, mask: int, bits: int) -> Affine:
    """`value & mask` on the low `bits` bits: two remainders for each run of ones."""
    total = value if mask >> (bits - 1) & 1 else Affine.const(0)
    for bit in range(1, bits):
        if edge := (mask >> (bit - 1) & 1) - (mask >> bit & 1):
            total += value % (1 << bit) * edge
    return total


def _choose(condition: Cond, yes: Ix, no: Ix) -> Ix:
    match condition:
        case AlwaysCond():
            return yes
        case Le(a, b):
            return IfLe(a, b, yes, no)
        case Eq(a, b):
            return IfLe(a, b, IfLe(b, a, yes, no), no)
        case And(p, q):
            return _choose(p, _choose(q, yes, no), no)
        case Or(p, q):
            return _choose(p, yes, _choose(q, yes, no))
        case Not(p):
            return _choose(p, no, yes)


def choose(path: Path, condition: Cond, yes: Affine, no: Affine) -> Affine:
    """`yes` where the condition holds and `no` elsewhere, as one expression if one serves for both."""
    same = Eq(yes.to_ix(), no.to_ix())
    if yes == no or path.fork(condition).proves(same):
        return no
    if path.fork(Not(condition)).proves(same):
        return yes
    return path.simplified(Affine.of(_choose(condition, yes.to_ix(), no.to_ix())))


def low_bits(path: Path, value: Value, bits: int) -> Affine | None:
    """An expression with the value's low `bits` bits. Constants count as signed, as they do in Lean."""
    match value:
        case Const(n):
            return Affine.const(read(IntType(bits, True), n))
        case Int(own, number) if bits <= own:
            return number
        case Choice(Predicate(condition), yes, no):
            a, b = low_bits(path, yes, bits), low_bits(path, no, bits)
            return None if a is None or b is None else choose(path, condition, a, b)
        case Union(_, own, first, Const(n)) if bits <= own:
            if (a := low_bits(path, first, bits)) is not None:
                return path.simplified(a + Affine.const(read(IntType(bits, True), n)) - masked(a, n, bits))
    return None


def as_pointer(path: Path, value: Value) -> Pointer | None:
    match value:
        case Pointer():
            return value
        case Choice(Predicate(condition), yes, no):
            a, b = as_pointer(path, yes), as_pointer(path, no)
            if a and b and a.region == b.region:
                return Pointer(a.region, choose(path, condition, a.offset, b.offset))
    return None


def settled(path: Path, value: Value) -> Value:
    """A choice by indices, or a union, as one pointer, integer or predicate where it can be."""
    if not isinstance(value, Choice | Union):
        return value
    cases = leaves(value)
    if any(isinstance(case, Predicate) for case in cases):
        return as_test(value, path.pc)
    widths = [case.bits for case in cases if isinstance(case, Int | Union)]
    # A choice of constants has no width of its own. It is followed at 64 bits, which covers any reading.
    bits = min(widths, default=64)
    number = low_bits(path, value, bits)
    return as_pointer(path, value) or (value if number is None else Int(bits, number))


def wrapped(path: Path, value: Affine, type: IntType) -> Affine:
    """The number of the type that has the value's low bits."""
    low, high = limits(type)
    if path.within(value, low, high):
        return value
    return path.simplified((value - Affine.const(low)) % (1 << type.bits) + Affine.const(low))


def wrapping(op: IntOp, type: IntType, a: Value, b: Value, x: Affine, y: Affine) -> Affine | None:
    """The operations whose low bits depend only on their operands' low bits."""
    match op, a, b:
        case IntOp.ADD, _, _:
            return x + y
        case IntOp.SUB, _, _:
            return x - y
        case IntOp.MUL, _, Const():
            return x * y.constant
        case IntOp.MUL, Const(), _:
            return y * x.constant
        case IntOp.SHL, _, Const(n):
            return x * shift_scale(type, n)
        case IntOp.AND, _, Const(n):
            return masked(x, n, type.bits)
        case IntOp.XOR, _, Const(n):
            return x + y - masked(x, n, type.bits) * 2
    return None


def exact(path: Path, op: IntOp, type: IntType, a: Value, b: Value, x: Affine, y: Affine) -> Affine | None:
    """The result as an integer, given that `x` and `y` are exactly the operands."""
    match op, a, b:
        case ((IntOp.ADD | IntOp.SUB | IntOp.MUL), _, _):
            return wrapping(op, type, a, b, x, y)
        case IntOp.MIN, _, _:
            return choose(path, Le(x.to_ix(), y.to_ix()), x, y)
        case IntOp.MAX, _, _:
            return choose(path, Le(x.to_ix(), y.to_ix()), y, x)
        case IntOp.MUL_HIGH, _, Const():
            return x * y.constant // (1 << type.bits)
        case IntOp.SHR, _, Const(n):
            return x // shift_scale(type, n)
        case ((IntOp.DIV | IntOp.REM), _, Const()) if y.constant > 0:
            up, down = (z // y.constant if op is IntOp.DIV else z % y.constant for z in (x, x * -1))
            if not type.signed or path.within(x, 0, limits(type)[1]):
                return up
            return Affine.of(IfLe(Num(0), x.to_ix(), up.to_ix(), (down * -1).to_ix()))
    return None


def by_value(path: Path, value: Affine) -> Affine | None:
    """The same number as a choice among a few positive constants, as for the size of a last, short group."""
    index, rest = value.to_ix(), path.fork()
    cases: list[tuple[Cond, int]] = []
    while len(cases) < _MOST_VALUES and (least := bounds(index, rest.facts)[0]) is not None and least > 0:
        reached = simplify_cond(Le(index, Num(least)), rest.facts)
        if holds(rest.facts, reached):
            choice: Ix = Num(least)
            for condition, number in reversed(cases):
                choice = _choose(condition, Num(number), choice)
            return Affine.of(choice)
        cases.append((reached, least))
        rest = rest.fork(Not(reached))
    return None


def divided(path: Path, op: IntOp, type: IntType, x: Affine, divisor: Ix) -> Affine:
    """By a choice among constants."""
    if isinstance(divisor, IfLe):
        yes, no = (divided(path, op, type, x, arm) for arm in (divisor.yes, divisor.no))
        return Affine.if_le(Affine.of(divisor.a), Affine.of(divisor.b), yes, no)
    assert isinstance(divisor, Num)
    result = exact(path, op, type, Const(0), Const(divisor.value), x, Affine.of(divisor))
    assert result is not None
    return result


def relation(comparison: Comparison, a: Ix, b: Ix) -> Cond:
    return {Comparison.EQ: Eq(a, b), Comparison.LT: less(a, b), Comparison.LE: Le(a, b)}[comparison]


def _clear(path: Path, value: Value, bits: int, sign_only: bool) -> Cond | None:
    """The condition for the value's bits, or its sign bit alone, to be zero."""
    if isinstance(value, Union):
        p, q = (_clear(path, part, bits, sign_only) for part in (value.a, value.b))
        return And(p, q) if p and q and bits <= value.bits else None
    if (number := low_bits(path, value, bits)) is None:
        return None
    index = wrapped(path, number, IntType(bits, True)).to_ix()
    return simplify_cond(Le(Num(0), index) if sign_only else Eq(index, Num(0)), path.facts)


def compare_union(path: Path, comparison: Comparison, type: IntType, a: Value, b: Value) -> Cond | None:
    """Compilers test a union for being zero, and for its sign."""
    match comparison, a, b:
        case Comparison.EQ, Union(), Const(0):
            return _clear(path, a, type.bits, sign_only=False)
        case Comparison.LT, Union(), Const(0) if type.signed:
            clear = _clear(path, a, type.bits, sign_only=True)
            return Not(clear) if clear else None
        case Comparison.LT, Const(m), Union() if type.signed and read(type, m) == -1:
            return _clear(path, b, type.bits, sign_only=True)
    return None
