"""Reports of faults in a launch."""

from dataclasses import dataclass, field
from math import prod

from kernlark.lang.ptx import BARRIER, Branch, Pend, Space
from kernlark.refute.findings import (
    AccessKind,
    Divergence,
    Event,
    Fault,
    InvalidLaunch,
    Misaligned,
    NullAccess,
    OutOfBounds,
    Race,
    Refutation,
    UninitializedRead,
)
from kernlark.refute.report.names import Names
from kernlark.refute.requests import ThreadId
from kernlark.report.result import Finding, SourceLine
from kernlark.translate.host.origins import is_drawn_distinct

_READ = ("read", "read")
_WORDS = {AccessKind.STORE: ("write", "written"), AccessKind.ATOMIC: ("atomic update", "updated atomically")}
_UNUSED = "It looks harmless: in this replay, the thread never uses the value that it reads."


@dataclass(frozen=True)
class _Story:
    headline: str
    lines: tuple[SourceLine, ...]
    explanation: list[str]
    threads: tuple[ThreadId, ...] = ()
    facts: dict[str, object] = field(default_factory=dict)


def describe_fault(refutation: Refutation, fault: Fault, names: Names) -> Finding:
    story = _story(fault, names)
    explanation = story.explanation
    if refutation.harmless:
        equal = isinstance(fault, Race) and fault.equal_stores
        explanation = [*explanation, "It looks harmless: both write the same value." if equal else _UNUSED]
    if isinstance(fault, Race) and fault.earlier.kind is fault.later.kind is AccessKind.STORE:
        explanation = [*explanation, *_possible_repeats(names)]
    witness = {
        "kernel": names.kernel(fault.step),
        "threads": [{"block": id.block.children(), "thread": id.thread.children()} for id in story.threads],
        **story.facts,
        "harmless": refutation.harmless,
    }
    return Finding(refutation.kind, "\n".join([story.headline, *explanation]), story.lines, witness)


def _possible_repeats(names: Names) -> list[str]:
    """The task's own input has no equal cells, but the witness may."""
    return [
        f"{tensor.name} may repeat a value here. If it never does, add --assume {tensor.name}:distinct."
        for tensor, buffer in zip(names.matching.given, names.task.buffers, strict=False)
        if not buffer.distinct and is_drawn_distinct(tensor.view, names.reference)
    ]


def _story(fault: Fault, names: Names) -> _Story:
    match fault:
        case InvalidLaunch(step):
            return _invalid_launch(step, names)
        case Divergence():
            return _divergence(fault, names)
        case OutOfBounds(step, event):
            return _out_of_bounds(step, event, names)
        case NullAccess(step, id, pc):
            headline = f"access through a null pointer {_place(step, id, names)}"
            return _Story(headline, names.line(step, pc, f"run by {names.thread(step, id)}"), [], (id,))
        case Misaligned(step, event):
            cell = names.accessed(step, event)
            why = (
                f"An access of {event.alignment} bytes must start at a multiple of {event.alignment}, "
                f"and this one starts at byte {event.offset}."
            )
            return _access_story(f"misaligned {_noun(event)} at {cell}", step, event, cell, why, names)
        case Race():
            return _race(fault, names)
        case UninitializedRead(step, event):
            cell = names.accessed(step, event)
            why = "Nothing has written it yet, so it holds whatever was in memory."
            if event.kind is AccessKind.ATOMIC:
                why += " An atomic combines its operand with that, so the cell must be set first."
            return _access_story(f"uninitialised read of {cell}", step, event, cell, why, names)


def _place(step: int, id: ThreadId, names: Names) -> str:
    return f"in {names.kernel(step)}, {names.block(step, id.block)}"


def _noun(event: Event) -> str:
    return _WORDS.get(event.kind, _READ)[0]


def _access_line(step: int, event: Event, names: Names, with_block: bool = False) -> tuple[SourceLine, ...]:
    verb = _WORDS.get(event.kind, _READ)[1]
    when = f", after {event.phase} barrier{'s' * (event.phase > 1)}" if event.phase else ""
    return names.line(step, event.pc, f"{verb} by {names.thread(step, event.id, with_block)}{when}")


def _access_story(what: str, step: int, event: Event, cell: str, why: str, names: Names) -> _Story:
    headline = f"{what} {_place(step, event.id, names)}"
    return _Story(headline, _access_line(step, event, names), [why], (event.id,), {"cell": cell})


def _out_of_bounds(step: int, event: Event, names: Names) -> _Story:
    name, width = names.array(step, event.region), names.element_bytes(event)
    half = 1 << (event.region.space.pointer_bits - 1)
    element = ((event.offset + half) % (2 * half) - half) // width
    cell = f"element {element} of {name}"
    why = f"{name} has {names.size(step, event.region) // width} elements."
    if element < -(1 << 24) and event.region.space is Space.GLOBAL:
        why += " An index this far below zero is usually a 32-bit integer that overflowed."
    return _access_story(f"out-of-bounds {_noun(event)} of {cell}", step, event, cell, why, names)


