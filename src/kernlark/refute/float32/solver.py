"""Asks cvc5 for inputs on which a circuit's two sides differ. Its answers are only ever suggestions."""

import struct
from collections.abc import Iterator
from functools import reduce
from typing import Any

import cvc5
from cvc5 import Kind

from kernlark.deadline import Deadline
from kernlark.float32.numbers import DOUBLE, SINGLE, Precision
from kernlark.lang.term import Binary, Comparison, Unary
from kernlark.refute.float32.circuit import Circuit, Gate, Signal, Special, Wire
from kernlark.refute.float32.ranges import InconclusiveError

# cvc5 turns each operation into thousands of clauses before it looks at its clock.
_MOST_OPERATIONS = 96
_SIZES = {SINGLE: (8, 24), DOUBLE: (11, 53)}
_ROUNDED = {
    Binary.ADD: Kind.FLOATINGPOINT_ADD,
    Binary.MUL: Kind.FLOATINGPOINT_MULT,
    Binary.DIV: Kind.FLOATINGPOINT_DIV,
    Unary.SQRT: Kind.FLOATINGPOINT_SQRT,
    Special.FUSED: Kind.FLOATINGPOINT_FMA,
}
_EXACT: dict[object, Any] = {
    Unary.NEG: Kind.FLOATINGPOINT_NEG,
    Unary.ABS: Kind.FLOATINGPOINT_ABS,
    Binary.MAX: Kind.FLOATINGPOINT_MAX,
    Binary.MIN: Kind.FLOATINGPOINT_MIN,
}
_TESTS = {
    Comparison.EQ: Kind.FLOATINGPOINT_EQ,
    Comparison.LT: Kind.FLOATINGPOINT_LT,
    Comparison.LE: Kind.FLOATINGPOINT_LEQ,
}


