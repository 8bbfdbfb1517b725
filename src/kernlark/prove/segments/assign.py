"""Follows one assignment. Where Lean's own expression would be wrong or large, a restatement replaces it."""

from kernlark.lang import ptx
from kernlark.lang.index import And, Not, Or
from kernlark.lang.ptx import Connective, IntOp, IntType, Operand
from kernlark.lang.term import Comparison
from kernlark.prove.index import Affine, simplify_cond
from kernlark.prove.plan import BLOCK_VARIABLES
from kernlark.prove.segments import integers
from kernlark.prove.segments.bitwise import follow_bitwise
from kernlark.prove.segments.formats import INTEGER_FORMATS
from kernlark.prove.segments.path import Path
from kernlark.prove.segments.points import closed
from kernlark.prove.segments.values import (
    Choice,
    Const,
    Data,
    DataPredicate,
    Int,
    Pointer,
    Predicate,
    Union,
    Unknown,
    Value,
    as_test,
    format_of,
    limit_of,
    size_of,
)

# A value that is used twice doubles its term, so large terms are given names.
_LARGEST_TERM = 400
_LARGEST_CHOICE = 40
_LINEAR = (IntOp.ADD, IntOp.SUB, IntOp.MUL, IntOp.SHL)
_AXES = list(ptx.Axis)


def operand_value(path: Path, operand: Operand) -> Value:
    launch = path.kernel.launch
    match operand:
        case ptx.Register(number):
            return path.get(number)
        case ptx.Immediate(bits):
            return Const(bits)
        case ptx.ArrayAddress(region):
            return Pointer(region, Affine.const(0))
        case ptx.ArgumentSlot(number):
            argument = launch.arguments[number]
            if isinstance(argument, ptx.BitsArgument):
                return Const(argument.bits)
            return Pointer(ptx.Region(ptx.Space.GLOBAL, argument.buffer), Affine.const(argument.offset))
        case ptx.ThreadIdx(axis):
            return Int(64, Affine.var(BLOCK_VARIABLES + _AXES.index(axis)))
        case ptx.BlockIdx(axis):
            return Int(64, Affine.var(_AXES.index(axis)))
        case ptx.BlockDim(axis):
            return Const(getattr(launch.block, axis.value))
        case ptx.GridDim(axis):
            return Const(getattr(launch.grid, axis.value))


def run_assignment(path: Path, instruction: ptx.Assign) -> None:
    operation = instruction.operation
    if isinstance(operation, ptx.Integer):
        a, b = operand_value(path, operation.a), operand_value(path, operation.b)
        if follow_bitwise(path, instruction.register, operation, a, b):
            return
    value = _evaluate(path, operation)
    path.assigned(instruction.register, value)
    if isinstance(operation, ptx.Integer) and isinstance(value, Int) and operation.op not in _LINEAR:
        path.restate(instruction.register, Int(value.bits, path.simplified(value.value)))
    name_if_large(path, instruction.register)


def name_if_large(path: Path, register: int) -> None:
    value = path.get(register)
    largest = _LARGEST_CHOICE if isinstance(value, Choice) else _LARGEST_TERM
    if size_of(value) > largest and (format := path.data_format(register)):
        path.restate(register, path.fresh_name(format))


def _evaluate(path: Path, operation: ptx.Operation) -> Value:
    values = [operand_value(path, part) for part in operation.children() if isinstance(part, Operand)]
    size = 1 + sum(map(size_of, values))
    match operation:
        case ptx.Move():
            return Unknown(path.pc, "a value that has no model") if values[0] == Unknown() else values[0]
        case ptx.Integer():
            return _integer(path, operation, *values)
        case ptx.CompareIntegers():
            return _comparison(path, operation, *values)
        case ptx.CompareFloats():
            return DataPredicate(path.pc, size)
        case ptx.Logic(op):
            return _logic(path, op, *values)
        case ptx.SelectValue():
            p, yes, no = values
            if isinstance(p, Const):
                return yes if p.bits else no
            test = as_test(p, path.pc)
            return test if isinstance(test, Unknown) else Choice(test, yes, no)
    for value in values:
        if isinstance(value, Unknown):
            return value
    return Data(operation.rounding.format, size)


def _logic(path: Path, op: Connective, a: Value, b: Value) -> Value:
    match as_test(a, path.pc), as_test(b, path.pc):
        case Predicate(p), Predicate(q):
            if op is Connective.XOR:
                return Predicate(Not(p) if b == Const(1) else Or(And(p, Not(q)), And(Not(p), q)))
            return Predicate(And(p, q) if op is Connective.AND else Or(p, q))
        case (Unknown() as unknown, _) | (_, Unknown() as unknown):
            return unknown
    return DataPredicate(path.pc, size_of(a) + size_of(b))


def _cannot_follow(path: Path, *values: Value) -> Unknown:
    for value in values:
        if isinstance(value, Unknown):
            return value
    if any(format_of(value) or isinstance(value, Choice) for value in values):
        return Unknown(path.pc, "integer arithmetic on data")
    if any(isinstance(value, Pointer) for value in values):
        return Unknown(path.pc, "arithmetic on the bits of a pointer")
    return Unknown(path.pc, "index arithmetic that is not linear")


def _operand_bits(path: Path, operand: Operand, bits: int) -> Affine | None:
    value = operand_value(path, operand)
    number = integers.low_bits(path, value, bits)
    if number is not None and isinstance(value, Choice | Union) and isinstance(operand, ptx.Register):
        path.restate(operand.number, Int(bits, number))
    return number


