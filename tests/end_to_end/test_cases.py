"""Each solution under `cases/` names on its first line the verdict it must get, or its fault.

The cases and their labels are model-written.
"""

from pathlib import Path

import pytest

import kernlark
from kernlark.refute import decision

CASES = Path(__file__).parent / "cases"
EXAMPLE = Path(__file__).parents[2] / "examples" / "matmul"
SOLUTIONS = sorted(path for path in CASES.glob("*/*.py") if path.name != "problem.py")


def assert_faulty(result, solution):
    assert result.verdict == "refuted", result.findings
    finding = result.findings[0]
    assert any(location.file == solution.name and location.text for location in finding.locations), finding


@pytest.mark.parametrize("solution", SOLUTIONS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case_gets_its_verdict(solution):
    expected = solution.read_text().splitlines()[0].removeprefix("# expect: ")
    result = kernlark.verify(solution.with_name("problem.py"), solution, unrolling="rolled")
    if expected == "verified":
        assert result.verdict == "verified", result.findings
        assert result.kernels
    else:
        assert_faulty(result, solution)
        assert result.findings[0].kind == expected


def test_the_right_example_is_verified_even_if_the_first_try_at_stage_3_runs_out_of_time(monkeypatch):
    monkeypatch.setattr(decision, "_FIRST_TRY_SECONDS", 0.0)
    monkeypatch.setattr(decision._Searches, "thorough_values", lambda *_: None)  # it takes long to find none
    result = kernlark.verify(EXAMPLE / "problem.py", EXAMPLE / "tiled.py")
    assert result.verdict == "verified", result.findings
    assert [kernel.grid for kernel in result.kernels] == [(128, 64, 1)]


def test_the_racy_example_stops_at_safety():
    result = kernlark.verify(EXAMPLE / "problem.py", EXAMPLE / "racy.py")
    assert_faulty(result, EXAMPLE / "racy.py")
    assert (result.stages[-1].name, result.stages[-1].status) == ("safety", "failed")
