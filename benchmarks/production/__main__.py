"""Verify the production kernels, one at a time, and print a table.

Their source is taken from installed packages, and from the folders that --library names.
"""

import argparse
import sys
from pathlib import Path

import kernlark

TASKS = Path(__file__).with_name("tasks")
# What a kernel's callers must see to, as `--assume` takes it.
PREMISES = {"sglang_store_kvcache": ["slots:distinct"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the tasks whose names begin with one of these")
    parser.add_argument("--library", action="append", default=[], metavar="DIR", help="a library's checkout")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each task")
    options = parser.parse_args()
    installed = [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    libraries = [*options.library, *filter(lambda entry: Path(entry).is_dir(), installed)]
    tasks = [task for task in sorted(TASKS.glob("*.py")) if task.stem.startswith(tuple(options.names) or "")]

    print("| task | verdict | seconds | finding |\n| --- | --- | --- | --- |")
    decided = 0
    for task in tasks:
        assume = PREMISES.get(task.stem, [])
        result = kernlark.verify(
            task, task, libraries=libraries, assume=assume, timeout=options.timeout, suggest=False
        )
        finding = result.findings[0].message.partition("\n")[0] if result.findings else ""
        print(f"| `{task.stem}` | {result.verdict} | {result.seconds:.0f} | {finding} |", flush=True)
        decided += result.verdict in (kernlark.Verdict.VERIFIED, kernlark.Verdict.REFUTED)
    print(f"\n{decided} of {len(tasks)} decided")


if __name__ == "__main__":
    main()
