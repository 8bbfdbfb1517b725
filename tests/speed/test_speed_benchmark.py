import subprocess
import sys
from pathlib import Path

from benchmarks.speed.summary import summary

# In a process of its own, since the meter waits for every child.
METERED = """
import sys
from benchmarks.speed.meter import measure
orphan = "import os, time\\nif os.fork(): os._exit(7)\\nwhile time.process_time() < {}: pass"
for work, cap in ((0.3, 60), (600, 0.3)):
    cost, code, _ = measure([sys.executable, "-c", orphan.format(work)], cap)
    print(code, cost.cpu >= 0.25, cost.finished)
"""


def test_the_meter_counts_and_caps_a_process_that_outlives_its_parent():
    output = subprocess.check_output(
        [sys.executable, "-c", METERED], cwd=Path(__file__).parents[2], text=True
    )
    assert output.splitlines() == ["7 True True", "7 True False"]


def test_the_summary_divides_each_verdict_s_percentiles_by_the_compile():
    def record(part, verdict, cpu):
        costs = {"cpu": cpu, "wall": 2 * cpu, "peak": 1e9, "load": 1, "stages": {"capture": 1}}
        return {"part": part, "id": "", "verdict": verdict} | costs

    records = [record("corpus", "verified", cpu) for cpu in range(1, 11)]
    records += [record("corpus", "refuted", 4), record("corpus", "unknown", 99)]
    records += [record("compile", "compiled", 100), {"part": "compile", "id": "", "verdict": "failed"}]
    lines = list(summary(records))
    assert lines[0].startswith("12 solutions: 10 verified, 1 refuted, 1 unknown.")
    assert "| median of 10 verified | 5.5 s | 0.055 | 11.0 s | 0.055 |" in lines
    assert "| 90th percentile of 10 verified | 9.0 s | 0.090 | 18.0 s | 0.090 |" in lines
    assert "| median of 1 refuted | 4.0 s | 0.040 | 8.0 s | 0.040 |" in lines
