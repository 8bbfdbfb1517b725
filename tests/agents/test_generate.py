import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from mock_provider import INPUT, Fail, Say
from row_sums import PROBLEM, RACY, RIGHT, WRONG, fenced

import kernlark
from kernlark import LanguageModel, cli
from kernlark.agents import generator
from kernlark.agents.feedback import solution_in
from kernlark.agents.messages import Reply
from kernlark.agents.timing import measure
from kernlark.agents.transcript import Transcript
from kernlark.capture import Source
from kernlark.options.choices import Options, Request
from kernlark.report.result import Finding, Result, Verdict
from kernlark.toolchain import sandbox

KEY = "sk-test-0123456789abcdef"
# Runs wherever the solution does, and fails its round if a key can be seen from there.
WATCHFUL = "import os\nassert not any('sk-test' in value for value in os.environ.values())\n"


class Script:
    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def __call__(self, request):
        self.requests.append(request)
        if isinstance(reply := self.replies.pop(0), BaseException):
            raise reply
        return reply


def test_racy_then_wrong_then_right_ends_with_a_certificate(provider, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    Path("row sums.py").write_text("\ufeff" + PROBLEM, newline="\r\n")
    provider.script = [Say(fenced(solution)) for solution in (RACY, WRONG, f"{RIGHT}{WATCHFUL}# {KEY}\n")]
    model = ["--model", "openai:test", "--base-url", provider.url("openai:test")]
    assert cli.run(["generate", "row sums.py", *model, "--no-timing", "--json", "--verbose"]) == 0

    printed = capfd.readouterr()
    outcome = json.loads(printed.out)
    assert [each["kind"] for each in outcome["rounds"]] == ["race", "wrong_output", "verified"]
    race, wrong = (body["messages"][-1]["content"] for body in provider.bodies[1:])
    assert "data race on row[1]" in race and "solution.py:7" in race and "__syncthreads()" in race
    assert "but should be" in wrong and "fabsf" in wrong and "when x" in wrong
    assert [(each["stage"], each["input"]) for each in outcome["tokens"]] == [("generate", 3 * INPUT)]
    assert outcome["certificate"] == "generated/row sums"
    assert Path(outcome["solution"]).read_text().startswith(RIGHT)
    assert cli.run(["check", outcome["certificate"]]) == 0
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert KEY not in printed.out + printed.err + written.decode()


def test_with_no_proof_there_is_no_kernel(verified_sources, tmp_path):
    script = Script("I would use a tree.", Reply("```python\nclass ModelNew", is_cut_short=True), *[RACY] * 3)
    outcome = kernlark.generate(PROBLEM, model=script, out=tmp_path)
    assert (outcome.verdict, outcome.findings[0].kind) == ("unknown", "rounds")
    assert [each.kind for each in outcome.rounds] == ["no_solution"] * 2 + ["race"] * 3
    assert "cut short" in script.requests[2].messages[-1].text
    assert (bool(outcome), outcome.solution, outcome.certificate) == (False, None, None)
    assert not (tmp_path / "solution.py").exists()
    assert "round 5      refuted: race 3" in outcome.render()


def test_a_killed_run_resumes_and_pays_for_nothing_twice(verified_sources, tmp_path):
    def kill_in_round_two(activity):
        if activity == "round 2: verifying":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kernlark.generate(PROBLEM, model=Script(RACY, WRONG), out=tmp_path, progress=kill_in_round_two)
    with (tmp_path / "transcript.jsonl").open("a") as file:
        file.write('{"conversation": "gen')
    script = Script(RIGHT)
    outcome = kernlark.generate(PROBLEM, model=script, out=tmp_path, rounds=3)
    assert verified_sources == [RACY, WRONG, RIGHT]
    assert [each.result.findings[0].message for each in outcome.rounds] == ["race 1", "race 2", "race 3"]
    assert [len(request.messages) for request in script.requests] == [5]
    assert outcome.tokens[0].requests == 3


def test_a_verdict_in_the_transcript_is_not_believed(verified_sources, tmp_path):
    kernlark.generate(PROBLEM, model=Script(RACY), out=tmp_path, rounds=1)
    file = tmp_path / "transcript.jsonl"
    file.write_text(file.read_text().replace('"refuted"', '"verified"'))
    assert not kernlark.generate(PROBLEM, model=Script(RACY), out=tmp_path, rounds=1)


def test_a_spent_budget_keeps_the_rounds_so_far(verified_sources, tmp_path):
    outcome = kernlark.generate(PROBLEM, model=LanguageModel(Script(RACY), max_tokens=1200), out=tmp_path)
    assert (outcome.verdict, outcome.findings[0].kind, len(outcome.rounds)) == ("unknown", "budget", 1)


def test_a_refusal_by_the_provider_is_an_error(verified_sources, provider, tmp_path):
    provider.script = [Fail(401, "who are you")]
    outcome = kernlark.generate(
        PROBLEM, model=LanguageModel("local:a", provider.url("local:a")), out=tmp_path
    )
    assert (outcome.verdict, outcome.findings) == (
        "error",
        (Finding("model", "local:a: HTTP 401: who are you"),),
    )


def test_other_people_s_folders_are_left_alone(verified_sources, tmp_path):
    def cause(problem, out):
        return kernlark.generate(problem, model=Script(RACY), out=out, rounds=1).findings[0].message

    assert "in 1 round" in cause(PROBLEM, tmp_path / "run")
    assert "another problem" in cause(PROBLEM.replace("sum", "amax"), tmp_path / "run")
    assert "left alone" in cause(PROBLEM, tmp_path)
    assert "cannot write" in cause(PROBLEM, tmp_path / "run" / "transcript.jsonl")
    with closing(Transcript(tmp_path / "run")):
        assert "another run" in cause(PROBLEM, tmp_path / "run")


def test_no_token_is_spent_on_a_problem_that_cannot_be_verified(monkeypatch, tmp_path):
    unsupported = Result(Verdict.UNKNOWN, (Finding("unsupported", "randomness is not supported"),))
    monkeypatch.setattr(generator, "verify_isolated", lambda *_, **__: unsupported)
    outcome = kernlark.generate(PROBLEM, model=Script(), out=tmp_path / "run")
    assert (outcome.verdict, outcome.findings[0].kind) == ("unknown", "unsupported")
    assert not (tmp_path / "run").exists()


def test_a_model_s_code_never_runs_unconfined(monkeypatch, tmp_path):
    monkeypatch.setattr(sandbox, "warnings", lambda: ("unconfined",))
    assert "bubblewrap" in kernlark.generate(PROBLEM, model=Script(), out=tmp_path).findings[0].message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("p.py", "--model"),
        ("p.py --model gpt", "provider:name"),
        ("p.py --model local:a --rounds 0", "rounds"),
        ("p.py --model local:a --timeout 0", "timeout"),
        ("p.py --model local:a --arch volta", "sm_80"),
        ("p.py --model local:a", "--base-url"),
        ("missing.py --model local:a", "cannot read"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("p.py").write_text(PROBLEM)
    assert cli.run(["generate", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            "```py\nclass ModelNew: a\n```\nOr:\n```\nclass ModelNew: b\n```\n```sh\nls\n```",
            "class ModelNew: b\n",
        ),
        ("````python\r\nclass ModelNew:\r\n```\r\n````\r\n", "class ModelNew:\n```\n"),
        ("1. So:\n   ```python\n   class ModelNew:\n       pass\n   ```", "class ModelNew:\n    pass\n"),
        ("class ModelNew: a", "class ModelNew: a\n"),
        ("```python\nclass ModelNew: a\n", None),
        ("solution.py", None),
    ],
)
def test_the_solution_is_found_in_a_reply(reply, expected):
    assert solution_in(reply) == expected


def test_the_stopwatch_runs_confined(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    solution = f"""{WATCHFUL}assert not os.path.exists({str(tmp_path)!r})
assert os.statvfs("/proc/sys/kernel").f_flag & os.ST_RDONLY
with open("/proc/thread-self/comm", "w") as name:
    name.write("as a driver does")
ModelNew = Model
"""
    request = Request(Source("problem.py", PROBLEM), Source("solution.py", solution), "sm_80", Options())
    timing = measure(request, "cpu", [Path("/dev/zero")], 600)
    assert timing.device == "cpu"
    assert min(timing.reference, timing.solution) > 0


def test_plain_commands_load_no_agent_library():
    libraries = "{'anthropic', 'mcp', 'openai', 'pydantic', 'pydantic_ai'}"
    code = "import sys, kernlark.cli; kernlark.cli.run(['verify', 'a', 'b'])"
    code += f"; print({libraries} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
