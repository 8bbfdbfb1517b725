"""The order of the searches for a witness and for a proof: at each point, the cheaper one first."""

import logging
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from kernlark.deadline import Deadline
from kernlark.errors import OutOfTimeError, UndecidedError
from kernlark.lang.ptx import Space
from kernlark.lang.task import Translation
from kernlark.prove.dataflow import Dataflow
from kernlark.prove.explain import FailedGoalError
from kernlark.prove.plan import StepPlan
from kernlark.prove.proof import RECURSION_LIMIT, Proof, finish_proof, safety_proof, summaries
from kernlark.prove.reduction import Reduction, reduce
from kernlark.prove.segments.invariants import Invariants
from kernlark.refute import faults
from kernlark.refute.conditions import telling_probes
from kernlark.refute.findings import Refutation, UninitializedRead
from kernlark.refute.flow import flow_of
from kernlark.refute.knowledge import knowledge_of
from kernlark.refute.proposals import Proposal, try_proposal
from kernlark.refute.replayer import Replayer, ReplayError, replaying
from kernlark.refute.requests import Probe
from kernlark.refute.values import ValueSearch

# The share of the time that a proof search which runs out of it leaves for a witness.
_RESERVE = 0.15
# Stage 3 seldom needs longer for a right kernel, and may never end for a wrong one. A witness is tried next.
_FIRST_TRY_SECONDS = 60.0

_log = logging.getLogger(__name__)


def decide(
    translation: Translation,
    deadline: Deadline,
    progress: Callable[[str], None],
    hasty: bool = False,
    invariants: Invariants | None = None,
) -> Proof | Refutation:
    """A proof for Lean to check, or a replayed witness. With neither, raises why there is no proof.

    If `hasty`, the long searches for a witness are left out.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    searches = _Searches(translation, deadline)
    proof_deadline = Deadline(deadline.end - _RESERVE * deadline.remaining())
    if found := searches.glance():
        progress("safety")
        return found
    try:
        reduction = reduce(translation, proof_deadline, progress, invariants)
    except UndecidedError as error:
        if not hasty and (found := searches.after_safety_failed(error)):
            return found
        raise
    if not translation.task.results:
        if reduction.dataflow.has_demands:
            return replace(finish_proof(translation, reduction, deadline), summaries=summaries(reduction))
        return safety_proof(translation, reduction)
    progress("equivalence")
    if found := searches.quick_values(reduction):
        return replace(found, reduction=reduction)
    first_try = Deadline(min(proof_deadline.end, Deadline.after(_FIRST_TRY_SECONDS).end))
    try:
        return finish_proof(translation, reduction, first_try)
    except UndecidedError as error:
        if not hasty and (found := searches.thorough_values(reduction)):
            return replace(found, reduction=reduction)
        if not isinstance(error, OutOfTimeError) or first_try.end == proof_deadline.end:
            raise
    return finish_proof(translation, reduction, proof_deadline)


def find_source_fault(translation: Translation, deadline: Deadline) -> Refutation | None:
    """For unoptimised code, which copies structs with their padding, and so reads local memory unset."""
    searches = _Searches(translation, deadline)
    found = searches.glance() or searches.sweep()
    read = found.finding if found else None
    return None if isinstance(read, UninitializedRead) and read.event.region.space is Space.LOCAL else found


def replay_proposal(
    translation: Translation, proposal: Proposal, deadline: Deadline, invariants: Invariants
) -> Refutation | None:
    """What is proved of the steps lets a replay run only the threads that matter."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    proved: Sequence[StepPlan] = ()
    dataflow = None
    try:
        reduction = reduce(translation, Deadline.after(deadline.remaining() / 2), lambda _: None, invariants)
        proved, dataflow = reduction.plans, reduction.dataflow
    except FailedGoalError as error:
        proved = error.plans[: error.duty.place.step]
    except UndecidedError:
        pass
    return _Searches(translation, deadline).search(
        proved, partial(try_proposal, proposal, len(proved)), dataflow
    )


class _Searches:
    def __init__(self, translation: Translation, deadline: Deadline) -> None:
        self._translation = translation
        self._task = translation.task
        self._deadline = deadline

    def glance(self) -> Refutation | None:
        return self.search((), lambda replayer, _: faults.glance(replayer))

    def sweep(self) -> Refutation | None:
        return self.search((), lambda replayer, _: faults.sweep(replayer, 0))

    def quick_values(self, reduction: Reduction) -> Refutation | None:
        return self.search(reduction.plans, lambda _, values: values.quickly(), reduction.dataflow)

    def thorough_values(self, reduction: Reduction) -> Refutation | None:
        def search(_: Replayer, values: ValueSearch) -> Refutation | None:
            hints = telling_probes(self._task, reduction, values.results, self._deadline)
            return values.thoroughly(hints)

        return self.search(reduction.plans, search, reduction.dataflow) or self.search(
            reduction.plans, lambda _, values: values.finely(), reduction.dataflow
        )

    def after_safety_failed(self, error: UndecidedError) -> Refutation | None:
        """The goals are proved step by step, so the steps before a failed goal are safe."""
        proved: Sequence[StepPlan] = ()
        seed: tuple[int, Sequence[int]] | None = None
        hints: list[Probe] = []
        if isinstance(error, FailedGoalError):
            place = error.duty.place
            proved = error.plans[: place.step]
            if error.values is not None and place.step is not None and place.inside:
                seed = place.step, error.values
            if error.values is not None and place.result is not None:
                hints.append(Probe(place.result, (*error.values, 0)[0]))

        def search(replayer: Replayer, values: ValueSearch) -> Refutation | None:
            return (
                (faults.follow(replayer, *seed) if seed else None)
                or values.quickly(hints)
                or faults.sweep(replayer, len(proved))
                or values.thoroughly(hints)
            )

        return self.search(proved, search)

    def search(
        self,
        proved: Sequence[StepPlan],
        search: Callable[[Replayer, ValueSearch], Refutation | None],
        dataflow: Dataflow | None = None,
    ) -> Refutation | None:
        """A search that breaks off has found nothing, and does not stand in the way of a proof."""
        knowledge = knowledge_of(self._task, proved)
        flow = flow_of(self._task, dataflow) if dataflow else None
        try:
            with replaying(self._task, knowledge, self._deadline, flow) as replayer:
                return search(replayer, ValueSearch(self._translation, replayer))
        except OutOfTimeError:
            return None
        except ReplayError as error:
            _log.warning("the search for a counterexample broke off: %s", error)
            return None
