"""Results as a SARIF 2.1.0 log, which code review tools show on the lines that they name."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kernlark import __version__
from kernlark.report.files import Files, named_files
from kernlark.report.result import Finding, Result, Verdict
from kernlark.report.text import printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Verdict.REFUTED: "error", Verdict.ERROR: "error", Verdict.UNKNOWN: "warning"}
_RULES = {
    "race": "Two threads access a cell with no barrier between, and one writes it",
    "out_of_bounds": "An access lies outside its array",
    "misaligned": "An access does not start at a multiple of its size",
    "uninitialized_read": "A cell is read before anything has written it",
    "barrier_divergence": "Threads wait for each other at different barriers",
    "invalid_launch": "CUDA would refuse the launch",
    "input_modified": "The solution changes an input, and the reference does not",
    "wrong_output": "An output differs from the reference's",
    "input": "The solution cannot be read, compiled or run",
    "unsupported": "The solution uses something that has no model",
    "open_obligation": "A step of the proof was not found",
}


def sarif_log(runs: Iterable[tuple[Result, Files]]) -> str:
    """One SARIF result for each finding. A verified solution adds none."""
    results = [
        entry
        for result, files in runs
        for run in result.shapes or (result,)
        for entry in _results(run, files)
    ]
    rules = [
        {"id": kind, "shortDescription": {"text": _RULES.get(kind, f"No verdict was reached ({kind})")}}
        for kind in sorted({entry["ruleId"] for entry in results})
    ]
    run = {
        "tool": {"driver": {"name": "kernlark", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {"SRCROOT": {"uri": Path.cwd().as_uri().removesuffix("/") + "/"}},
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _results(result: Result, files: Files) -> Iterator[dict[str, Any]]:
    for finding in result.findings:
        places = _places(finding, files, files.find(named_files(result)))
        yield {
            "ruleId": finding.kind,
            "level": _LEVELS[result.verdict],
            "message": _message(f"{result.verdict}: {finding.message}"),
            "locations": places[:1],
            "relatedLocations": [{"id": number, **place} for number, place in enumerate(places[1:], 1)],
            "properties": {"verdict": result.verdict, "sizes": result.sizes, "witness": finding.witness},
        }


def _places(finding: Finding, files: Files, paths: dict[str, Path]) -> list[dict[str, Any]]:
    """Review tools drop a result with no place, so such a finding goes on the solution's first line."""
    places = [
        _place(paths[line.file], line.line) | ({"message": _message(line.note)} if line.note else {})
        for line in finding.locations
        if line.file in paths and line.line > 0
    ]
    return places or ([_place(files.solution, 1)] if files.solution else [])


def _place(path: Path, line: int) -> dict[str, Any]:
    path, root = path.resolve(), Path.cwd()
    artifact = {"uri": path.as_uri()}
    if path.is_relative_to(root):
        artifact = {"uri": quote(bytes(path.relative_to(root))), "uriBaseId": "SRCROOT"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `[a](b)` as a link."""
    return {"text": "\n".join(map(printable, text.split("\n"))).replace("](", "] (")}
