"""The steps of a run, in order. `prove` and `replay` return only if Lean's kernel accepted the theorem.

This is the one trusted module that calls the prover. It takes from it only text for the acceptance step.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from kernlark.capture import Source, Trace, capture_alone, capture_reference, capture_solution
from kernlark.certificate.accept import RejectedError, accept
from kernlark.certificate.folder import Certificate
from kernlark.certificate.statement import reading_departure, statement_text
from kernlark.certificate.versions import is_current, tool_versions
from kernlark.errors import InputError
from kernlark.lang.task import LaunchStep, Translation
from kernlark.report.recorder import Recorder
from kernlark.report.result import Finding, RefutedError, SourceLine
from kernlark.toolchain import lean, sandbox
from kernlark.toolchain.components import COMPONENTS, install
from kernlark.toolchain.replay import install_replay
from kernlark.translate import InvalidLaunchError, OutputMismatchError, translate, translate_alone
from kernlark.translate.defined import check_defined


@dataclass(frozen=True)
class Subject:
    """Two sources, what they did, and the task that this makes."""

    problem: Source
    solution: Source
    arch: str
    reference: Trace
    candidate: Trace
    translation: Translation


def capture(problem: Source, solution: Source, arch: str, run: Recorder) -> Subject:
    _start_capture(problem, solution, run)
    pool = ThreadPoolExecutor()
    traces = (
        pool.submit(capture_reference, problem, run.deadline),
        pool.submit(capture_solution, problem, solution, arch, run.deadline),
    )
    pool.shutdown(wait=False)
    # A fault in the input comes before anything that is merely unsupported.
    for error in [trace.exception() for trace in traces]:
        if isinstance(error, InputError):
            raise error
    reference, candidate = (trace.result() for trace in traces)
    return Subject(problem, solution, arch, reference, candidate, _translate(reference, candidate, run))


def capture_for_safety(problem: Source, solution: Source, arch: str, run: Recorder) -> Subject:
    """A subject whose task has no results. The solution's trace stands in for the reference's."""
    _start_capture(problem, solution, run)
    trace = capture_alone(problem, solution, arch, run.deadline)
    run.traced(trace, trace)
    run.start("translation")
    try:
        translation = translate_alone(trace)
    except InvalidLaunchError as error:
        raise _evident_fault(error, trace) from None
    run.translated(translation)
    return Subject(problem, solution, arch, trace, trace, translation)


def _start_capture(problem: Source, solution: Source, run: Recorder) -> None:
    run.sources = (problem, solution)
    with run.off_the_clock():
        install(COMPONENTS)
    run.start("capture")


def _translate(reference: Trace, candidate: Trace, run: Recorder) -> Translation:
    run.traced(reference, candidate)
    run.start("translation")
    try:
        translation = translate(reference, candidate)
    except (InvalidLaunchError, OutputMismatchError) as error:
        raise _evident_fault(error, candidate) from None
    run.translated(translation)
    check_defined(translation, reference)
    launches = [step.launch for step in translation.task.steps if isinstance(step, LaunchStep)]
    instructions = _count(sum(len(launch.code) for launch in launches), "instruction")
    run.summarize("translation", f"{instructions} against {_count(len(translation.reference), 'operation')}")
    return translation


def _evident_fault(error: InvalidLaunchError | OutputMismatchError, candidate: Trace) -> Exception:
    """The trace itself is the witness, but a pointer to the CPU's memory may never be followed."""
    if isinstance(error, OutputMismatchError):
        kind, places = "wrong_output", [event.location for event in candidate.events[-1:]]
    elif "on the CPU" not in error.message:
        kind, places = "invalid_launch", list(error.locations)
    else:
        return error
    lines = tuple(SourceLine(place.file, place.line, "") for place in places if place)
    return RefutedError(Finding(kind, error.message, lines))


def prove(subject: Subject, run: Recorder) -> Certificate:
    # The solvers are slow to load, and `check` needs none.
    from kernlark.refute import Refutation, decide
    from kernlark.refute.report import refuted

    _install_lean(run)
    with run.off_the_clock():
        install_replay()
    proof = decide(subject.translation, run.deadline, run.start)
    if isinstance(proof, Refutation):
        sources, traces = (subject.problem, subject.solution), (subject.reference, subject.candidate)
        raise refuted(proof, subject.translation, sources, traces)
    for stage, summary in proof.summaries.items():
        run.summarize(stage, summary)
    certificate = Certificate(
        problem=subject.problem,
        solution=subject.solution,
        arch=subject.arch,
        reference=subject.reference,
        candidate=subject.candidate,
        readings=tuple(proof.readings),
        statement=statement_text(subject.translation, proof.readings),
        proof=proof.text,
        tools=tool_versions(),
    )
    _accept(certificate, subject.translation, run)
    return certificate


def replay(certificate: Certificate, sources: tuple[Source, Source] | None, run: Recorder) -> None:
    """Check a certificate. With `sources`, also that it is about what they do today."""
    subject = _stored_subject(certificate, run) if sources is None else _recapture(certificate, *sources, run)
    if not is_current(certificate.tools):
        run.warn(["another build of kernlark made this certificate, so its task was proved afresh"])
        prove(subject, run)
        return
    _install_lean(run)
    _accept(certificate, subject.translation, run)


def _stored_subject(certificate: Certificate, run: Recorder) -> Subject:
    run.sources = (certificate.problem, certificate.solution)
    run.warn(["this covers the stored PTX and traces; give the two source files to confirm they are theirs"])
    traces = (certificate.reference, certificate.candidate)
    return Subject(*run.sources, certificate.arch, *traces, _translate(*traces, run))


def _recapture(certificate: Certificate, problem: Source, solution: Source, run: Recorder) -> Subject:
    for given, stored in ((problem, certificate.problem), (solution, certificate.solution)):
        if given.text != stored.text:
            raise RejectedError(f"{given.name} is not the source that the certificate was made from")
    subject = capture(certificate.problem, certificate.solution, certificate.arch, run)
    stored_translation = translate(certificate.reference, certificate.candidate)
    if subject.translation.task != stored_translation.task:
        raise RejectedError(
            "the sources do not give the program and specification that the certificate holds"
        )
    run.summarize("capture", "the sources give the stored program and specification")
    return replace(subject, translation=stored_translation)


def _accept(certificate: Certificate, translation: Translation, run: Recorder) -> None:
    run.start("acceptance")
    statement = statement_text(translation, certificate.readings)
    if statement != certificate.statement:
        raise RejectedError("Statement.lean is not the statement that the certificate's traces give")
    run.warn(sandbox.warnings())
    accept(statement, certificate.proof, run.deadline)
    run.depart(map(reading_departure, certificate.readings))
    run.summarize("acceptance", "checked by Lean's kernel, with its standard axioms only")


def _install_lean(run: Recorder) -> None:
    with run.off_the_clock():
        lean.lean_prefix()
        if lean.find_library() is None:
            lean.install_library()


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
