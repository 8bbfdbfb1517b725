"""`kernlark.batch`: works out which items are left to do, and records each one as it ends."""

import hashlib
import inspect
import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernlark import __version__, api
from kernlark.batching import cluster, pool
from kernlark.batching.items import Item, digest, list_items
from kernlark.batching.journal import Journal
from kernlark.batching.pool import install_tools
from kernlark.batching.record import Record
from kernlark.batching.summary import Summary
from kernlark.batching.supervisor import Job
from kernlark.errors import InputError
from kernlark.report.result import Verdict
from kernlark.sources import PathLike

DEFAULT_OUT = "kernlark-batch.jsonl"
DEFAULT_TIMEOUT = 300.0
DEFAULT_MEMORY = 8.0

# Is given the items that are done, their total, and the newest record. At the start there is none.
Progress = Callable[[int, int, Record | None], None]


def batch(
    source: PathLike,
    out: PathLike = DEFAULT_OUT,
    *,
    problems: PathLike | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    memory: float = DEFAULT_MEMORY,
    certificates: PathLike | None = None,
    retry: bool = False,
    ray: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Verify each solution in a folder or a manifest, and keep one JSON line for each in `out`.

    An item whose record in `out` has the same sources and options is not run again, unless it is undecided
    and `retry` is set. `timeout` (seconds) and `memory` (GB) cap each item. `options` go to `verify`.
    With `ray`, the address of a Ray cluster whose nodes see the same files, the items run there.
    Raises InputError if the batch as a whole cannot run.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"the number of jobs must be at least 1, not {jobs}")
    if not 0 < memory < float("inf"):
        raise InputError(f"the memory cap must be a number of GB above 0, not {memory}")
    folder = None if certificates is None else Path(certificates).absolute()
    settings = _Settings(_with_defaults(options), timeout, memory, folder)
    api.require_options(timeout=timeout, **settings.options)
    listing = list_items(Path(source), None if problems is None else Path(problems), folder)
    settings.make_folder()
    total = len(listing.items)
    cores = nullcontext(len(os.sched_getaffinity(0))) if ray is None else cluster.connected(ray)
    run_jobs = pool.run_jobs if ray is None else cluster.run_jobs
    with cores as width, closing(Journal(Path(out))) as journal:
        items = {item.id: item for item in listing.items}
        fingerprints = {name: settings.fingerprint(item) for name, item in items.items()}
        left = [name for name in items if not _stands(journal.records.get(name), fingerprints[name], retry)]
        if left and ray is None:
            install_tools()
        if progress:
            progress(total - len(left), total, None)
        work = ((name, settings.job(items[name], fingerprints[name])) for name in left)
        with closing(run_jobs(work, jobs or width)) as outcomes:
            for done, (name, outcome) in enumerate(outcomes, total - len(left) + 1):
                journal.add(record := settings.record(items[name], fingerprints[name], outcome))
                if progress:
                    progress(done, total, record)
        records = tuple(journal.records[name] for name in items)
    return Summary(records, total - len(left), listing.skipped, Path(out))


def _with_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
    """So that to spell out a default changes nothing."""
    call = inspect.signature(api.verify).bind("", "", **options)
    call.apply_defaults()
    own = ("problem", "solution", "out", "timeout", "progress")
    return {name: value for name, value in call.arguments.items() if name not in own}


def _stands(record: Record | None, fingerprint: str, retry: bool) -> bool:
    if record is None or record.fields["fingerprint"] != fingerprint:
        return False
    return not retry or record.verdict in (Verdict.VERIFIED, Verdict.REFUTED)


@dataclass(frozen=True)
class _Settings:
    options: Mapping[str, Any]
    timeout: float
    memory: float
    certificates: Path | None

    def make_folder(self) -> None:
        try:
            if self.certificates:
                self.certificates.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot create {self.certificates}: {error.strerror}") from error

    def fingerprint(self, item: Item) -> str:
        """Covers all that a record depends on."""
        caps = (float(self.timeout), float(self.memory))
        sources = (digest(item.problem), digest(item.solution))
        parts = (__version__, item.id, sources, self.options, caps, self.certificates)
        return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()

    def job(self, item: Item, fingerprint: str) -> Job:
        out = None
        if self.certificates:
            name = re.sub(r"[^\w-]+", "_", item.id, flags=re.ASCII)[-100:]
            out = self.certificates / f"{name}-{fingerprint[:12]}"
            shutil.rmtree(out, ignore_errors=True)  # what a killed run of this very job began to write
        verbose = logging.getLogger("kernlark").isEnabledFor(logging.DEBUG)
        level = logging.DEBUG if verbose else logging.WARNING
        return Job(
            item.problem, item.solution, out, self.options, self.timeout, int(self.memory * 2**30), level
        )

    def record(self, item: Item, fingerprint: str, outcome: Mapping[str, Any]) -> Record:
        # If a source changed meanwhile, the verdict may be about either version. The next run redoes it.
        kept = fingerprint if self.fingerprint(item) == fingerprint else ""
        paths = {"problem": str(item.problem), "solution": str(item.solution)}
        return Record({"id": item.id, **paths, **outcome, "fingerprint": kept})


def _plain(value: object) -> object:
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)
