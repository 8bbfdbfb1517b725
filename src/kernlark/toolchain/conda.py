"""Install programs from conda-forge into the cache folder, with no conda on the machine."""

import asyncio
import hashlib
import logging
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernlark.errors import InputError
from kernlark.toolchain.cache import build_entry, find_entry
from kernlark.toolchain.progress import reporting

_log = logging.getLogger(__name__)


def find(name: str, specs: Sequence[str]) -> Path | None:
    """The prefix that `install` made for the same arguments, if any."""
    return find_entry(_entry_name(name, specs))


def install(name: str, specs: Sequence[str]) -> Path:
    """A prefix that holds the packages `specs` (such as `clangxx 20.*`), installed unless it exists."""

    def build(prefix: Path) -> None:
        _log.info("installing %s from conda-forge into %s", name, prefix)
        try:
            # In a thread, since the caller may have an event loop running, as a notebook does.
            with reporting(f"installing {name}"), ThreadPoolExecutor(max_workers=1) as pool:
                pool.submit(asyncio.run, _solve_and_install(specs, prefix)).result()
        except Exception as error:  # rattler's exceptions have no common base class
            cause = " ".join(str(error).split())[:300]
            raise InputError(f"cannot install {name} from conda-forge: {cause}") from error

    return build_entry(_entry_name(name, specs), build)


def _entry_name(name: str, specs: Sequence[str]) -> str:
    return f"{name}-{hashlib.sha256(repr(sorted(specs)).encode()).hexdigest()[:8]}"


async def _solve_and_install(specs: Sequence[str], prefix: Path) -> None:
    import rattler  # slow to import, and seldom needed

    channel = os.environ.get("KERNLARK_CONDA_CHANNEL", "conda-forge")
    with tempfile.TemporaryDirectory(dir=prefix.parent, prefix="download-") as downloads:
        records = await rattler.solve(
            [channel],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False)
