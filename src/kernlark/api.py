"""`kernlark.verify`, `safety` and `check`. Every outcome, a fault in the input too, is a Result."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from kernlark import builds, pipeline, subject
from kernlark.callables import Examples
from kernlark.certificate import folder
from kernlark.errors import InputError, UndecidedError
from kernlark.options import imprecision
from kernlark.options.choices import Options, Request, require_supported
from kernlark.options.decoys import KERNEL_WORK, KernelWork, require_work
from kernlark.options.sizes import require_constants, shapes, spelled
from kernlark.options.work import require_kernel
from kernlark.report.recorder import Progress, Recorder
from kernlark.report.result import Finding, OpenGoal, RefutedError, Result, Verdict, combined
from kernlark.reuse.results import Decided, Memo
from kernlark.reuse.store import open_store
from kernlark.sources import Libraries, PathLike, load_inputs, load_pair, load_source

__all__ = ["Finding", "Result", "Verdict", "check", "list_goals", "prove_goals", "safety", "verify"]

DEFAULT_ARCH = "sm_80"
DEFAULT_TIMEOUT = 600.0
_LONGEST_TIMEOUT = 1_000_000  # longer waits overflow in system calls

Unrolling = Literal["auto", "own", "rolled"]


@dataclass(frozen=True)
class _Search:
    """The keywords of `verify` that a certificate does not store."""

    require_kernels: bool | KernelWork
    suggest: bool
    unrolling: str
    source_faults: bool
    forbid: frozenset[str]
    cache: bool


def verify(
    problem: PathLike | Callable[..., object],
    solution: PathLike | Callable[..., object],
    *,
    arith: Literal["exact", "float32"] = "exact",
    grade: Literal["bit_exact", "reordered"] = "reordered",
    arch: str = DEFAULT_ARCH,
    mode: Literal["train", "eval"] = "train",
    sizes: Mapping[str, object] | None = None,
    accept: str | Sequence[str] = (),
    assume: str | Sequence[str] = (),
    params: Literal["any", "initial"] = "any",
    require_kernels: bool | KernelWork = False,
    forbid: str | Sequence[str] = (),
    suggest: bool = True,
    unrolling: Unrolling = "auto",
    source_faults: bool = False,
    cache: bool = True,
    inputs: PathLike | Examples | None = None,
    libraries: Libraries = (),
    out: PathLike | None = None,
    model: object = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Result:
    """Prove that the solution's `ModelNew` equals the problem's `Model`, or another solution's `ModelNew`.

    Each is a path, or Python source (a string with a line break in it). Or both are functions, and `inputs`
    is a list of example arguments, or a function that returns one. If the verdict is `verified`,
    a certificate is written to the folder `out`, and if it is `refuted`, `repro.py` is. If it is `unknown`
    with open goals, a workspace is. `progress` is given the name of each stage as it starts. `sizes` maps a
    constant's name to a value or a list of values, and `timeout` covers all the shapes. `model`, which is
    `provider:name` or a `LanguageModel`, works on any open goals. The other keywords are the command line's.
    """
    try:
        choices = require_options(
            timeout, arith, arch, mode, sizes, accept, assume, params, unrolling, grade=grade
        )
        _require_kernel_work(require_kernels)
        search = _Search(
            require_kernels, suggest, unrolling, source_faults, imprecision.parse_kinds(forbid), cache
        )
        sources = load_pair(problem, solution, libraries, inputs)
        shared = None if callable(problem) else load_inputs(inputs, *sources)
        require_constants(shared or sources[0], choices[0].sizes)
        requests = [Request(*sources, arch, options, shared) for options in choices]
        require_supported(requests[0])
        decide = partial(_verify_shapes, requests, search, timeout, progress)
        if model is None:
            return decide(out)
        from kernlark.assistance import verify_with_model

        prove = partial(prove_goals, timeout=timeout, progress=progress)
        return verify_with_model(model, (requests, search), decide, prove, out, progress)
    except Exception as error:
        return Recorder(arith, timeout, progress).stopped(error)


def _verify_shapes(
    requests: Sequence[Request],
    search: _Search,
    timeout: float,
    progress: Progress | None,
    out: PathLike | None,
) -> Result:
    choices = [request.options for request in requests]
    folders = [None] * len(choices) if out is None else _folders(out, choices)
    results: list[Result] = []
    for request, options, target in zip(requests, choices, folders, strict=True):
        run = Recorder(options.arith, timeout - sum(result.seconds for result in results), progress)
        if len(choices) > 1:
            run.announce(" ".join(spelled(options.sizes)))
        result = _verify(request, search, target, run)
        results.append(replace(result, sizes=dict(options.sizes)))
    if not choices[0].sizes:
        return results[0]
    return replace(
        combined(results), certificate=os.fspath(out) if out is not None and all(results) else None
    )


def require_options(
    timeout: float = DEFAULT_TIMEOUT,
    arith: str = "exact",
    arch: str = DEFAULT_ARCH,
    mode: str = "train",
    sizes: Mapping[str, object] | None = None,
    accept: str | Sequence[str] = (),
    assume: str | Sequence[str] = (),
    params: str = "any",
    unrolling: str = "auto",
    forbid: str | Sequence[str] = (),
    grade: str = "reordered",
    **_: object,
) -> list[Options]:
    """The options for each shape. Raises `InputError` if these keywords of `verify` are malformed."""
    _require_timeout(timeout)
    _require_unrolling(unrolling)
    imprecision.parse_kinds(forbid)
    if not re.fullmatch(r"sm_\d{2,3}[af]?", arch):
        raise InputError(f"the architecture must be like sm_80, not {arch}")
    return [
        Options(mode, shape, _strings(accept), _strings(assume), params, arith, grade)
        for shape in shapes(sizes or {})
    ]


def safety(
    solution: PathLike,
    problem: PathLike | None = None,
    *,
    arch: str = DEFAULT_ARCH,
    mode: Literal["train", "eval"] = "train",
    unrolling: Unrolling = "auto",
    source_faults: bool = False,
    libraries: Libraries = (),
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Result:
    """Prove only that the solution's `ModelNew` ends with no fault, whatever it computes.

    `get_inputs`, and `get_init_inputs` if there is one, come from the problem or else from the solution.
    """
    run = Recorder("exact", timeout, progress)
    try:
        _require_timeout(timeout)
        _require_unrolling(unrolling)
        if problem is None:
            sources = (load_source(solution, "solution.py", libraries),) * 2
        else:
            sources = load_pair(problem, solution, libraries)
        request = Request(*sources, arch, Options(mode))
        captures = subject.captures_for_safety(request, run)
        if source_faults:
            pipeline.search_source(request, captures, run)

        def attempt(traces: subject.Traces, patience: float | None) -> None:
            pipeline.prove(subject.safety_subject(request, traces[1], run), run, patience=patience)

        builds.in_turn(captures, unrolling, attempt, run)
        result = run.verified()
    except Exception as error:
        result = run.stopped(error)
    return replace(result, claim="safety")


def check(
    certificate: PathLike,
    problem: PathLike | None = None,
    solution: PathLike | None = None,
    *,
    inputs: PathLike | None = None,
    libraries: Libraries = (),
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Result:
    """Replay the certificate in a folder. Given both sources, also confirm that it is theirs."""
    run = Recorder("exact", timeout, progress)
    try:
        _require_timeout(timeout)
        if (problem is None) != (solution is None) or (problem is None and inputs is not None):
            raise InputError("give both the problem and the solution, or neither")
        if parts := folder.shape_folders(Path(certificate)):
            one = partial(check, inputs=inputs, libraries=libraries, timeout=timeout, progress=progress)
            return combined([one(part, problem, solution) for part in parts])
        sources = None
        if problem is not None and solution is not None:
            pair = load_pair(problem, solution, libraries)
            sources = tuple(filter(None, (load_inputs(inputs, *pair), *pair)))
        stored = folder.read_certificate(Path(certificate))
    except Exception as error:
        return run.stopped(error)
    try:
        pipeline.replay(stored, sources, run)
        result = run.verified()
    except Exception as error:
        result = run.stopped(error)
    return replace(result, sizes=dict(stored.options.sizes), arithmetic=stored.options.arith)


def list_goals(workspace: PathLike) -> tuple[OpenGoal, ...]:
    """The goals in a folder that `verify` wrote. Raises `InputError` if it is no workspace."""
    from kernlark.finishing import goals_in

    return goals_in(Path(workspace))


def prove_goals(
    workspace: PathLike,
    *,
    model: object = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Result:
    """Check the answers and the witness in a workspace. Once `verified`, it is a certificate.

    `model` works on the goals that are still open, as in `verify`.
    """
    from kernlark.finishing import finish

    if Path(workspace, folder.MANIFEST).exists():
        result = check(workspace, timeout=timeout, progress=progress)
        return replace(result, certificate=os.fspath(workspace) if result else None)
    run = Recorder("exact", timeout, progress)
    try:
        _require_timeout(timeout)
        if model is None:
            return finish(Path(workspace), run)
        from kernlark.assistance import with_model

        prove = partial(prove_goals, timeout=timeout, progress=progress)
        return with_model(model, prove, prove, Path(workspace), progress)
    except RefutedError as error:
        return _delivered(_refuted(error, run), workspace, run)
    except Exception as error:
        return run.stopped(error)


def _verify(request: Request, search: _Search, out: PathLike | None, run: Recorder) -> Result:
    subjects: list[subject.Subject] = []

    def attempt(traces: subject.Traces, patience: float | None) -> folder.Certificate:
        subjects.clear()
        translated = pipeline.translated(request, traces, run)
        if search.require_kernels:
            require_kernel(translated.plain, translated.candidate)
        if isinstance(search.require_kernels, str):
            require_work(translated.plain, search.require_kernels)
        if search.forbid:
            sites = imprecision.sites(translated.plain, translated.candidate, request.solution)
            imprecision.require_none(search.forbid, sites, translated.reference)
        subjects.extend([translated] if patience is None else [])
        return pipeline.prove(translated, run, search.suggest, patience)

    try:
        run.store = open_store() if search.cache else None
        memo = Memo(request, search, run)
        if known := memo.recall():
            return _delivered(known, out, run)
        captures = subject.captures(request, run)
        if search.source_faults:
            pipeline.search_source(request, captures, run)
        certificate = builds.in_turn(captures, search.unrolling, attempt, run)
        memo.keep(decided := Decided(run.verified(), certificate))
        return _delivered(decided, out, run)
    except RefutedError as error:
        decided = _refuted(error, run)
        # With more time, the search for a remedy might have found one.
        if not error.remedy or decided.result.verified_with or run.has_time_to_spare:
            memo.keep(decided)
        return _delivered(decided, out, run)
    except UndecidedError as error:
        if out is None or not subjects:
            return run.stopped(error)
        from kernlark.finishing import hand_over

        return hand_over(subjects[-1], error, Path(out), run)
    except Exception as error:
        return run.stopped(error)


def _refuted(error: RefutedError, run: Recorder) -> Decided:
    result = run.stopped(error)
    return Decided(replace(result, verified_with=error.remedy() if error.remedy else ()), repro=error.repro)


def _delivered(decided: Decided, out: PathLike | None, run: Recorder) -> Result:
    result = decided.result
    if out is not None and decided.certificate is not None:
        folder.write_certificate(decided.certificate, Path(out))
        result = replace(result, certificate=os.fspath(out))
    if out is not None and decided.repro is not None:
        try:
            result = replace(result, repro=os.fspath(folder.write_repro(decided.repro, Path(out))))
        except InputError as failure:
            result = replace(result, warnings=(*result.warnings, str(failure)))
    return replace(result, seconds=run.seconds)


def _folders(out: PathLike, choices: Sequence[Options]) -> Sequence[PathLike]:
    """Each of several shapes gets a folder of its own inside `out`."""
    folders = [out]
    if len(choices) > 1:
        if Path(out).is_file() or Path(out, folder.MANIFEST).exists():
            raise InputError(f"{out} cannot take the certificates of several shapes, so it is left alone")
        folders = [Path(out, ",".join(spelled(options.sizes))) for options in choices]
    for each in folders:
        folder.require_replaceable(Path(each))
    return folders


def _strings(given: Any) -> tuple[str, ...]:
    return tuple(given) if isinstance(given, list | tuple) else (given,)


def _require_kernel_work(given: object) -> None:
    if isinstance(given, str) and given not in KERNEL_WORK:
        raise InputError(f"require_kernels must be True, False, 'some' or 'all', not {given!r}")


def _require_unrolling(unrolling: str) -> None:
    if unrolling not in builds.UNROLLINGS:
        raise InputError(f"the unrolling must be one of {', '.join(builds.UNROLLINGS)}, not {unrolling}")


def _require_timeout(timeout: float) -> None:
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"the timeout must be above 0 and at most {_LONGEST_TIMEOUT} seconds, not {timeout}")
