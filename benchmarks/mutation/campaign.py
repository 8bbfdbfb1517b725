"""Puts one mutant to the oracle and to kernlark, and keeps the records as JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Literal
from unittest import mock

import kernlark
from benchmarks.mutation.mutants import Mutant
from benchmarks.mutation.optimiser import removed_every_fault
from benchmarks.mutation.oracle import Oracle
from benchmarks.mutation.oracle.bits import telling_inputs, witness_inputs
from benchmarks.mutation.shortcut import Traces
from kernlark import subject
from kernlark.options.choices import Request
from kernlark.report.recorder import Recorder
from kernlark.report.result import Finding


@dataclass(frozen=True)
class Record:
    """`label` is the oracle's status or `optimised_away`, and `faults` the kinds of fault that it saw."""

    name: str
    operator: str
    diff: list[str]
    label: str
    faults: list[str]
    verdict: str
    kind: str
    message: str
    seconds: float
    full_capture: bool

    @property
    def is_unsound(self) -> bool:
        if self.verdict == "verified":
            return self.label not in ("right", "optimised_away")
        return self.verdict == "refuted" and self.label == "right"


class Campaign:
    def __init__(
        self,
        folder: Path,
        timeout: float,
        full_capture: bool = False,
        arith: Literal["exact", "float32"] = "exact",
    ) -> None:
        self._arith = arith
        self._traces = Traces(folder / "traces")
        self._oracle = Oracle(folder)
        self._timeout = timeout
        self._full_capture = full_capture

    def judge(self, mutant: Mutant) -> Record:
        program = mutant.program
        label = self._oracle.label(program)
        status: str = label.status
        if status == "faulty" and removed_every_fault(label, self._traces.candidate(mutant).modules[0].text):
            status = "optimised_away"
        with nullcontext() if self._full_capture else self._shortened_capture(mutant):
            result = kernlark.verify(
                program.problem(), program.solution(), arith=self._arith, timeout=self._timeout, suggest=False
            )
        finding = result.findings[0] if result.findings else None
        faults = {fault.kind for fault in label.faults}
        if self._arith == "float32" and status == "right" and self._has_other_bits(mutant, finding):
            status, faults = "faulty", {"wrong_output"}
        return Record(
            name=mutant.name,
            operator=mutant.operator,
            diff=mutant.diff(),
            label=status,
            faults=sorted(faults),
            verdict=result.verdict.value,
            kind=finding.kind if finding else "",
            message=finding.message if finding else "",
            seconds=result.seconds,
            full_capture=self._full_capture,
        )

    def _has_other_bits(self, mutant: Mutant, finding: Finding | None) -> bool:
        """On the oracle's own inputs, or on those of a refutation, which it thereby checks."""
        inputs = list(telling_inputs(mutant.program))
        if finding and finding.witness and isinstance(stated := finding.witness.get("inputs"), list):
            inputs.append(witness_inputs(mutant.program, stated))
        return self._oracle.differ(mutant.seed, mutant.program, b"".join(inputs))

    @contextmanager
    def _shortened_capture(self, mutant: Mutant) -> Iterator[None]:
        """Only the call that makes traces is replaced. The rest of `verify` runs as shipped."""
        reference, candidate = self._traces.reference(mutant), cache(lambda: self._traces.candidate(mutant))

        def captures(request: Request, run: Recorder) -> subject.Captures:
            run.sources = subject.sources_of(request)
            run.start("capture")
            return subject.Captures(reference, lambda *_: candidate())

        with mock.patch.object(subject, "captures", captures):
            yield


def read_records(path: Path) -> dict[str, Record]:
    """A mutant's last record counts. A line that an interrupted run left unfinished is skipped."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    records = [Record(**json.loads(line)) for line in lines if line.endswith("}")]
    return {record.name: record for record in records}


def append_record(path: Path, record: Record) -> None:
    is_cut_short = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" * is_cut_short + json.dumps(asdict(record)) + "\n")
