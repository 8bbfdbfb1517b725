"""Which PTX a verdict on CUDA source is about. Each build that is tried must earn its own verdict."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from kernlark.capture.trace import KernelLaunch, PtxModule
from kernlark.errors import UndecidedError, UnsupportedError
from kernlark.report.recorder import Recorder
from kernlark.report.result import RefutedError
from kernlark.subject import Captures, Traces
from kernlark.translate.ptx.parse import parse_entry

T = TypeVar("T")
# Given the traces, and the most seconds that its searches may take.
Attempt = Callable[[Traces, float | None], T]

UNROLLINGS = ("auto", "own", "rolled")
# What `auto` spends on the user's own unrolling, where rolled loops are still to be tried.
_PATIENCE = 10.0
# Lean's time follows the length of the code, so `auto` leaves out an unrolling that adds more statements.
_MOST_ADDED = 300

_log = logging.getLogger(__name__)


def in_turn(captures: Captures, unrolling: str, attempt: Attempt[T], run: Recorder) -> T:
    """The outcome of the first build that is decided."""
    if unrolling != "auto":
        return _unless_speculated(captures, captures.traces(unrolling, run), None, attempt, run)
    own = captures.traces("own", run)
    if not captures.may_loop:
        return _unless_speculated(captures, own, None, attempt, run)
    unrolled = _code(own)

    def rolled() -> Traces:
        """It is compiled only if it can change what is tried."""
        traces = captures.traces("rolled", run)
        return own if _code(traces) == unrolled else traces

    is_short = 0 < len(unrolled) <= _MOST_ADDED
    if is_short or (rolled() is not own and len(unrolled) - len(_code(rolled())) <= _MOST_ADDED):
        start = run.checkpoint()
        try:
            return _unless_speculated(captures, own, _PATIENCE, attempt, run)
        except UndecidedError as error:
            _log.debug("undecided with the source's own unrolling: %s", error)
            run.rewind(start)
            run.announce("again, at length" if rolled() is own else "again, with loops rolled")
    return _unless_speculated(captures, rolled(), None, attempt, run)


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


def _code(traces: Traces) -> list[str]:
    """The statements of the kernels that the candidate launches. This only steers the choice of a build."""
    trace, statements = traces[1], []
    launches = [event for event in trace.constructor_events + trace.events if isinstance(event, KernelLaunch)]
    for module, entry in dict.fromkeys((launch.module, launch.entry) for launch in launches):
        if isinstance(ptx := trace.modules[module], PtxModule):
            with suppress(UnsupportedError):
                statements += [statement.text for statement in parse_entry(ptx, entry).statements]
    return statements
