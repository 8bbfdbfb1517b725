"""Reads a proposed witness. Its inputs are moved to the nearest that the premises allow."""

import json
import math
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from kernlark.deadline import Deadline
from kernlark.errors import InputError
from kernlark.float32.numbers import SINGLE
from kernlark.lang.ptx import Dim3
from kernlark.lang.task import LaunchStep, TensorNotes, Translation
from kernlark.refute import inputs as patterns
from kernlark.refute.decision import replay_proposal
from kernlark.refute.faults import is_launched
from kernlark.refute.findings import Refutation
from kernlark.refute.float32.inputs import Inputs as FloatInputs
from kernlark.refute.float32.inputs import candidates
from kernlark.refute.float32.search import Cell
from kernlark.refute.proposals import Proposal
from kernlark.refute.requests import Inputs, Override, Pattern, Probe, ThreadId
from kernlark.workspace.invariants import invariants_in

EXAMPLE = (
    '{"inputs": {"x": {"fill": 0.5, "cells": {"17": -3}}}, '
    '"threads": [{"block": [1, 0, 0], "thread": [31, 0, 0]}], "outputs": {"output": [17]}}'
)

_MOST_ITEMS = 4096


def replayed(
    witness: str, translation: Translation, answers: Mapping[str, str], deadline: Deadline
) -> Refutation | None:
    """Raises `InputError`, with what to mend, if the witness cannot be read."""
    return replay_proposal(translation, read_witness(witness, translation), deadline, invariants_in(answers))


def read_floats(witness: str, translation: Translation) -> tuple[FloatInputs, list[Cell]]:
    """The inputs to the last bit, and the cells to compare. `read_witness` must have accepted the text."""
    task, given = translation.task, json.loads(witness)
    names = [notes.name for notes in translation.buffers[: task.input_count]]
    inputs = next(candidates(task))
    for name, entry in given.get("inputs", {}).items():
        number = names.index(name)

        def value(given: Any, is_flag: bool = task.buffers[number].format.is_integer) -> float:
            if math.isinf(nearest := SINGLE.nearest(_number(given))):
                raise InputError(f"{given} is too large for a float32")
            return float(bool(nearest)) if is_flag else nearest

        if "fill" in entry:
            inputs.periods[number] = (value(entry["fill"]),)
        inputs.cells |= {(number, int(cell)): value(each) for cell, each in entry.get("cells", {}).items()}
    return inputs, [(probe.result, probe.position) for probe in _cells(given.get("outputs", {}), translation)]


def read_witness(text: str, translation: Translation) -> Proposal:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"a witness is JSON, such as {EXAMPLE}: {error}") from None
    given = _object(given, "a witness", ("inputs", "threads", "outputs"))
    return Proposal(
        _inputs(given.get("inputs", {}), translation),
        tuple(_thread(entry, translation) for entry in _list(given.get("threads", []), "`threads`")),
        tuple(_cells(given.get("outputs", {}), translation)),
    )


def _inputs(given: Any, translation: Translation) -> Inputs:
    task = translation.task
    names = [notes.name for notes in translation.buffers[: task.input_count]]
    inputs = list(patterns.spread(task, patterns.SIGNED, patterns.SIGNED))
    for name, entry in _object(given, "`inputs`", names).items():
        number, entry = names.index(name), _object(entry, f"`{name}`", ("fill", "cells"))
        buffer = task.buffers[number]
        if "fill" in entry:
            inputs[number] = Pattern(0, patterns.rounded(buffer.format, _number(entry["fill"])), 0.0, 1)
        overrides = [
            Override(_cell(cell, buffer.cells, name), patterns.rounded(buffer.format, _number(value)))
            for cell, value in _object(entry.get("cells", {}), "`cells`").items()
        ]
        inputs[number] = replace(inputs[number], overrides=tuple(overrides))
    return patterns.admitted(task, tuple(inputs))


def _thread(entry: Any, translation: Translation) -> ThreadId:
    entry = _object(entry, "a thread", ("block", "thread"))
    points = [[*_list(entry.get(part, []), f"`{part}`"), 0, 0, 0] for part in ("block", "thread")]
    if any(len(point) > 6 or any(type(index) is not int for index in point) for point in points):
        raise InputError("`block` and `thread` are each a list of up to three integers")
    thread = ThreadId(*(Dim3(*point[:3]) for point in points))
    if not any(
        isinstance(step, LaunchStep) and is_launched(step.launch, thread) for step in translation.task.steps
    ):
        raise InputError(f"no launch has block {points[0][:3]} with thread {points[1][:3]}")
    return thread


def _cells(given: Any, translation: Translation) -> Iterator[Probe]:
    results: Sequence[TensorNotes] = translation.results
    for name, cells in _object(given, "`outputs`", [notes.name for notes in results]).items():
        for number, result in enumerate(translation.task.results):
            if results[number].name == name:
                yield from (
                    Probe(number, _cell(cell, result.count, name)) for cell in _list(cells, f"`{name}`")
                )


def _object(given: Any, what: str, keys: Sequence[str] | None = None) -> dict[str, Any]:
    if not isinstance(given, dict) or len(given) > _MOST_ITEMS:
        raise InputError(f"{what} must be an object of at most {_MOST_ITEMS} entries, as in {EXAMPLE}")
    if keys is not None and (unknown := given.keys() - set(keys)):
        raise InputError(f"{what} has no key {min(unknown)!r}; its keys are {', '.join(dict.fromkeys(keys))}")
    return given


def _list(given: Any, what: str) -> list[Any]:
    if not isinstance(given, list) or len(given) > _MOST_ITEMS:
        raise InputError(f"{what} must be a list of at most {_MOST_ITEMS} items, as in {EXAMPLE}")
    return given


def _number(given: Any) -> float:
    if isinstance(given, str) and re.fullmatch("0x[0-9A-Fa-f]{8}", given):
        (given,) = struct.unpack(">f", bytes.fromhex(given[2:]))
    if type(given) not in (int, float) or not abs(given) < 1e300 or math.isnan(given):
        raise InputError(f"{str(given)[:40]} is not a finite number")
    return float(given)


def _cell(given: Any, count: int, name: str) -> int:
    text = str(given)
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) < count):
        raise InputError(f"{text[:40]} is not a cell of {name}, whose flat indices are 0 to {count - 1}")
    return int(text)
