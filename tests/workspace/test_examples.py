"""The model-written answers in examples/agent take each kernel from `unknown` to its verdict."""

import json
from importlib import import_module

import pytest

import kernlark
from kernlark.prove import reduction
from kernlark.prove.index import NoProofError, variables
from kernlark.refute import decision
from kernlark.refute.float32.search import Search
from kernlark.report.text import render
from kernlark.workspace import Toolbox

STAGES = {
    "hashed_slots": ["safety"],
    "kahan_sum": ["equivalence"],
    "max_of_sigmoid": ["equivalence"],
    "needless_clamp": ["equivalence"],
    "running_mean": ["segments", "equivalence"],
    "wrapping_counter": ["segments"],
}


@pytest.fixture
def early_surrender(monkeypatch):
    """The searches fail on these right kernels with their full budgets too, but only after minutes."""
    prove = reduction.prove

    def impatient(goal, deadline):
        # The goal that two hashed slots differ. Each step of the search on it takes seconds.
        if len(repr(goal.facts)) > 10_000 and len(variables(goal.claim)) == 12:
            raise NoProofError("gave up")
        return prove(goal, deadline)

    monkeypatch.setattr(reduction, "prove", impatient)
    monkeypatch.setattr(import_module("kernlark.prove.segments.walk"), "_MOST_STEPS", 500)
    for search in ("after_safety_failed", "thorough_values"):
        monkeypatch.setattr(decision._Searches, search, lambda *_: None)
    for search in ("by_chance", "by_solver"):
        monkeypatch.setattr(Search, search, lambda _: None)


def answer_in_rounds(folder, answers):
    """The result, and the stages whose goals came up."""
    stages = []
    for _ in range(3):
        with Toolbox(folder) as toolbox:
            for goal in toolbox.open_goals():
                submit = toolbox.propose_invariant if goal.stage == "segments" else toolbox.try_proof
                reply = submit(goal.name, (answers / f"{goal.name}.lean").read_text())
                assert reply.startswith("Accepted"), reply
                stages.append(goal.stage)
        if not (result := kernlark.prove_goals(folder)).goals:
            break
    return result, stages


@pytest.mark.parametrize("name", STAGES)
def test_the_answers_finish_the_proof(name, workspace, examples, early_surrender):
    folder = workspace(name)
    result, stages = answer_in_rounds(folder, examples / name / "answers")
    assert result.verdict == "verified", result.findings
    assert stages == STAGES[name]
    assert result.certificate == str(folder)
    assert kernlark.list_goals(folder) == ()


@pytest.mark.parametrize(
    ("name", "stage", "least", "grade"),
    [
        ("abs_of_product", "equivalence", "reordered", "bit_exact"),
        ("capped_sum", "equivalence", "bit_exact", "bit_exact"),
        ("sum_of_peaks", "equivalence", "reordered", "reordered"),
        ("hashed_slots", "safety", "reordered", "bit_exact"),
        ("wrapping_counter", "segments", "reordered", "bit_exact"),
    ],
)
def test_the_answers_finish_a_proof_in_float32(
    name, stage, least, grade, workspace, examples, early_surrender
):
    folder = workspace(name, arith="float32", grade=least)
    result, stages = answer_in_rounds(folder, examples / name / "answers")
    assert (result.verdict, result.arithmetic, result.grade) == ("verified", "float32", grade), (
        result.findings
    )
    assert stages == [stage]
    if name == "abs_of_product":
        assert kernlark.check(folder).grade == grade


def test_a_proposed_witness_refutes_in_float32_only_if_the_bits_differ(examples, tmp_path):
    task = tmp_path / "task.py"
    task.write_text(
        (examples / "abs_of_product" / "task.py").read_text().replace("x.abs() * y.abs()", "x * y")
    )
    # To a solver, `expf` may be anything, and to chance the window is too narrow.
    (tmp_path / "kernel.cu").write_text("""
        __global__ void magnitudes(const float* x, const float* y, float* out) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            out[i] = expf(x[i]) > 12345.f && expf(x[i]) < 12346.f ? 0.f : x[i] * y[i];
        }""")
    assert kernlark.verify(task, task, out=tmp_path / "out", arith="float32").goals
    with Toolbox(tmp_path / "out") as toolbox:
        assert "no wrong value" in toolbox.propose_witness("equality_0", '{"inputs": {"x": {"fill": 9.42}}}')
        assert "too large" in toolbox.propose_witness("equality_0", '{"inputs": {"x": {"fill": 1e39}}}')
        assert not toolbox.try_proof("equality_0", "rfl").startswith("Accepted")
        assert "Number.mul_comm" in toolbox.search_lemmas("Number mul comm")
        inside = {
            "inputs": {"x": {"cells": {"5": "0x4116BC9C"}}, "y": {"fill": 2}},
            "outputs": {"output": [5]},
        }
        assert toolbox.propose_witness("equality_0", json.dumps(inside)).startswith("Accepted")
    result = kernlark.prove_goals(tmp_path / "out")
    assert (result.verdict, result.arithmetic) == ("refuted", "float32")
    assert "output[5] differs" in result.findings[0].message


