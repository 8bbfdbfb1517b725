"""Runs jobs on a Ray cluster. A task is the same supervised job that runs locally.

Only the batch's own process writes records, one for each task, however often Ray has to start that task.
"""

import itertools
import logging
import shutil
import socket
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from kernlark import __version__
from kernlark.batching import pool
from kernlark.batching.items import digest
from kernlark.batching.supervisor import Job
from kernlark.errors import InputError

_RETRIES = 3
_SECONDS_TO_CONNECT = 10


@contextmanager
def connected(address: str) -> Iterator[int]:
    """Gives the number of the cluster's CPUs. A connection that the caller has made is used as it is."""
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray: in kernlark's clone, run pip install -e '.[ray]'") from None
    ours = not ray.is_initialized()
    try:
        if ours:
            _require_listening(address)
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (OSError, RuntimeError, ValueError) as error:
                raise InputError(f"cannot join the Ray cluster at {address}: {error}") from error
        yield max(1, int(ray.cluster_resources().get("CPU", 0)))
    finally:
        if ours:
            ray.shutdown()


def _require_listening(address: str) -> None:
    """Ray itself would try for minutes, or start a cluster of its own for an empty address."""
    if address == "auto":
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"--ray takes HOST:PORT, ray://HOST:PORT or auto, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_CONNECT).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from error


def run_jobs(
    jobs: Iterable[tuple[str, Job]], width: int
) -> Generator[tuple[str, dict[str, Any]], None, None]:
    """As `pool.run_jobs`, within `connected`."""
    import ray
    from ray import exceptions

    task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_run)
    waiting = iter(jobs)
    running: dict[Any, tuple[str, Job]] = {}
    try:
        while True:
            for name, job in itertools.islice(waiting, width - len(running)):
                running[task.remote(_anchored(job), _view(job))] = name, job
            if not running:
                return
            (done,), _ = ray.wait(list(running))
            name, job = running.pop(done)
            try:
                yield name, ray.get(done)
            except (exceptions.WorkerCrashedError, exceptions.NodeDiedError, exceptions.OutOfMemoryError):
                yield name, pool.lost(job, f"Ray lost the item's worker {_RETRIES + 1} times")
            except exceptions.RayError as error:
                cause = str(getattr(error, "cause", error)).strip().rpartition("\n")[2]
                raise InputError(f"the Ray cluster could not run {name}: {cause}") from error
    finally:
        for reference in running:
            ray.cancel(reference, force=True)


def _anchored(job: Job) -> Job:
    """A node has a working folder of its own."""
    given = job.options.get("libraries", ())
    folders = given if isinstance(given, list | tuple) else [given]
    paths: dict[str, Any] = {"libraries": [Path(folder).absolute() for folder in folders]}
    if inputs := job.options.get("inputs"):
        paths["inputs"] = inputs if "\n" in str(inputs) else Path(inputs).absolute()
    return replace(job, options={**job.options, **paths})


def _view(job: Job) -> tuple[str | None, ...]:
    """What the batch and a node must see alike, or the record would be about something else."""
    return __version__, digest(Path(job.problem)), digest(Path(job.solution))


def _run(job: Job, view: tuple[str | None, ...]) -> dict[str, Any]:
    if _view(job) != view:
        raise InputError(f"{socket.gethostname()} has another kernlark, or does not see the same files")
    pool.install_tools()
    if job.out:
        shutil.rmtree(job.out, ignore_errors=True)  # the item's own, which a killed worker may have begun
    with closing(pool.run_jobs([("", job)], 1)) as outcomes:
        return next(outcomes)[1]
