"""Run this to refresh the tables of instructions and oracles in docs/conformance.md."""

import re
from collections import defaultdict
from pathlib import Path

from kernlark.conformance import recording
from kernlark.conformance.probe import Probe
from kernlark.conformance.probes import all_probes, sections

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "conformance.md"
RECORDINGS = sorted((ROOT / "tests" / "conformance" / "recordings").glob("*.json"))

_TABLES = re.compile(r"(?<=<!-- tables -->\n).*(?=<!-- end of tables -->)", flags=re.DOTALL)
_TYPE = re.compile(r"pred|(bf|[bsuf])\d+(x2)?")


def _row(instruction: str, probes: list[Probe], on_gpu: set[Probe]) -> str:
    skipped = instruction.count(".") + 1
    words = dict.fromkeys(word for probe in probes for word in probe.opcode[skipped:])
    types = sorted(
        filter(_TYPE.fullmatch, words), key=lambda type: (type.rstrip("0123456789"), len(type), type)
    )
    counts = [
        len(probes),
        sum(bool(probe.c) for probe in probes),
        sum(bool(probe.numpy) for probe in probes),
        sum(bool(probe.manual) for probe in probes),
        len(on_gpu.intersection(probes)),
    ]
    modifiers = " ".join(word for word in words if word not in types)
    cells = [f"`{instruction}`", " ".join(types), modifiers, *(str(count or "none") for count in counts)]
    return f"| {' | '.join(cells)} |"


def tables() -> str:
    oracles = [recording.load(path).oracle(all_probes()) for path in RECORDINGS]
    on_gpu = {probe for oracle in oracles for probe in oracle.answers}
    devices = ", ".join(oracle.name for oracle in oracles)
    vectors = sum(len(probe.vectors) for probe in all_probes())
    lines = [
        "",
        f"There are {len(all_probes()):,} probes, with {vectors:,} vectors of operands. "
        + (f"Recordings come from {devices}." if oracles else "**No GPU has run any of them yet.**"),
        "",
    ]
    for title, probes in sections().items():
        rows = defaultdict(list)
        for probe in probes:
            rows[".".join(probe.opcode[: 2 if probe.cuda else 1])].append(probe)
        lines += [
            f"### {title}",
            "",
            "| instruction | types | modifiers | probes | C | NumPy | manual | GPU |",
        ]
        lines += ["|" + " --- |" * 8, *(_row(name, rows[name], on_gpu) for name in sorted(rows)), ""]
    return "\n".join([*lines, ""])


def refreshed() -> str:
    return _TABLES.sub(lambda _: tables(), PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(refreshed())
