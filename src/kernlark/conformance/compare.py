"""Whether the semantics agrees with an oracle."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kernlark.conformance.numbers import FLOATS, decode, encode, is_subnormal, sign_bit, width
from kernlark.conformance.operands import Vector
from kernlark.conformance.oracles import Answers
from kernlark.conformance.probe import Probe
from kernlark.conformance.semantics import Fault, Outcome, Scalar, Value, evaluate
from kernlark.deadline import Deadline


@dataclass(frozen=True)
class Oracle:
    """A CPU computes the function that an approximate instruction stands for. Only a GPU approximates."""

    name: str
    answers: Answers
    is_gpu: bool = False


@dataclass(frozen=True)
class Check:
    """`undefined` counts the vectors for which the semantics, as it may, gives no value."""

    probe: Probe
    oracle: str
    agreed: int
    undefined: int
    disagreements: tuple[str, ...]


def check(oracles: Sequence[Oracle], deadline: Deadline) -> list[Check]:
    wanted: dict[Probe, dict[Vector, None]] = {}
    for oracle in oracles:
        for probe, answers in oracle.answers.items():
            wanted.setdefault(probe, {}).update(dict.fromkeys(answers))
    outcomes = evaluate({probe: list(vectors) for probe, vectors in wanted.items()}, deadline)
    return [_check(probe, oracle, outcomes[probe]) for oracle in oracles for probe in oracle.answers]


def _check(probe: Probe, oracle: Oracle, outcomes: dict[Vector, Outcome]) -> Check:
    agreed, undefined, disagreements = 0, 0, []
    for vector, expected in oracle.answers[probe].items():
        outcome = outcomes[vector]
        if not isinstance(outcome, Fault) and None in outcome and probe.may_be_undefined(vector):
            undefined += 1
        elif difference := next(_differences(probe, oracle, outcome, expected), None):
            disagreements.append(f"on {probe.values(vector)}, {difference}")
        else:
            agreed += 1
    return Check(probe, oracle.name, agreed, undefined, tuple(disagreements))


def _differences(probe: Probe, oracle: Oracle, outcome: Outcome, expected: Vector) -> Iterator[str]:
    if isinstance(outcome, Fault):
        yield f"Lean stops with {outcome.kind}"
        return
    for type, value, theirs in zip(probe.cells, outcome, expected, strict=True):
        ours = _bits(type, value)
        if ours is None or not _same(probe, type, ours, theirs, oracle.is_gpu):
            shown = f"no {type}" if ours is None else decode(type, ours)
            yield f"Lean gives {shown} and {oracle.name} gives {decode(type, theirs)}"


def _bits(type: str, value: Value) -> int | None:
    if isinstance(value, Scalar):
        return encode(type, value.value) if value.format.replace("i", "s") == type else None
    return value


def _same(probe: Probe, type: str, ours: int, theirs: int, is_gpu: bool) -> bool:
    if type not in FLOATS:
        return ours == theirs
    x, y = decode(type, ours), decode(type, theirs)
    if math.isnan(x) or math.isnan(y):
        return False
    if is_gpu and {"approx", "full"} & set(probe.opcode):
        # The coarsest float32 instruction, tanh.approx, is good to 11 bits.
        tolerance = 2**-5 if width(type) == 16 else 2**-10
        return math.isclose(x, y, rel_tol=tolerance, abs_tol=tolerance)
    return abs(_rank(probe, type, ours) - _rank(probe, type, theirs)) <= probe.ulps


def _rank(probe: Probe, type: str, bits: int) -> int:
    """The place among the format's values. Exact arithmetic has one zero, and flushes nothing."""
    if "ftz" in probe.opcode and is_subnormal(type, bits):
        return 0
    return -(bits - sign_bit(type)) if bits >= sign_bit(type) else bits
