"""The counts of a batch's verdicts, and of the causes of those that are not `verified`."""

import json
import re
import statistics
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from kernlark.batching.record import Record
from kernlark.report.result import Verdict


@dataclass(frozen=True, order=True)
class Cause:
    """`detail` says what is unsupported. Other messages are too particular to count together."""

    verdict: Verdict
    stage: str
    kind: str
    detail: str


@dataclass(frozen=True)
class Summary:
    """`records` are in the order of the items. `resumed` of them come from an earlier run."""

    records: tuple[Record, ...]
    resumed: int
    skipped: tuple[Path, ...]
    out: Path

    @property
    def verdicts(self) -> dict[Verdict, int]:
        counts = Counter(record.verdict for record in self.records)
        return {verdict: counts[verdict] for verdict in Verdict}

    @property
    def verified_without_kernel(self) -> int:
        return sum(bool(record) and not record.fields["kernels"] for record in self.records)

    @property
    def causes(self) -> list[tuple[Cause, int]]:
        """By verdict, and then the commonest first."""
        counts = Counter(_cause(record) for record in self.records if record.fields["findings"])
        return sorted(counts.items(), key=lambda pair: (pair[0].verdict.exit_code, -pair[1], pair[0]))

    @property
    def costs(self) -> dict[str, float]:
        return {
            "median_seconds": round(statistics.median(r.fields["seconds"] for r in self.records), 2),
            "cpu_seconds": round(sum(record.fields["cpu_seconds"] for record in self.records), 2),
            "peak_memory": max(record.fields["peak_memory"] for record in self.records),
        }

    @property
    def exit_code(self) -> int:
        """An item's `error` counts as undecided: the code of `error` means that the batch could not run."""
        if self.verdicts[Verdict.REFUTED]:
            return Verdict.REFUTED.exit_code
        return (Verdict.VERIFIED if self else Verdict.UNKNOWN).exit_code

    def __bool__(self) -> bool:
        """True only if every item is verified."""
        return all(self.records)

    def to_json(self) -> str:
        fields = {
            "items": len(self.records),
            "resumed": self.resumed,
            "verdicts": self.verdicts,
            "verified_without_kernel": self.verified_without_kernel,
            "causes": [{**asdict(cause), "count": count} for cause, count in self.causes],
            **self.costs,
            "skipped": list(map(str, self.skipped)),
            "out": str(self.out),
        }
        return json.dumps(fields, indent=2)


def _cause(record: Record) -> Cause:
    stages, kind = record.fields["stages"], record.fields["findings"][0]["kind"]
    detail = re.sub(r"(?<![\w.])\d+(,\d{3})*\b", "N", record.headline) if kind == "unsupported" else ""
    return Cause(record.verdict, stages[-1]["name"] if stages else "reading", kind, detail)
