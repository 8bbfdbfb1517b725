"""Rewriting of the terms of a specification, and the numbers that literals stand for."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

from kernlark.lang.reading import infinity_bits, magnitude, sign_bit
from kernlark.lang.term import Format, Literal, Term


def subterms(term: Term) -> Iterator[Term]:
    yield term
    for part in term.children():
        if isinstance(part, Term):
            yield from subterms(part)


def rewritten(term: Term, rule: Callable[[Term], Term | None]) -> Term:
    """Replaces each outermost subterm for which `rule` gives another."""
    if (replacement := rule(term)) is not None:
        return replacement
    children: list[Any] = [
        rewritten(part, rule) if isinstance(part, Term) else part for part in term.children()
    ]
    return type(term)(*children)


def value_of(term: Term) -> float:
    """A literal's value, which a float holds exactly. Any other term gives NaN, which fails every test."""
    if not isinstance(term, Literal):
        return math.nan
    sign, size = divmod(term.bits, sign_bit(term.format))
    if sign not in (0, 1) or size > infinity_bits(term.format):
        return math.nan
    value = math.inf if size == infinity_bits(term.format) else float(magnitude(term.format, size))
    return -value if sign else value


def nearest(format: Format, value: float) -> float:
    """The format's nearest finite number."""
    neighbours = _position(format, value) - 1, _position(format, value)
    numbers = [number for position in neighbours if math.isfinite(number := _number(format, position))]
    return min(numbers, key=lambda number: abs(number - value))


def next_above(format: Format, number: float) -> float:
    return _number(format, _position(format, number) + 1)


def resolution(format: Format) -> float:
    return next_above(format, 1) - 1


def _number(format: Format, position: int) -> float:
    """The format's numbers in order, with zero at position 0."""
    return value_of(Literal(format, position if position >= 0 else sign_bit(format) - position))


def _position(format: Format, value: float) -> int:
    """Of the least number that is not below `value`, but above minus infinity."""
    sizes = range(infinity_bits(format))
    above = bisect_left(sizes, abs(value), key=lambda position: _number(format, position))
    if value >= 0:
        return above
    return -above if _number(format, above) == -value != math.inf else 1 - above
