"""Run `kernlark generate` on 12 level-1 and 5 level-2 KernelBench problems. Run it again to resume."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from kernlark import generate
from kernlark.agents.generation import Generation
from kernlark.cli.agents import add_generation_options, generation_keywords
from kernlark.errors import InputError
from kernlark.options.decoys import KERNEL_WORK

# By name, since KernelBench has reused its numbers. Each is of another family of operators.
PROBLEMS = {
    1: (
        "Standard_matrix_multiplication_",
        "GELU_",
        "Softmax",
        "LayerNorm",
        "Max_Pooling_2D",
        "Sum_reduction_over_a_dimension",
        "Argmax_over_a_dimension",
        "conv_standard_2D__square_input__square_kernel",
        "conv_transposed_1D",
        "cumsum",
        "MSELoss",
        "ScaledDotProductAttention",
    ),
    2: (
        "Conv2D_ReLU_BiasAdd",
        "ConvTranspose2d_Subtract_Tanh",
        "Conv3d_Min_Softmax",
        "Gemm_GroupNorm_Hardtanh",
        "Matmul_Sigmoid_Sum",
    ),
}


def find_problems(root: Path) -> list[tuple[int, Path]]:
    """`root` is a checkout of KernelBench, or its folder of levels."""
    levels = root / "KernelBench" if (root / "KernelBench" / "level1").is_dir() else root
    found = []
    for level, names in PROBLEMS.items():
        folder = levels / f"level{level}"
        files = {file.stem.partition("_")[2]: file for file in sorted(folder.glob("[0-9]*_*.py"))}
        if missing := [name for name in names if name not in files]:
            raise InputError(f"{folder} has no problem named {missing[0]}")
        found += [(level, files[name]) for name in names]
    return found


def table(outcomes: Sequence[tuple[int, Path, Generation]]) -> str:
    rows = [["problem", "certificate", "rounds", "tokens in", "cached", "out", "findings"], ["---"] * 7]
    for level, problem, outcome in outcomes:
        kinds = [each.kind for each in outcome.rounds] + [finding.kind for finding in outcome.findings]
        name = f"{level}/{problem.stem}"
        rows.append([name, "yes" if outcome else "no", *_sums([outcome]), ", ".join(kinds)])
    for level in PROBLEMS:
        own = [outcome for number, _, outcome in outcomes if number == level]
        rows.append([f"level {level}", f"{sum(map(bool, own))} of {len(own)}", *_sums(own), ""])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _sums(outcomes: Sequence[Generation]) -> list[str]:
    stages = [stage for outcome in outcomes for stage in outcome.tokens]
    tokens = (sum(getattr(stage, kind) for stage in stages) for kind in ("input", "cached", "output"))
    return [f"{number:,}" for number in (sum(len(outcome.rounds) for outcome in outcomes), *tokens)]


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.generate", description=__doc__)
    parser.add_argument("kernelbench", type=Path, help="a checkout of KernelBench")
    parser.add_argument("--out", type=Path, default=Path("generated"), help="default: %(default)s")
    parser.add_argument("--kernel-work", choices=KERNEL_WORK, default="some", help="default: %(default)s")
    add_generation_options(parser)
    options = parser.parse_args(arguments)
    try:
        problems, keywords = find_problems(options.kernelbench), generation_keywords(options)
    except InputError as error:
        parser.error(str(error))
    outcomes = []
    for level, problem in problems:
        outcome = generate(
            problem,
            out=options.out / f"level{level}" / problem.stem,
            kernel_work=options.kernel_work,
            progress=lambda activity, name=problem.stem: print(f"{name}: {activity}", file=sys.stderr),
            **keywords,
        )
        if outcome.verdict == "error":  # such as a wrong key, which must not count against the model
            print(f"{problem.stem}: {outcome.render()}", file=sys.stderr)
            return outcome.verdict.exit_code
        outcomes.append((level, problem, outcome))
    results = {f"{level}/{problem.stem}": json.loads(each.to_json()) for level, problem, each in outcomes}
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "results.json").write_text(json.dumps(results, indent=2) + "\n")
    print(table(outcomes))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
