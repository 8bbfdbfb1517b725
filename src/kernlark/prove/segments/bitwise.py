"""Follows `and`, `or` and `xor` of two indices, as `Check/Segments/Bitwise.lean` does."""

from kernlark.lang import ptx
from kernlark.lang.ptx import IntOp
from kernlark.prove.index import Affine, interval
from kernlark.prove.plan import Bitwise
from kernlark.prove.segments import integers
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.values import Const, Int, Value

# Each bit that both operands may have is one more term of the result.
_MOST_COMMON_BITS = 8


def follow_bitwise(path: Path, register: int, operation: ptx.Integer, a: Value, b: Value) -> bool:
    """False if this rule does not apply."""
    op, bits = operation.op, operation.type.bits
    constant = isinstance(a, Const) or isinstance(b, Const)
    if op not in (IntOp.AND, IntOp.OR, IntOp.XOR) or constant or bits != operation.result_bits:
        return False
    x, y = integers.low_bits(path, a, bits), integers.low_bits(path, b, bits)
    if x is None or y is None:
        return False
    x, y = path.simplified(x), path.simplified(y)
    left, right = _possible_bits(path, x, bits), _possible_bits(path, y, bits)
    common = [1 << position for position in range(bits) if left & right & 1 << position]
    # An `or` whose operands overlap is a test of both at once, which has a rule of its own.
    if len(common) > (0 if op is IntOp.OR else _MOST_COMMON_BITS):
        return False
    result = Affine() if op is IntOp.AND else x + y
    for unit in common:
        total = x // unit % 2 + y // unit % 2
        result += total // 2 * unit if op is IntOp.AND else ((x // unit + y // unit) % 2 - total) * unit
    path.pc += 1
    path.segments.append(Bitwise(left, right))
    path.restate(register, Int(bits, path.simplified(result)))
    return True


def _possible_bits(path: Path, value: Affine, bits: int) -> int:
    parts = [Affine.const(value.constant), *(Affine.atom(atom) * factor for atom, factor in value.terms)]
    masks = [_span(path, part, bits) for part in parts]
    union = 0
    for mask in masks:
        union |= mask
    # Parts with no bit in common add up with no carry.
    return union if union == sum(masks) else _span(path, value, bits)


def _span(path: Path, value: Affine, bits: int) -> int:
    """All the bits from the lowest that may be set to the highest."""
    if value.is_constant:
        return value.constant % (1 << bits)
    least, most = interval(value.to_ix(), path.facts)
    top = most.bit_length() if least is not None and most is not None and least >= 0 else bits
    unit = min(factor & -factor for factor in (value.content, value.constant) if factor)
    return (1 << min(top, bits)) - 1 & -unit
