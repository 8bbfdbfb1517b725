"""`--assume`: a range or a structure of an input or a parameter."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kernlark.capture import Trace
from kernlark.capture.trace import NamedTensor
from kernlark.errors import InputError, UnsupportedError
from kernlark.lang.term import Format
from kernlark.options.projections import Projection, Structure
from kernlark.options.terms import nearest, next_above
from kernlark.translate.host.matching import given_tensors
from kernlark.translate.host.program import CELL
from kernlark.translate.host.storages import index_of, whole

_NAME = r"(?P<name>[^\W\d][^<>=:]*)"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_RANGES = (
    rf"(?:(?P<low>{_NUMBER})(?P<above><=?))?{_NAME}(?:(?P<below><=?)(?P<high>{_NUMBER}))?",
    rf"(?:(?P<high>{_NUMBER})(?P<below>>=?))?{_NAME}(?:(?P<above>>=?)(?P<low>{_NUMBER}))?",
)
_FLOATS = {"float16": Format.F16, "bfloat16": Format.BF16, "float32": Format.F32, "float64": Format.F64}


@dataclass(frozen=True)
class Bound:
    value: float
    strict: bool = False

    def negated(self) -> "Bound":
        return Bound(-self.value, self.strict)

    def least(self, format: Format) -> float:
        """The least number of the format that lies above it. Like PyTorch, `>=` rounds the bound first."""
        if self.value == -math.inf:
            return self.value
        rounded = nearest(format, self.value)
        return next_above(format, rounded) if self.strict and rounded <= self.value else rounded


@dataclass(frozen=True)
class Assumption:
    text: str
    name: str
    low: Bound = Bound(-math.inf)
    high: Bound = Bound(math.inf)
    structure: Structure | None = None
    distinct: bool = False

    @staticmethod
    def parse(given: str) -> "Assumption":
        text = "".join(given.split())
        name, colon, shape = text.partition(":")
        if name and shape == "distinct":
            return Assumption(f"no two cells of {name} are equal", name, distinct=True)
        for structure in Structure:
            if colon and shape in (structure.value, structure.value.removesuffix("-triangular")):
                return Assumption(f"{name} is {structure.value.replace('-', ' ')}", name, structure=structure)
        for pattern in _RANGES:
            if (found := re.fullmatch(pattern, text)) and (found["low"] or found["high"]):
                low = Bound(float(found["low"] or "-inf"), found["above"] in ("<", ">"))
                high = Bound(float(found["high"] or "inf"), found["below"] in ("<", ">"))
                return Assumption(re.sub("([<>]=?)", r" \1 ", text), found["name"], low, high)
        structures = ", ".join([*(f"A:{structure.value}" for structure in Structure), "i:distinct"])
        raise InputError(f"--assume cannot read {given!r}: write it like x>=0, 0<=x<1, {structures}")


def assumed_projections(assumptions: Sequence[Assumption], reference: Trace) -> Iterator[Projection]:
    """One for each tensor that is named."""
    given, assumptions = given_tensors(reference), [each for each in assumptions if not each.distinct]
    names = [tensor.name for tensor in given if tensor.view.dtype in _FLOATS]
    for name in dict.fromkeys(assumption.name for assumption in assumptions):
        if name not in names:
            raise InputError(f"--assume names {name}, but the float tensors are {', '.join(names) or 'none'}")
        buffer = [tensor.name for tensor in given].index(name)
        _require_own_storage(given[buffer], reference)
        yield _projection(buffer, given[buffer], [each for each in assumptions if each.name == name])


def _projection(buffer: int, tensor: NamedTensor, assumptions: Sequence[Assumption]) -> Projection:
    format, shape = _FLOATS[tensor.view.dtype], tensor.view.shape
    premise = " and ".join(dict.fromkeys(assumption.text for assumption in assumptions))
    low = max(assumption.low.least(format) for assumption in assumptions)
    high = 0.0 - max(assumption.high.negated().least(format) for assumption in assumptions)
    chosen = {assumption.structure for assumption in assumptions}
    structures = tuple(structure for structure in Structure if structure in chosen)
    has_zeros = bool(set(structures) - {Structure.SYMMETRIC})
    if low > high or low == math.inf or high == -math.inf or (has_zeros and not low <= 0 <= high):
        raise InputError(f"no {tensor.view.dtype} tensor satisfies {premise}")
    if structures and (len(shape) < 2 or (Structure.SYMMETRIC in structures and shape[-1] != shape[-2])):
        raise InputError(f"--assume says that {premise}, but its shape is {list(shape)}")
    return Projection(buffer, tensor.view, premise, low, high, structures)


def _require_own_storage(tensor: NamedTensor, trace: Trace) -> None:
    """A projection changes a whole storage, and the premise must not reach another tensor through it."""
    cells = whole(tensor.view, trace).shape[0]
    views = {other.view for other in (*trace.inputs, *trace.parameters, *trace.buffers)}
    is_shared = any(view.storage == tensor.view.storage for view in views - {tensor.view})
    if is_shared or math.prod(tensor.view.shape) != cells or index_of(tensor.view, CELL, cells)[1]:
        raise UnsupportedError(
            f"a premise on {tensor.name}, which is part of a larger tensor, is not supported"
        )
