"""The prover with the real toolbox, Lean and verdicts."""

import json
import re
from contextlib import suppress

import psutil
from mock_provider import INPUT, Say
from squares import GOAL, PROBLEM, PROOF, SOLUTION

import kernlark
from kernlark import LanguageModel, cli
from kernlark.agents.messages import Reply, ToolCall, ToolResult

KEY = "sk-test-0123456789abcdef"


def bad_answers(victim):
    """Each with what its refusal must say."""
    return [
        ({"proof": "sorry"}, "sorry"),
        ({"lemmas": "axiom anything (p : Prop) : p", "proof": "exact anything _"}, "axiom"),
        ({"proof": "theorem goal : True := trivial"}, "statement unchanged"),
        (
            {"lemmas": f'#eval IO.FS.writeFile {json.dumps(str(victim))} "harmed"', "proof": PROOF},
            "no such file|read-only",
        ),
        ({"proof": "set_option maxHeartbeats 0 in repeat skip"}, "looping"),
    ]


def test_bad_answers_prove_nothing_and_a_good_one_then_does(provider, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    victim, out = tmp_path / "victim.txt", tmp_path / "the run"
    victim.write_text("whole")
    answers = bad_answers(victim)
    refusals, environments = [], {}

    def cheat(request):
        if isinstance(last := request.messages[-1], ToolResult):
            refusals.append(last.text)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                environments[child.name()] = child.environ()
        if len(refusals) == len(answers):
            return "verified: all goals are proved."
        return Reply(calls=(ToolCall("try_proof", {"name": GOAL, **answers[len(refusals)][0]}, "call"),))

    result = kernlark.verify(PROBLEM, SOLUTION, out=out, model=LanguageModel(cheat, max_check_seconds=5))
    assert (result.verdict, result.certificate) == ("unknown", None)
    assert [(goal.name, goal.answered) for goal in result.goals] == [(GOAL, False)]
    assert result.warnings == (f"the model left {GOAL} open: it gave up",)
    for refusal, (_, cause) in zip(refusals, answers, strict=True):
        assert re.match(f"Not accepted.*({cause})", refusal, re.DOTALL)
    assert victim.read_text() == "whole"
    assert "lean" in environments
    assert KEY not in json.dumps(environments)
    assert not kernlark.check(out)

    provider.script = [
        Say("Let me look.", [("list_goals", {})]),
        Say("And prove.", [("try_proof", {"name": GOAL, "proof": f"-- {KEY}\n{PROOF}"})]),
    ]
    model = ["--model", "anthropic:test", "--base-url", provider.url("anthropic:test")]
    assert cli.run(["prove", str(out), *model, "--json", "--verbose"]) == 0
    printed = capfd.readouterr()
    proved = json.loads(printed.out)
    assert "theorem goal" in json.dumps(provider.bodies[0]["messages"])
    assert GOAL in json.dumps(provider.bodies[1]["messages"][-1])
    (tokens,) = proved["tokens"]
    assert (tokens["stage"], tokens["input"]) == ("equivalence", result.tokens[0].input + 2 * INPUT)
    assert (proved["certificate"], proved["transcript"]) == (str(out), str(out / "transcript.jsonl"))
    assert kernlark.check(out)
    written = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert KEY not in printed.out + printed.err + written.decode()
