"""Shows that a long step of the installation is still under way."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_APART = 10.0

_log = logging.getLogger(__name__)


@contextmanager
def reporting(activity: str, detail: Callable[[], str] | None = None) -> Iterator[None]:
    start, done = time.monotonic(), threading.Event()

    def report() -> None:
        while not done.wait(_SECONDS_APART):
            _log.info(
                "still %s (%.0f s%s)", activity, time.monotonic() - start, f", {detail()}" if detail else ""
            )

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        done.set()
