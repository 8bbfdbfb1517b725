"""What float literals stand for, and the choice of readings that make the two sides' constants meet."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations, combinations_with_replacement, permutations
from math import inf

from kernlark.lang.index import Num
from kernlark.lang.reading import Reading, infinity_bits, magnitude, sign_bit
from kernlark.lang.term import Apply1, Binary, Fold, Format, Literal, OfIndex, Term, Unary
from kernlark.prove.equivalence.terms import ONE, UNITS, ZERO, subterms


@dataclass(frozen=True)
class OverLogTwo:
    """The fraction divided by `log 2`."""

    fraction: Fraction


Value = Fraction | OverLogTwo | float
"""A float here is an infinity."""

_ROUND_NUMERATOR = 1 << 10
_SMALL_DENOMINATOR = 64
_MOST_CONSTANTS = 12


class Literals:
    def __init__(self, readings: Sequence[Reading]) -> None:
        self.readings = tuple(readings)
        self._read = {(reading.format, reading.bits): reading for reading in readings}
        self._first: dict[Value | None, Term] = {
            0: ZERO,
            1: ONE,
            -inf: UNITS[Binary.MAX],
            inf: UNITS[Binary.MIN],
        }

    def value(self, literal: Literal) -> Value | None:
        """None stands for a NaN."""
        negative, bits = divmod(literal.bits, sign_bit(literal.format))
        if bits > infinity_bits(literal.format):
            return None
        sign = -1 if negative else 1
        if bits == infinity_bits(literal.format):
            return sign * inf
        if reading := self._read.get((literal.format, bits)):
            return OverLogTwo(sign * reading.value) if reading.over_log_two else sign * reading.value
        return sign * magnitude(literal.format, bits)

    def canonical(self, literal: Literal) -> Literal:
        """One literal for each value, whatever the format."""
        first = self._first.setdefault(self.value(literal), literal)
        assert isinstance(first, Literal)
        return first

    def integer(self, value: int) -> Literal | None:
        if float(value) != value:
            return None
        return self.canonical(Literal(Format.F64, int.from_bytes(struct.pack(">d", value))))


def is_round(size: Fraction) -> bool:
    """A literal with few significant bits, such as 0.375, is taken to mean itself."""
    return size.numerator < _ROUND_NUMERATOR


def choose_readings(reference: Iterable[Term], candidate: Iterable[Term]) -> tuple[Reading, ...]:
    """Reads each literal of the candidate as the simplest nearby expression in the reference's constants."""
    reference, candidate = list(reference), list(candidate)
    theirs, ours = _constants(reference), _constants(candidate)
    # The reference may hold a constant twice, as a double and rounded to a float.
    doubles = [magnitude(format, bits) for format, bits in _magnitudes(reference) if format is Format.F64]
    for format, bits in set(_magnitudes(reference)) & set(_magnitudes(candidate)):
        if (
            format is Format.F32
            and not is_round(value := magnitude(format, bits))
            and _first_close(format, bits, doubles)
        ):
            theirs = [constant for constant in theirs if constant != value]
    readings = {}
    written = [magnitude(format, bits) for format, bits in _magnitudes(reference)]
    in_base_two = _has_base_two(candidate) and not _has_base_two(reference)
    for format, bits in _magnitudes(candidate):
        exact = magnitude(format, bits)
        if not is_round(exact):
            meanings = chain(
                _expressions(theirs), [exact.limit_denominator(_SMALL_DENOMINATOR)], _triples(theirs)
            )
            readings[format, bits] = (
                in_base_two and _over_log_two(format, bits, [Fraction(1), *_expressions(theirs)])
            ) or _first_close(format, bits, meanings)
        elif exact not in written and 1 / exact not in written:
            # PyTorch's attention multiplies both the queries and the keys by the root of its scale.
            readings[format, bits] = _first_close(format, bits, [root * root for root in written])
    # The reference may multiply by a rounded reciprocal where the candidate divides.
    used = {reading.value for reading in readings.values() if reading} | set(ours)
    for format, bits in _magnitudes(reference):
        if magnitude(format, bits) not in used:
            readings[format, bits] = _first_close(format, bits, [1 / n for n in ours if n.denominator == 1])
    return tuple(reading for reading in readings.values() if reading)


def _has_base_two(terms: Iterable[Term]) -> bool:
    return any(
        isinstance(part, Apply1) and part.op == Unary.EXP2 for term in terms for part in subterms(term)
    )


def _over_log_two(format: Format, bits: int, meanings: Iterable[Fraction]) -> Reading | None:
    """`exp(a * x)` is `exp2(a / log(2) * x)`."""
    readings = (Reading(format, bits, meaning.numerator, meaning.denominator, True) for meaning in meanings)
    return next((reading for reading in readings if reading.close), None)


def _first_close(format: Format, bits: int, meanings: Iterable[Fraction]) -> Reading | None:
    if bits + 2 >= infinity_bits(format):
        return None
    low, high = magnitude(format, max(bits - 2, 0)), magnitude(format, bits + 2)
    near = next((meaning for meaning in meanings if low <= meaning <= high), None)
    if near is None or near == magnitude(format, bits):
        return None
    reading = Reading(format, bits, near.numerator, near.denominator)
    return reading if reading.close else None


def _expressions(constants: Sequence[Fraction]) -> Iterator[Fraction]:
    yield from constants
    yield from (1 / constant for constant in constants)
    for a, b in combinations_with_replacement(constants, 2):
        yield from (a * b, 1 / (a * b))
    yield from (a / b for a, b in permutations(constants, 2))
    yield from (2 * constant for constant in constants)
    for a, b in combinations([Fraction(1), *constants], 2):
        yield from (a + b, abs(a - b))


def _triples(constants: Sequence[Fraction]) -> Iterator[Fraction]:
    """As two scales and the size of a mean may be folded into one factor."""
    for a, b, c in combinations_with_replacement(constants[:_MOST_CONSTANTS], 3):
        for value in (a * b * c, a * b / c, a * c / b, b * c / a):
            yield from (value, 1 / value)


def _magnitudes(terms: Iterable[Term]) -> list[tuple[Format, int]]:
    """The finite literals other than zero, without their signs."""
    literals = [part for term in terms for part in subterms(term) if isinstance(part, Literal)]
    unsigned = dict.fromkeys(
        (literal.format, literal.bits % sign_bit(literal.format)) for literal in literals
    )
    return [(format, bits) for format, bits in unsigned if 0 < bits < infinity_bits(format)]


def _constants(terms: Sequence[Term]) -> list[Fraction]:
    values = [magnitude(format, bits) for format, bits in _magnitudes(terms)]
    for part in (part for term in terms for part in subterms(term)):
        match part:
            case OfIndex(Num(value)) | Fold(_, _, Num(value)) if value:
                values.append(Fraction(value))
    return list(dict.fromkeys(values))
