"""Write a manifest for `kernlark batch`: a seeded sample of the Triton solutions of `Alisehen/LLMKernel`."""

import argparse
import json
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from kernlark.capture import Source, capture_solution
from kernlark.capture.trace import TritonLaunch
from kernlark.deadline import Deadline
from kernlark.errors import InputError, UndecidedError

LEVELS = (1, 2)
SEED = 0


def passing(root: Path) -> list[tuple[Path, Path]]:
    """Each problem and solution that the collection's own test passed, in a seeded order."""
    pairs = set()
    for level in LEVELS:
        for file in root.glob(f"results/level{level}/*/evaluation/eval_*.json"):
            record = json.loads(file.read_text())
            if record.get("runnable") and "candidate_file" in record:
                solution = file.parents[1] / "code" / Path(record["candidate_file"]).name
                problem = root / "KernelBench" / f"level{level}" / Path(record["reference_file"]).name
                if solution.exists() and problem.exists():
                    pairs.add((problem, solution))
    ordered = sorted(pairs)
    random.Random(SEED).shuffle(ordered)
    return ordered


def launches_a_kernel(problem: Path, solution: Path) -> bool:
    """A solution that cannot be captured stays in the sample, where it counts as undecided."""
    try:
        trace = capture_solution(Source.read(problem), Source.read(solution), "sm_80", Deadline.after(300))
    except (InputError, UndecidedError):
        return True
    return any(isinstance(event, TritonLaunch) for event in trace.events)


def entries(root: Path) -> Iterator[dict[str, str]]:
    for problem, solution in passing(root):
        if launches_a_kernel(problem, solution):
            name = f"triton-l{problem.parent.name[-1]}-p{problem.name.split('_')[0]}-{solution.stem[-6:]}"
            yield {"id": name, "problem": str(problem), "solution": str(solution)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a checkout of Alisehen/LLMKernel")
    parser.add_argument("--sample", type=int, default=60)
    options = parser.parse_args()
    for entry in islice(entries(options.folder.resolve()), options.sample):
        print(json.dumps(entry), flush=True)


if __name__ == "__main__":
    main()
