"""Rewriting of the terms of a specification, and the numbers that literals stand for."""

import math
from collections.abc import Callable, Iterator

from kernlark.lang.reading import infinity_bits, magnitude, sign_bit
from kernlark.lang.term import Literal, Term


def subterms(term: Term) -> Iterator[Term]:
    yield term
    for part in term.children():
        if isinstance(part, Term):
            yield from subterms(part)


def rewritten(term: Term, rule: Callable[[Term], Term | None]) -> Term:
    """Replaces each outermost subterm for which `rule` gives another."""
    if (replacement := rule(term)) is not None:
        return replacement
    return type(term)(
        *(rewritten(part, rule) if isinstance(part, Term) else part for part in term.children())
    )


def value_of(term: Term) -> float:
    """A literal's value, which a float holds exactly. Any other term gives NaN, which fails every test."""
    if not isinstance(term, Literal):
        return math.nan
    sign, size = divmod(term.bits, sign_bit(term.format))
    if sign not in (0, 1) or size > infinity_bits(term.format):
        return math.nan
    value = math.inf if size == infinity_bits(term.format) else float(magnitude(term.format, size))
    return -value if sign else value
