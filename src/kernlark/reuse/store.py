"""A folder of values by key, which any number of runs may share, and be killed in.

It is trusted as the installed tools are: only its owner can write to it, and no confined process can.
"""

import logging
import os
import pickle
import tempfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kernlark.toolchain import sandbox
from kernlark.toolchain.cache import cache_dir

VARIABLE, OFF = "KERNLARK_CACHE", "off"
# There are 256 shelves, so the store keeps about 16,000 values.
_MOST_ON_A_SHELF = 64

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Store:
    """A key is a SHA-256 in hexadecimal. A fault of the disk is a miss, and never an error."""

    folder: Path

    def get(self, key: str) -> object:
        file = self.folder / key[:2] / key
        try:
            # The checksum of the compression shows damage, and the stored key a file in the wrong place.
            stored, value = pickle.loads(zlib.decompress(file.read_bytes()))
        except Exception as error:
            _log.debug("not in the cache: %s", error)
            return None
        with suppress(OSError):
            os.utime(file)
        return value if stored == key else None

    def put(self, key: str, value: object) -> None:
        shelf = self.folder / key[:2]
        try:
            data = zlib.compress(pickle.dumps((key, value)))
            shelf.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=shelf, prefix="draft-", delete=False) as draft:
                draft.write(data)
            os.replace(draft.name, shelf / key)
            ours = [*shelf.glob("[0-9a-f]" * len(key)), *shelf.glob("draft-*")]
            for unused in sorted(ours, key=os.path.getmtime)[:-_MOST_ON_A_SHELF]:
                unused.unlink()
        except (OSError, RecursionError, pickle.PicklingError) as error:
            _log.debug("cannot write to the cache: %s", error)


def open_store() -> Store | None:
    """None if it is turned off, or if a solution or another user could write to it."""
    chosen = os.environ.get(VARIABLE)
    if (chosen and chosen.lower() in (OFF, "0", "false", "no")) or sandbox.warnings():
        return None
    folder = Path(chosen).expanduser().absolute() if chosen else cache_dir() / "results"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError as error:
        _log.warning("the cache is off: cannot create %s: %s", folder, error.strerror)
        return None
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        _log.warning("the cache is off: other users can write to %s", folder)
        return None
    return Store(folder)
