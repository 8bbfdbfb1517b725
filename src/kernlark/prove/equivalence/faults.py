"""A fault of the search fails one attempt, and leaves other attempts and the witness search their turn."""

from collections.abc import Iterator
from contextlib import contextmanager

from kernlark.prove.equivalence.derivation import MismatchError


class SearchError(MismatchError):
    """The search met a term that it was not written for."""


@contextmanager
def faults_as_mismatches() -> Iterator[None]:
    try:
        yield
    except (ArithmeticError, AssertionError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise SearchError(type(error).__name__) from error
