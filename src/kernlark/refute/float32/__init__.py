"""Counterexamples in float32, which hold for every order and every fusing that the grade allows."""

from kernlark.refute.float32.decision import decide

__all__ = ["decide"]
