"""Fuzz each parser, and list each kind of crash with a seed that shows it."""

import argparse
import resource
import sys
from collections import Counter

from benchmarks.fuzz.targets import TARGETS, attempt

_MEMORY = 2 << 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--runs", type=int, default=10_000, help="for each target")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()

    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    crashed = False
    for target in options.targets:
        seeds = range(options.first_seed, options.first_seed + options.runs)
        outcomes = {seed: attempt(target, seed) for seed in seeds}
        counts = Counter(outcomes.values())
        taken, refused = counts.pop("taken", 0), counts.pop("refused", 0)
        print(f"{target:12} {taken:6} taken {refused:6} refused {counts.total():6} crashed", flush=True)
        for crash, count in counts.most_common():
            seed = next(seed for seed, outcome in outcomes.items() if outcome == crash)
            print(f"{count:18}  {crash}, as with seed {seed}", flush=True)
        crashed |= bool(counts)
    sys.exit(crashed)


if __name__ == "__main__":
    main()
