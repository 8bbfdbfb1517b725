"""Run the campaign, or go on with one. Exits with 1 if any verdict contradicts the oracle."""

import argparse
import sys
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.mutation.campaign import Campaign, append_record, read_records
from benchmarks.mutation.mutants import sample
from benchmarks.mutation.summary import summarize


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutation", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the records and the traces")
    parser.add_argument("--per-seed", type=int, default=50, help="how many mutants of each seed to try")
    parser.add_argument("--random-seed", type=int, default=0, help="chooses the mutants")
    parser.add_argument("--only", nargs="+", default=["*"], metavar="NAME", help="such as 'row_sum-*'")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each mutant")
    parser.add_argument("--full-capture", action="store_true", help="capture every mutant from its source")
    parser.add_argument("--retry", action="store_true", help="try again those whose verdict was unknown")
    parser.add_argument(
        "--arith", choices=["exact", "float32"], default="exact", help="float32 adds rounding mutants"
    )
    options = parser.parse_args()

    campaign = Campaign(options.folder.resolve(), options.timeout, options.full_capture, options.arith)
    suffix = "-full" * options.full_capture + "-float32" * (options.arith == "float32")
    path = options.folder / f"records-{options.random_seed}{suffix}.jsonl"
    records = read_records(path)
    mutants = [
        mutant
        for mutant in sample(options.per_seed, options.random_seed, options.arith)
        if any(fnmatch(mutant.name, pattern) for pattern in options.only)
    ]
    if not mutants:
        parser.error("no mutant has such a name")
    for mutant in mutants:
        known = records.get(mutant.name)
        if known is None or known.diff != mutant.diff() or (options.retry and known.verdict == "unknown"):
            record = records[mutant.name] = campaign.judge(mutant)
            append_record(path, record)
            print(f"{record.name:18} {record.label:14} {record.verdict:8} {record.kind}", file=sys.stderr)

    chosen = [records[mutant.name] for mutant in mutants]
    print(summarize(chosen))
    return int(any(record.is_unsound for record in chosen))


if __name__ == "__main__":
    sys.exit(main())
