"""Writes `repro.py`: the script in `repro_template.py`, with the witness and both sources in it."""

import math
import pprint
from collections.abc import Iterator
from pathlib import Path

from kernlark.capture import Source, Trace
from kernlark.options.projections import Projection
from kernlark.refute.findings import Difference, Refutation
from kernlark.refute.report.names import Names
from kernlark.report.result import Finding

_TEMPLATE = Path(__file__).with_name("repro_template.py")
_BLANK = "WITNESS: dict[str, Any] = {}"
_SANITIZER_TOOLS = {
    "race": "racecheck",
    "uninitialized_read": "initcheck",
    "barrier_divergence": "synccheck",
}


def repro_text(
    refutation: Refutation, finding: Finding, names: Names, sources: tuple[Source, Source], mode: str
) -> str:
    patterns = [
        {
            "seed": pattern.seed,
            "low": pattern.low,
            "step": pattern.step,
            "levels": pattern.levels,
            "stride": pattern.stride,
            "specials": list(pattern.specials),
            "overrides": {override.cell: override.value for override in reversed(pattern.overrides)},
        }
        for pattern in refutation.inputs
    ]
    witness = {
        "headline": finding.message.partition("\n")[0],
        "patterns": patterns,
        "premises": {buffer: _premise(projection) for buffer, projection in names.projections.items()},
        "mode": mode,
        "tensors": {
            "Model": dict(_tensors(names.reference, names.matching.reference)),
            "ModelNew": dict(_tensors(names.candidate, names.matching.candidate)),
        },
        **_watched(refutation, names),
        "problem": sources[0].text,
        "solution": sources[1].text,
    }
    data = pprint.pformat(witness, width=110, sort_dicts=False)
    return _TEMPLATE.read_text(encoding="utf-8").replace(_BLANK, _BLANK.replace("{}", data))


def _premise(projection: Projection) -> dict[str, object]:
    return {
        "bounds": [bound if math.isfinite(bound) else None for bound in (projection.low, projection.high)],
        "structures": [structure.value for structure in projection.structures],
        "layout": (projection.view.shape, projection.view.strides),
    }


def _tensors(trace: Trace, buffers: dict[int, int]) -> Iterator[tuple[object, int]]:
    """The pattern of each input, by position, and of each parameter, by name."""
    named = [(tensor.name, tensor) for tensor in (*trace.parameters, *trace.buffers)]
    for key, tensor in (*enumerate(trace.inputs), *named):
        if tensor.view.storage in buffers:
            yield key, buffers[tensor.view.storage]


def _watched(refutation: Refutation, names: Names) -> dict[str, object]:
    found = refutation.finding
    if not isinstance(found, Difference):
        return {"sanitizer": _SANITIZER_TOOLS.get(refutation.kind, "memcheck")}
    name, index = names.result_cell(found.result, found.position)
    result = found.result % (len(names.task.results) // names.translation.variants)
    if result < len(names.outputs):
        return {"cell": name, "output": result, "index": index}
    return {"cell": name, "pattern": result - len(names.outputs), "element": found.position}
