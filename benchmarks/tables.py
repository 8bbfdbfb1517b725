"""Tabulate the records of `kernlark batch` on a manifest from corpus.py, as docs/benchmarks.md shows them."""

import argparse
import json
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]
VERDICTS = ("verified", "refuted", "unknown", "error")

# A problem's family is the first whose pattern its reference's source has.
FAMILIES = {
    1: {
        "transposed convolution": r"ConvTranspose",
        "convolution": r"nn\.Conv",
        "pooling": r"Pool",
        "attention, losses": r"attention|[lL]oss|kl_div|cross_entropy|predictions",
        "scans": r"cumsum|cumprod",
        "normalisation, softmax": r"Norm|norm|softmax",
        "matrix products": r"matmul|bmm|einsum| @ |A \* s",
        "reductions": r"torch\.(sum|mean|max|min|argmax|argmin)\(",
        "activations": r"",
    },
    2: {
        "transposed convolution, fused": r"ConvTranspose",
        "convolution, fused": r"nn\.Conv",
        "matrix product, fused": r"",
    },
}


def level_of(record: Record) -> int:
    return 2 if "-l2-p" in record["id"] else 1


def family_of(record: Record) -> str:
    source = re.sub(r'(?s)""".*?"""|#[^\n]*', "", Path(record["problem"]).read_text())
    return next(name for name, pattern in FAMILIES[level_of(record)].items() if re.search(pattern, source))


def launches_nothing(record: Record) -> bool:
    """A solution whose capture failed counts as launching, so that it counts against kernlark."""
    captured = any(stage["name"] == "capture" and stage["status"] == "ok" for stage in record["stages"])
    return captured and not record["kernels"]


def row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def counts(name: str, records: Sequence[Record]) -> str:
    found = Counter(record["verdict"] for record in records)
    return row([name, len(records), *(found[verdict] for verdict in VERDICTS)])


def summary(level: int, records: Sequence[Record]) -> str:
    found = Counter(record["verdict"] for record in records)
    decided, standing = found["verified"] + found["refuted"], len(records) - found["refuted"]
    seconds = statistics.median(record["seconds"] for record in records)
    return (
        f"Level {level}: {decided} of {len(records)} decided ({decided / len(records):.0%}); "
        f"{found['verified']} of the {standing} not refuted are verified "
        f"({found['verified'] / max(standing, 1):.0%}); median {seconds:.0f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path)
    everything = [json.loads(line) for line in parser.parse_args().records.read_text().splitlines()]
    launching = [record for record in everything if not launches_nothing(record)]
    levels = {level: [record for record in launching if level_of(record) == level] for level in FAMILIES}

    print(row(["family", "solutions", *VERDICTS]), row(["---"] + ["---:"] * 5), sep="\n")
    for level, records in levels.items():
        for family in FAMILIES[level]:
            if members := [record for record in records if family_of(record) == family]:
                print(counts(family, members))
        print(counts(f"**level {level}**", records))
    print(
        counts("no kernel launched", [record for record in everything if launches_nothing(record)]),
        end="\n\n",
    )
    for level, records in levels.items():
        if records:
            print(summary(level, records))

    stops = Counter(
        (record["verdict"], record["findings"][0]["kind"], (record["stages"] or [{"name": ""}])[-1]["name"])
        for record in launching
        if record["findings"]
    )
    for (verdict, kind, stage), count in sorted(stops.items()):
        print(f"{count:4} {verdict}: {kind} in {stage}")


if __name__ == "__main__":
    main()
