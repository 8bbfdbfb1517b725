"""`kernlark.verify`, `safety` and `check`. Every outcome, a fault in the input too, is a Result."""

import io
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from kernlark import pipeline
from kernlark.capture import Source
from kernlark.certificate.folder import read_certificate, require_replaceable, write_certificate, write_repro
from kernlark.errors import InputError, UnsupportedError
from kernlark.report.recorder import Progress, Recorder
from kernlark.report.result import Finding, RefutedError, Result, Verdict

__all__ = ["Finding", "Result", "Verdict", "check", "safety", "verify"]

DEFAULT_ARCH = "sm_80"
DEFAULT_TIMEOUT = 600.0
_LONGEST_TIMEOUT = 1_000_000  # longer waits overflow in system calls

PathLike = str | os.PathLike[str]


def verify(
    problem: PathLike,
    solution: PathLike,
    *,
    arith: Literal["exact", "float32"] = "exact",
    arch: str = DEFAULT_ARCH,
    out: PathLike | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Result:
    """Prove that the solution's `ModelNew` equals the problem's `Model`.

    Each is a path, or Python source (a string with a line break in it). If the verdict is `verified`,
    a certificate is written to the folder `out`, and if it is `refuted`, `repro.py` is. `progress` is given
    the name of each stage as it starts.
    """
    run = Recorder(arith, timeout, progress)
    try:
        require_options(timeout=timeout, arith=arith, arch=arch)
        sources = _load(problem, solution)
        if out is not None:
            require_replaceable(Path(out))
        if arith != "exact":
            raise UnsupportedError("float32 arithmetic is not supported; --arith exact is")
        certificate = pipeline.prove(pipeline.capture(*sources, arch, run), run)
        if out is None:
            return run.verified()
        write_certificate(certificate, Path(out))
        return run.verified(os.fspath(out))
    except RefutedError as error:
        result = run.stopped(error)
        if out is None or error.repro is None:
            return result
        try:
            return replace(result, repro=os.fspath(write_repro(error.repro, Path(out))))
        except InputError as failure:
            return replace(result, warnings=(*result.warnings, str(failure)))
    except Exception as error:
        return run.stopped(error)


def safety(
    solution: PathLike,
    problem: PathLike | None = None,
    *,
    arch: str = DEFAULT_ARCH,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Result:
    """Prove only that the solution's `ModelNew` ends with no fault, whatever it computes.

    `get_inputs`, and `get_init_inputs` if there is one, come from the problem or else from the solution.
    """
    run = Recorder("exact", timeout, progress)
    try:
        _require_timeout(timeout)
        sources = (_source(solution, "solution.py"),) * 2 if problem is None else _load(problem, solution)
        pipeline.prove(pipeline.capture_for_safety(*sources, arch, run), run)
        result = run.verified()
    except Exception as error:
        result = run.stopped(error)
    return replace(result, claim="safety")


def check(
    certificate: PathLike,
    problem: PathLike | None = None,
    solution: PathLike | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Result:
    """Replay the certificate in a folder. Given both sources, also confirm that it is theirs."""
    run = Recorder("exact", timeout, progress)
    try:
        _require_timeout(timeout)
        if (problem is None) != (solution is None):
            raise InputError("give both the problem and the solution, or neither")
        sources = None if problem is None or solution is None else _load(problem, solution)
        pipeline.replay(read_certificate(Path(certificate)), sources, run)
        return run.verified()
    except Exception as error:
        return run.stopped(error)


def require_options(*, timeout: float, arith: str, arch: str) -> None:
    """Raises InputError unless these keywords of `verify` are valid, whatever the sources."""
    _require_timeout(timeout)
    if arith not in ("exact", "float32"):
        raise InputError(f"the arithmetic must be exact or float32, not {arith}")
    if not re.fullmatch(r"sm_\d{2,3}[af]?", arch):
        raise InputError(f"the architecture must be like sm_80, not {arch}")


def _require_timeout(timeout: float) -> None:
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"the timeout must be above 0 and at most {_LONGEST_TIMEOUT} seconds, not {timeout}")


def _load(problem: PathLike, solution: PathLike) -> tuple[Source, Source]:
    first, second = _source(problem, "problem.py"), _source(solution, "solution.py")
    if first.name == second.name:  # locations tell the files apart by name
        return Source("problem.py", first.text), Source("solution.py", second.text)
    return first, second


def _source(given: PathLike, name: str) -> Source:
    if isinstance(given, str) and "\n" in given:
        return Source(name, io.StringIO(given.removeprefix("\ufeff"), newline=None).read())
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"expected a path or Python source for {name}, not a {type(given).__name__}")
    return Source.read(given)