def _operand_exactly(path: Path, operand: Operand, type: IntType) -> Affine | None:
    value = operand_value(path, operand)
    if isinstance(value, Const):
        return Affine.const(integers.read(type, value.bits))
    if (number := _operand_bits(path, operand, type.bits)) is None:
        return None
    exact = integers.wrapped(path, number, type)
    if exact != number and isinstance(operand, ptx.Register):
        path.restate(operand.number, Int(type.bits, exact))
    return exact


def _exact_operands(path: Path, operation: ptx.Integer | ptx.CompareIntegers) -> tuple[Affine, Affine] | None:
    x, y = (_operand_exactly(path, operand, operation.type) for operand in (operation.a, operation.b))
    return None if x is None or y is None else (x, y)


def _integer(path: Path, operation: ptx.Integer, a: Value, b: Value) -> Value:
    op, type, bits = operation.op, operation.type, operation.result_bits
    match op, a, b:
        case _, Const(m), Const(n):
            result = integers.on_constants(op, type, m, n)
            return Unknown(path.pc, "a division by zero") if result is None else Const(result % (1 << bits))
        case IntOp.AND | IntOp.OR | IntOp.XOR, Const(), _:
            return _integer(path, ptx.Integer(op, type, bits, operation.b, operation.a), b, a)
        case IntOp.OR, _, _:
            return Union(path.pc, bits, a, b)
        case IntOp.AND, Union(_, _, p, q), Const(n):
            return Union(path.pc, bits, _masked(path, p, n, bits), _masked(path, q, n, bits))
        case IntOp.ADD, _, Const(0) if _is_integer_data(path, operation.a, type) and bits in (32, 64):
            return _resized(path, operation)
        case IntOp.AND, _, Const(n) if n < 256 and bits == type.bits == 64:
            if (base := integers.as_pointer(path, a)) and base.region.space is ptx.Space.GLOBAL:
                return Int(64, integers.masked(base.offset, n, 64))
    if moved := _moved_pointer(path, operation, a, b):
        return moved
    if bits <= type.bits:
        x, y = (_operand_bits(path, operand, type.bits) for operand in (operation.a, operation.b))
        number = None if x is None or y is None else integers.wrapping(op, type, a, b, x, y)
        if number is not None:
            return Int(bits, number)
    operands = _exact_operands(path, operation)
    number = None if operands is None else integers.exact(path, op, type, a, b, *operands)
    if operands and op in (IntOp.DIV, IntOp.REM) and isinstance(operation.b, ptx.Register):
        divisor = None if isinstance(b, Const) else integers.by_value(path, operands[1])
        if divisor is not None:
            path.restate(operation.b.number, Int(type.bits, divisor))
            number = integers.divided(path, op, type, operands[0], divisor.to_ix())
    return _cannot_follow(path, a, b) if number is None else Int(bits, number)


def _is_integer_data(path: Path, operand: Operand, type: IntType) -> bool:
    """Whether Lean can read the operand as a scalar."""
    format = path.data_format(operand.number) if isinstance(operand, ptx.Register) else None
    return format is not None and format.is_integer and 32 <= type.bits <= 8 * format.bytes


def _resized(path: Path, operation: ptx.Integer) -> Data:
    assert isinstance(operation.a, ptx.Register)
    register = operation.a.number
    if isinstance(path.get(register), Choice):
        path.restate(register, closed(path, register))
    value = path.get(register)
    return Data(INTEGER_FORMATS[operation.result_bits], size_of(value) + 1, limit_of(value))


def _masked(path: Path, value: Value, mask: int, bits: int) -> Value:
    if isinstance(value, Const):
        return Const(value.bits & mask)
    if (number := integers.low_bits(path, value, bits)) is None:
        return _cannot_follow(path, value)
    return Int(bits, path.simplified(integers.masked(number, mask, bits)))


def _moved_pointer(path: Path, operation: ptx.Integer, a: Value, b: Value) -> Value | None:
    op, bits = operation.op, operation.type.bits
    base, other = integers.as_pointer(path, a), operation.b
    if base is None and op is IntOp.ADD:
        base, other = integers.as_pointer(path, b), operation.a
    if base is None or op not in (IntOp.ADD, IntOp.SUB):
        return None
    distance = _operand_bits(path, other, bits)
    if distance is None:
        return _cannot_follow(path, operand_value(path, other))
    if not bits == operation.result_bits == base.region.space.pointer_bits:
        return _cannot_follow(path, base)
    return Pointer(base.region, base.offset + distance if op is IntOp.ADD else base.offset - distance)


def _comparison(path: Path, operation: ptx.CompareIntegers, a: Value, b: Value) -> Value:
    comparison, type = operation.comparison, operation.type
    if isinstance(a, Const) and isinstance(b, Const):
        m, n = integers.read(type, a.bits), integers.read(type, b.bits)
        truth = {Comparison.EQ: m == n, Comparison.LT: m < n, Comparison.LE: m <= n}[comparison]
        return Const(int(truth != operation.negate))
    if isinstance(a, Pointer) and b == Const(0) and comparison is Comparison.EQ:
        return Const(int(operation.negate))
    if any(_is_integer_data(path, operand, type) for operand in (operation.a, operation.b)):
        return DataPredicate(path.pc, size_of(a) + size_of(b))
    condition = integers.compare_union(path, comparison, type, a, b)
    if condition is None:
        if (operands := _exact_operands(path, operation)) is None:
            return _cannot_follow(path, a, b)
        condition = integers.relation(comparison, *(operand.to_ix() for operand in operands))
    return Predicate(simplify_cond(Not(condition) if operation.negate else condition, path.facts))
