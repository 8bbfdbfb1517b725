"""From an undecided run to a workspace, and from its answers to a verdict.

A workspace only proposes text. `verified` comes from the pipeline's acceptance, as in any other run.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kernlark import pipeline
from kernlark.certificate import folder
from kernlark.certificate.accept import RejectedError
from kernlark.certificate.versions import is_current
from kernlark.errors import InputError, OpenObligationError, UndecidedError
from kernlark.report.recorder import Recorder
from kernlark.report.result import Finding, OpenGoal, Result
from kernlark.subject import Subject, install_lean, sources_of
from kernlark.workspace import checking, lemmas
from kernlark.workspace.files import read_text
from kernlark.workspace.leftover import Leftover, left_open
from kernlark.workspace.session import Session
from kernlark.workspace.store import WITNESS, Store, open_store


def hand_over(subject: Subject, error: UndecidedError, out: Path, run: Recorder) -> Result:
    """The result of a run that `error` stopped, with a workspace in `out` if it leaves goals."""
    if not (left := left_open(subject, error, {}, run.deadline)).goals:
        return run.stopped(error)
    try:
        if (out / folder.MANIFEST).exists():
            raise InputError(
                f"{out} holds a certificate, so no workspace for the open goals is written there"
            )
        store = open_store(out) if (out / folder.GOALS).exists() else Store(out)
        _keep(subject, left, store, {}, run)
    except InputError as failure:
        run.warn([str(failure)])
        return run.stopped(error)
    return _with_goals(run.stopped(error), store)


def goals_in(path: Path) -> tuple[OpenGoal, ...]:
    return () if (path / folder.MANIFEST).exists() else open_store(path).listing()


def finish(path: Path, run: Recorder) -> Result:
    """Raises `RefutedError` if the workspace's witness is replayed."""
    store, stored = open_store(path), folder.read_workspace(path)
    run.sources = sources_of(stored.request)
    run.compute_in(stored.options.arith)
    subject = pipeline.translated(stored.request, (stored.reference, stored.candidate), run)
    run.warn(["this covers the stored PTX and traces; `kernlark check` with the two sources confirms them"])
    install_lean(run)
    run.start("answers")
    store.reuse_cached()
    objections = list(_objections(store, run))
    try:
        _try_witness(subject, store, run)
        certificate = _certified(subject, stored, store, run)
    except UndecidedError as error:
        result = run.stopped(error)
        return _with_goals(replace(result, findings=(*result.findings, *objections)), store)
    for name, answer in certificate.answers.items():
        lemmas.remember(store.goals[name], answer)
    folder.write_certificate(certificate, path)
    return run.verified(os.fspath(path))


def _objections(store: Store, run: Recorder) -> Iterator[Finding]:
    """Tries each file that has been edited since it was last tried."""
    with Session() as session:
        for goal in store.goals.values():
            if not (store.is_untouched(goal) or store.is_accepted(store.file(goal))):
                text, seconds = store.text(goal), min(checking.SECONDS, run.deadline.remaining())
                if found := checking.objections(goal, text, session, seconds):
                    yield Finding("rejected", "\n".join([f"{store.file(goal)} is not accepted", *found]))
                else:
                    store.accept(store.file(goal), text)


def _try_witness(subject: Subject, store: Store, run: Recorder) -> None:
    if (witness := read_text(store.folder / WITNESS)) is not None:
        run.start("witness")
        pipeline.try_witness(subject, witness, store.answers(), run)
        run.summarize("witness", "no fault was shown")
        run.warn([f"the replay of {store.folder / WITNESS} showed no fault and no wrong value"])


def _certified(
    subject: Subject, stored: folder.Certificate, store: Store, run: Recorder
) -> folder.Certificate:
    invariants = store.invariants()
    if invariants != store.searched_with or not is_current(stored.tools):
        try:
            return pipeline.prove(subject, run, invariants=invariants)
        except UndecidedError as error:
            if not (left := left_open(subject, error, invariants, run.deadline)).goals:
                raise
            stored = _keep(subject, left, store, invariants, run)
            if store.unanswered():
                raise
    if unanswered := store.unanswered():
        raise OpenObligationError(f"no answer is accepted for {', '.join(unanswered)}")
    try:
        return pipeline.answered(subject, stored, store.answers(), run)
    except RejectedError:
        store.reopen()
        raise


def _keep(
    subject: Subject, left: Leftover, store: Store, invariants: dict[str, str], run: Recorder
) -> folder.Certificate:
    draft = pipeline.drafted(subject, left.draft)
    folder.write_workspace(draft, store.folder)
    used = [store.goals[name] for name in invariants]
    store.replace_goals([*used, *left.goals], run.excerpts, invariants)
    return draft


def _with_goals(result: Result, store: Store) -> Result:
    return replace(result, workspace=os.fspath(store.folder), goals=store.listing())
