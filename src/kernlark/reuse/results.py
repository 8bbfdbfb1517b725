"""Keeps decided results, with what `--out` would write. An undecided one may only have lacked time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from kernlark.certificate.folder import Certificate
from kernlark.options.choices import Request
from kernlark.report.recorder import Recorder
from kernlark.report.result import Result
from kernlark.reuse.keys import run_key
from kernlark.subject import install_compilers, sources_of


@dataclass(frozen=True)
class Decided:
    result: Result
    certificate: Certificate | None = None
    repro: str | None = None


class Memo:
    """The place in `run.store` for one request."""

    def __init__(self, request: Request, search: object, run: Recorder) -> None:
        self._run = run
        self._current_key: Callable[[], str | None] = partial(run_key, sources_of(request), request, search)
        self._key = None
        if run.store:
            install_compilers(run)
            self._key = self._current_key()

    def recall(self) -> Decided | None:
        found = self._run.store.get(self._key) if self._run.store and self._key else None
        if not isinstance(found, Decided):
            return None
        stages = tuple(replace(stage, seconds=0.0) for stage in found.result.stages)
        return replace(found, result=replace(found.result, stages=stages, cached="result", cached_kernels=()))

    def keep(self, decided: Decided) -> None:
        # If a file changed meanwhile, the verdict may be about either version.
        if self._run.store and self._key and self._key == self._current_key():
            self._run.store.put(self._key, decided)
