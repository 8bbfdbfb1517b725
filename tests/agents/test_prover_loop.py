"""The prover's loop, over a workspace whose goals take the word "right"."""

import json
from pathlib import Path

import pytest
from row_sums import PROBLEM, RIGHT

import kernlark
from kernlark import LanguageModel, api, assistance, cli
from kernlark.agents import generator, prover
from kernlark.agents.messages import Opening, Reply, ToolCall, ToolResult, Usage
from kernlark.report.result import Finding, OpenGoal, Result, Verdict


class Workspace:
    """Answering all its goals brings up the next wave."""

    def __init__(self):
        self.waves = [
            [("invariant_0", "segments")],
            [("footprint_0", "safety"), ("equality_0", "equivalence")],
        ]
        self.answered, self.tries = set(), []
        self.tools = [self.try_proof]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def goals(self):
        return tuple(
            OpenGoal(name, stage, f"claim {name}", (), name in self.answered, "")
            for name, stage in self.waves[0]
        )

    def open_goals(self):
        return tuple(goal for goal in self.goals() if not goal.answered)

    def read_goal(self, name):
        return f"text of {name}"

    def try_proof(self, name: str, proof: str) -> str:
        self.tries.append(proof)
        if proof == "kill" and self.tries.count(proof) == 1:
            raise KeyboardInterrupt
        if proof == "crash":
            raise RuntimeError("no luck")
        self.answered |= {name} if proof == "right" else set()
        return f"tried {proof}"

    def decide(self, folder, **_):
        return Result(
            Verdict.UNKNOWN, (Finding("open_obligation", "open"),), workspace=str(folder), goals=self.goals()
        )

    def prove(self, folder, **_):
        if not self.open_goals():
            self.waves.pop(0)
        if self.waves:
            return self.decide(folder)
        Path(folder).mkdir(exist_ok=True)
        return Result(Verdict.VERIFIED, certificate=str(folder))


@pytest.fixture
def workspace(monkeypatch):
    fake = Workspace()
    monkeypatch.setattr(prover, "Toolbox", lambda *_: fake)
    return fake


@pytest.fixture
def run(workspace, tmp_path):
    def with_model(model, **limits):
        return assistance.with_model(
            LanguageModel(model, **limits), workspace.decide, workspace.prove, tmp_path, None
        )

    return with_model


def trying(*proofs):
    def reply(request):
        name = request.messages[0].text.rpartition(" ")[2]
        calls = tuple(ToolCall("try_proof", {"name": name, "proof": proof}, proof) for proof in proofs)
        return Reply(calls=calls, usage=Usage(1000, 10, 5))

    return reply


def test_it_goes_on_while_new_goals_appear(run):
    result = run(trying("right"))
    assert result
    assert json.loads(result.to_json())["tokens"] == [
        {"stage": stage, "requests": 1, "input": 1000, "cached": 10, "output": 5}
        for stage in ("segments", "safety", "equivalence")
    ]


def test_a_goal_gets_its_turns_once_and_the_others_still_get_theirs(run, workspace):
    def all_but_the_footprint(request):
        return trying("wrong" if "footprint" in request.messages[0].text else "right")(request)

    result = run(all_but_the_footprint, max_turns=3)
    assert workspace.tries == ["right", "wrong", "wrong", "wrong", "right"]
    assert result.verdict == "unknown"
    assert result.warnings == ("the model left footprint_0 open: its --max-turns are spent",)


def test_a_spent_budget_keeps_the_answers_and_a_second_run_goes_on(run, workspace):
    result = run(trying("right"), max_tokens=2000)
    assert [finding.kind for finding in result.findings] == ["open_obligation", "budget"]
    assert [goal.answered for goal in result.goals] == [True, False]
    assert run(trying("right"), max_tokens=2000)
    assert workspace.tries == ["right"] * 3


def test_a_kill_between_two_calls_repeats_neither_the_request_nor_the_first_call(run, workspace):
    del workspace.waves[1]
    with pytest.raises(KeyboardInterrupt):
        run(trying("wrong", "kill", "right"))
    result = run(trying("unasked"))
    assert result
    assert workspace.tries == ["wrong", "kill", "kill", "right"]
    assert result.tokens[0].requests == 1


def test_answers_that_have_had_no_verdict_get_one(run, workspace):
    workspace.answered = {"invariant_0", "footprint_0", "equality_0"}
    del workspace.waves[1]
    assert run(trying("unasked"))
    assert workspace.tries == []


@pytest.mark.parametrize(
    ("call", "reply"),
    [
        (ToolCall("shell", {"command": "ls"}), "The tools are try_proof"),
        (ToolCall("try_proof", '{"name": "inv'), "one whole JSON object"),
        (ToolCall("try_proof", {"name": "a", "proof": None}), "missing a required argument"),
        (ToolCall("try_proof", {"name": "a", "proof": {"x": [1]}}), 'tried {"x": [1]}'),
        (ToolCall("try_proof", {"name": "a", "proof": "crash"}), "RuntimeError: no luck"),
        (ToolCall("try_proof", {"name": "a", "proof": "a" * 10**5}), "[cut short]"),
    ],
)
def test_a_malformed_call_is_explained_to_the_model(call, reply, run):
    seen = []

    def model(request):
        seen.extend(message.text for message in request.messages[-1:] if isinstance(message, ToolResult))
        return Reply(calls=(call,)) if isinstance(request.messages[-1], Opening) else "I give up."

    assert run(model).verdict == "unknown"
    assert [reply in text for text in seen] == [True]


@pytest.mark.parametrize(("proof", "kinds"), [("right", ["verified"]), ("wrong", ["open_obligation"] * 2)])
def test_a_generator_s_open_goals_go_to_the_prover_and_then_back(
    proof, kinds, workspace, tmp_path, monkeypatch
):
    def verify(problem, solution, options, out, **_):
        return workspace.decide(out) if out else Result(Verdict.UNKNOWN, (Finding("no_kernel", ""),))

    told = []

    def model(request):
        told.extend([] if request.tools else [request.messages[-1].text])
        return trying(proof)(request) if request.tools else RIGHT

    monkeypatch.setattr(generator, "verify_isolated", verify)
    monkeypatch.setattr(api, "prove_goals", workspace.prove)
    limited = LanguageModel(model, max_turns=1)
    outcome = kernlark.generate(PROBLEM, model=limited, out=tmp_path, rounds=2, timing=False)
    assert [each.kind for each in outcome.rounds] == kinds
    assert [each.stage for each in outcome.tokens][:2] == ["generate", "segments"]
    assert ("Left open: claim invariant_0" in told[-1]) == (proof == "wrong")


def test_with_no_folder_a_run_resumes_in_the_cache_until_it_is_proved(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNLARK_HOME", str(tmp_path))
    first = assistance.kept_folder("a request")
    first.mkdir(parents=True)
    assert assistance.kept_folder("a request") == first != assistance.kept_folder("another")
    (first / "certificate.json").touch()
    assert assistance.kept_folder("a request") != first


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model gpt", "provider:name"),
        ("--max-tokens 5", "goes with --model"),
        ("--model local:a", "--base-url"),
        ("--model local:a --max-seconds 1e99", "--max-seconds"),
    ],
)
def test_a_bad_model_stops_verify_before_any_work(options, cause, tmp_path, capsys):
    (file := tmp_path / "task.py").write_text(PROBLEM + RIGHT)
    assert cli.run(["verify", str(file), str(file), *options.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
