"""Prove in Lean 4 that a GPU kernel equals its PyTorch reference."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernlark.agents.generator import generate
    from kernlark.agents.model import LanguageModel
    from kernlark.agents.scoring import score
    from kernlark.api import Finding, Result, Verdict, check, list_goals, prove_goals, safety, verify
    from kernlark.batching import batch
    from kernlark.library import load

__all__ = [
    "Finding",
    "LanguageModel",
    "Result",
    "Verdict",
    "batch",
    "check",
    "generate",
    "list_goals",
    "load",
    "prove_goals",
    "safety",
    "score",
    "verify",
]
__version__ = "0.1.0"
_HOMES = {
    "LanguageModel": "agents.model",
    "batch": "batching",
    "generate": "agents.generator",
    "load": "library",
    "score": "agents.scoring",
}


def __getattr__(name: str) -> object:
    # Loaded by need, so that the confined processes import nothing but the capture.
    if name in __all__:
        home = _HOMES.get(name, "api")
        return getattr(import_module(f"kernlark.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
