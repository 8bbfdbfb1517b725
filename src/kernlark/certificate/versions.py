"""The tools behind a certificate, and whether its statement and proof still fit this installation."""

import hashlib
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import kernlark
from kernlark.toolchain import lean

# The code that turns two traces into the text of a statement.
_TRANSLATOR = ("lang/**/*.py", "translate/**/*.py", "options/**/*.py", "certificate/statement.py")


def tool_versions() -> dict[str, str]:
    return {
        "kernlark": kernlark.__version__,
        "lean": lean.LEAN_VERSION,
        "torch": package_version("torch") or "unknown",
        "nvcc": package_version("nvidia-cuda-nvcc") or "unknown",
        **_fingerprints(),
    }


def is_current(tools: Mapping[str, str]) -> bool:
    return all(tools.get(name) == value for name, value in _fingerprints().items())


def package_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _fingerprints() -> dict[str, str]:
    package = Path(kernlark.__file__).parent
    files = sorted(file for pattern in _TRANSLATOR for file in package.glob(pattern))
    translator = hashlib.sha256(b"\0".join(file.read_bytes() for file in files))
    return {"library": lean.library_hash(), "translator": translator.hexdigest()}
