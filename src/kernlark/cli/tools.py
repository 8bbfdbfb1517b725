"""`kernlark setup` and `kernlark doctor`."""

import platform
from collections.abc import Callable
from functools import partial
from pathlib import Path

from kernlark import __version__
from kernlark.certificate.versions import package_version
from kernlark.errors import InputError, UndecidedError
from kernlark.report.result import Verdict
from kernlark.toolchain import lean
from kernlark.toolchain.cache import cache_dir
from kernlark.toolchain.components import ALL_COMPONENTS, Component


def setup() -> int:
    return _survey(lambda component: component.install())


def doctor() -> int:
    torch = package_version("torch") or "missing"
    print(f"kernlark {__version__}, Python {platform.python_version()}, torch {torch}, {platform.platform()}")
    _row("cache", cache_dir, "")
    return _survey(lambda component: component.find())


def _survey(locate: Callable[[Component], Path | None]) -> int:
    ready = True
    for component in ALL_COMPONENTS:
        advice = f"{component.description}; kernlark setup installs it"
        found = _row(component.name, partial(locate, component), advice)
        ready &= found or not component.required
    return 0 if ready else Verdict.ERROR.exit_code


def _row(name: str, locate: Callable[[], Path | None], advice: str) -> bool:
    try:
        path = locate()
        status, detail = ("ok", str(path)) if path else ("missing", advice)
    except (InputError, UndecidedError, lean.LeanError, OSError) as error:
        status, detail = "failed", " ".join(str(error).split())[:400]
    print(f"  {name:20} {status:8} {detail}", flush=True)
    return status == "ok"
