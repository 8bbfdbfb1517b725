"""Verify the FlashAttention example from its PTX, and check that broken copies of its source are not."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import kernlark

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "attention"

MISTAKES = {
    "no_rescale": ("result[j / 2][r * 2 + j % 2] *= rescale;", ";"),
    "wrong_mask": ("> row + r * 8) s", "> row + r * 8 + 1) s"),
    "half_a_quad": ("top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, 2));", ""),
    "no_barrier": ("        __syncthreads();\n    }", "    }"),
}
CASES = ["full", "causal", *MISTAKES]


def verified_as_expected(case: str, timeout: float) -> bool:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(EXAMPLE, Path(temporary, "attention")))
        name = "causal" if case in MISTAKES else case
        solution = folder / f"{name}.py"
        if case in MISTAKES:
            source = (EXAMPLE / "flash.cu").read_text()
            assert source.count(MISTAKES[case][0]) == 1
            (folder / "flash.cu").write_text(source.replace(*MISTAKES[case]))
            solution.write_text(solution.read_text().replace("flash.ptx", "flash.cu"))
        result = kernlark.verify(folder / f"{name}_problem.py", solution, timeout=timeout)
    stages = ", ".join(f"{stage.name} {stage.seconds:.0f}" for stage in result.stages)
    kinds = " ".join(finding.kind for finding in result.findings)
    print(f"{case:12} {result.verdict:9} {kinds:13} {result.seconds:4.0f} s  ({stages})", flush=True)
    return bool(result) != (case in MISTAKES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=f"any of {', '.join(CASES)}")
    parser.add_argument("--timeout", type=float, default=600)
    options = parser.parse_args()
    if unknown := [case for case in options.cases if case not in CASES]:
        parser.error(f"there is no case {unknown[0]}")
    outcomes = [verified_as_expected(case, options.timeout) for case in options.cases]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
