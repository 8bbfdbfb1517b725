"""The outcome of `generate`. The JSON has the same names and shape."""

import json
import shlex
from dataclasses import asdict, dataclass

from kernlark.report.result import Finding, Result, Tokens, Verdict
from kernlark.report.text import printable, render, render_findings, render_rows, render_tokens


@dataclass(frozen=True)
class Round:
    """`kind` is that of the result's first finding, or `verified`."""

    number: int
    kind: str
    result: Result


@dataclass(frozen=True)
class Timing:
    """The median milliseconds of a call of each model."""

    device: str
    reference: float
    solution: float


@dataclass(frozen=True)
class Generation:
    """`solution` is a path inside `certificate`. Both are None unless the verdict is `verified`."""

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    solution: str | None = None
    certificate: str | None = None
    rounds: tuple[Round, ...] = ()
    tokens: tuple[Tokens, ...] = ()
    transcript: str | None = None
    timing: Timing | None = None
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0

    def __bool__(self) -> bool:
        return self.verdict is Verdict.VERIFIED

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, default=str)

    def render(self) -> str:
        head = (
            render(self.rounds[-1].result) if self else render_findings(Result(self.verdict, self.findings))
        )
        rows = {f"round {each.number}": [headline(each.result)] for each in self.rounds}
        rows["tokens"] = list(map(render_tokens, self.tokens))
        rows["transcript"] = [self.transcript] if self.transcript else []
        if self.timing:
            times = f"{self.timing.solution:.4g} ms, against {self.timing.reference:.4g} ms for the reference"
            rows["time"] = [f"{times}, on {self.timing.device}"]
        rows["warnings"] = list(self.warnings)
        if self.solution and self.certificate:
            replay = f"(replay with: kernlark check {shlex.quote(self.certificate)})"
            rows |= {"solution": [self.solution], "certificate": [f"{self.certificate}   {replay}"]}
        return "\n\n".join(filter(None, [head, render_rows(rows)]))


def headline(result: Result) -> str:
    causes = [finding.message.partition("\n")[0] for finding in result.findings[:1]]
    return printable(": ".join([result.verdict, *causes]))
