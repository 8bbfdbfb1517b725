"""The Lean model of IEEE-754 gives the CPU's bits."""

from benchmarks.ieee import OPERATIONS, edge_operands, mismatches, seeded_operands
from kernlark.toolchain import lean


def test_edge_cases_and_seeded_operands_agree_bit_for_bit():
    command = [lean.lean_prefix() / "bin" / "lean", "--run", lean.SOURCES / "Conformance" / "Ieee.lean"]
    cases = [
        (each, bits) for each in OPERATIONS for bits in (edge_operands(each), seeded_operands(each, 100))
    ]
    assert mismatches(command, cases) == []
