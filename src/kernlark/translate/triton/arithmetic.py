"""Operations that work element by element."""

import re
from bisect import bisect_left
from dataclasses import replace
from fractions import Fraction
from functools import partial

from kernlark.lang.ptx import (
    Axis,
    BlockIdx,
    CompareFloats,
    CompareIntegers,
    Connective,
    FloatBinary,
    FloatUnary,
    FusedMultiplyAdd,
    GridDim,
    Immediate,
    Integer,
    IntOp,
    Logic,
    OfInteger,
    Operand,
    Operation,
    SelectValue,
)
from kernlark.lang.reading import infinity_bits, magnitude, sign_bit
from kernlark.lang.term import Binary, Comparison, Format, Unary
from kernlark.lang.triton import Promise
from kernlark.translate.triton.builder import FLOATS, TRUE, Step, Tensor, Translator
from kernlark.translate.whole_numbers import ROUNDINGS, WholeNumbers

# Each has its operation, and whether it reads its operands as signed.
INTEGER_OPERATIONS = {
    **{f"arith.{op}i": (IntOp(op), True) for op in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{
        f"arith.{op}{sign}i": (IntOp(op), sign == "s")
        for op in ("div", "rem", "min", "max", "shr")
        for sign in "su"
    },
    "tt.mulhiui": (IntOp.MUL_HIGH, False),
}
# The two kinds of minimum and maximum differ only on a NaN, which is undefined.
FLOAT_OPERATIONS = {
    **{f"arith.{op}f": Binary(op) for op in ("add", "sub", "mul", "div")},
    **{f"arith.{op}{kind}f": Binary(op) for op in ("min", "max") for kind in ("num", "imum")},
    "tt.precise_divf": Binary.DIV,
}
_FUNCTIONS = ("exp", "exp2", "expm1", "log", "log2", "log1p", "tanh", "erf", "sin", "cos", "sqrt", "rsqrt")
_UNARY = {
    **{f"math.{name}": Unary(name) for name in _FUNCTIONS},
    "arith.negf": Unary.NEG,
    "math.absf": Unary.ABS,
    "tt.precise_sqrt": Unary.SQRT,
}
_LIBDEVICE: dict[str, Unary | Binary] = {
    **{name: Unary(name) for name in _FUNCTIONS},
    **{f"fast_{name}": Unary(name) for name in ("exp", "log", "log2", "sin", "cos", "tanh")},
    "fabs": Unary.ABS,
    "pow": Binary.POW,
    "fast_fdivide": Binary.DIV,
}
# Each test is a comparison, whether its operands are swapped, and whether its result is negated.
_TESTS = {
    "eq": (Comparison.EQ, False, False),
    "ne": (Comparison.EQ, False, True),
    "lt": (Comparison.LT, False, False),
    "le": (Comparison.LE, False, False),
    "gt": (Comparison.LT, True, False),
    "ge": (Comparison.LE, True, False),
}
_ZERO = Immediate(0)


def float_bits(format: Format, value: Fraction | int) -> int:
    """Of the nearest number of the format, which must not be negative."""
    above = bisect_left(range(infinity_bits(format) - 1), value, key=partial(magnitude, format))
    return min({max(above - 1, 0), above}, key=lambda bits: (abs(magnitude(format, bits) - value), bits % 2))


def _constant(step: Step) -> None:
    text = re.sub(r"dense<(.*)>", r"\1", step.head.strip())
    shape, element = step.result_type() if step.signature else ((), "i1")
    if element in FLOATS and re.fullmatch(r"-?\d+\.\d*([eE][-+]?\d{1,3})?", text):
        format = FLOATS[element]
        bits = float_bits(format, abs(Fraction(text))) + sign_bit(format) * text.startswith("-")
    elif element in FLOATS and re.fullmatch(r"0x[\dA-F]+", text):
        bits = int(text, 16)
    elif element == "i1" and text in ("true", "false"):
        bits = int(text == "true")
    elif element[0] == "i" and re.fullmatch(r"-?\d+", text):
        bits = int(text) % 2 ** int(element[1:])
    else:
        raise step.unsupported(f"with the value {text[:40]}")
    step.words.clear()
    step.give(Tensor(Immediate(bits), shape, element))


def _position(kind: type[BlockIdx | GridDim], step: Step) -> None:
    step.give(Tensor(kind(Axis(step.require("x", "y", "z"))), (), "i32"))


def _give(step: Step, like: Tensor, operation: Operation, element: str | None = None) -> None:
    step.give(step.builder.compute(like, operation, element))


def _integer(step: Step) -> None:
    (a, b), (op, signed) = step.operands(), INTEGER_OPERATIONS[step.op.name]
    if a.element == "i1" and op in (IntOp.AND, IntOp.OR, IntOp.XOR):
        return _give(step, a, Logic(Connective(op.value), a.operand, b.operand))
    type = step.integer(a, signed)
    if op in (IntOp.SHL, IntOp.SHR):
        # LLVM gives a shift by the whole width no meaning, where the machine clamps it.
        test = CompareIntegers(Comparison.LT, False, step.integer(b, False), b.operand, Immediate(type.bits))
        step.builder.emit(Promise(step.builder.compute(b, test, "i1").operand, b.shape))
    _give(step, a, Integer(op, type, type.bits, a.operand, b.operand))


def _absolute(step: Step) -> None:
    (a,) = step.operands()
    type = step.integer(a)
    negated = step.builder.compute(a, Integer(IntOp.SUB, type, type.bits, _ZERO, a.operand))
    _give(step, a, Integer(IntOp.MAX, type, type.bits, a.operand, negated.operand))


def _float(step: Step, op: Unary | Binary, approximate: bool) -> None:
    tensors = step.operands()
    a, rounding = tensors[0], step.rounding(tensors[0].element, approximate)
    if len(tensors) != 1 + isinstance(op, Binary) or any(other.element != a.element for other in tensors):
        raise step.unsupported("on these operands")
    if isinstance(op, Binary):
        _give(step, a, FloatBinary(op, rounding, a.operand, tensors[1].operand))
    else:
        _give(step, a, FloatUnary(op, rounding.format, rounding, a.operand))


def _library_function(step: Step) -> None:
    symbol = step.attributes.pop("symbol").strip('"')
    step.ignore("libname", "libpath", "pure")
    suffix = "f" if step.result_type()[1] == "f32" else ""
    known = {f"__nv_{name}{suffix}": op for name, op in _LIBDEVICE.items()}
    for name in (name for name in ROUNDINGS if symbol == f"__nv_{name}{suffix}"):
        return _round(step, name)
    if symbol not in known:
        raise step.unsupported(f"with the function {symbol}")
    _float(step, known[symbol], "fast" in symbol)


def _whole_numbers(step: Step, a: Tensor) -> WholeNumbers:
    if a.element not in ("f32", "f64"):
        raise step.unsupported(f"on {a.element}")

    def compute(operation: Operation) -> Operand:
        return step.builder.compute(
            a, operation, "i1" if isinstance(operation, CompareFloats) else None
        ).operand

    return WholeNumbers(compute, FLOATS[a.element])


def _round(step: Step, name: str) -> None:
    (a,) = step.operands()
    step.give(replace(a, operand=_whole_numbers(step, a).rounded(name, a.operand)))


def _to_integer(step: Step) -> None:
    (a,), (_, element) = step.operands(), step.result_type()
    if element != "i8":
        raise step.unsupported(f"to {element}")
    _give(step, a, _whole_numbers(step, a).as_int8(a.operand, step.builder.fresh((), "i1").operand), element)


def _fused_multiply_add(step: Step) -> None:
    a, b, c = step.operands()
    _give(step, a, FusedMultiplyAdd(step.rounding(a.element), a.operand, b.operand, c.operand))


def _clamp(step: Step) -> None:
    x, low, high = step.operands()
    step.ignore("propagateNan")
    rounding, compute = step.rounding(x.element), partial(step.builder.compute, x)
    raised = compute(FloatBinary(Binary.MAX, rounding, x.operand, low.operand))
    clamped = compute(FloatBinary(Binary.MIN, rounding, raised.operand, high.operand))
    # Triton leaves the result undefined if the bounds are the wrong way round.
    if isinstance(low.operand, Immediate) and isinstance(high.operand, Immediate):
        sign = sign_bit(rounding.format)
        least, most = (sign - b if b >= sign else b for b in (low.operand.bits, high.operand.bits))
        if least <= most:
            return step.give(clamped)
    ordered = compute(CompareFloats(Comparison.LE, False, rounding.format, low.operand, high.operand), "i1")
    _give(step, x, SelectValue(ordered.operand, clamped.operand, step.builder.fresh((), "i1").operand))


def _compare(step: Step) -> None:
    """An ordered test of floats differs from an unordered one only on a NaN, which is undefined."""
    a, b = step.operands()
    prefixes = ("o", "u") if a.element in FLOATS else ("", "s", "u")
    word = step.require(*(prefix + name for prefix in prefixes for name in _TESTS))
    comparison, swap, negate = _TESTS[word[-2:]]
    x, y = (b.operand, a.operand) if swap else (a.operand, b.operand)
    if a.element in FLOATS:
        _give(step, a, CompareFloats(comparison, negate, FLOATS[a.element], x, y), "i1")
    elif a.element == "i1" and comparison is Comparison.EQ:
        differ = step.builder.compute(a, Logic(Connective.XOR, x, y))
        step.give(differ if negate else step.builder.compute(a, Logic(Connective.XOR, differ.operand, TRUE)))
    else:
        _give(step, a, CompareIntegers(comparison, negate, step.integer(a, word[0] != "u"), x, y), "i1")


def _select(step: Step) -> None:
    p, yes, no = step.operands()
    p = p if p.shape == yes.shape else step.builder.broadcast(p, yes.shape)
    _give(step, yes, SelectValue(p.operand, yes.operand, no.operand))


def _convert(step: Step) -> None:
    """Of an integer or a truth, to an integer or a float."""
    (a,), (_, element) = step.operands(), step.result_type()
    signed = step.op.name in ("arith.extsi", "arith.sitofp")
    if a.element == "i1" and not signed:
        one = float_bits(FLOATS[element], 1) if element in FLOATS else 1
        _give(step, a, SelectValue(a.operand, Immediate(one), _ZERO), element)
    elif element in FLOATS:
        _give(step, a, OfInteger(step.integer(a, signed), step.rounding(element), a.operand), element)
    elif element == "i1":
        type = step.integer(a)
        low = step.builder.compute(a, Integer(IntOp.AND, type, type.bits, a.operand, TRUE))
        _give(step, a, CompareIntegers(Comparison.EQ, True, type, low.operand, _ZERO), element)
    else:
        _give(
            step, a, Integer(IntOp.ADD, step.integer(a, signed), int(element[1:]), a.operand, _ZERO), element
        )


def converted(step: Step, a: Tensor, element: str) -> Tensor:
    if a.element == element:
        return a
    source = step.rounding(a.element).format
    return step.builder.compute(
        a, FloatUnary(Unary.CONVERT, source, step.rounding(element), a.operand), element
    )


def _change_format(step: Step) -> None:
    step.give(converted(step, step.operands()[0], step.result_type()[1]))


def _bitcast(step: Step) -> None:
    (a,), (_, element) = step.operands(), step.result_type()
    if element != a.element and not element[0] == a.element[0] == "!":
        raise step.unsupported(f"from {a.element} to {element}")
    step.give(replace(a, element=element))


TRANSLATORS: dict[str, Translator] = {
    "arith.constant": _constant,
    "ub.poison": lambda step: step.give(step.builder.fresh(*step.result_type())),
    "tt.get_program_id": partial(_position, BlockIdx),
    "tt.get_num_programs": partial(_position, GridDim),
    **dict.fromkeys(INTEGER_OPERATIONS, _integer),
    "math.absi": _absolute,
    **{
        name: partial(_float, op=op, approximate=name == "arith.divf" or name[5:] in _FUNCTIONS)
        for name, op in (FLOAT_OPERATIONS | _UNARY).items()
    },
    "tt.extern_elementwise": _library_function,
    "math.floor": partial(_round, name="floor"),
    "math.ceil": partial(_round, name="ceil"),
    "arith.fptosi": _to_integer,
    "math.fma": _fused_multiply_add,
    "tt.clampf": _clamp,
    "arith.cmpi": _compare,
    "arith.cmpf": _compare,
    "arith.select": _select,
    **{f"arith.{name}": _convert for name in ("extsi", "extui", "trunci", "sitofp", "uitofp")},
    "arith.extf": _change_format,
    "arith.truncf": _change_format,
    "tt.bitcast": _bitcast,
    "arith.bitcast": _bitcast,
}
