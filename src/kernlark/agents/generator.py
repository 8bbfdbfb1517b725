"""`kernlark.generate`: a model writes a solution, reads the verifier's findings, and tries again."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from kernlark import api
from kernlark.agents import prompts, transcript
from kernlark.agents.feedback import feedback, solution_in
from kernlark.agents.generation import Generation, Round, headline
from kernlark.agents.isolated import as_source, require_options, verify_isolated
from kernlark.agents.messages import ModelError, Prompt, Reply, StoppedError
from kernlark.agents.prover import Prover
from kernlark.agents.session import Conversation, Session, connected
from kernlark.agents.timing import TimingError, time_on_gpu
from kernlark.assistance import finished
from kernlark.batching.runner import DEFAULT_MEMORY
from kernlark.certificate.folder import MANIFEST, shape_folders
from kernlark.errors import InputError, UndecidedError
from kernlark.options.decoys import KERNEL_WORK, KernelWork
from kernlark.report.recorder import Progress, Recorder
from kernlark.report.result import Finding, Result, Verdict
from kernlark.sources import PathLike, load_source

DEFAULT_ROUNDS = 5


def generate(
    problem: PathLike,
    *,
    model: object,
    out: PathLike,
    rounds: int = DEFAULT_ROUNDS,
    language: prompts.Language = "cuda",
    kernel_work: KernelWork = "some",
    timing: bool = True,
    timeout: float = api.DEFAULT_TIMEOUT,
    memory: float = DEFAULT_MEMORY,
    progress: Progress | None = None,
    **options: Any,
) -> Generation:
    """Have `model` write a solution. If one is proved, `out` is its certificate, and holds `solution.py`.

    `problem` is a path or source, and `model` is `provider:name` or a `LanguageModel`. `timeout` and `memory`
    cap each verification, and `options` go to it. A second call with the same `out` resumes.
    Every outcome, a fault in the input too, is a Generation.
    """
    start = time.monotonic()
    options = {"arch": api.DEFAULT_ARCH, "mode": "train", "suggest": False, **options}
    options["require_kernels"] = kernel_work
    run = _Run(problem, Path(out), options, timeout, memory, progress or (lambda _: None))
    try:
        _require_choices(rounds, language, kernel_work)
        require_options(options, timeout, memory)
        run.write(model, language, rounds)
        if timing and run.outcome:
            run.time()
    except Exception as error:
        stopped = Recorder("exact", timeout, None).stopped(error)
        verdict = Verdict.ERROR if isinstance(error, ModelError) else stopped.verdict
        run.outcome = replace(
            run.outcome, verdict=verdict, findings=stopped.findings, solution=None, certificate=None
        )
    return replace(run.outcome, seconds=round(time.monotonic() - start, 2))


class _ExhaustedError(StoppedError):
    kind = "rounds"


@dataclass
class _Run:
    """`outcome` is kept up to date, so that a run that stops short still tells how far it got."""

    problem: PathLike
    out: Path
    options: Mapping[str, Any]
    timeout: float
    memory: float
    announce: Progress
    outcome: Generation = field(default_factory=lambda: Generation(Verdict.UNKNOWN))

    def write(self, model: object, language: prompts.Language, rounds: int) -> None:
        source = load_source(self.problem, "problem.py")
        with self._reporting():
            if self.out.exists() and any(self.out.iterdir()) and not (self.out / transcript.FILE).exists():
                raise InputError(f"{self.out} is neither empty nor an earlier run's, so it is left alone")
        with connected(model) as session:
            opening = prompts.opening(source.text, self._probe(source.text), language, self.options)
            with closing(transcript.Transcript(self.out)) as record:
                conversation = Conversation(session, record, "generate", "generate", opening)
                if record.entries and not conversation.messages:
                    raise InputError(
                        f"{self.out} holds a run with another problem, model or options, so it is left alone"
                    )
                try:
                    self._converse(session, record, conversation, rounds)
                finally:
                    self.outcome = replace(self.outcome, tokens=record.tokens(), transcript=str(record.path))

    def time(self) -> None:
        assert self.outcome.solution
        try:
            timing = time_on_gpu(Path(self.outcome.solution).parent, self.timeout, self.announce)
            self.outcome = replace(self.outcome, timing=timing)
        except TimingError as error:
            self.outcome = replace(self.outcome, warnings=(f"not timed: {error}",))

    def _probe(self, problem: str) -> Result:
        """No token is spent on a problem that the verifier cannot take."""
        self.announce("reading the problem")
        result = self._verify(f"{problem}\nModelNew = Model\n", None)
        finding = result.findings[0]
        if finding.kind == "no_kernel":
            return result
        if result.verdict is Verdict.ERROR:
            raise InputError(finding.message)
        error = UndecidedError(f"no solution to this problem can be verified: {finding.message}")
        error.kind = finding.kind
        raise error

    def _converse(
        self, session: Session, record: transcript.Transcript, conversation: Conversation, rounds: int
    ) -> None:
        prover = Prover(session, record, self.announce)
        if not conversation.messages:
            conversation.open()
        for message in conversation.messages:
            # A verdict in a file is no proof, so the round that succeeded is always verified again.
            if isinstance(message, Prompt) and message.result is not None and not message.result:
                self._add_round(message.result)
        while isinstance(conversation.messages[-1], Reply) or len(self.outcome.rounds) < rounds:
            number = len(self.outcome.rounds) + 1
            if not isinstance(conversation.messages[-1], Reply):
                self.announce(f"round {number}: asking {session.model.label}")
                conversation.ask()
            reply = conversation.messages[-1]
            assert isinstance(reply, Reply)
            self.announce(f"round {number}: verifying")
            result = self._judge(reply, self.out / "rounds" / str(number), prover)
            self._add_round(result)
            if result:
                return self._publish(result)
            self.announce(f"round {number}: {headline(result)}")
            conversation.add(Prompt(f"{feedback(result)}\n\nReply with the whole file again.", result))
        count = len(self.outcome.rounds)
        raise _ExhaustedError(
            f"no solution was proved in {count} round{'' if count == 1 else 's'}; a higher --rounds goes on"
        )

    def _judge(self, reply: Reply, folder: Path, prover: Prover) -> Result:
        solution = solution_in(reply.text)
        if solution is None:
            cause = "was cut short at its limit of tokens, and " if reply.is_cut_short else ""
            message = f"the reply {cause}holds no whole ```python block that defines the class ModelNew"
            return Result(Verdict.ERROR, (Finding("no_solution", message),))
        with self._reporting():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "attempt.py").write_text(solution, encoding="utf-8")
            if any((folder / "result").glob(f"**/{MANIFEST}")):
                shutil.rmtree(folder / "result")  # a certificate leaves no room for goals
        result = self._verify(solution, folder / "result")
        result = finished(result, prover, partial(api.prove_goals, timeout=self.timeout), folder / "result")
        if prover.stopped and result.verdict is Verdict.UNKNOWN:
            raise prover.stopped  # the round stays open, so that a later run goes on with its goals
        return result

    def _verify(self, solution: str, out: Path | None) -> Result:
        # As text, a solution has no folder of its own, so its process cannot read the run's files.
        return verify_isolated(
            self.problem, as_source(solution), self.options, out=out, timeout=self.timeout, memory=self.memory
        )

    def _add_round(self, result: Result) -> None:
        kind = result.findings[0].kind if result.findings else result.verdict.value
        shapes = tuple(replace(shape, certificate=None) for shape in result.shapes)
        latest = Round(len(self.outcome.rounds) + 1, kind, replace(result, certificate=None, shapes=shapes))
        self.outcome = replace(self.outcome, rounds=(*self.outcome.rounds, latest))

    def _publish(self, result: Result) -> None:
        assert result.certificate
        with self._reporting():
            (self.out / MANIFEST).unlink(missing_ok=True)
            shutil.copytree(result.certificate, self.out, dirs_exist_ok=True)
        solution = next(iter(shape_folders(self.out)), self.out) / "solution.py"
        self.outcome = replace(
            self.outcome, verdict=Verdict.VERIFIED, solution=str(solution), certificate=os.fspath(self.out)
        )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write to {self.out}: {error.strerror or error}") from error


def _require_choices(rounds: int, language: str, kernel_work: str) -> None:
    if not isinstance(rounds, int) or rounds < 1:
        raise InputError(f"the number of rounds must be at least 1, not {rounds}")
    if language not in prompts.LANGUAGES:
        raise InputError(f"the language must be cuda or triton, not {language}")
    if kernel_work not in KERNEL_WORK:
        raise InputError(f"kernel_work must be 'some' or 'all', not {kernel_work!r}")
