"""Keeps what the reference's worker recorded, since many solutions share a problem.

A job with a solution or a library is never kept, and no confined process can see the cache.
"""

import hashlib
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kernlark.capture.protocol import Job, Recording
from kernlark.capture.serialize import from_json, to_json
from kernlark.errors import InputError
from kernlark.toolchain.cache import cache_dir


def remembered(job: Job, record: Callable[[], Recording]) -> Recording:
    if job.solution is not None or job.libraries:
        return record()
    file = cache_dir() / "references" / f"{_key(job)}.json"
    with suppress(OSError, UnicodeError, InputError):
        return from_json(Recording, file.read_text())
    recording = record()
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
            draft.write(to_json(recording))
        Path(draft.name).replace(file)
    return recording


def _key(job: Job) -> str:
    """The job names the builds of PyTorch and the tools. Installing a package changes its folder's time."""
    code = [file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))]
    installed = Path(job.tools.torch).parent.stat().st_mtime_ns
    return hashlib.sha256(repr((to_json(job), sys.version, installed, code)).encode()).hexdigest()
