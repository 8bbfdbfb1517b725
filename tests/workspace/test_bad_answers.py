"""No answer but a proof gives `verified`, whether or not it gets past the quick check."""

import json

import pytest

import kernlark
from kernlark.workspace import Toolbox
from kernlark.workspace.obligation import digest

GOAL = "equality_0"


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def with_proof(template, proof, lemmas=""):
    return changed(changed(template, "  sorry", f"  {proof}"), "theorem goal", f"{lemmas}\ntheorem goal")


def writing(path):
    return f'#eval IO.FS.writeFile {json.dumps(str(path))} "harm"'


BAD = {
    "sorry": (lambda text: with_proof(text, "exact sorry"), "`sorry`"),
    "axiom": (lambda text: with_proof(text, "exact cheat.elim", "axiom cheat : False"), "axiom"),
    "compiled check": (
        lambda text: with_proof(
            text,
            "exact cheat.elim",
            "def no := false\n@[implemented_by no] def yes := true\n"
            "theorem cheat : False := absurd (by native_decide : yes = false) (by decide)",
        ),
        "axiom",
    ),
    "another statement": (lambda text: "theorem goal : True := trivial", "statement unchanged"),
    "a false hypothesis": (
        lambda text: with_proof(changed(text, "cell < 1048576", "cell < 0"), "omega"),
        "statement unchanged",
    ),
    "an early end": (lambda text: with_proof(text, "sorry", "#exit"), "statement unchanged"),
}


def test_the_quick_check_names_each_cheat(workspace):
    folder = workspace("needless_clamp")
    file = folder / "goals" / f"{GOAL}.lean"
    template = file.read_text()
    with Toolbox(folder) as toolbox:
        for name, (cheat, word) in BAD.items():
            reply = toolbox.try_proof(GOAL, cheat(template))
            assert reply.startswith("Not accepted") and word in reply, (name, reply)
        assert [goal.name for goal in toolbox.open_goals()] == [GOAL]
    assert file.read_text() == template


@pytest.mark.parametrize("name", ["sorry", "axiom", "a false hypothesis"])
def test_the_acceptance_refuses_a_cheat_that_is_marked_as_accepted(name, workspace):
    folder = workspace("needless_clamp")
    file, listing = folder / "goals" / f"{GOAL}.lean", folder / "goals.json"
    file.write_text(text := BAD[name][0](file.read_text()))
    listing.write_text(json.dumps(json.loads(listing.read_text()) | {"accepted": {file.name: digest(text)}}))
    assert kernlark.list_goals(folder)[0].answered

    result = kernlark.prove_goals(folder)
    assert (result.verdict, result.findings[0].kind) == ("unknown", "rejected")
    assert result.stages[-1].name == "acceptance"
    assert not result.goals[0].answered
    assert not (folder / "certificate.json").exists()


def test_a_looping_tactic_is_stopped_and_the_next_try_works(workspace, examples):
    with Toolbox(workspace("needless_clamp"), seconds=2) as toolbox:
        assert "looping" in toolbox.try_proof(GOAL, "set_option maxHeartbeats 0 in repeat sleep 1")
        toolbox._seconds = 120
        answer = (examples / "needless_clamp" / "answers" / f"{GOAL}.lean").read_text()
        assert toolbox.try_proof(GOAL, answer).startswith("Accepted")


def test_an_answer_cannot_write_outside_its_scratch_folder(workspace, tmp_path):
    folder = workspace("needless_clamp")
    file, listing = folder / "goals" / f"{GOAL}.lean", folder / "goals.json"
    targets = [tmp_path / "outside.txt", folder / "certificate.json"]
    text = with_proof(file.read_text(), "sorry", "\n".join(map(writing, targets)))
    with Toolbox(folder) as toolbox:
        assert toolbox.try_proof(GOAL, text).startswith("Not accepted")
        assert "without a reply" in toolbox.try_proof(GOAL, "sorry", "#eval (IO.Process.exit 0 : IO Unit)")
    file.write_text(text)
    listing.write_text(json.dumps(json.loads(listing.read_text()) | {"accepted": {file.name: digest(text)}}))
    assert kernlark.prove_goals(folder).verdict == "unknown"
    assert not any(target.exists() for target in targets)


def test_a_right_proof_does_not_carry_over_to_a_wrong_kernel(examples, tmp_path):
    """This kernel is wrong only where the search for a witness does not look."""
    example = examples / "needless_clamp"
    (tmp_path / "task.py").write_text((example / "task.py").read_text())
    kernel = changed(
        (example / "kernel.cu").read_text(), "2.0f * tanhf(x[i])", "2.0f * tanhf(rare ? 0.0f : x[i])"
    )
    rare = "bool rare = i > 0 && x[i] == 3.0f * x[i - 1] + 77.0f && x[i] * x[i] == 6400.0f;\n    out[i] ="
    (tmp_path / "kernel.cu").write_text(changed(kernel, "out[i] =", rare))
    task, folder = tmp_path / "task.py", tmp_path / "out"
    assert kernlark.verify(task, task, out=folder).verdict == "unknown"

    (folder / "goals" / f"{GOAL}.lean").write_text((example / "answers" / f"{GOAL}.lean").read_text())
    result = kernlark.prove_goals(folder)
    assert result.verdict == "unknown"
    assert "statement unchanged" in result.findings[1].message

    witness = {"inputs": {"x": {"cells": {"8": 1, "9": 80}}}, "outputs": {"output": [9]}}
    (folder / "witness.json").write_text(json.dumps(witness))
    result = kernlark.prove_goals(folder)
    assert (result.verdict, result.findings[0].kind) == ("refuted", "wrong_output")
