"""Most items here stop at once, with a syntax error or an unsupported import, so that no compiler runs."""

import json
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import kernlark
from kernlark import cli
from kernlark.batching import runner
from kernlark.batching.items import list_items
from kernlark.batching.journal import Journal

UNSUPPORTED = "import cupy\n"
ENDLESS = "while True:\n    pass\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"my cases/problem.py": UNSUPPORTED, "my cases/a.py": "", "my cases/b.py": ""})


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.setattr(runner, "install_tools", lambda: None)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def records(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_a_manifest_s_paths_are_relative_to_it():
    line = json.dumps({"id": 7, "problem": "../p q.py", "solution": "/s.py"})
    Path("my cases/list").write_bytes(f"\ufeff {line} \r\n\r\n".encode())
    (item,) = list_items(Path("my cases/list"), None, None).items
    assert (item.id, item.problem.resolve(), item.solution) == ("7", Path("p q.py").resolve(), Path("/s.py"))


def test_kernelbench_s_layout_pairs_by_level_and_number():
    names = ["bench/level1/7_A.py", "bench/level1/70_B.py", "bench/level2/7_C.py", "run/notes.py"]
    write(dict.fromkeys([*names, "run/level_1/problem_07.py", "run/level_2_problem_7_sample_0.py"], ""))
    listing = list_items(Path("run"), Path("bench"), None)
    assert [item.problem.name for item in listing.items] == ["7_C.py", "7_A.py"]
    assert listing.skipped == (Path("run/notes.py"),)
    assert list_items(Path("run/level_1"), Path("bench/level1"), None).items[0].problem.name == "7_A.py"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent"], "absent"),
        (["twice"], "2 items"),
        (["broken"], "broken:2"),
        (["empty"], "no solution"),
        (["twice", "--problems", "."], "--problems"),
        (["my cases", "--jobs", "0"], "jobs"),
        (["my cases", "--memory", "nan"], "memory"),
        (["my cases", "--timeout", "0"], "timeout"),
        (["my cases", "--arch", "ampere"], "ampere"),
        (["my cases", "--out", "."], "must be a file"),
        (["my cases", "--out", "once"], "left alone"),
        (["my cases", "--certificates", "once"], "cannot create"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(capsys, arguments, cause):
    entry = '{"id": "a", "problem": "p", "solution": "s"}'
    write({"once": entry, "twice": f"{entry}\n{entry}", "broken": f"{entry}\n[]", "empty": "\n"})
    assert cli.run(["batch", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and cause in line
    assert Path("once").read_text() == entry


def test_a_second_run_does_only_what_is_missing_or_changed(installed):
    def redone(**options):
        seen = []
        kernlark.batch("my cases", "out.jsonl", progress=lambda _, __, record: seen.append(record), **options)
        assert sorted(record["id"] for record in records()) == ["a", "b"]
        return sorted(record.id for record in seen[1:])

    assert redone(jobs=1) == ["a", "b"]
    assert redone(jobs=2, arch="sm_80", timeout=300) == []
    whole = Path("out.jsonl").read_bytes()
    Path("out.jsonl").write_bytes(whole[:-1])
    assert redone() == []
    Path("out.jsonl").write_bytes(whole[:-20])
    assert redone() == ["b"]
    write({"my cases/a.py": "changed = True\n"})
    assert redone() == ["a"]
    assert redone(arch="sm_90") == ["a", "b"]
    assert redone(arch="sm_90", retry=True) == ["a", "b"]


def test_two_batches_cannot_share_an_output(capsys):
    with closing(Journal(Path("out.jsonl"))):
        assert cli.run(["batch", "my cases", "--out", "out.jsonl"]) == 2
    assert "another batch" in capsys.readouterr().err


def test_a_cap_gives_unknown_and_the_batch_goes_on(installed):
    write({"slow/problem.py": ENDLESS, "slow/a.py": ""})
    summary = kernlark.batch(".", "out.jsonl", memory=0.1, jobs=1)
    assert [record.fields["findings"][0]["kind"] for record in summary.records] == [
        "unsupported",
        "unsupported",
        "memory",
    ]
    assert summary.records[-1].fields["peak_memory"] > 0.1 * 2**30
    (record,) = kernlark.batch("slow", "out.jsonl", timeout=1).records
    assert (record.verdict, record.fields["findings"][0]["kind"]) == ("unknown", "timeout")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_batch(stop):
    write({"slow/problem.py": ENDLESS, "slow/a.py": ""})
    # A shell's background job ignores SIGINT, and so would its children.
    with subprocess.Popen(
        [sys.executable, "-m", "kernlark", "batch", ".", "--jobs", "1"],
        stderr=-1,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as batch:
        try:
            next(line for line in batch.stderr if b"2/3" in line)
            while len(family := psutil.Process(batch.pid).children(recursive=True)) < 6:
                assert batch.poll() is None
                time.sleep(0.05)
        finally:
            batch.send_signal(stop)
    assert batch.returncode == (130 if stop == signal.SIGINT else -stop)
    _, alive = psutil.wait_procs(family, timeout=0 if stop == signal.SIGINT else 10)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert len(records(runner.DEFAULT_OUT)) == 2


def test_a_real_solution_is_verified_with_its_certificate(capsys):
    cases = Path(__file__).parents[1] / "end_to_end" / "cases" / "relu"
    entries = [
        {"id": "../relu", "problem": str(cases / "problem.py"), "solution": str(cases / "elementwise_b.py")},
        {"problem": "my cases/problem.py", "solution": "my cases/a.py"},
    ]
    write({"list": "\n".join(map(json.dumps, entries))})
    assert cli.run(["batch", "list", "--out", "out.jsonl", "--certificates", "proofs"]) == 3
    printed = capsys.readouterr()
    assert "verified      1 of 2" in printed.out and "1  unsupported in capture: cupy" in printed.out
    assert "2/2" in printed.err
    (record,) = [record for record in records() if record["verdict"] == "verified"]
    assert Path(record["certificate"]).parent == Path("proofs").absolute()
    assert record["cpu_seconds"] > 1 and record["peak_memory"] > 2**27 and record["kernels"]
    assert cli.run(["batch", "list", "--out", "out.jsonl", "--certificates", "proofs", "--json"]) == 3
    assert json.loads(capsys.readouterr().out)["resumed"] == 2
