"""The ways in which a run can stop short of a proof."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A line of one of the user's files."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class InputError(Exception):
    """The input or the set-up is at fault. The verdict is `error`, and the message is one line."""


class UndecidedError(Exception):
    """Neither a proof nor a counterexample can be given. The verdict is `unknown`."""

    kind = "unknown"
    unfinished: object = None
    """How far the search had got, for a workspace to go on from."""

    def __init__(self, message: str, *locations: Location | None) -> None:
        super().__init__(message)
        self.message = message
        self.locations = tuple(location for location in locations if location is not None)


class UnsupportedError(UndecidedError):
    """An instruction, operator or host call has no model."""

    kind = "unsupported"


class OpenObligationError(UndecidedError):
    """A step of the proof is false, or no proof of it was found."""

    kind = "open_obligation"


class OutOfTimeError(UndecidedError):
    """The time allowed for the run is spent."""

    kind = "timeout"


class OutOfMemoryError(UndecidedError):
    """The run's processes together hold more memory than is allowed."""

    kind = "memory"
