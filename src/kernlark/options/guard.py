"""Whether the task's own inputs satisfy a premise, as far as sampling tells."""

from kernlark.capture import Trace
from kernlark.errors import Location, UndecidedError
from kernlark.lang.task import Translation
from kernlark.translate import check_defined


class PremiseError(UndecidedError):
    """The task's own inputs break a premise, so a proof under it would not cover them."""

    kind = "premise"


def require_premise(guarded: Translation, reference: Trace, premise: str, place: Location | None) -> None:
    """`guarded` has a reference that is undefined where the premise fails."""
    try:
        check_defined(guarded, reference)
    except UndecidedError:
        message = f"the task's own inputs do not seem to satisfy the premise that {premise}"
        raise PremiseError(message, place) from None
