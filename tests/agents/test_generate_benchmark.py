import json

import pytest
from mock_provider import Fail, Say
from row_sums import PROBLEM, RACY

from benchmarks import generate


@pytest.fixture
def arguments(tmp_path, provider):
    for level, names in generate.PROBLEMS.items():
        (folder := tmp_path / "KernelBench" / f"level{level}").mkdir(parents=True)
        for number, name in enumerate(names):
            (folder / f"{number}_{name}.py").write_text(PROBLEM)
    model = ["--model", "local:a", "--base-url", provider.url("local:a")]
    return [str(tmp_path), "--out", str(tmp_path / "out"), "--rounds", "1", *model]


def test_the_benchmark_stops_at_a_refusal_and_resumes(
    arguments, provider, verified_sources, tmp_path, capsys
):
    provider.script = [Say(RACY), Fail(401, "who are you"), *[Say(RACY)] * 16]
    assert generate.main(arguments) == 2
    assert generate.main(arguments) == 0
    assert len(verified_sources) == len(json.loads((tmp_path / "out" / "results.json").read_text())) == 17
    *_, last, first_level, second_level = capsys.readouterr().out.splitlines()
    assert last == "| 2/4_Matmul_Sigmoid_Sum | no | 1 | 100 | 60 | 7 | race, rounds |"
    assert first_level == "| level 1 | 0 of 12 | 12 | 1,200 | 720 | 84 |  |"
    assert second_level.startswith("| level 2 | 0 of 5 | 5 |")


def test_a_missing_problem_is_named_before_any_request(arguments, tmp_path, capsys):
    (tmp_path / "KernelBench" / "level2" / "4_Matmul_Sigmoid_Sum.py").unlink()
    with pytest.raises(SystemExit):
        generate.main(arguments)
    assert "no problem named Matmul_Sigmoid_Sum" in capsys.readouterr().err
