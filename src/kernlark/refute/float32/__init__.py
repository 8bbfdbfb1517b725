"""Counterexamples in float32, which hold for every order and every fusing that the grade allows."""

from kernlark.refute.float32.decision import Question, compare_on, decide, holds_in_any_arithmetic

__all__ = ["Question", "compare_on", "decide", "holds_in_any_arithmetic"]
