"""From a request to the task that its theorem is about: capture, translation and the options."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from kernlark.capture import Source, Trace
from kernlark.capture.process import Worker
from kernlark.capture.session import Capture, record
from kernlark.capture.trace import TritonLaunch
from kernlark.deadline import Deadline
from kernlark.errors import UndecidedError, UnsupportedError
from kernlark.float32.lowering import in_float32
from kernlark.lang.task import LaunchStep, Translation
from kernlark.lang.term import Term
from kernlark.options.choices import Options, Request, with_options
from kernlark.options.imprecision import sites
from kernlark.options.sizes import require_constants, size_departures, with_sizes
from kernlark.options.specification import translate_specified
from kernlark.options.work import workers
from kernlark.report.recorder import Recorder
from kernlark.report.result import Finding, Operation, RefutedError, SourceLine
from kernlark.toolchain import lean, programs
from kernlark.toolchain.components import COMPONENTS, install
from kernlark.translate import (
    InvalidLaunchError,
    OutputMismatchError,
    check_defined,
    translate,
    translate_alone,
)

Traces = tuple[Trace, Trace]


@dataclass(frozen=True)
class Subject:
    """What the two sources did, and the task that this makes: `plain` without the options, and with them."""

    request: Request
    reference: Trace
    candidate: Trace
    plain: Translation
    translation: Translation

    def under(self, options: Options) -> "Subject":
        """The options must not change the traces."""
        translation = with_options(self.plain, options, self.reference, self.candidate)
        check_defined(translation, self.reference)
        return replace(self, request=replace(self.request, options=options), translation=translation)


def sized(request: Request) -> Request:
    """The sources as they are run."""
    sizes = request.options.sizes
    require_constants(request.inputs or request.problem, sizes)
    problem, solution = with_sizes(request.problem, sizes), with_sizes(request.solution, sizes)
    inputs = request.inputs and with_sizes(request.inputs, sizes)
    return replace(request, problem=problem, solution=solution, inputs=inputs)


def sources_of(request: Request) -> tuple[Source, ...]:
    return tuple(filter(None, (request.inputs, request.problem, request.solution)))


@dataclass(frozen=True)
class Captures:
    """What the reference and the candidate did. A reference that is a solution has its loops rolled."""

    reference: Trace
    compile: Callable[[str, Deadline], Trace]
    may_loop: bool = True
    _built: dict[str, Trace] = field(default_factory=dict)

    def traces(self, build: str, run: Recorder) -> Traces:
        if build not in self._built:
            self._built[build] = self.compile(build, run.deadline)
        return self.reference, self._built[build]


def capture(request: Request, run: Recorder, build: str = "rolled") -> Traces:
    """The traces of the reference and of the candidate."""
    return captures(request, run).traces(build, run)


def captures(request: Request, run: Recorder) -> Captures:
    resized = sized(request)
    _start_capture(request, run)
    problem, alone = resized.inputs or resized.problem, resized.inputs is not None

    # A reference that is a solution leaves nothing for the candidate: the worker then starts afresh.
    with Worker() as worker:

        def recorded(solution: Source | None, arch: str) -> Capture:
            return record(problem, solution, arch, run.deadline, request.options.mode, alone, worker)

        try:
            old = recorded(resized.problem, request.arch) if alone else recorded(None, "sm_80")
            reference = old.trace("rolled", run.deadline)
        except UnsupportedError:
            # A fault in the input comes before anything that is merely unsupported.
            with suppress(UndecidedError):
                recorded(resized.solution, request.arch)
            raise
        candidate = recorded(resized.solution, request.arch)
    return Captures(reference, candidate.trace, candidate.recording.may_loop)


def captures_for_safety(request: Request, run: Recorder) -> Captures:
    """There is no reference, so the solution's trace stands in for one."""
    _start_capture(request, run)
    alone = record(request.problem, request.solution, request.arch, run.deadline, request.options.mode, True)
    return Captures(alone.recording.trace, alone.trace, alone.recording.may_loop)


def subject_of(
    request: Request, traces: Traces, specification: Sequence[Term] | None, run: Recorder
) -> Subject:
    """The specification is given if the reference is a solution."""
    reference, candidate = traces
    _start_translation(traces, run)
    with _evident_faults(candidate):
        plain = translate(*traces) if specification is None else translate_specified(*traces, specification)
    plain = in_float32(plain) if request.options.arith == "float32" else plain
    run.translated(plain, _operations(plain, candidate))
    run.imprecise(
        (site.kind, site.description, site.location) for site in sites(plain, candidate, request.solution)
    )
    run.depart(size_departures(sources_of(request), request.options.sizes))
    run.depart(["--mode eval: both models are in evaluation mode"] * (request.options.mode == "eval"))
    subject = Subject(request, reference, candidate, plain, plain).under(request.options)
    run.assume(subject.translation)
    launches = [step.launch for step in plain.task.steps if isinstance(step, LaunchStep)]
    instructions = _count(sum(len(launch.code) for launch in launches), "instruction")
    run.summarize("translation", f"{instructions} against {_count(len(plain.reference), 'operation')}")
    return subject


def safety_subject(request: Request, trace: Trace, run: Recorder) -> Subject:
    """A subject whose task has no results."""
    _start_translation((trace, trace), run)
    with _evident_faults(trace):
        translation = translate_alone(trace)
    run.translated(translation)
    return Subject(request, trace, trace, translation, translation)


def install_compilers(run: Recorder) -> None:
    with run.off_the_clock():
        install(COMPONENTS)


def install_lean(run: Recorder) -> None:
    with run.off_the_clock():
        lean.lean_prefix()
        if lean.find_library() is None:
            lean.install_library()
        programs.install(programs.ACCEPTANCE)


def _start_translation(traces: Traces, run: Recorder) -> None:
    run.traced(*traces)
    # Lean lowers Triton's IR, and installing it must not use up the run's time.
    if any(isinstance(event, TritonLaunch) for trace in traces for event in trace.events):
        install_lean(run)
    run.start("translation")


def _start_capture(request: Request, run: Recorder) -> None:
    run.sources = sources_of(request)
    install_compilers(run)
    run.start("capture")


@contextmanager
def _evident_faults(candidate: Trace) -> Iterator[None]:
    """The trace itself is the witness, but a pointer to the CPU's memory may never be followed."""
    try:
        yield
    except (InvalidLaunchError, OutputMismatchError) as error:
        if isinstance(error, OutputMismatchError):
            kind, places = "wrong_output", [event.location for event in candidate.events[-1:]]
        elif "on the CPU" not in error.message:
            kind, places = "invalid_launch", list(error.locations)
        else:
            raise
        lines = tuple(SourceLine(place.file, place.line, "") for place in places if place)
        raise RefutedError(Finding(kind, error.message, lines)) from None


def _operations(translation: Translation, candidate: Trace) -> list[Operation]:
    """The parts of one operator, such as a softmax's maximum and sum, are listed as one."""
    operations = []
    for number, worker in workers(translation, candidate).items():
        notes = translation.reference[number]
        place = (notes.location.file, notes.location.line) if notes.location else (None, None)
        operations.append(Operation(notes.name.split()[0], worker, *place))
    return list(dict.fromkeys(operations))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
