"""One cell of each side as a circuit over a few input cells, for a solver. All other input cells are zero.

A circuit only suggests inputs, so it need not be exact: it has one order of each sum, and no signed zero.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import reduce

from kernlark.float32.coverage import has_sum
from kernlark.float32.numbers import DOUBLE, SINGLE, Precision
from kernlark.lang.term import (
    Apply1,
    Apply2,
    Binary,
    Comparison,
    Fold,
    Ite,
    Literal,
    OfIndex,
    Read,
    Select,
    Term,
    Unary,
)
from kernlark.options.terms import value_of
from kernlark.prove.equivalence.setting import Setting
from kernlark.prove.equivalence.terms import parts
from kernlark.refute.float32 import ranges
from kernlark.refute.float32.evaluation import Env, OutOfStepsError, compiled, on_ranges
from kernlark.refute.float32.ranges import InconclusiveError, point
from kernlark.refute.float32.tags import Site

_STEPS = 1 << 17


class Special(Enum):
    INPUT = "input"
    FLAG = "input that is 0 or 1"
    FUSED = "fused multiply-add"


@dataclass(frozen=True, order=True)
class Wire:
    """The output of the gate with this number."""

    gate: int


Signal = Wire | float


@dataclass(frozen=True)
class Gate:
    """A comparison has four operands, and chooses between the last two. A sum or a maximum has any number."""

    op: Unary | Binary | Comparison | Special
    operands: tuple[Signal, ...]
    precision: Precision


@dataclass(frozen=True)
class Circuit:
    gates: tuple[Gate, ...]
    expected: Signal
    actual: Signal


class Wiring:
    """The first `free` cells that are read of each buffer are the circuit's inputs."""

    def __init__(self, setting: Setting, sites: Sequence[Site], in_order: bool, free: int) -> None:
        self._setting, self._sites, self._in_order, self._free = setting, sites, in_order, free
        self._regroups = not in_order and has_sum(setting.task.reference)
        self._wires: dict[Gate, Wire] = {}
        self._gates: list[Gate] = []
        self._cells: dict[tuple[int, Env], Signal] = {}
        self._reads: Counter[int] = Counter()
        self._budget = _STEPS
        self.inputs: dict[Wire, tuple[int, int]] = {}
        """The buffer and the cell of each."""

    @property
    def is_whole(self) -> bool:
        """No cell was taken for zero."""
        return all(count <= self._free for count in self._reads.values())

    def circuit(self, result: int, position: int) -> Circuit:
        """Raises `InconclusiveError` at an operation that has no gate, or `OutOfStepsError`."""
        equation = self._setting.results[result]
        sides = self._signal(equation.left, (position,)), self._signal(equation.right, (position,))
        return Circuit(tuple(self._gates), *sides)

    def _signal(self, term: Term, env: Env) -> Signal:
        self._budget -= 1
        if self._budget <= 0:
            raise OutOfStepsError
        match term:
            case Read():
                return self._cell(term.array, tuple([compiled(index)(env) for index in term.indices]))
            case Apply2(Binary.POW, marked, Literal(_, number)):
                return self._at(self._sites[number], marked, env)
            case Apply1(op) | Apply2(op):
                return self._applied(op, [self._signal(part, env) for part in parts(term)], SINGLE)
            case Ite(condition, yes, no):
                return self._signal(yes if compiled(condition)(env) else no, env)
            case Select():
                return self._chosen(term, env)
            case Literal() if not math.isnan(value := value_of(term)):
                return value
            case OfIndex(index):
                return float(compiled(index)(env))
            case Fold(op, start, count, body):
                terms = (self._signal(body, (*env, turn)) for turn in range(compiled(count)(env)))
                return reduce(lambda a, b: self._applied(op, [a, b], SINGLE), terms, self._signal(start, env))
        raise InconclusiveError

    def _cell(self, array: int, indices: Env) -> Signal:
        if (array, indices) not in self._cells:
            is_input = array < self._setting.task.input_count
            self._cells[array, indices] = (
                self._input(array, indices[0])
                if is_input
                else self._signal(self._setting.term(array), indices)
            )
        return self._cells[array, indices]

    def _input(self, buffer: int, cell: int) -> Signal:
        self._reads[buffer] += 1
        if self._reads[buffer] > self._free:
            return 0.0
        kind = Special.FLAG if self._setting.task.buffers[buffer].format.is_integer else Special.INPUT
        wire = self._wire(Gate(kind, (float(len(self.inputs)),), SINGLE))
        self.inputs[wire] = buffer, cell
        return wire

    def _chosen(self, choice: Select, env: Env) -> Signal:
        a, b = self._signal(choice.a, env), self._signal(choice.b, env)
        if not (isinstance(a, Wire) or isinstance(b, Wire)):
            holds = ranges.compare(choice.comparison, point(a), point(b))
            return self._signal(choice.yes if holds else choice.no, env)
        operands = a, b, self._signal(choice.yes, env), self._signal(choice.no, env)
        precision = DOUBLE if any(map(self._is_double, operands)) else SINGLE
        return self._wire(Gate(choice.comparison, operands, precision))

    def _at(self, site: Site, term: Term, env: Env) -> Signal:
        precision = site.precision
        if precision is None or precision not in (SINGLE, DOUBLE) or site.approximate or site.flushes:
            raise InconclusiveError
        if not (site.instruction and isinstance(term, Apply1 | Apply2)):
            return self._applied(Unary.CONVERT, [self._signal(term, env)], precision)
        if not site.is_fused:
            return self._applied(term.op, [self._signal(part, env) for part in parts(term)], precision)
        a, b, c = (self._signal(part, env) for part in (*parts(term.a), *parts(term)[1:]))
        if self._in_order and (isinstance(a, Wire) or isinstance(b, Wire)) and 0 not in (a, b):
            return self._wire(Gate(Special.FUSED, (a, b, c), precision))
        return self._applied(Binary.ADD, [self._applied(Binary.MUL, [a, b], precision), c], precision)

    def _applied(self, op: Unary | Binary, operands: list[Signal], precision: Precision) -> Signal:
        """Equal formulas get one wire, so that the solver never has to compare them."""
        if not any(isinstance(operand, Wire) for operand in operands):
            return _folded(op, [each for each in operands if isinstance(each, float)], precision)
        first, last = operands[0], operands[-1]
        match op:
            case Unary.CONVERT if not (precision is SINGLE and self._is_double(first)):
                return first
            case Unary.RECIP:
                return self._applied(Binary.DIV, [1.0, first], precision)
            case Binary.SUB:
                return self._applied(
                    Binary.ADD, [first, self._applied(Unary.NEG, [last], precision)], precision
                )
            case Binary.MUL if 0 in operands:
                return 0.0
            case Binary.ADD if 0 in operands:
                return last if first == 0 else first
            case Binary.ADD | Binary.MUL | Binary.MAX | Binary.MIN:
                is_flat = op in (Binary.MAX, Binary.MIN) or (op is Binary.ADD and self._regroups)
                operands = self._in_one_order(op, operands, precision, is_flat)
        return self._wire(Gate(op, tuple(operands), precision))

    def _in_one_order(
        self, op: Unary | Binary, operands: Sequence[Signal], precision: Precision, is_flat: bool
    ) -> list[Signal]:
        def spread(signal: Signal) -> Sequence[Signal]:
            gate = self._gates[signal.gate] if is_flat and isinstance(signal, Wire) else None
            return gate.operands if gate and (gate.op, gate.precision) == (op, precision) else [signal]

        signals = [signal for operand in operands for signal in spread(operand)]
        wires = sorted(signal for signal in signals if isinstance(signal, Wire))
        numbers = [signal for signal in signals if isinstance(signal, float)]
        return [*wires, *([_folded(op, numbers, precision)] if len(numbers) > 1 else numbers)]

    def _is_double(self, signal: Signal) -> bool:
        if isinstance(signal, Wire):
            return self._gates[signal.gate].precision is DOUBLE
        return SINGLE.nearest(signal) != signal

    def _wire(self, gate: Gate) -> Wire:
        if gate not in self._wires:
            self._wires[gate] = Wire(len(self._gates))
            self._gates.append(gate)
        return self._wires[gate]


def _folded(op: Unary | Binary, numbers: Sequence[float], precision: Precision) -> float:
    result = on_ranges(op, [point(number) for number in numbers], precision)
    if result.is_nan:
        raise InconclusiveError
    return result.low if result.is_point else precision.nearest((result.low + result.high) / 2)
