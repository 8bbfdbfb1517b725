"""A result, for people."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from kernlark.report.result import Finding, Imprecision, OpenGoal, Result, Tensor, Tokens, Verdict

_SHORT_DTYPES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"}
_CLAIMS = {
    "equivalence": "ModelNew equals Model for all inputs and all thread schedules",
    "safety": "safety only, not values: ModelNew ends with no fault for all inputs and all thread schedules",
}
_SOLUTIONS_CLAIM = "the two solutions are equal for all inputs and all thread schedules"
_CACHED = {
    "result": "this is the result of an earlier run on the same files (--no-cache runs it again)",
    "proof": "Lean accepted the same theorem and proof in an earlier run (--no-cache checks it again)",
    "kernels": "Lean accepted the safety and dataflow of {} in an earlier run",
}
_WORKERS = {"kernels": "by kernels", "both": "by both", "pytorch": "by PyTorch"}


def render(result: Result) -> str:
    if len(result.shapes) > 1:
        return _several(result)
    if result.verdict is Verdict.VERIFIED:
        claim = _CLAIMS[result.claim] if result.reference == "Model" else _SOLUTIONS_CLAIM
        grade = f", grade {result.grade}" if result.grade else ""
        blocks = [[f"verified: {claim} ({result.arithmetic} arithmetic{grade})"]]
    else:
        blocks = [block for finding in result.findings for block in _finding(result.verdict, finding)]
    if result.verdict is not Verdict.ERROR:
        blocks.append(list(_details(result)))
    return "\n\n".join("\n".join(printable(line) for line in block) for block in blocks if block)


def render_findings(result: Result) -> str:
    blocks = [block for finding in result.findings for block in _finding(result.verdict, finding)]
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks if block)


def render_rows(rows: Mapping[str, Sequence[str]]) -> str:
    return "\n".join(printable(line) for label, values in rows.items() for line in _rows(label, values))


def render_tokens(used: Tokens) -> str:
    requests = f"{used.requests} request{'' if used.requests == 1 else 's'}"
    return f"{used.stage}: {used.input:,} in ({used.cached:,} cached), {used.output:,} out, {requests}"


def _several(result: Result) -> str:
    count = sum(shape.verdict is result.verdict for shape in result.shapes)
    reports = [f"== {printable(_sizes(shape))}\n{render(shape)}" for shape in result.shapes]
    return "\n\n".join([f"{result.verdict}: at {count} of {len(result.shapes)} shapes", *reports])


def _sizes(result: Result) -> str:
    return ", ".join(f"{name}={value}" for name, value in result.sizes.items())


def _finding(verdict: Verdict, finding: Finding) -> list[list[str]]:
    """The first line of a message is the headline. The rest follows the source lines."""
    headline, *explanation = finding.message.splitlines() or [finding.kind]
    places = [f"{location.file}:{location.line}" for location in finding.locations]
    place_width = max(map(len, places), default=0)
    text_width = max((len(location.text) for location in finding.locations), default=0)
    excerpts = [
        f"  {place:{place_width}}   {location.text:{text_width}}  {location.note}"
        for place, location in zip(places, finding.locations, strict=True)
    ]
    return [[f"{verdict}: {headline}"], excerpts, [f"  {line}" for line in explanation]]


def _details(result: Result) -> Iterator[str]:
    if result.verified_with:
        yield from _rows("nearly right", [f"it is proved with {shlex.join(result.verified_with)}"])
    if result.inputs:
        yield from _rows("shapes", [", ".join(render_shape(tensor) for tensor in result.inputs)])
    if result.verdict is Verdict.VERIFIED:
        launches = [f"{kernel.name}, grid {kernel.grid}, block {kernel.block}" for kernel in result.kernels]
        yield from _rows("kernels", list(dict.fromkeys(launches)) or ["none"])
        if result.operators:
            yield from _rows("operators", [", ".join(dict.fromkeys(result.operators))])
        for worker, label in _WORKERS.items():
            if names := [operation.name for operation in result.operations if operation.by == worker]:
                yield from _rows(label, [", ".join(dict.fromkeys(names))])
    for stage in result.stages:
        yield from _rows(stage.name, [f"{stage.status:4} {stage.summary}"])
    if result.verdict is Verdict.VERIFIED:
        yield from _rows("premises", result.premises or ["none"])
        yield from _rows("departures", result.departures or ["none"])
    if result.repro or (result.has_repro and result.claim != "safety"):
        yield from _rows("repro", [result.repro or "--out DIR writes a script that runs this on your GPU"])
    yield from _rows("imprecise", list(map(_imprecision, result.imprecisions)))
    yield from _rows("tokens", list(map(render_tokens, result.tokens)))
    yield from _rows("transcript", [result.transcript] if result.transcript else [])
    yield from _rows(
        "cached", [_CACHED[result.cached].format(", ".join(result.cached_kernels))] if result.cached else []
    )
    yield from _rows("warnings", result.warnings)
    yield from _rows("goals", [f"{goal.file}{'   answered' * goal.answered}" for goal in result.goals])
    if _may_leave_goals(result):
        yield from _rows(
            "goals", ["--out DIR leaves what is open as Lean files, for you or a model to finish"]
        )
    if folder := result.workspace:
        yield from _rows("workspace", [f"{folder}   (once answered: kernlark prove {shlex.quote(folder)})"])
    if folder := result.certificate:
        yield from _rows("certificate", [f"{folder}   (replay with: kernlark check {shlex.quote(folder)})"])


def _imprecision(found: Imprecision) -> str:
    place = f"{found.location.file}:{found.location.line}: " if found.location else ""
    return place + found.description


def _may_leave_goals(result: Result) -> bool:
    is_open = any(finding.kind == "open_obligation" for finding in result.findings)
    return is_open and not result.workspace and (result.claim, result.arithmetic) == ("equivalence", "exact")


def goal_lines(goals: Sequence[OpenGoal]) -> Iterator[str]:
    for goal in goals:
        state = "answered" if goal.answered else "open"
        yield printable(f"{goal.name} ({goal.stage}, {state}): {goal.claim}")
        yield from (printable(f"  {line.file}:{line.line}   {line.text}") for line in goal.locations)


def _rows(label: str, values: Sequence[str]) -> Iterator[str]:
    for number, value in enumerate(values):
        yield f"  {label if number == 0 else '':12} {value}"


def render_shape(tensor: Tensor) -> str:
    return f"{tensor.name} {_SHORT_DTYPES.get(tensor.dtype, tensor.dtype)}{list(tensor.shape)}"


def printable(line: str) -> str:
    """A stranger's text must not move the cursor, or start a line of its own."""
    return "".join(character if character.isprintable() else " " for character in line).rstrip()
