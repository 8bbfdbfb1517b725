"""What a translation assumes, and how the thing proved differs from the thing shipped."""

from kernlark.lang.ptx import Assign, Instruction, Rounding, Wait
from kernlark.lang.task import LaunchStep
from kernlark.translate.host.candidate import Candidate
from kernlark.translate.host.constructor import mentioned
from kernlark.translate.host.matching import Matching
from kernlark.translate.host.reference import Reference
from kernlark.translate.host.results import stale_statistics
from kernlark.translate.host.storages import views_in
from kernlark.translate.host.triton import DEPARTURES as TRITON_DEPARTURES

PREMISES = (
    "inputs and parameters are finite and within their dtype's range",
    "allocations are distinct and aligned",
)


def premises(candidate: Candidate) -> tuple[str, ...]:
    inputs = zip(candidate.buffers[: candidate.input_count], candidate.buffer_notes, strict=False)
    bounds = (
        f"{notes.name} holds integers from {b.least} to {b.least + b.spread}, as get_inputs draws it"
        for b, notes in inputs
        if b.format.is_integer
    )
    return (*PREMISES, *bounds)


def machine_departures(candidate: Candidate) -> list[str]:
    launches = [step.launch for step in candidate.steps if isinstance(step, LaunchStep)]
    own = {
        "arithmetic is exact: nothing rounds or overflows, not even a change of float format": True,
        "an approximate instruction counts as the function that it approximates": any(
            _approximates(step) for launch in launches for step in launch.code
        ),
        "a thread that has exited counts as arrived at a barrier, which orders its earlier stores": any(
            isinstance(step, Wait) for launch in launches if not launch.wide for step in launch.code
        ),
        **dict.fromkeys(TRITON_DEPARTURES, any(launch.wide for launch in launches)),
    }
    return [departure for departure, applies in own.items() if applies]


def departures(reference: Reference, candidate: Candidate, matching: Matching) -> tuple[str, ...]:
    stale = [matching.given[buffer].name for buffer in stale_statistics(reference, candidate, matching)]
    fixed = ", ".join(candidate.fixed_parameters)
    own = {
        "what the solution's constructor computes counts as computed from the current parameters": bool(
            candidate.frozen and matching.departures
        ),
        f"the solution's own parameters keep the values that its constructor gives them: {fixed}": bool(
            fixed
        ),
        "the output is memory that the model keeps, so the next call overwrites it": _reuses_output(
            candidate
        ),
        f"the solution does not update the running statistics {', '.join(stale)}": bool(stale),
        "batch norm's count of batches is not compared": reference.skips_counter or candidate.skips_counter,
    }
    listed = (
        *reference.trace.departures,
        *candidate.trace.departures,
        *machine_departures(candidate),
        *(departure for departure, applies in own.items() if applies),
        *matching.departures,
    )
    return tuple(dict.fromkeys(listed))


def _reuses_output(candidate: Candidate) -> bool:
    trace = candidate.trace
    kept = set[int]().union(*(mentioned(event, trace) for event in trace.constructor_events))
    outputs = {view.storage for view in views_in(trace.outputs)}
    return any(candidate.arrays.get(storage) in candidate.written for storage in outputs & kept)


def _approximates(instruction: Instruction) -> bool:
    return isinstance(instruction, Assign) and any(
        isinstance(part, Rounding) and part.approximate for part in instruction.operation.children()
    )
