"""`kernlark batch`."""

import sys
from argparse import ArgumentParser, Namespace, _SubParsersAction
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from kernlark.batching import runner
from kernlark.batching.text import ProgressBar, render
from kernlark.cli import reports

_SUMMARY = "verify each solution in a folder or a manifest; run it again to resume"
_EXIT_CODES = "exit codes: 0 all verified, 1 some refuted, 2 the batch could not run, 3 otherwise"


def add_parser(commands: "_SubParsersAction[Any]") -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(
        "batch", help=_SUMMARY, description=_SUMMARY, epilog=_EXIT_CODES, allow_abbrev=False
    )
    add = parser.add_argument
    add("source", type=Path, help='a folder of solutions, or JSON Lines of {"id", "problem", "solution"}')
    add(
        "--problems",
        type=Path,
        metavar="DIR",
        help="KernelBench's problems (default: problem.py beside each)",
    )
    add("--out", default=runner.DEFAULT_OUT, metavar="FILE", help="the records (default: %(default)s)")
    add("--certificates", type=Path, metavar="DIR", help="write each certificate or repro.py under here")
    add("--jobs", "-j", type=int, metavar="N", help="items at a time (default: one for each core)")
    add(
        "--timeout",
        type=float,
        default=runner.DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="the cap on each item's time (default: %(default)g)",
    )
    add(
        "--memory",
        type=float,
        default=runner.DEFAULT_MEMORY,
        metavar="GB",
        help="the cap on the memory of each item's processes together (default: %(default)g)",
    )
    add("--ray", metavar="ADDRESS", help="run the items on this Ray cluster: HOST:PORT, or auto")
    add("--retry", action="store_true", help="also redo the items that were unknown or an error")
    add("--json", action="store_true", help="print the summary as one JSON object")
    add("--verbose", action="store_true", help="log details, such as internal errors")
    return parser


def run(options: Namespace, keywords: dict[str, Any]) -> int:
    """`keywords` go to `verify`. Raises InputError if the batch as a whole cannot run."""
    bar = ProgressBar(sys.stderr)
    try:
        with redirect_stdout(sys.stderr):  # where Ray prints that a worker died
            summary = runner.batch(
                options.source,
                options.out,
                problems=options.problems,
                jobs=options.jobs,
                timeout=options.timeout,
                memory=options.memory,
                certificates=options.certificates,
                retry=options.retry,
                ray=options.ray,
                progress=bar,
                **keywords,
            )
    finally:
        bar.clear()
    reports.write_summary(summary, options)
    print(summary.to_json() if options.json else render(summary), flush=True)
    return summary.exit_code
