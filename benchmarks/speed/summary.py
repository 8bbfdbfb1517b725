"""The benchmark's records, as Markdown tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import ceil
from statistics import median
from typing import Any

Record = Mapping[str, Any]


def _ninetieth(values: Sequence[float]) -> float:
    """The least of the values that is no smaller than nine tenths of them."""
    return sorted(values)[ceil(9 * len(values) / 10) - 1]


_FIGURES: tuple[tuple[str, str, Callable[[Sequence[float]], float]], ...] = (
    ("verified", "median", median),
    ("verified", "90th percentile", _ninetieth),
    ("refuted", "median", median),
)


def summary(records: Sequence[Record]) -> Iterator[str]:
    measured = [record for record in records if "cpu" in record]
    corpus, compiles = ([each for each in measured if each["part"] == part] for part in ("corpus", "compile"))
    if corpus:
        yield from _corpus(corpus, compiles)
    yield from _header("part", "task", "verdict", "CPU", "wall", "peak", "load", "size")
    for each in measured:
        if each["part"] != "corpus":
            costs = f"{each['cpu']:.1f} s", f"{each['wall']:.1f} s", f"{each['peak'] / 1e9:.1f} GB"
            yield _row(each["part"], each["id"], each["verdict"], *costs, each["load"], each.get("size", ""))


def _corpus(runs: Sequence[Record], compiles: Sequence[Record]) -> Iterator[str]:
    counts = ", ".join(f"{n} {verdict}" for verdict, n in Counter(run["verdict"] for run in runs).items())
    peak, load = max(run["peak"] for run in runs) / 1e9, median(run["load"] for run in runs)
    yield f"{len(runs)} solutions: {counts}. Greatest peak {peak:.1f} GB. Median load {load:.1f}."
    yield from _header("runs", "CPU", "of the compile", "wall", "of the compile")
    for verdict, name, statistic in _FIGURES:
        if chosen := [run for run in runs if run["verdict"] == verdict]:
            cells = []
            for clock in ("cpu", "wall"):
                seconds = statistic([run[clock] for run in chosen])
                baseline = median(each[clock] for each in compiles) if compiles else float("nan")
                cells += [f"{seconds:.1f} s", f"{seconds / baseline:.3f}"]
            yield _row(f"{name} of {len(chosen)} {verdict}", *cells)
    verified = [run["stages"] for run in runs if run["verdict"] == "verified"]
    yield from _header("stage", "median share of a verified run's wall time")
    for stage in verified[0] if verified else ():
        yield _row(stage, f"{median(each.get(stage, 0) / sum(each.values()) for each in verified):.0%}")


def _header(*names: str) -> list[str]:
    return ["", _row(*names), _row(*["---"] * len(names))]


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"
