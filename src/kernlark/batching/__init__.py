"""Verify many solutions, each in processes of its own."""

from kernlark.batching.record import Record
from kernlark.batching.runner import batch
from kernlark.batching.summary import Summary

__all__ = ["Record", "Summary", "batch"]
