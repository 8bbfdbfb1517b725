"""Collects a result while a run goes on, so that a run that stops short still tells how far it got."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from kernlark.capture import Source, Trace
from kernlark.capture.trace import TritonLaunch
from kernlark.deadline import Deadline
from kernlark.errors import InputError, Location, UndecidedError
from kernlark.lang.task import LaunchStep, Translation
from kernlark.report.result import (
    Finding,
    Imprecision,
    Kernel,
    Operation,
    RefutedError,
    Result,
    Segment,
    SourceLine,
    Stage,
    Tensor,
    Verdict,
)
from kernlark.reuse.store import Store

Progress = Callable[[str], None]
Checkpoint = tuple[Result, tuple[str, ...]]

_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, arithmetic: str, timeout: float, progress: Progress | None) -> None:
        self.sources: tuple[Source, ...] = ()
        self.store: Store | None = None
        self._files: dict[str, list[str]] = {}
        self._excerpts: dict[Location, str] = {}
        self._result = Result(Verdict.UNKNOWN, arithmetic=arithmetic)
        self._progress = progress
        self._timeout = timeout
        self._start = time.monotonic()
        self._stage_starts: dict[str, float] = {}
        self._summaries: dict[str, str] = {}

    @property
    def deadline(self) -> Deadline:
        return Deadline(self._start + self._timeout)

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        """Installing a tool does not count against the timeout."""
        start = time.monotonic()
        yield
        self._timeout += time.monotonic() - start

    def start(self, stage: str) -> None:
        self._stage_starts.setdefault(stage, time.monotonic())
        self.announce(stage)

    def checkpoint(self) -> Checkpoint:
        return self._result, tuple(self._stage_starts)

    def rewind(self, checkpoint: Checkpoint) -> None:
        """Forget an attempt, but for the time that it took, which counts towards the stage before it."""
        self._result, stages = checkpoint
        self._stage_starts = {stage: self._stage_starts[stage] for stage in stages}

    def announce(self, activity: str) -> None:
        """Progress that is no stage of the result."""
        if self._progress:
            self._progress(activity)

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._start, 2)

    @property
    def has_time_to_spare(self) -> bool:
        return self.seconds < self._timeout / 4

    def summarize(self, stage: str, summary: str) -> None:
        self._summaries[stage] = summary

    def warn(self, warnings: Iterable[str]) -> None:
        self._result = replace(self._result, warnings=_merged(self._result.warnings, warnings))

    def depart(self, departures: Iterable[str]) -> None:
        self._result = replace(self._result, departures=_merged(self._result.departures, departures))

    def traced(self, reference: Trace, candidate: Trace) -> None:
        named = (*reference.inputs, *reference.parameters)
        inputs = tuple(Tensor(tensor.name, tensor.view.dtype, tensor.view.shape) for tensor in named)
        self._result = replace(self._result, inputs=inputs)
        for module in candidate.modules:
            for file in getattr(module, "files", ()):
                self._files.setdefault(file.name, []).append(file.text)
        for event in candidate.events:
            for config in event.configs if isinstance(event, TritonLaunch) else ():
                self._excerpts.update(config.excerpts)
        self.warn((*reference.warnings, *candidate.warnings))
        self.depart((*reference.departures, *candidate.departures))

    def assume(self, translation: Translation) -> None:
        self._result = replace(self._result, premises=_merged(self._result.premises, translation.premises))
        self.depart(translation.departures)

    def imprecise(self, sites: Iterable[tuple[str, str, Location | None]]) -> None:
        """Each has its kind and its description."""
        found = (
            Imprecision(kind, text, self._excerpt(place) if place else None) for kind, text, place in sites
        )
        self._result = replace(self._result, imprecisions=tuple(found))

    def compute_in(self, arithmetic: str) -> None:
        self._result = replace(self._result, arithmetic=arithmetic)

    def graded(self, grade: str) -> None:
        self._result = replace(self._result, grade=grade)

    def segmented(self, segments: tuple[Segment, ...]) -> None:
        self._result = replace(self._result, segments=segments)

    def reused_proof(self) -> None:
        self._result = replace(self._result, cached="proof")

    def reused_kernels(self, names: list[str]) -> None:
        if names:
            self._result = replace(self._result, cached="kernels", cached_kernels=tuple(dict.fromkeys(names)))

    def against_solution(self) -> None:
        self._result = replace(self._result, reference="ModelNew")

    def translated(self, translation: Translation, operations: Iterable[Operation] = ()) -> None:
        kernels, operators = [], []
        for step, notes in zip(translation.task.steps, translation.steps, strict=True):
            if isinstance(step, LaunchStep):
                kernels.append(Kernel(notes.name, step.launch.grid.children(), step.launch.block.children()))
            else:
                operators.append(notes.name)
        self._result = replace(
            self._result, kernels=tuple(kernels), operators=tuple(operators), operations=tuple(operations)
        )
        self.assume(translation)

    def verified(self, certificate: str | None = None) -> Result:
        return replace(self._finish(Verdict.VERIFIED), certificate=certificate)

    def stopped(self, error: Exception) -> Result:
        if isinstance(error, RefutedError):
            marked = tuple(
                replace(self._excerpt(Location(line.file, line.line)), note=line.note)
                for line in error.finding.locations
            )
            result = self._finish(Verdict.REFUTED, replace(error.finding, locations=marked))
            return replace(result, has_repro=error.repro is not None)
        if isinstance(error, InputError):
            return self._finish(Verdict.ERROR, Finding("input", " ".join(str(error).split())))
        if isinstance(error, UndecidedError):
            lines = self.excerpts(error.locations)
            return self._finish(Verdict.UNKNOWN, Finding(error.kind, error.message, lines))
        _log.debug("internal error", exc_info=error)
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:400]
        message = f"kernlark itself failed ({cause}); --verbose shows where"
        return self._finish(Verdict.UNKNOWN, Finding("internal", message))

    def _finish(self, verdict: Verdict, *findings: Finding) -> Result:
        now = time.monotonic()
        ends = [*self._stage_starts.values(), now][1:]
        stages = [
            Stage(name, "ok", self._summaries.get(name, ""), round(end - start, 2))
            for (name, start), end in zip(self._stage_starts.items(), ends, strict=True)
        ]
        if findings and stages:
            stages[-1] = replace(stages[-1], status="failed", summary="")
        return replace(
            self._result, verdict=verdict, findings=findings, stages=tuple(stages), seconds=self.seconds
        )

    def excerpts(self, locations: Iterable[Location]) -> tuple[SourceLine, ...]:
        return tuple(map(self._excerpt, dict.fromkeys(locations)))

    def _excerpt(self, location: Location) -> SourceLine:
        texts = {name: texts[0] for name, texts in self._files.items() if len(set(texts)) == 1}
        texts |= {source.name: source.text for source in self.sources}
        lines = dict(enumerate(texts.get(location.file, "").split("\n"), 1))
        text = lines.get(location.line) or self._excerpts.get(location, "")
        return SourceLine(location.file, location.line, text.strip()[:160])


def _merged(old: tuple[str, ...], new: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*old, *new)))
