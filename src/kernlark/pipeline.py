"""The steps of a run. `prove`, `answered` and `replay` return only if Lean's kernel accepted the theorem.

This is the one trusted module that calls the prover. It takes from it only proposals: text for the
acceptance step, and choices that are printed with the result. The prover's modules are imported where
they are used, since the solvers are slow to load and `check` needs none.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from kernlark.capture import Source, Trace
from kernlark.capture.device.passes import BUILDS
from kernlark.certificate.accept import RejectedError, accept
from kernlark.certificate.folder import Certificate
from kernlark.certificate.statement import float32_statement_text, reading_departure, statement_text
from kernlark.certificate.versions import is_current, tool_versions
from kernlark.deadline import Deadline
from kernlark.errors import InputError, UndecidedError, UnsupportedError
from kernlark.float32 import subject as float32
from kernlark.float32.lowering import Form
from kernlark.lang.claim import GRADES, Claim
from kernlark.lang.reading import Reading
from kernlark.lang.task import LaunchStep, Translation
from kernlark.lang.term import Term
from kernlark.options.choices import Request, projections_of, require_supported
from kernlark.options.specification import translate_specified
from kernlark.options.starts import Start, check_starts, with_starts
from kernlark.report.recorder import Recorder
from kernlark.report.result import RefutedError
from kernlark.reuse.keys import proof_key
from kernlark.reuse.theorems import Earlier
from kernlark.subject import (
    Captures,
    Subject,
    Traces,
    capture,
    install_lean,
    safety_subject,
    sized,
    sources_of,
    subject_of,
)
from kernlark.toolchain import sandbox
from kernlark.toolchain.replay import install_replay
from kernlark.translate import check_defined, translate

if TYPE_CHECKING:
    from kernlark.prove.proof import Proof
    from kernlark.prove.segments.invariants import Invariants
    from kernlark.refute import Refutation
    from kernlark.refute.float32 import Question

_log = logging.getLogger(__name__)


def translated(request: Request, traces: Traces, run: Recorder) -> Subject:
    require_supported(request)
    specification = None if request.inputs is None else _proved_specification(request, traces[0], run)
    return subject_of(request, traces, specification, run)


def prove(
    subject: Subject,
    run: Recorder,
    suggest: bool = False,
    patience: float | None = None,
    invariants: Mapping[str, str] | None = None,
) -> Certificate:
    """With `suggest`, a wrong output's `RefutedError` can look for options under which there is a proof.

    `invariants` are the answers to goals of stage 1.
    """
    from kernlark.refute import Refutation, decide
    from kernlark.workspace.invariants import invariants_in

    _install(run)
    deadline = (
        run.deadline if patience is None else Deadline.after(min(patience, run.deadline.remaining() / 4))
    )
    forms = invariants_in(invariants or {})
    if subject.request.options.arith == "float32":
        proof = _decided_in_float32(subject, forms, deadline, patience is not None, run)
    else:
        proof = decide(subject.translation, deadline, run.start, patience is not None, forms)
    if isinstance(proof, Refutation):
        error = _refuted(subject, proof)
        if suggest and error.finding.kind == "wrong_output" and subject.request.options.arith == "exact":
            error.remedy = partial(_remedy, subject, proof, run)
        raise error
    for stage, summary in proof.summaries.items():
        run.summarize(stage, summary)
    run.segmented(proof.segments)
    run.start("acceptance")
    return replace(_certified(subject, proof, run), answers=dict(invariants or {}))


def _decided_in_float32(
    subject: Subject, invariants: "Invariants", deadline: Deadline, hasty: bool, run: Recorder
) -> "Proof | Refutation":
    from kernlark.refute.float32 import decide

    return decide(_question(subject, invariants), float32.obstacle_of(subject), deadline, run.start, hasty)


def _question(subject: Subject, invariants: "Invariants") -> "Question":
    from kernlark.refute.float32 import Question

    traces, grade = (subject.reference, subject.candidate), GRADES[subject.request.options.grade]
    return Question(subject.translation, traces, grade, invariants)


def drafted(subject: Subject, proof: "Proof | None") -> Certificate:
    """A certificate that is not checked yet. With no proof, it only keeps the traces."""
    request, readings, starts = (
        subject.request,
        proof.readings if proof else (),
        proof.starts if proof else (),
    )
    unproved = (
        Form(Claim(GRADES[request.options.grade], True)) if request.options.arith == "float32" else None
    )
    form = proof.form if proof else unproved
    return Certificate(
        problem=request.problem,
        solution=request.solution,
        arch=request.arch,
        reference=subject.reference,
        candidate=subject.candidate,
        readings=tuple(readings),
        statement=_statement(_stated(subject, starts, form), readings, form),
        form=form,
        proof=proof.text if proof else "",
        tools=tool_versions(),
        starts=tuple(starts),
        options=request.options,
        inputs=request.inputs,
    )


def answered(subject: Subject, draft: Certificate, answers: Mapping[str, str], run: Recorder) -> Certificate:
    """Accepts a draft with the answers to its goals."""
    from kernlark.workspace.answers import spliced

    run.start("acceptance")
    certificate = replace(draft, proof=spliced(draft.proof, answers), answers=dict(answers))
    _accept(certificate, _stated(subject, draft.starts, draft.form), run)
    return certificate


def try_witness(subject: Subject, witness: str, answers: Mapping[str, str], run: Recorder) -> None:
    """Raises `RefutedError` if a proposed witness is replayed."""
    from kernlark.refute.float32 import compare_on, holds_in_any_arithmetic
    from kernlark.workspace.invariants import invariants_in
    from kernlark.workspace.witnesses import read_floats, replayed

    _install(run)
    is_exact = subject.request.options.arith == "exact"
    found = replayed(witness, subject.translation, answers, run.deadline)
    if found and (is_exact or holds_in_any_arithmetic(found)):
        raise _refuted(subject, found)
    if not is_exact:
        float32.obstacle_of(subject)  # raises if the task has no meaning in float32
        question = _question(subject, invariants_in(answers))
        compare_on(question, *read_floats(witness, subject.translation), run.deadline)


def _install(run: Recorder) -> None:
    install_lean(run)
    with run.off_the_clock():
        install_replay()


def _refuted(subject: Subject, refutation: "Refutation") -> RefutedError:
    from kernlark.refute.report import refuted

    options, traces = subject.request.options, (subject.reference, subject.candidate)
    projections = projections_of(options, subject.plain, *traces)
    sources = _runnable(subject.request)
    return refuted(refutation, subject.translation, sources, traces, projections, options.mode)


def search_source(request: Request, captures: Captures, run: Recorder) -> None:
    """Raises `RefutedError` for a fault in the unoptimised PTX. To find none proves nothing."""
    from kernlark.refute import find_source_fault
    from kernlark.refute.report import refuted

    _install(run)
    captures.traces("rolled", run)  # an error in this build is the user's
    start = run.checkpoint()
    try:
        trace = captures.traces("unoptimised", run)[1]
        translation = safety_subject(request, trace, run).translation
    except (UnsupportedError, InputError) as error:
        run.rewind(start)
        return run.warn([f"--source-faults could not search the unoptimised PTX: {error}"])
    run.start("source faults")
    if found := find_source_fault(translation, run.deadline):
        finding = refuted(found, translation, _runnable(request), (trace, trace)).finding
        note = "This is in the unoptimised PTX. The optimiser may remove it."
        raise RefutedError(replace(finding, message=f"{finding.message}\n{note}"))
    run.rewind(start)


def replay(certificate: Certificate, sources: tuple[Source, ...] | None, run: Recorder) -> None:
    """Check a certificate. With `sources`, also that it is about what they do today."""
    request, stored = certificate.request, (certificate.reference, certificate.candidate)
    if sources is None:
        run.sources = sources_of(request)
        run.warn(
            ["this covers the stored PTX and traces; give the two source files to confirm they are theirs"]
        )
    else:
        _require_same_sources(sources, sources_of(request))
        *inputs, problem, solution = sources
        here = replace(request, problem=problem, solution=solution, inputs=next(iter(inputs), None))
        compiled = (module.build for module in stored[1].modules if getattr(module, "build", "") in BUILDS)
        traces = capture(here, run, next(compiled, "rolled"))
        if _programs(request, traces) != _programs(request, stored):
            raise RejectedError(
                "the sources do not give the program and specification that the certificate holds"
            )
        run.traced(*traces)
        run.summarize("capture", "the sources give the stored program and specification")
    subject = translated(request, stored, run)
    if not is_current(certificate.tools):
        run.warn(["another build of kernlark made this certificate, so its task was proved afresh"])
        return _prove_afresh(subject, certificate.answers, run)
    install_lean(run)
    run.start("acceptance")
    _accept(certificate, _stated(subject, certificate.starts, certificate.form), run)


def _prove_afresh(subject: Subject, answers: Mapping[str, str], run: Recorder) -> None:
    from kernlark.workspace.leftover import left_open

    try:
        prove(subject, run, invariants=answers)
    except UndecidedError as error:
        left = left_open(subject, error, answers, run.deadline) if answers else None
        if not (left and left.draft and all(goal.name in answers for goal in left.goals)):
            raise
        answered(
            subject, drafted(subject, left.draft), {goal.name: answers[goal.name] for goal in left.goals}, run
        )


def _require_same_sources(given: Sequence[Source], stored: Sequence[Source]) -> None:
    if len(given) != len(stored):
        raise RejectedError("the certificate was made with another choice of --inputs")
    for ours, theirs in zip(given, stored, strict=True):
        if ours.text != theirs.text:
            raise RejectedError(f"{ours.name} is not the source that the certificate was made from")


def _programs(request: Request, traces: Traces) -> object:
    """What a theorem takes from the traces, the initial values that it may assume included."""
    if request.inputs is None:
        translations = [translate(*traces)]
    else:
        translations = [translate_specified(traces[0], trace, None) for trace in traces]
    return [each.task for each in translations], projections_of(request.options, translations[-1], *traces)


def _proved_specification(request: Request, old: Trace, run: Recorder) -> Sequence[Term]:
    """Terms that Lean has accepted as what the old solution computes."""
    from kernlark.prove.specification import derive_specification

    run.against_solution()
    install_lean(run)
    run.start("reference")
    try:
        terms, proof = derive_specification(partial(translate_specified, old, old), run.deadline)
        translation = translate_specified(old, old, terms)
        check_defined(translation, old)
        _certified(Subject(request, old, old, translation, translation), proof, run)
    except UndecidedError as error:
        error.message = f"{request.problem.name} cannot serve as the reference: {error.message}"
        raise
    run.summarize(
        "reference", f"{request.problem.name} is safe, and equals the specification derived from it"
    )
    return terms


def _remedy(subject: Subject, refutation: "Refutation", run: Recorder) -> tuple[str, ...]:
    """Further arguments under which Lean accepts a proof. However this search ends, the refutation stands."""
    from kernlark.refute.nearby import nearby_proofs

    run.announce("looking for an option under which it is proved")
    try:
        for nearby, proof in nearby_proofs(subject, refutation, run.deadline):
            with suppress(UndecidedError, InputError):
                _certified(subject.under(nearby), proof, run)
                return tuple(nearby.words_beyond(subject.request.options))
    except Exception as error:
        _log.debug("the search for an option broke off", exc_info=error)
    return ()


def _runnable(request: Request) -> tuple[Source, Source]:
    """A problem and a solution that `repro.py` can run."""
    request = sized(request)
    if request.inputs is None:
        return request.problem, request.solution
    texts = dict.fromkeys([request.inputs.text, request.problem.text, "Model = ModelNew\n"])
    return replace(request.problem, text="\n".join(texts)), request.solution


def _stated(subject: Subject, starts: Sequence[Start], form: Form | None = None) -> Translation:
    translation = with_starts(subject.translation, starts)
    if starts:
        check_starts(subject.translation, starts, subject.reference)
        check_defined(translation, subject.reference)
    if (form is None) != (subject.request.options.arith == "exact"):
        raise RejectedError("the proof is not in the arithmetic that is asked for")
    return translation if form is None else float32.stated(subject, translation, form)


def _statement(translation: Translation, readings: Sequence[Reading], form: Form | None) -> str:
    return (
        statement_text(translation, readings)
        if form is None
        else float32_statement_text(translation, form.claim)
    )


def _certified(subject: Subject, proof: "Proof", run: Recorder) -> Certificate:
    certificate = drafted(subject, proof)
    _accept(certificate, _stated(subject, proof.starts, proof.form), run)
    return certificate


def _accept(certificate: Certificate, translation: Translation, run: Recorder) -> None:
    if translation.obstacle:
        raise UnsupportedError(translation.obstacle.message, translation.obstacle.location)
    statement = _statement(translation, certificate.readings, certificate.form)
    if statement != certificate.statement:
        raise RejectedError("Statement.lean is not the statement that the certificate's traces give")
    run.warn(sandbox.warnings())
    _accept_once(certificate, translation, run)
    if certificate.form:
        run.graded(certificate.form.claim.grade.word)
    run.assume(translation)
    run.depart(map(reading_departure, certificate.readings))
    run.summarize("acceptance", "checked by Lean's kernel, with its standard axioms only")


def _accept_once(certificate: Certificate, translation: Translation, run: Recorder) -> None:
    statement, proof, arithmetic = certificate.statement, certificate.proof, certificate.options.arith
    if run.store is None:
        return accept(statement, proof, run.deadline, arithmetic)
    key = proof_key(statement, proof, arithmetic)
    if run.store.get(key) is True:
        return run.reused_proof()
    launches = [number for number, step in enumerate(translation.task.steps) if isinstance(step, LaunchStep)]
    earlier = Earlier(run.store, launches)
    may_reuse = len(launches) > 1 and not certificate.answers
    accept(statement, proof, run.deadline, arithmetic, earlier if may_reuse else None)
    run.reused_kernels([translation.steps[number].name for number in earlier.unchanged_steps()])
    if key == proof_key(statement, proof, arithmetic):  # a checkout's library may have changed meanwhile
        run.store.put(key, True)
        earlier.keep_new()
