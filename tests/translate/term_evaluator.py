"""`Trusted/Tensor.lean` and the `compute` steps of `Trusted/Host.lean`, in floats. NaN is undefined."""

import functools
import math
import operator
import struct

from kernlark.lang import index as ix
from kernlark.lang import term as tm


def _log(x):
    return -math.inf if x == 0 else math.log(x)


UNARY = {
    **{
        name: getattr(math, name)
        for name in ("sqrt", "exp", "exp2", "expm1", "log2", "tanh", "erf", "sin", "cos")
    },
    "floor": lambda x: float(math.floor(x)),
    "log": _log,
    "log1p": lambda x: _log(1 + x),
    "neg": operator.neg,
    "abs": abs,
    "recip": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / math.sqrt(x),
    "convert": float,
}
BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "min": min,
    "max": max,
    "pow": math.pow,
}
INDEX = {
    ix.Mul: operator.mul,
    ix.Div: operator.floordiv,
    ix.Mod: operator.mod,
    ix.Add: operator.add,
    ix.Sub: operator.sub,
    ix.IfLe: lambda a, b, yes, no: yes if a <= b else no,
    ix.Always: lambda: True,
    ix.Le: operator.le,
    ix.Eq: operator.eq,
    ix.And: operator.and_,
    ix.Or: operator.or_,
    ix.Not: operator.not_,
}


def apply(function, *operands):
    try:
        return math.nan if any(map(math.isnan, operands)) else function(*operands)
    except (ValueError, ZeroDivisionError):
        return math.nan


def index_value(node, env):
    """An index expression or a condition."""
    match node:
        case ix.Var(position):
            return env[position]
        case ix.Num(value):
            assert value >= 0
            return value
        case ix.Mul(a, k) | ix.Div(a, k) | ix.Mod(a, k):
            assert k > 1
            return INDEX[type(node)](index_value(a, env), k)
    return INDEX[type(node)](*[index_value(child, env) for child in node.children()])


def term_value(term, read, env):
    def value(part):
        return term_value(part, read, env)

    match term:
        case tm.Undefined():
            return math.nan
        case tm.Literal(tm.Format.F64, bits):
            return struct.unpack("<d", bits.to_bytes(8, "little"))[0]
        case tm.Literal(tm.Format.F32, bits):
            return struct.unpack("<f", bits.to_bytes(4, "little"))[0]
        case tm.OfIndex(index):
            return float(index_value(index, env))
        case tm.Read(array, (index,)):
            return read(array, index_value(index, env))
        case tm.Apply1(op, a):
            return apply(UNARY[op.value], value(a))
        case tm.Apply2(op, a, b):
            return apply(BINARY[op.value], value(a), value(b))
        case tm.Ite(condition, yes, no):
            return value(yes if index_value(condition, env) else no)
        case tm.Select(comparison, a, b, yes, no):
            holds = apply(getattr(operator, comparison.value), value(a), value(b))
            return math.nan if math.isnan(holds) else value(yes if holds else no)
        case tm.Fold(op, start, count, body):
            total = value(start)
            for k in range(index_value(count, env)):
                total = apply(BINARY[op.value], total, term_value(body, read, [*env, k]))
            return total
    raise TypeError(term)


def _cell(values, cell):
    assert 0 <= cell < len(values), "a read is out of range"
    return values[cell]


def expected_results(task, inputs):
    """What the reference gives for each result."""

    @functools.cache
    def read(array, cell):
        if array < task.input_count:
            return _cell(inputs[array], cell)
        return term_value(task.reference[array - task.input_count], read, [cell])

    return [[term_value(result.expected, read, [i]) for i in range(result.count)] for result in task.results]


def computed_results(task, inputs):
    """What a candidate with no launches leaves in each result."""
    memory = [*inputs, *([math.nan] * buffer.cells for buffer in task.buffers[task.input_count :])]
    assert [len(values) for values in memory] == [buffer.cells for buffer in task.buffers]
    for step in task.steps:
        memory[step.buffer] = [
            term_value(step.term, lambda array, at: _cell(memory[array], at), [cell])
            if index_value(step.mask, [cell])
            else old
            for cell, old in enumerate(memory[step.buffer])
        ]
    return [
        [_cell(memory[result.buffer], index_value(result.cell, [i])) for i in range(result.count)]
        for result in task.results
    ]
