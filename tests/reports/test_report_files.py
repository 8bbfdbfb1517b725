"""`--html` in a real browser, and `--sarif`."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from benchmarks.endurance.solutions import PROBLEM
from kernlark import cli
from kernlark.batching import Record, Summary
from kernlark.batching.html import summary_page
from kernlark.report.files import Files
from kernlark.report.html import result_page
from kernlark.report.result import Finding, Kernel, Result, Segment, SourceLine, Stage, Tensor, Verdict
from kernlark.report.sarif import sarif_log

MARKUP = "</script></title><img src=x onerror=\"document.title='run'\">{{ 6 * 7 }}"
KERNEL = """\
__global__ void twice(float* y, const float* x) {
    __shared__ float tile[16];
    for (int start = 0; start < 64; start += 16) {
        tile[threadIdx.x] = x[start + threadIdx.x];
        __syncthreads();
        y[start + 15 - threadIdx.x] = 2 * tile[15 - threadIdx.x];
        __syncthreads();  // again
    }
}
"""
SOLUTION = """\
import kernlark, torch

class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = torch.empty_like(x)
        kernlark.load("my kernels/twice.cu").twice[1, 16](y, x)
        return y
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my kernels").mkdir()
    Path("problem.py").write_text(PROBLEM)
    Path("solution.py").write_text(SOLUTION)


def verify(kernel):
    Path("my kernels/twice.cu").write_text(kernel)
    reports = ["--html", "page.html", "--sarif", "log.sarif"]
    code = cli.run(["verify", "problem.py", "solution.py", "--unrolling", "rolled", *reports])
    return code, json.loads(Path("log.sarif").read_text())["runs"][0]["results"]


def show(browser, text=None):
    if text:
        Path("page.html").write_text(text, encoding="utf-8")
    browser.get(Path("page.html").absolute().as_uri())
    assert browser.get_log("browser") == []  # a load that the page's policy stops would be logged


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    return [element.text for element in find(browser, selector)]


def test_a_proof_s_page_has_the_theorem_and_the_segments_beside_their_lines(browser):
    assert verify(KERNEL) == (0, [])
    show(browser)
    assert texts(browser, "header .verdict") == ["verified"]
    assert {"The theorem", "Premises", "Departures from what ships"} <= set(texts(browser, "h2"))
    assert "allocations are distinct and aligned" in texts(browser, "li")
    beside = [texts(line, ".tag") for line in find(find(browser, ".listing")[0], ".line")]
    barrier = ["barrier of the block"]
    assert beside[2:7] == [
        ["loop of 4 turns"],
        ["reads x", "writes shared tile"],
        barrier,
        ["reads shared tile", "writes output"],
        barrier,
    ]


def test_a_race_is_drawn_and_placed_for_review(browser):
    code, (entry,) = verify(KERNEL.replace("__syncthreads();  // again", ""))
    assert (code, entry["ruleId"], entry["level"]) == (1, "race", "error")
    places = [place["physicalLocation"] for place in entry["locations"] + entry["relatedLocations"]]
    assert [place["region"]["startLine"] for place in places] == [6, 4]
    assert {place["artifactLocation"]["uri"] for place in places} == {"my%20kernels/twice.cu"}

    show(browser)
    assert texts(browser, ".race .arrow") == ["read", "write"]
    assert texts(browser, ".race .fence")[0] == "barrier 1 of the block"
    assert texts(browser, ".marked .number") == ["4", "6"]
    above, left, cell, right, below = (part.rect for part in find(browser, ".fence, .racer, .cell"))
    assert left["x"] < cell["x"] < right["x"] and above["y"] < cell["y"] < below["y"]


def hostile():
    line = SourceLine("solution.py", 1, MARKUP, MARKUP)
    access = {"kind": "write", "thread": MARKUP, "block": MARKUP, "barriers": 0}
    finding = Finding(MARKUP, f"{MARKUP}\n[a](b)", (line, line), {"cell": MARKUP, "accesses": [access] * 2})
    return Result(
        Verdict.REFUTED,
        findings=(finding,),
        stages=(Stage(MARKUP, "failed", MARKUP, 0),),
        premises=(MARKUP,),
        departures=(MARKUP,),
        warnings=(MARKUP,),
        kernels=(Kernel(MARKUP, (1, 1, 1), (1, 1, 1)),),
        inputs=(Tensor(MARKUP, "float32", (1,)),),
        segments=(Segment(MARKUP, f'"{MARKUP}', MARKUP, "solution.py", 1, 1, 0),),
    )


def test_a_user_s_text_stays_text(browser):
    Path("solution.py").write_bytes(f"\ufeff{MARKUP}\r\n# \u202eturned\r\n".encode())
    files = Files(Path("absent.py"), Path("solution.py"))
    several = replace(hostile(), shapes=(hostile(), Result(Verdict.VERIFIED, sizes={"N": MARKUP})))
    show(browser, result_page(several, files))
    assert texts(browser, "header .verdict") == ["refuted", "verified"]
    assert texts(browser, "h1")[0] == texts(browser, ".cell")[0] == MARKUP
    assert texts(browser, ".line code")[:2] == [MARKUP, "# \\u202eturned"]
    assert find(browser, "img, script") == [] and browser.title.startswith("refuted")
    assert "[a](b)" not in sarif_log([(hostile(), files)])


def test_a_batch_s_page_sorts_and_filters(browser):
    def record(id, result, seconds):
        costs = {"seconds": seconds, "cpu_seconds": 1, "peak_memory": 1}
        return Record(json.loads(json.dumps(asdict(result))) | costs | {"id": id, "solution": MARKUP})

    def ids():
        return [id for id in texts(browser, "#items > tbody > tr > :first-child") if id]

    right = Result(Verdict.VERIFIED)
    records = (record("item 10", right, 9.5), record(MARKUP, hostile(), 100), record("item 9", right, 9.2))
    show(browser, summary_page(Summary(records, 0, (), Path("out.jsonl"))))
    assert texts(browser, "h1") == ["2 of 3 verified"] and find(browser, "img") == []
    buttons = {button.text: button for button in find(browser, "th button")}
    buttons["seconds"].click()
    assert ids() == ["item 9", "item 10", MARKUP]
    buttons["seconds"].click()
    assert ids() == [MARKUP, "item 10", "item 9"]
    buttons["item"].click()
    assert ids() == [MARKUP, "item 9", "item 10"]
    find(browser, "#filter")[0].send_keys("Verified 10")
    assert ids() == ["item 10"] and texts(browser, "#shown") == ["1 of 3"]


def test_a_batch_writes_both_reports():
    Path("solution.py").write_text("\nimport cupy\n")
    assert cli.run(["batch", ".", "--html", "page.html", "--sarif", "log.sarif"]) == 3
    (entry,) = json.loads(Path("log.sarif").read_text())["runs"][0]["results"]
    assert (entry["level"], entry["locations"][0]["physicalLocation"]["region"]) == (
        "warning",
        {"startLine": 2},
    )
    assert "cupy is not supported" in Path("page.html").read_text()


@pytest.mark.parametrize("place", ["solution.py", "absent/page.html", "my kernels"])
def test_a_report_needs_a_place_of_its_own(place, capsys):
    assert cli.run(["verify", "problem.py", "solution.py", "--html", place]) == 2
    assert place in capsys.readouterr().err and Path("solution.py").read_text() == SOLUTION


def test_only_code_within_the_solution_s_folder_is_shown():
    Path("my kernels/.env").touch()
    Path("my kernels/secret.cu").symlink_to("../problem.py")
    assert Files(None, Path("my kernels/solution.py")).find(["secret.cu", ".env"]) == {}
