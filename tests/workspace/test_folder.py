"""The commands, and a workspace's folder as people edit it."""

import json
import shutil

import pytest

import kernlark
from kernlark.cli import run
from kernlark.workspace import Toolbox

GOAL = "equality_0"


@pytest.fixture
def answer(examples):
    return (examples / "needless_clamp" / "answers" / f"{GOAL}.lean").read_text()


def test_a_person_edits_the_file_and_the_answer_is_cached(workspace, answer, examples, capsys, tmp_path):
    folder = workspace("needless_clamp")
    file = folder / "goals" / f"{GOAL}.lean"
    assert run(["goals", str(folder)]) == 0
    assert f"{GOAL} (equivalence, open)" in (listed := capsys.readouterr().out)
    assert "kernel.cu:3" in listed and str(file) in listed
    assert run(["check", str(folder)]) == 2
    assert "is a workspace" in capsys.readouterr().err

    file.write_text(text := file.read_text().replace("  sorry", "  omega"))
    assert run(["prove", str(folder)]) == 3
    assert f"line {text.count(chr(10))}, `omega`" in capsys.readouterr().out

    file.write_bytes(b"\xef\xbb\xbf" + answer.replace("\n", "\r\n").encode())
    assert run(["prove", str(folder), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["certificate"] == str(folder)
    assert not {"workspace.json", "Draft.lean", "goals.json"} & {file.name for file in folder.iterdir()}

    task = examples / "needless_clamp" / "task.py"
    again = kernlark.verify(task, task, out=tmp_path / "again")
    assert (again.verdict, [goal.answered for goal in again.goals]) == ("unknown", [True])
    kept = kernlark.verify(task, task, out=folder)
    assert kept.workspace is None and "holds a certificate" in kept.warnings[-1]


def test_work_on_a_goal_that_has_changed_is_set_aside(workspace, examples, tmp_path):
    folder = workspace("needless_clamp")
    file = folder / "goals" / f"{GOAL}.lean"
    file.write_text(work := file.read_text().replace("  sorry", "  simp -- half done"))
    task = shutil.copytree(examples / "needless_clamp", tmp_path / "task") / "task.py"
    assert kernlark.verify(task, task, out=folder).goals
    assert file.read_text() == work

    task.write_text(task.read_text().replace("3.0", "4.0"))
    assert kernlark.verify(task, task, out=folder).goals
    assert "(real 4)" in file.read_text() and "sorry" in file.read_text()
    assert file.with_suffix(".old1").read_text() == work


def test_lemmas_are_found_by_words(workspace, capsys):
    assert run(["goals", str(workspace("needless_clamp")), "--search", "exp positive"]) == 0
    assert capsys.readouterr().out.startswith("ExpField.exp_pos (a : K) : 0 < ExpField.exp a\n")


@pytest.mark.parametrize(
    ("witness", "cause"),
    [
        ("{", "is JSON"),
        ("[]", "must be an object"),
        ('{"input": {}}', "no key 'input'"),
        ('{"inputs": {"y": {}}}', "its keys are x"),
        ('{"inputs": {"x": {"fill": NaN}}}', "not a finite number"),
        ('{"inputs": {"x": {"cells": {"-1": 0}}}}', "0 to 1048575"),
        ('{"threads": [{"block": [4096]}]}', "no launch has block [4096, 0, 0]"),
        ('{"threads": [{"block": [0.5]}]}', "three integers"),
        ('{"outputs": {"output": 3}}', "must be a list"),
    ],
)
def test_a_malformed_witness_is_explained(workspace, witness, cause):
    with Toolbox(workspace("needless_clamp")) as toolbox:
        assert cause in toolbox.propose_witness(GOAL, witness)


@pytest.mark.parametrize("damage", [("equality_0", "../../x"), ('"binders"', '"other"'), ("{", "")])
def test_a_damaged_listing_is_an_error(workspace, damage, capsys):
    listing = workspace("needless_clamp") / "goals.json"
    listing.write_text(listing.read_text().replace(*damage))
    assert [run([command, str(listing.parent)]) for command in ("goals", "prove")] == [2, 2]
    assert capsys.readouterr().err.count("malformed") == 2


def test_a_folder_that_is_no_workspace_is_an_error(tmp_path, capsys):
    assert [run([command, str(tmp_path)]) for command in ("goals", "prove")] == [2, 2]
    assert capsys.readouterr().err.count("is not a workspace") == 2
