"""The search for options under which a solution with a wrong output has a proof."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from kernlark.deadline import Deadline
from kernlark.errors import InputError, OutOfTimeError, UndecidedError
from kernlark.lang.task import Task, Translation
from kernlark.options.choices import Options, with_options
from kernlark.prove.proof import Proof, finish_proof
from kernlark.prove.reduction import Reduction, reduce
from kernlark.refute.decision import _Searches
from kernlark.refute.findings import Difference, Refutation
from kernlark.refute.flow import flow_of
from kernlark.refute.guesses import guesses
from kernlark.refute.knowledge import knowledge_of
from kernlark.refute.replayer import ReplayError, replaying
from kernlark.refute.requests import AskCells, AskFlow, Probe, Unproved
from kernlark.subject import Subject

_MOST_GUESSES = 48
_MOST_PROOFS = 4
_WITNESS_STEPS = 4_000_000
# The share of the time left that one search for a proof may take. Lean needs some of the rest.
_PROOF_SHARE = 0.5

_log = logging.getLogger(__name__)


def nearby_proofs(
    subject: Subject, refutation: Refutation, deadline: Deadline
) -> Iterator[tuple[Options, Proof]]:
    """Proofs for Lean to check. Most guesses cost only a replay of the witnesses that earlier ones left."""
    search = _Search(subject.translation, refutation, deadline)
    attempts = 0
    for options in islice(guesses(subject), _MOST_GUESSES):
        _log.debug("trying %s", " ".join(options.words_beyond(subject.request.options)))
        with suppress(InputError, UndecidedError):
            translation = with_options(subject.plain, options, subject.reference, subject.candidate)
            if not search.refutes(translation):
                attempts += 1
                share = Deadline.after(_PROOF_SHARE * deadline.remaining())
                yield options, finish_proof(translation, search.reduction(translation), share)
        if attempts >= _MOST_PROOFS or deadline.remaining() < 1:
            return


class _Search:
    def __init__(self, refuted: Translation, refutation: Refutation, deadline: Deadline) -> None:
        self._refuted = refuted
        self._witnesses = [refutation]
        self._deadline = deadline
        self._reductions: dict[object, Reduction] = {}
        if known := refutation.reduction:
            self._reductions[refuted.task.steps] = known
        # Where stages 1 and 2 fail, no option helps.
        self._knowledge = knowledge_of(refuted.task, self.reduction(refuted).plans)

    def reduction(self, translation: Translation) -> Reduction:
        """An approximation changes neither the steps nor the number of any array."""
        steps = translation.task.steps
        if steps not in self._reductions:
            self._reductions[steps] = reduce(translation, self._deadline, lambda _: None)
        return self._reductions[steps]

    def refutes(self, translation: Translation) -> bool:
        if self._shown_wrong_again(translation.task):
            return True
        found = _Searches(translation, self._deadline).quick_values(self.reduction(translation))
        self._witnesses += filter(None, [found])
        return found is not None

    def _shown_wrong_again(self, task: Task) -> bool:
        projections = (Unproved(),) * (len(task.steps) - len(self._refuted.task.steps))
        known = self._reductions.get(task.steps)
        flow = flow_of(task, known.dataflow) if known else None
        with (
            suppress(ReplayError, OutOfTimeError),
            replaying(task, (*projections, *self._knowledge), self._deadline, flow) as replayer,
        ):
            for witness in reversed(self._witnesses):
                if isinstance(found := witness.finding, Difference):
                    question = (AskFlow if flow else AskCells)((Probe(found.result, found.position),))
                    if replayer.ask(question, witness.inputs, _WITNESS_STEPS).difference:
                        return True
        return False