class Solver:
    """A maths function is any function to it, so a model may be spurious."""

    def __init__(self, circuit: Circuit) -> None:
        """Raises `InconclusiveError` if the circuit is too large."""
        self._gates = circuit.gates
        self._terms = cvc5.TermManager()
        self._nearest = self._terms.mkRoundingMode(cvc5.RoundingMode.ROUND_NEAREST_TIES_TO_EVEN)
        self._made: dict[Wire, Any] = {}
        self._functions: dict[tuple[object, Precision], Any] = {}
        self._inputs: dict[Wire, Any] = {}
        self._facts: list[Any] = []
        self._operations = 0
        self._sides = [self._term(side, SINGLE) for side in (circuit.expected, circuit.actual)]
        self.found_none = False
        """Whether cvc5 has said that the two sides never differ."""

    def models(self, deadline: Deadline) -> Iterator[dict[Wire, float]]:
        """Any difference first. Then one that a replay cannot put down to the order of a sum."""
        a, b = self._sides
        both_nan = self._and(*(self._apply(Kind.FLOATINGPOINT_IS_NAN, side) for side in self._sides))
        differ = self._and(self._apply(Kind.FLOATINGPOINT_EQ, a, b).notTerm(), both_nan.notTerm())
        for number, wish in enumerate([differ, self._far_apart()]):
            solver = cvc5.Solver(self._terms)
            solver.setOption("produce-models", "true")
            solver.setOption("tlimit-per", str(1 + int(deadline.remaining() * 500)))
            solver.setLogic("QF_UFFP")
            solver.assertFormula(self._and(wish, *self._facts))
            answer = solver.checkSat()
            if answer.isUnsat():
                self.found_none = number == 0
                return
            if answer.isSat():
                yield {wire: _number(solver.getValue(term)) for wire, term in self._inputs.items()}

    def _far_apart(self) -> Any:
        """By a thousandth of the reference's value, on inputs of a moderate size."""

        def size(term: Any) -> Any:
            return self._apply(Kind.FLOATINGPOINT_ABS, term)

        def less(small: Any, large: Any) -> Any:
            return self._apply(Kind.FLOATINGPOINT_LT, small, large)

        a, b = self._sides
        gap = size(self._apply(Kind.FLOATINGPOINT_SUB, self._nearest, a, b))
        share = self._apply(Kind.FLOATINGPOINT_MULT, self._nearest, size(a), self._term(2.0**-10, SINGLE))
        moderate = (less(size(term), self._term(2.0**40, SINGLE)) for term in [*self._inputs.values(), a, b])
        return self._and(less(share, gap), less(self._term(2.0**-60, SINGLE), gap), *moderate)

    def _term(self, signal: Signal, precision: Precision) -> Any:
        if not isinstance(signal, Wire):
            packed = struct.pack("<f" if precision is SINGLE else "<d", precision.nearest(signal))
            bits = self._terms.mkBitVector(8 * len(packed), str(int.from_bytes(packed, "little")), 10)
            return self._terms.mkFloatingPoint(*_SIZES[precision], bits)
        gate = self._gates[signal.gate]
        if signal not in self._made:
            self._operations += max(1, len(gate.operands) - 1)
            if self._operations > _MOST_OPERATIONS:
                raise InconclusiveError
            is_input = gate.op in (Special.INPUT, Special.FLAG)
            self._made[signal] = self._input(signal, gate) if is_input else self._output(gate)
        if gate.precision is precision:
            return self._made[signal]
        conversion = self._terms.mkOp(Kind.FLOATINGPOINT_TO_FP_FROM_FP, *_SIZES[precision])
        return self._apply(conversion, self._nearest, self._made[signal])

    def _input(self, wire: Wire, gate: Gate) -> Any:
        term = self._inputs[wire] = self._terms.mkConst(self._sort(SINGLE), f"input{wire.gate}")
        for unwanted in (Kind.FLOATINGPOINT_IS_NAN, Kind.FLOATINGPOINT_IS_INF):
            self._facts.append(self._apply(unwanted, term).notTerm())
        if gate.op is Special.FLAG:
            self._facts.append(
                self._apply(Kind.OR, *(term.eqTerm(self._term(x, SINGLE)) for x in (0.0, 1.0)))
            )
        return term

    def _output(self, gate: Gate) -> Any:
        op, operands = gate.op, [self._term(operand, gate.precision) for operand in gate.operands]
        if isinstance(op, Comparison):
            return self._apply(_TESTS[op], *operands[:2]).iteTerm(*operands[2:])
        if op is Unary.CONVERT:
            return operands[0]
        if op is Unary.FLOOR:
            down = self._terms.mkRoundingMode(cvc5.RoundingMode.ROUND_TOWARD_NEGATIVE)
            return self._apply(Kind.FLOATINGPOINT_RTI, down, *operands)
        if op in _ROUNDED or op in _EXACT:
            head = (_ROUNDED[op], self._nearest) if op in _ROUNDED else (_EXACT[op],)
            if isinstance(op, Binary):
                return reduce(lambda a, b: self._apply(*head, a, b), operands)
            return self._apply(*head, *operands)
        if (op, gate.precision) not in self._functions:
            sort = self._sort(gate.precision)
            signature = self._terms.mkFunctionSort([sort] * len(operands), sort)
            self._functions[op, gate.precision] = self._terms.mkConst(signature, op.value)
        return self._apply(Kind.APPLY_UF, self._functions[op, gate.precision], *operands)

    def _sort(self, precision: Precision) -> Any:
        return self._terms.mkFloatingPointSort(*_SIZES[precision])

    def _apply(self, operator: object, *operands: Any) -> Any:
        return self._terms.mkTerm(operator, *operands)

    def _and(self, *facts: Any) -> Any:
        return self._apply(Kind.AND, *facts) if len(facts) > 1 else facts[0]


def _number(value: Any) -> float:
    bits = int(value.getFloatingPointValue()[2].getBitVectorValue(10))
    number: float = struct.unpack("<f", bits.to_bytes(4, "little"))[0]
    return number
