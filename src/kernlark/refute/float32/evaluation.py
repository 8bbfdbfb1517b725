"""Runs the reference and the tagged dataflow on given inputs. A cell is computed when something reads it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kernlark.deadline import Deadline
from kernlark.float32.coverage import has_sum
from kernlark.float32.numbers import SINGLE, Precision
from kernlark.lang.index import Add, Cond, Div, IfLe, Ix, Mod, Mul, Num, Sub, Var
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Fold,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
    Undefined,
)
from kernlark.options.terms import value_of
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import parts
from kernlark.prove.index import evaluate
from kernlark.refute.float32 import ranges
from kernlark.refute.float32.inputs import Inputs
from kernlark.refute.float32.ranges import InconclusiveError, Range, Total, point
from kernlark.refute.float32.tags import Site

Env = tuple[int, ...]
Operator = Unary | Binary


class OutOfStepsError(Exception):
    """The cell depends on too much."""


@dataclass(frozen=True, slots=True)
class Value:
    """`factors` belong to a product that may yet be fused, and `total` to a sum that may be reordered."""

    range: Range
    factors: tuple[Range, Range] | None = None
    total: Total | None = None
    reduces: bool = False

    def __neg__(self) -> "Value":
        factors = self.factors and (-self.factors[0], self.factors[1])
        return Value(-self.range, factors, self.total and -self.total, self.reduces)

    @property
    def terms(self) -> Total:
        return self.total or Total.of(self.range, self.factors)


@dataclass(frozen=True)
class Step:
    """An instruction that ran."""

    site: Site
    op: Operator
    operands: tuple[Range, ...]
    result: Range
    flushed: bool = False
    """An operand or the result was subnormal, and was taken for zero."""


@dataclass(frozen=True)
class Bend:
    """Another reading of the approximate function `op`. With `everywhere`, the accurate one is bent alike."""

    op: Operator
    everywhere: bool


def function_of(op: Operator) -> Operator:
    return Binary.DIV if op is Unary.RECIP else op


@lru_cache(maxsize=1 << 14)
def compiled(index: Ix | Cond) -> Callable[[Env], int]:
    match index:
        case Var(position):
            return lambda env: env[position] if position < len(env) else 0
        case Num(value):
            return lambda _: value
        case Add(a, b) | Sub(a, b):
            left, right, sign = compiled(a), compiled(b), 1 if isinstance(index, Add) else -1
            return lambda env: left(env) + sign * right(env)
        case Mul(a, n):
            inner = compiled(a)
            return lambda env: inner(env) * n
        case Div(a, n) | Mod(a, n) if n:
            inner, part = compiled(a), isinstance(index, Mod)
            return lambda env: divmod(inner(env), n)[part]
    return lambda env: evaluate(index, env)


class Evaluation:
    """An approximate instruction is taken for the accurate one, and is listed in `steps` like any other."""

    def __init__(
        self,
        setting: Setting,
        sites: Sequence[Site],
        inputs: Inputs,
        in_order: bool,
        budget: int,
        bend: Bend | None = None,
    ) -> None:
        """With `in_order`, the reference neither reorders nor fuses."""
        self._setting, self._sites, self._inputs = setting, sites, inputs
        self._in_order, self._bend = in_order, bend
        self._deadline: Deadline = setting.deadline
        self._cells: dict[tuple[int, Env], Value] = {}
        self._uniform: dict[Term | int, bool] = {}
        self.budget = budget
        self.steps: list[Step] = []
        self.specified: list[tuple[Operator | None, Range]] = []
        """What the reference read and computed."""
        self._in_reference = False

    def expected(self, term: Term, position: int) -> Range:
        self._in_reference = True
        return self._value(term, (position,)).range

    def actual(self, term: Term, position: int) -> Range:
        self._in_reference = False
        return self._value(term, (position,)).range

    def _is_uniform(self, term: Term) -> bool:
        """Where each input is one number throughout, many terms have one value at all their indices."""
        key = term.array if isinstance(term, Read) else term
        if self._inputs.is_constant and key not in self._uniform:
            self._uniform[key] = False
            match term:
                case Read(array):
                    found = array < self._setting.task.input_count or self._is_uniform(
                        self._setting.term(array)
                    )
                case (
                    OfIndex()
                    | Undefined()
                    | Fold(_, _, Var() | Add() | Sub() | Mul() | Div() | Mod() | IfLe())
                ):
                    found = False
                case _:
                    found = all([self._is_uniform(part) for part in parts(term)])
            if found and isinstance(term, Ite):
                yes, no = self._value(term.yes, ()), self._value(term.no, ())
                found = yes == no or yes.terms == no.terms == Total()
            self._uniform[key] = found
        return self._uniform.get(key, False)

    def _cell(self, read: Read, env: Env) -> Value:
        array, indices = read.array, tuple([compiled(index)(env) for index in read.indices])
        key = array, () if self._is_uniform(read) else indices
        if (known := self._cells.get(key)) is None:
            if array < self._setting.task.input_count:
                known = self._noted(None, Value(point(self._inputs(array, indices[0]))))
            else:
                known = self._value(self._setting.term(array), indices)
            self._cells[key] = known
        return known

    def _noted(self, op: Operator | None, value: Value) -> Value:
        if self._in_reference:
            self.specified.append((op, value.range))
        return value

    def _value(self, term: Term, env: Env) -> Value:
        self.budget -= 1
        if self.budget % 4096 == 0:
            self._deadline.remaining()
            if self.budget <= 0:
                raise OutOfStepsError
        match term:
            case Read():
                return self._cell(term, env)
            case Apply2(Binary.POW, marked, Literal(_, number)):
                return self._at(self._sites[number], marked, env)
            case Apply2(op, a, b):
                return self._noted(op, self._specified(op, self._value(a, env), self._value(b, env)))
            case Apply1(op, a):
                return self._noted(op, self._specified(op, self._value(a, env)))
            case Ite(condition, yes, no):
                return self._value(yes if compiled(condition)(env) else no, env)
            case Select(comparison, a, b, yes, no):
                chosen = ranges.compare(comparison, self._value(a, env).range, self._value(b, env).range)
                return self._value(yes if chosen else no, env)
            case Literal():
                return self._noted(None, Value(point(value_of(term))))
            case OfIndex(index) if abs(number := compiled(index)(env)) < 2**53:
                return Value(point(float(number)))
            case Fold():
                return self._noted(term.op, self._fold(term, env))
        raise InconclusiveError

    def _fold(self, fold: Fold, env: Env) -> Value:
        result, count = self._value(fold.start, env), compiled(fold.count)(env)
        is_ordered = self._in_order and self._in_reference
        copies = count if count > 0 and self._is_uniform(fold.body) else 1
        if fold.op is Binary.ADD and not is_ordered:
            total = result.terms
            for position in range(count // copies):
                total += self._value(fold.body, (*env, position)).terms * copies
            # An atomic may flush its terms.
            if not self._in_reference and total.count and total.grain < 2.0**-126:
                slack = total.count * 2.0**-125
                total += Total(-slack, slack, slack, 1, 0)
            return Value(total.in_any_order(), None, total, True)
        # The order of a running product is not free in a proof, but PyTorch does not state it.
        # Nor does the grade bit_exact give one to a sum over several dimensions.
        if (fold.op is Binary.MUL and count > 2) or (fold.op is Binary.ADD and has_sum([fold.body])):
            raise InconclusiveError
        for position in range(count // copies if fold.op in (Binary.MAX, Binary.MIN) else count):
            result = self._specified(fold.op, result, self._value(fold.body, (*env, position)))
        return result

    def _specified(self, op: Operator, *operands: Value) -> Value:
        """A step of a PyTorch operator, which takes an integer as a float32."""
        is_free = not (self._in_order and self._in_reference)
        values = [x if x.total or x.factors else Value(ranges.rounded(x.range, SINGLE)) for x in operands]
        if op in (Binary.MAX, Binary.MIN) and any(x.range.is_nan for x in values):
            raise InconclusiveError
        result = self._applied(op, values, SINGLE, is_free, approximate=False)
        if is_free and op in (Binary.ADD, Binary.SUB):
            a, b = values[0], -values[1] if op is Binary.SUB else values[1]
            total, reduces = a.terms + b.terms, a.reduces or b.reduces
            return Value(total.in_any_order() if reduces else result.range, None, total, reduces)
        return result

    def _at(self, site: Site, term: Term, env: Env) -> Value:
        if (precision := site.precision) is None:
            raise InconclusiveError
        # An integer that is converted has no operation of its own.
        if not (site.instruction and isinstance(term, Apply1 | Apply2)):
            value = self._value(term, env)
            stored = ranges.rounded(value.range, precision)
            self.steps.append(Step(site, Unary.CONVERT, (value.range,), stored))
            return Value(stored)
        inner = (*parts(term.a), *parts(term)[1:]) if site.is_fused else parts(term)
        operands = [self._value(part, env) for part in inner]
        given = tuple([x.range for x in operands])
        if site.flushes:
            operands = [Value(ranges.flushed(x.range, precision), x.factors) for x in operands]
        if site.is_fused:
            a, b, c = (x.range for x in operands)
            result = Value(ranges.fused(a, b, c, precision))
        elif "rna" in site.name:
            result = Value(ranges.rounded(operands[0].range, precision, away=True))
        else:
            result = self._applied(term.op, operands, precision, site.may_fuse, site.approximate)
        flushed = site.flushes and any(
            0 < x.size < 2.0 ** (1 - precision.bias) for x in (*given, result.range)
        )
        if site.flushes:
            result = Value(ranges.flushed(result.range, precision), result.factors)
        self.steps.append(Step(site, term.op, given, result.range, flushed))
        return Value(result.range, result.factors)

    def _applied(
        self, op: Operator, operands: Sequence[Value], precision: Precision, may_fuse: bool, approximate: bool
    ) -> Value:
        a, b = operands[0], operands[-1]
        bend = self._bend
        if bend and function_of(op) is bend.op and (approximate or bend.everywhere):
            return Value(_bent(op, [x.range for x in operands], precision))
        match op:
            case Unary.NEG:
                return -a
            case Binary.ADD | Binary.SUB:
                b = -b if op is Binary.SUB else b
                result = ranges.add(a.range, b.range, precision)
                for product, other in ((a, b), (b, a)):
                    if may_fuse and product.factors:
                        result = result.hull(ranges.fused(*product.factors, other.range, precision))
                return Value(result)
            case Binary.MUL:
                return Value(
                    ranges.multiply(a.range, b.range, precision), (a.range, b.range) if may_fuse else None
                )
        return Value(on_ranges(op, [x.range for x in operands], precision))


def on_ranges(op: Operator, operands: Sequence[Range], precision: Precision) -> Range:
    if isinstance(op, Unary):
        return ranges.unary(op, operands[0], precision)
    a, b = operands
    match op:
        case Binary.ADD | Binary.SUB:
            return ranges.add(a, -b if op is Binary.SUB else b, precision)
        case Binary.MUL:
            return ranges.multiply(a, b, precision)
        case Binary.DIV:
            return ranges.divide(a, b, precision)
        case Binary.MAX | Binary.MIN:
            return ranges.extremum(op, a, b)
    return ranges.library(op, precision, a, b)


def _bent(op: Operator, operands: Sequence[Range], precision: Precision) -> Range:
    """The function, with its last operand and then its result made a little larger."""
    factor = point(math.ldexp(17, -4))
    result = on_ranges(op, [*operands[:-1], ranges.multiply(operands[-1], factor, precision)], precision)
    return ranges.multiply(result, point(1.25), precision)
