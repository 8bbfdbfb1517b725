"""`verify` in a process of its own, so that a runaway solution costs its caller no more than the caps."""

import logging
import re
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from kernlark import api
from kernlark.batching.pool import install_tools, run_jobs
from kernlark.batching.runner import DEFAULT_MEMORY
from kernlark.batching.supervisor import Job
from kernlark.errors import InputError
from kernlark.report.recorder import Recorder
from kernlark.report.result import Result
from kernlark.sources import PathLike
from kernlark.toolchain.components import ALL_COMPONENTS

RESULT = TypeAdapter(Result)

_SURROGATE = re.compile(r"[\ud800-\udfff]")


@cache
def _install_once() -> None:
    """Outside the caps."""
    if any(component.required and component.find() is None for component in ALL_COMPONENTS):
        install_tools()


def as_source(text: str) -> str:
    """`verify` takes a string with no line break for a path, which a model's text must never be."""
    return text if "\n" in text else text + "\n"


def require_options(options: Mapping[str, Any], timeout: float, memory: float) -> None:
    """Raises InputError unless these are well-formed keywords of `verify`, and caps."""
    known = api.verify.__kwdefaults__.keys() - {"model", "progress"}  # type: ignore[union-attr]
    if unknown := sorted(options.keys() - known):
        raise InputError(f"there is no option {unknown[0]}")
    if not 0 < memory < float("inf"):
        raise InputError(f"the memory cap must be a number of GB above 0, not {memory}")
    api.require_options(timeout=timeout, **options)


def verify_isolated(
    problem: PathLike,
    solution: PathLike,
    options: Mapping[str, Any],
    *,
    out: PathLike | None = None,
    timeout: float = api.DEFAULT_TIMEOUT,
    memory: float = DEFAULT_MEMORY,
) -> Result:
    """`options` are keywords of `verify`, and `memory` is in GB. Several threads may call this at once."""
    try:
        require_options(options, timeout, memory)
        if any(isinstance(text, str) and _SURROGATE.search(text) for text in (problem, solution)):
            raise InputError("the source is not UTF-8 text")
        _install_once()
        level = logging.getLogger("kernlark").getEffectiveLevel()
        folder = None if out is None else Path(out)
        job = Job(problem, solution, folder, dict(options), timeout, int(memory * 2**30), level)
        with closing(run_jobs([("", job)], 1)) as outcomes:
            return RESULT.validate_python(next(outcomes)[1])
    except Exception as error:
        return Recorder(options.get("arith", "exact"), timeout, None).stopped(error)
