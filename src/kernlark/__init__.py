"""Prove in Lean 4 that a GPU kernel equals its PyTorch reference."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernlark.api import Finding, Result, Verdict, check, safety, verify
    from kernlark.batching import batch

__all__ = ["Finding", "Result", "Verdict", "batch", "check", "safety", "verify"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Loaded by need, so that the confined processes import nothing but the capture.
    if name in __all__:
        return getattr(import_module("kernlark.batching" if name == "batch" else "kernlark.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
