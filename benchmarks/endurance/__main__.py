"""Run a seeded mix of solutions as one batch, kill it part of the way, resume it, and audit the records."""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.endurance.solutions import ENDLESS, MISBEHAVING, RIGHT, WRONG, write_items


def mix(count: int) -> list[str]:
    """6% are right, 20% are wrong, and the rest misbehave. Few never end, since those are slow."""
    shares = [(RIGHT, count * 6 // 100), (WRONG, count // 5), (ENDLESS, count // 250)]
    shares.append((MISBEHAVING, count - sum(share for _, share in shares)))
    names = [list(cases)[k % len(cases)] for cases, share in shares for k in range(share)]
    random.Random(0).shuffle(names)
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the solutions and the records")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--jobs", default="1")
    parser.add_argument("--timeout", default="90")
    options = parser.parse_args()

    manifest, cases = write_items(options.folder / "solutions", mix(options.count))
    out = options.folder / "records.jsonl"
    command = [sys.executable, "-m", "kernlark", "batch", manifest, "--out", out]
    command += ["--jobs", options.jobs, "--timeout", options.timeout, "--memory", "3", "--no-suggest"]
    start = time.monotonic()
    with subprocess.Popen(command) as first:
        while first.poll() is None and (not out.exists() or out.read_bytes().count(b"\n") < len(cases) // 4):
            time.sleep(1)
        first.kill()
    kept = out.read_bytes().rpartition(b"\n")[0]
    subprocess.run(command, check=False)

    records = [json.loads(line) for line in out.read_bytes().splitlines()]
    wrong = [record for record in records if not cases[record["id"]].matches(record)]
    for record in wrong:
        print(f"not as expected: {record['id']} {record['verdict']} {record['findings']}")
    once = Counter(record["id"] for record in records) == Counter(list(cases))
    unchanged = out.read_bytes().startswith(kept)
    print(f"killed after {len(kept.splitlines())} records; they are unchanged: {unchanged}")
    print(f"one record for each item: {once}")
    print(f"as expected: {len(records) - len(wrong)} of {len(cases)}, in {time.monotonic() - start:.0f} s")
    sys.exit(0 if once and unchanged and not wrong else 1)


if __name__ == "__main__":
    main()
