"""Time `kernlark verify` on a sample, beside the compiler that a test needs and beside `sentryward`.

Each measurement is appended to the records as it is made, and a second run makes only those that are missing.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from benchmarks.speed import tasks
from benchmarks.speed.baseline import compile_cost
from benchmarks.speed.meter import measure
from benchmarks.speed.peer import peer_cost
from benchmarks.speed.summary import summary
from kernlark.batching.runner import install_tools

Record = dict[str, Any]
Trial = tuple[str, str, Callable[[], Record]]

_PARTS = ("corpus", "compile", "sizes", "peer", "repeat")
_TASKS = {"vector add": tasks.vector_add, "matmul": tasks.matmul, "stencil": tasks.stencil}
_PEER_SIZES = {"vector add": (1 << 12, 1 << 16), "matmul": (32, 64, 128)}
# Each has two sizes that are ten times apart, in cells or in instructions.
_OWN_SIZES = {
    "vector add": (*_PEER_SIZES["vector add"], 1 << 20, 10 << 20),
    "matmul": (*_PEER_SIZES["matmul"], 1296, 4096),
    "stencil": (8, 123),
}
# One baseline for this many solutions, in among them, so that both meet the same load.
_SOLUTIONS_PER_COMPILE = 34


def verify(problem: str | Path, solution: str | Path, cap: float, cache: str = "off") -> Record:
    os.environ["KERNLARK_CACHE"] = cache
    command = [sys.executable, "-m", "kernlark", "verify", str(problem), str(solution), "--json"]
    cost, _, output = measure([*command, "--no-suggest", "--timeout", "3600"], cap)
    result = json.loads(output) if output and cost.finished else {"verdict": "stopped", "stages": []}
    stages = {stage["name"]: stage["seconds"] for stage in result["stages"]}
    size = next((stage["summary"] for stage in result["stages"] if stage["name"] == "translation"), "")
    known = {"verdict": result["verdict"], "cached": result.get("cached", False)}
    return asdict(cost) | known | {"stages": stages, "size": size}


def _own(task: tasks.Task, cap: float) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        return verify(*task.write(Path(folder)), cap)


def _repeat(task: tasks.Task, cap: float) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        files, cache = task.write(Path(folder)), f"{folder}/cache"
        verify(*files, cap, cache)
        return verify(*files, cap, cache)


def _peer(environment: Path, task: tasks.Task, cap: float) -> Record:
    cost, verdict = peer_cost(environment, task, cap)
    return asdict(cost) | {"verdict": verdict}


def _compile(item: Record) -> Record:
    cost = compile_cost(Path(item["problem"]), Path(item["solution"]))
    return asdict(cost) | {"verdict": "compiled"} if cost else {"verdict": "failed"}


def _trials(options: argparse.Namespace) -> Iterator[Trial]:
    items = [json.loads(line) for line in options.manifest.read_text().splitlines()]
    # The manifest has one level and then the other. They take turns, so a run cut short is still balanced.
    half = len(items) // 2
    for number, item in enumerate(filter(None, chain(*zip_longest(items[:half], items[half:])))):
        yield "corpus", item["id"], partial(verify, item["problem"], item["solution"], options.cap)
        if number % _SOLUTIONS_PER_COMPILE == _SOLUTIONS_PER_COMPILE // 2:
            yield "compile", item["id"], partial(_compile, item)
    for name, sizes in _OWN_SIZES.items():
        for size in sizes:
            yield "sizes", f"{name} {size}", partial(_own, _TASKS[name](size), options.cap)
    yield "repeat", "matmul 4096", partial(_repeat, tasks.matmul(4096), options.cap)
    for name, sizes in _PEER_SIZES.items() if options.peer else ():
        for size in sizes:
            yield "peer", f"{name} {size}", partial(_peer, options.peer, _TASKS[name](size), options.cap)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("manifest", type=Path, help="from benchmarks/corpus.py")
    parser.add_argument("records", type=Path, help="a JSON line for each measurement")
    parser.add_argument("--peer", type=Path, metavar="VENV", help="has sentryward[reference] installed")
    parser.add_argument("--parts", nargs="*", choices=_PARTS, default=_PARTS, help="none: only summarise")
    parser.add_argument("--cap", type=float, default=200, help="CPU seconds for one measurement")
    options = parser.parse_args()

    def records() -> list[Record]:
        lines = options.records.read_text().splitlines() if options.records.exists() else []
        return [json.loads(line) for line in lines]

    install_tools()
    done = {(record["part"], record["id"]) for record in records()}
    for part, name, trial in _trials(options):
        if part in options.parts and (part, name) not in done:
            record = {"part": part, "id": name} | trial()
            with options.records.open("a") as file:
                print(json.dumps(record), file=file)
            print(part, name, record["verdict"], record.get("cpu", ""), file=sys.stderr)
    print("\n".join(summary(records())))


if __name__ == "__main__":
    main()
