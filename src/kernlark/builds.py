"""Which PTX a verdict on CUDA source is about. Each build that is tried must earn its own verdict."""

import logging
from collections.abc import Callable
from typing import TypeVar

from kernlark.capture import Trace
from kernlark.errors import UndecidedError
from kernlark.report.recorder import Recorder
from kernlark.report.result import RefutedError
from kernlark.subject import Captures, Traces

T = TypeVar("T")
# Given the traces, and the most seconds that its searches may take.
Attempt = Callable[[Traces, float | None], T]

UNROLLINGS = ("auto", "own", "rolled")
# What `auto` spends on the user's own unrolling, where rolled loops are still to be tried.
_PATIENCE = 10.0

_log = logging.getLogger(__name__)


def in_turn(captures: Captures, unrolling: str, attempt: Attempt[T], run: Recorder) -> T:
    """The outcome of the first build that is decided."""
    first = captures.traces("rolled" if unrolling == "rolled" else "own", run)
    start = run.checkpoint()
    if unrolling == "auto" and _code(rolled := captures.traces("rolled", run)) != _code(first):
        try:
            return _unless_speculated(captures, first, _PATIENCE, attempt, run)
        except UndecidedError as error:
            _log.debug("undecided with the source's own unrolling: %s", error)
            run.rewind(start)
            run.announce("again, with loops rolled")
            first = rolled
    return _unless_speculated(captures, first, None, attempt, run)


def _unless_speculated(
    captures: Captures, traces: Traces, patience: float | None, attempt: Attempt[T], run: Recorder
) -> T:
    """nvcc may hoist a load of shared memory out of its `if`. That is no fault of the source."""
    start = run.checkpoint()
    try:
        return attempt(traces, patience)
    except RefutedError as error:
        if not error.may_be_hoisted:
            raise
        cautious = captures.traces("unspeculated", run)
        if _code(cautious) == _code(traces):
            raise
    run.rewind(start)
    run.announce("again, with no load made early")
    return attempt(cautious, None)


def _code(traces: tuple[Trace, ...]) -> list[str]:
    return [module.text for trace in traces for module in trace.modules]
