"""Stage 3: the dataflow equations compute what the reference does, in exact arithmetic.

Nothing here is trusted. The search writes derivations, which `Check/Equivalence.lean` accepts.
"""

from dataclasses import dataclass

from kernlark.deadline import Deadline
from kernlark.errors import OpenObligationError, UndecidedError
from kernlark.lang.task import Translation
from kernlark.options.starts import Start, with_starts
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.equivalence import search
from kernlark.prove.equivalence.far_starts import guess_starts

__all__ = ["Equivalence", "prove_equivalence"]


@dataclass(frozen=True)
class Equivalence(search.Equivalence):
    starts: tuple[Start, ...] = ()
    """The proof is about `with_starts(translation, starts)`."""


def prove_equivalence(translation: Translation, dataflow: Dataflow, deadline: Deadline) -> Equivalence:
    """Raises `OpenObligationError` if a result is not shown to equal the reference's."""
    failures = []
    for starts in guess_starts(translation.task, dataflow):
        try:
            found = search.prove_equivalence(with_starts(translation, starts), dataflow, deadline)
        except UndecidedError as error:
            if isinstance(error.unfinished, search.Unfinished):
                error.unfinished.starts = starts
            if not isinstance(error, OpenObligationError):
                raise
            failures.append(error)
        else:
            return Equivalence(**vars(found), starts=starts)
    raise failures[0]
