"""Write a manifest for `kernlark batch` from two public collections of KernelBench solutions."""

import argparse
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LEVELS = (1, 2)
PROBLEMS_IN_A_LEVEL = 100
SEED = 0


@dataclass(frozen=True)
class Entry:
    id: str
    level: int
    number: int
    problem: Path
    solution: Path
    passes: bool


def primary(root: Path) -> Iterator[Entry]:
    """The solutions of `yenhao-huang/KernelBench` that pass, or that run and give other values."""
    for run, level, number, solution, outcome in _primary_outcomes(root / "runs"):
        mismatches = "max_difference" in outcome.get("metadata", {})
        if (outcome.get("correctness") or mismatches) and solution.exists():
            problem = next((root / "KernelBench" / f"level{level}").glob(f"{number}_*.py"))
            name = f"{run.name}-l{level}-p{number}"
            yield Entry(name, level, number, problem, solution, bool(outcome.get("correctness")))


def _primary_outcomes(runs: Path) -> Iterator[tuple[Path, int, int, Path, dict[str, Any]]]:
    for level in LEVELS:
        for file in sorted(runs.glob(f"ralph_*/per_problem/level_{level}/problem_*.json")):
            run, record = file.parents[2], json.loads(file.read_text())
            solution = run / "generated_kernels" / f"level_{level}" / f"{file.stem}.py"
            yield run, level, record["problem_id"], solution, record.get("eval_result") or {}
        for run in sorted(runs.glob(f"openrouter_*_leaderboard_l{level}")):
            for number, samples in json.loads((run / "eval_results.json").read_text()).items():
                solution = run / f"level_{level}_problem_{number}_sample_0_kernel.py"
                yield run, level, int(number), solution, samples[0]


def leaderboard(root: Path) -> Iterator[Entry]:
    """The solutions of `ScalingIntelligence/KernelBenchLeaderboard`, all of which pass."""
    assets = root / "docs" / "assets"
    for title, solutions in json.loads((assets / "data.json").read_text()).items():
        level, number = map(int, re.findall(r"\d+", title)[:2])
        problem = assets / "problems" / f"l{level}_p{number}.py"
        for file in dict.fromkeys(solution["file"] for solution in solutions if level in LEVELS):
            name = f"leaderboard-l{level}-p{number}-{file[:8]}"
            yield Entry(name, level, number, problem, assets / "solutions" / f"{file}.py", True)


def held_out(level: int) -> set[int]:
    """Half of a level's problem numbers. Both collections share the draw."""
    numbers = range(1, PROBLEMS_IN_A_LEVEL + 1)
    return set(random.Random(f"{SEED} {level}").sample(numbers, PROBLEMS_IN_A_LEVEL // 2))


def part_of(entry: Entry) -> str:
    if not entry.passes:
        return "mismatching"
    return "held-out" if entry.number in held_out(entry.level) else "tuning"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("primary", type=Path, help="a checkout of yenhao-huang/KernelBench")
    parser.add_argument("leaderboard", type=Path, help="one of ScalingIntelligence/KernelBenchLeaderboard")
    parser.add_argument("part", choices=["tuning", "held-out", "mismatching"])
    parser.add_argument("--sample", type=int, help="draw this many from each level")
    options = parser.parse_args()

    entries = [*primary(options.primary.resolve()), *leaderboard(options.leaderboard.resolve())]
    for level in LEVELS:
        chosen = [entry for entry in entries if entry.level == level and part_of(entry) == options.part]
        random.Random(SEED).shuffle(chosen)
        for entry in chosen[: options.sample]:
            print(
                json.dumps({"id": entry.id, "problem": str(entry.problem), "solution": str(entry.solution)})
            )


if __name__ == "__main__":
    main()
