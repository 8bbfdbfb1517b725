"""Counterexamples: a search proposes inputs and schedules, and only what Lean replays is reported."""

from kernlark.refute.decision import decide, find_source_fault
from kernlark.refute.findings import Refutation

__all__ = ["Refutation", "decide", "find_source_fault"]