def test_the_certificate_is_checked_and_is_proved_afresh_from_its_answers(
    workspace, examples, early_surrender
):
    folder, task = workspace("running_mean"), examples / "running_mean" / "task.py"
    assert answer_in_rounds(folder, examples / "running_mean" / "answers")[0]
    assert kernlark.check(folder, task, task)

    manifest = json.loads((folder / "certificate.json").read_text())
    manifest["tools"]["library"] = "of another build"
    (folder / "certificate.json").write_text(json.dumps(manifest))
    (folder / "Proof.lean").write_text("")
    result = kernlark.check(folder)
    assert result, result.findings
    assert any("afresh" in warning for warning in result.warnings)


def test_a_proposed_witness_refutes(workspace, examples):
    folder = workspace("rare_overrun")
    with Toolbox(folder) as toolbox:
        assert "false at blockX = 255, threadX = 255" in toolbox.read_goal("footprint_0")
        assert "has no proof" in toolbox.try_proof("footprint_0", "omega")
        assert "no fault" in toolbox.propose_witness("footprint_0", '{"inputs": {"x": {"fill": 200}}}')
        assert not (folder / "witness.json").exists()
        witness = (examples / "rare_overrun" / "answers" / "witness.json").read_text()
        assert toolbox.propose_witness("footprint_0", witness).startswith("Accepted")
        assert toolbox.open_goals() == ()
    result = kernlark.prove_goals(folder)
    assert (result.verdict, result.findings[0].kind) == ("refuted", "out_of_bounds")
    assert result.findings[0].locations[0].line == 5
    assert "writes a script" not in render(result)  # a loaded kernel has none


def test_a_wrong_invariant_that_skips_the_quick_check_proves_nothing(workspace, early_surrender):
    folder = workspace("wrapping_counter")
    with Toolbox(folder) as toolbox:
        (goal,) = toolbox.open_goals()
        reply = toolbox.propose_invariant(goal.name, "a := turn % 4")
        assert "with turn = 2, `a` is 0 in the next turn, but the form gives 3" in reply
        toolbox._store.answer(toolbox._store.goals[goal.name], "def a := turn % 4")
    result = kernlark.prove_goals(folder)
    assert result.verdict == "unknown"
    assert "could not show" in result.findings[0].message


def test_a_reduction_that_automation_matches_is_named_in_the_goal(examples, tmp_path, early_surrender):
    task = (examples / "kahan_sum" / "task.py").read_text()
    task = task.replace("x.sum(dim=1)", "torch.maximum(x.sum(1).exp(), x.sum(1) + 1)")
    task = task.replace(" // 128, 128", ", 32")
    (file := tmp_path / "task.py").write_text(task)
    (tmp_path / "kernel.cu").write_text("""
        __global__ void row_sums(const float* x, float* out, int columns) {
            float sum = 0.0f;
            for (int j = threadIdx.x; j < columns; j += 32) sum += x[blockIdx.x * columns + j];
            for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(0xffffffff, sum, step);
            if (threadIdx.x == 0) out[blockIdx.x] = expf(sum);
        }""")
    assert kernlark.verify(file, file, out=tmp_path / "out", unrolling="rolled").goals
    with Toolbox(tmp_path / "out") as toolbox:
        assert "⊑ exp sum1 := by" in toolbox.read_goal("equality_0")
        reply = toolbox.try_proof("equality_0", "simp [sum1_is]\ngrind [ExpField.add_one_le_exp]")
        assert reply.startswith("Accepted"), reply
    assert kernlark.prove_goals(tmp_path / "out")
