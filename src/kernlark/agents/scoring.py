"""`kernlark.score`: one call for an evaluation harness or a reward."""

from dataclasses import dataclass
from typing import Any

from kernlark.agents.feedback import feedback
from kernlark.agents.isolated import as_source, verify_isolated
from kernlark.batching.runner import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kernlark.options.decoys import KERNEL_WORK, KernelWork
from kernlark.report.result import Finding, Result, Verdict
from kernlark.sources import PathLike


@dataclass(frozen=True)
class Score:
    """`kind` is that of the first finding, or `verified`. `feedback` is fit to show the solution's author."""

    reward: float
    kind: str
    feedback: str
    result: Result

    def __bool__(self) -> bool:
        return bool(self.result)


def score(
    problem: str,
    solution: str,
    *,
    kernel_work: KernelWork = "some",
    timeout: float = DEFAULT_TIMEOUT,
    memory: float = DEFAULT_MEMORY,
    out: PathLike | None = None,
    **options: Any,
) -> Score:
    """The reward is 1 if the solution is proved and its kernels do `kernel_work`, and else 0.

    Both strings are Python source, never paths. The call does not raise, may be made from several threads,
    and is held to `timeout` seconds and `memory` GB. `out` and `options` are as for `verify`.
    """
    if not isinstance(problem, str) or not isinstance(solution, str):
        result = _error("the problem and the solution must be strings of Python source")
    elif kernel_work not in KERNEL_WORK:
        result = _error(f"kernel_work must be 'some' or 'all', not {kernel_work!r}")
    else:
        options = {"suggest": False, **options, "require_kernels": kernel_work}
        sources = as_source(problem), as_source(solution)
        result = verify_isolated(*sources, options, out=out, timeout=timeout, memory=memory)
    kind = result.findings[0].kind if result.findings else result.verdict.value
    return Score(float(bool(result)), kind, feedback(result), result)


def _error(message: str) -> Result:
    return Result(Verdict.ERROR, (Finding("usage", message),))
