"""Prove in Lean 4 that a GPU kernel equals its PyTorch reference."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernlark.api import Finding, Result, Verdict, check, safety, verify
    from kernlark.batching import batch
    from kernlark.library import load

__all__ = ["Finding", "Result", "Verdict", "batch", "check", "load", "safety", "verify"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Loaded by need, so that the confined processes import nothing but the capture.
    if name in __all__:
        home = {"batch": "batching", "load": "library"}.get(name, "api")
        return getattr(import_module(f"kernlark.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