def _invalid_launch(step: int, names: Names) -> _Story:
    launch = names.launch(step)
    grid, block = launch.grid.children(), launch.block.children()
    limits = {
        f"A block of {block} has {prod(block)} threads, and must have 1 to 1024.": 0 < prod(block) <= 1024,
        f"The block's z is {launch.block.z}, and the limit is 64.": launch.block.z <= 64,
        f"A grid of {grid} has no blocks.": prod(grid) > 0,
        f"The grid's x is {launch.grid.x}, and the limit is {2**31 - 1}.": launch.grid.x < 2**31,
        f"The grid is {grid}, and the limit on y and z is 65535.": max(grid[1:]) <= 65535,
        f"A block needs {sum(launch.shared)} bytes of shared memory, and the limit is {48 * 1024}.": (
            sum(launch.shared) <= 48 * 1024
        ),
    }
    broken = [sentence for sentence, kept in limits.items() if not kept]
    return _Story(
        f"invalid launch of {names.kernel(step)}",
        names.line(step, None, f"grid {grid}, block {block}"),
        [*broken, "CUDA refuses the launch, so the kernel never runs."],
    )


def _divergence(fault: Divergence, names: Names) -> _Story:
    step = fault.step
    lines = (
        *names.line(step, fault.first_pc, f"{names.thread(step, fault.first)} waits here"),
        *names.line(step, fault.second_pc, f"{names.thread(step, fault.second)} waits here"),
    )
    if fault.first_pc == fault.second_pc:
        why = "All the lanes of a warp must give a wmma load or store the same pointer and stride."
        headline = f"lanes name different matrices {_place(step, fault.first, names)}"
        return _Story(headline, lines, [why], (fault.first, fault.second))
    why = "Each waits for the other. All the threads of a block must reach the same __syncthreads()."
    if any(names.launch(step).code[pc] != BARRIER for pc in (fault.first_pc, fault.second_pc)):
        why = "Each waits for the other. Every lane in the mask of a shuffle or __syncwarp() must reach it."
    headline = f"threads wait at different barriers {_place(step, fault.first, names)}"
    return _Story(headline, lines, [why], (fault.first, fault.second))


def _race(race: Race, names: Names) -> _Story:
    step, (first, second) = race.step, _in_program_order(race, names)
    apart = first.id.block != second.id.block
    cell = names.accessed(step, race.later)
    place = f"in {names.kernel(step)}" if apart else _place(step, first.id, names)
    lines = (*_access_line(step, first, names, apart), *_access_line(step, second, names, apart))
    if isinstance(names.launch(step).code[race.earlier.pc], Pend):
        advice = (
            "The copy may still be under way. It is complete after a cp.async.wait_group "
            "that covers its group, and other threads need a barrier after that wait."
        )
    elif AccessKind.READ_ONLY_LOAD in (first.kind, second.kind):
        advice = (
            "The read goes through the read-only cache (const __restrict__ or __ldg), "
            "which does not see the launch's own writes."
        )
    elif names.launch(step).wide:
        advice = _triton_advice(lines, first, second)
    elif apart:
        advice = "The threads are in different blocks, which no barrier can order. Only a new launch would."
    elif first.pc == second.pc or first.kind is second.kind is AccessKind.STORE:
        advice = "No barrier separates them, so either write may be the last."
    else:
        advice = f"No barrier separates them. A __syncthreads() {_between(lines, first, second)} would."
    if AccessKind.ATOMIC in (first.kind, second.kind):
        advice += "\nAn atomic is safe only against other atomics."
    volatile = ".volatile" in names.translation.steps[step].instructions[second.pc].text
    if volatile and not apart and names.warp(step, first.id) == names.warp(step, second.id):
        advice += "\nLanes need not run in lockstep, even with volatile. Within one warp, use __syncwarp()."
    accesses = [
        {
            "kind": _noun(event),
            "thread": names.thread(step, event.id),
            "block": names.block(step, event.id.block),
            "barriers": event.phase,
        }
        for event in (first, second)
    ]
    facts: dict[str, object] = {"cell": cell, "accesses": accesses}
    return _Story(f"data race on {cell} {place}", lines, [advice], (first.id, second.id), facts)


def _triton_advice(lines: tuple[SourceLine, ...], first: Event, second: Event) -> str:
    if first.id.block != second.id.block:
        return "They are in different programs, which no barrier can order. Only a new launch would."
    if first.pc == second.pc and first.id != second.id:
        return "One store writes the cell twice, so either write may be the last."
    return (
        "Triton may give the two accesses to different threads, and no barrier separates them. "
        f"A tl.debug_barrier() {_between(lines, first, second)} would."
    )


def _in_program_order(race: Race, names: Names) -> list[Event]:
    """Within a loop, the later instruction may belong to the earlier turn."""
    low, high = sorted((race.earlier.pc, race.later.pc))
    in_one_loop = any(
        isinstance(instruction, Branch) and instruction.target <= low
        for instruction in names.launch(race.step).code[high:]
    )
    return sorted((race.earlier, race.later), key=lambda event: event.time if in_one_loop else event.pc)


def _between(lines: tuple[SourceLine, ...], first: Event, second: Event) -> str:
    if len(lines) < 2 or lines[0].line == lines[1].line:
        return f"after the {_noun(first)} and before the {_noun(second)}"
    again = " of the next turn" if lines[1].line < lines[0].line and second.pc < first.pc else ""
    return f"between line {lines[0].line} and line {lines[1].line}{again}"
