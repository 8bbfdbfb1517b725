"""A refutation as users see it. The solutions are plain PyTorch, so that `repro.py` can run on the CPU."""

import json
import subprocess
import sys

import pytest
import torch

import kernlark
from kernlark.refute.report import repro_template
from kernlark.refute.requests import Override, Pattern
from kernlark.report.text import render

PROBLEM = """import torch
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(24, 24))
    def forward(self, x):
        return torch.relu(x @ self.weight)
def get_inputs(): return [torch.rand(24, 40).t()]
def get_init_inputs(): return []
"""


def solution(result, weight="torch.randn(24, 24)"):
    return f"""import torch
class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.w = torch.nn.Parameter({weight})
    def forward(self, x):
        return {result}
"""


@pytest.fixture(scope="module")
def wrong(tmp_path_factory):
    out = tmp_path_factory.mktemp("refuted") / "a folder"
    return kernlark.verify(PROBLEM, solution("torch.relu(x @ self.w.t())"), out=out)


def test_the_report_marks_both_sources(wrong):
    assert (wrong.verdict, wrong.verdict.exit_code, bool(wrong)) == ("refuted", 1, False)
    text = render(wrong)
    assert text.startswith("refuted: output[")
    assert "solution.py:7   return torch.relu(x @ self.w.t())" in text
    assert "the reference's relu" in text
    assert wrong.repro in text


def test_the_script_shows_the_reported_values(wrong):
    witness = json.loads(wrong.to_json())["findings"][0]["witness"]
    done = subprocess.run([sys.executable, wrong.repro, "cpu"], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    _, expected, actual = done.stdout.splitlines()[-1].replace(", ModelNew", "").split(" gives ")
    assert float(expected) == pytest.approx(witness["expected"], abs=1e-4)
    assert float(actual) == pytest.approx(witness["actual"], abs=1e-4)


def test_the_script_and_the_search_draw_the_same_values():
    pattern = Pattern(2**31 - 5, -2.0, 1 / 64, 256, (7.0, -999.0), (Override(3, 0.125),))
    fields = {"seed": pattern.seed, "low": -2.0, "step": 1 / 64, "levels": 256, "specials": [7.0, -999.0]}
    filled = repro_template.fill(torch.empty(5, 40), {**fields, "overrides": {3: 0.125}})
    assert filled.tolist() == [pattern.value(cell) for cell in range(200)]
    far = [2**32 - 1, 2**33 + 9]
    assert repro_template.values(fields, torch.tensor(far)).tolist() == [pattern.value(cell) for cell in far]


def test_a_wrong_integer_is_reported():
    problem = PROBLEM.replace("torch.relu(x @ self.weight)", "(x @ self.weight).argmax(1)")
    (finding,) = kernlark.verify(problem, solution("(x @ self.w).argmin(1)")).findings
    assert finding.kind == "wrong_output"
    assert finding.witness["visible"]
    assert finding.witness["expected"] != finding.witness["actual"]


def test_a_wrong_shape_is_refuted():
    (finding,) = kernlark.verify(PROBLEM, solution("torch.relu(x @ self.w).t()")).findings
    assert finding.kind == "wrong_output"
    assert "float32[24, 40]" in finding.message


def test_a_parameter_is_followed_from_its_draw_through_the_constructor():
    transposed = solution("torch.relu(x @ self.w.t())", "torch.randn(24, 24).t().contiguous()")
    assert kernlark.verify(PROBLEM, transposed).verdict == "verified"


def test_a_transformed_parameter_with_another_draw_refutes_nothing():
    transposed = solution("torch.relu(x @ self.w.t())", "torch.rand(24, 24).t().contiguous()")
    result = kernlark.verify(PROBLEM, transposed)
    assert result.verdict == "unknown"
    assert "constructor transforms it" in result.findings[0].message
