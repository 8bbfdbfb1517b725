import json
import subprocess
import sys

import pytest

import kernlark
from kernlark import cli, subject
from kernlark.errors import Location, OpenObligationError
from kernlark.report.result import Finding, Kernel, Result, SourceLine, Stage, Tensor, Verdict
from kernlark.report.text import render


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.py").write_text("first = 1\n")
    (tmp_path / "s.py").write_text("first = 1\n    second = 2\n")


def run_json(capsys, *arguments):
    code = cli.run([*arguments, "--json"])
    return code, json.loads(capsys.readouterr().out)


def stop_with(monkeypatch, error):
    def capture(request, run):
        run.sources = (request.problem, request.solution)
        run.start("segments")
        run.start("safety")
        raise error

    monkeypatch.setattr(subject, "captures", capture)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "COMMAND"),
        ("verify p.py", "solution"),
        ("verify p.py s.py --arith fuzzy", "fuzzy"),
        ("verify p.py s.py --arch ampere", "ampere"),
        ("verify p.py s.py --timeout 0", "timeout"),
        ("verify p.py s.py --timeout nan", "timeout"),
        ("verify p.py absent.py", "absent.py"),
        ("verify p.py .", "directory"),
        ("verify p.py s.py --out .", "left alone"),
        ("verify p.py s.py --out p.py", "p.py"),
        ("verify p.py s.py --mode test", "test"),
        ("verify p.py s.py --accept gelu", "gelu-tanh"),
        ("verify p.py s.py --accept gelu-tanh=1", "no value"),
        ("verify p.py s.py --accept gelu-tanh --accept gelu-erf", "at most one"),
        ("verify p.py s.py --accept epsilon-root=0.5", "0.001"),
        ("verify p.py s.py --accept mask", "VALUE"),
        ("verify p.py s.py --assume x", "x>=0"),
        ("verify p.py s.py --assume 0<x>1", "x>=0"),
        ("verify p.py s.py --set first", "N=64"),
        ("verify p.py s.py --set first=many", "N=64"),
        ("verify p.py s.py --set first='a'", "numbers"),
        ("verify p.py s.py --set second=1", "are first"),
        ("verify p.py s.py --set first=1,2 --out p.py", "left alone"),
        ("verify p.py s.py --inputs absent.py", "absent.py"),
        ("check absent", "absent"),
        ("check . p.py", "both"),
    ],
)
def test_bad_input_is_one_line_and_exit_code_2(capsys, arguments, cause):
    assert cli.run(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and cause in line
    code, result = run_json(capsys, *arguments.split())
    assert (code, result["verdict"]) == (2, "error")
    assert result.keys() >= {"findings", "stages", "premises", "departures", "kernels", "seconds"}


def test_float32_takes_no_approximation(capsys):
    code, result = run_json(capsys, "verify", "p.py", "s.py", "--arith", "float32", "--accept", "gelu-tanh")
    assert (code, result["verdict"], result["findings"][0]["kind"]) == (3, "unknown", "unsupported")


def test_a_finding_quotes_its_line_and_names_its_stage(capsys, monkeypatch):
    stop_with(monkeypatch, OpenObligationError("may be out of bounds", Location("s.py", 2)))
    code, result = run_json(capsys, "verify", "p.py", "s.py")
    assert code == 3
    assert result["findings"][0]["locations"] == [
        {"file": "s.py", "line": 2, "text": "second = 2", "note": ""}
    ]
    assert [stage["status"] for stage in result["stages"]] == ["ok", "failed"]


def test_an_internal_error_is_unknown(capsys, monkeypatch):
    stop_with(monkeypatch, KeyError("oops"))
    code, result = run_json(capsys, "verify", "p.py", "s.py")
    assert (code, result["findings"][0]["kind"]) == (3, "internal")


def test_the_api_reports_progress_and_only_verified_is_true(monkeypatch):
    stop_with(monkeypatch, OpenObligationError("open", Location("solution.py", 1)))
    stages = []
    result = kernlark.verify("a = 1\n", "\ufeffb = 2\r\n", progress=stages.append)
    assert stages == ["segments", "safety"]
    assert result.findings[0].locations[0].text == "b = 2"
    assert not result and Result(Verdict.VERIFIED)


def test_start_up_loads_neither_torch_nor_the_prover():
    script = "import sys, kernlark.cli; print({'torch', 'kernlark.prove'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_doctor_explains_a_lean_that_does_not_fit(capsys, monkeypatch):
    monkeypatch.setenv("KERNLARK_LEAN", "p.py")
    assert cli.run(["doctor"]) == 2
    assert "KERNLARK_LEAN is p.py" in capsys.readouterr().out


def test_a_verified_report():
    result = Result(
        Verdict.VERIFIED,
        stages=(Stage("safety", "ok", "no race", 1.0),),
        kernels=(Kernel("scale", (4, 1, 1), (32, 1, 1)),),
        inputs=(Tensor("x", "float32", (8, 16)),),
        certificate="my out",
    )
    assert render(result).splitlines()[2:] == [
        "  shapes       x f32[8, 16]",
        "  kernels      scale, grid (4, 1, 1), block (32, 1, 1)",
        "  safety       ok   no race",
        "  premises     none",
        "  departures   none",
        "  certificate  my out   (replay with: kernlark check 'my out')",
    ]


def test_a_refuted_report_aligns_its_lines_and_drops_control_characters():
    lines = (
        SourceLine("s.py", 24, "sum += a[k];", "read"),
        SourceLine("s.py", 9, "a[x] = 0;\x1b", "written"),
    )
    result = Result(Verdict.REFUTED, (Finding("race", "data race\nNo barrier separates them.", lines),))
    assert render(result).splitlines() == [
        "refuted: data race",
        "",
        "  s.py:24   sum += a[k];  read",
        "  s.py:9    a[x] = 0;     written",
        "",
        "  No barrier separates them.",
    ]
