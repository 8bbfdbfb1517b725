"""Puts a language model to work on the goals that a run leaves.

The model only writes answers into the workspace. The verdict is replaced by nothing but what `prove` returns.
"""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

from kernlark.agents.prover import Prover
from kernlark.agents.session import connected
from kernlark.agents.transcript import Transcript
from kernlark.certificate.folder import MANIFEST, read_certificate, require_replaceable, write_certificate
from kernlark.report.recorder import Progress
from kernlark.report.result import Finding, Result, combined
from kernlark.sources import PathLike
from kernlark.toolchain.cache import cache_dir

Decide = Callable[[Path], Result]


def verify_with_model(
    model: object,
    request: object,
    decide: Decide,
    prove: Decide,
    out: PathLike | None,
    progress: Progress | None,
) -> Result:
    """A certificate in `out` stays until there is another, so the work is then done in the cache."""
    if out is None:
        return with_model(model, decide, prove, kept_folder(request), progress)
    if not Path(out, MANIFEST).exists():
        return with_model(model, decide, prove, Path(out), progress)
    require_replaceable(Path(out))
    result = with_model(model, decide, prove, kept_folder(request), progress)
    if not result.certificate or len(result.shapes) > 1:
        return result
    write_certificate(read_certificate(Path(result.certificate)), Path(out))
    return replace(result, certificate=os.fspath(out))


def with_model(
    model: object, decide: Decide, prove: Decide, folder: Path, progress: Progress | None
) -> Result:
    """`decide` runs first, and leaves its workspaces in `folder`. The transcript goes there too."""
    start = time.monotonic()
    with connected(model) as session:
        result = decide(folder)
        if not any(each.workspace for each in result.shapes or [result]):
            return result
        with closing(Transcript(folder)) as transcript:
            prover = Prover(session, transcript, progress or (lambda _: None))
            result = finished(result, prover, prove, folder)
    if prover.stopped and not result:
        stop = Finding(prover.stopped.kind, prover.stopped.message)
        result = replace(result, findings=(*result.findings, stop))
    saved = os.fspath(transcript.path) if transcript.entries else None
    seconds = round(time.monotonic() - start, 2)
    return replace(result, tokens=transcript.tokens(), transcript=saved, seconds=seconds)


def finished(result: Result, prover: Prover, prove: Decide, folder: Path) -> Result:
    """Goes on for as long as answers bring up new goals."""
    if result.shapes:
        shapes = [finished(shape, prover, prove, folder) for shape in result.shapes]
        return replace(combined(shapes), certificate=os.fspath(folder) if all(shapes) else None)
    sizes, earlier_warnings = result.sizes, len(prover.warnings)
    # Answers from a run that was killed, or from the cache, have had no verdict yet.
    is_waiting = any(goal.answered for goal in result.goals)
    while result.workspace and (prover.answer(Path(result.workspace)) or is_waiting):
        result, is_waiting = prove(Path(result.workspace)), False
    warnings = prover.warnings[earlier_warnings:] if result.workspace else []
    return replace(result, sizes=sizes, warnings=(*result.warnings, *warnings))


def kept_folder(*request: object) -> Path:
    """For a run with no `out`. The same request gets the same folder, until that holds a certificate."""
    digest = hashlib.sha256(repr(request).encode()).hexdigest()[:16]
    folders = (cache_dir() / "runs" / f"{digest}-{number}" for number in count(1))
    return next(folder for folder in folders if not any(folder.glob(f"**/{MANIFEST}")))
