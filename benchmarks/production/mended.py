"""Verify llm.c's softmax_forward_kernel7 with the racing read of its third pass guarded, in a copy."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import kernlark
from kernlark.report.text import render

READ = "reg_array[u] = y[min(C - 1, i + u*blockDim.x)];"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llmc", type=Path, help="a checkout of llm.c")
    original = parser.parse_args().llmc / "dev" / "cuda"
    file, task = "softmax_forward.cu", Path(__file__).with_name("tasks") / "llmc_softmax7.py"
    if not (original / file).is_file() or (text := (original / file).read_text()).count(READ) != 1:
        parser.error(f"{original / file} does not hold the read that is to be mended")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(original, Path(folder, "dev", "cuda"))
        (copy / file).write_text(text.replace(READ, f"if (i + u*blockDim.x < C) {READ}"))
        result = kernlark.verify(task, task, libraries=[folder])
    print(render(result))
    sys.exit(result.verdict.exit_code)


if __name__ == "__main__":
    main()
