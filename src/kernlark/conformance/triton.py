"""`kernlark conformance --triton`: the meaning of Triton's IR, against Triton's own interpreter."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from kernlark.capture import Source, capture_alone
from kernlark.deadline import Deadline
from kernlark.errors import InputError, UndecidedError
from kernlark.lang.index import Add, Num, Var
from kernlark.lang.task import Result, Task
from kernlark.lang.term import Read
from kernlark.refute.findings import Answer, Difference
from kernlark.refute.knowledge import knowledge_of
from kernlark.refute.replayer import ReplayError, replaying
from kernlark.refute.requests import AskCells, Override, Pattern, Probe
from kernlark.toolchain.components import COMPONENTS, install
from kernlark.translate.host.candidate import translate_candidate
from kernlark.translate.host.matching import match
from kernlark.translate.host.storages import views_in

CELLS = 256
_PROBES = Path(__file__).with_name("triton_probes.py")
_EXPECTED = 2
# The interpreter rounds to float32 after each step, and the semantics does not round.
_TOLERANCE = 2.0**-20
_BUDGET = 10**8
_SECONDS = 1800

# Triton reads TRITON_INTERPRET when it is imported, so the interpreter needs a process of its own.
_INTERPRET = """
import json, runpy, sys, torch
names = runpy.run_path(sys.argv[1])
run = lambda x, y: names["ModelNew"]()(torch.tensor(x), torch.tensor(y), None)
outputs = [dict(zip(names["PROBES"], (out.tolist() for out in run(*pair)))) for pair in json.load(sys.stdin)]
print(json.dumps(outputs))
"""

Vector = list[float]


@dataclass(frozen=True)
class Check:
    """One probe on one pair of inputs. `disagreement` is empty if all its cells agree."""

    probe: str
    disagreement: str


def triton_conformance(draws: int = 8) -> int:
    """Returns 1 if the interpreter disagrees, and otherwise 0."""
    install(COMPONENTS)
    deadline, pairs = Deadline.after(_SECONDS), inputs(draws)
    try:
        checks = list(compare(probe_task(deadline), pairs, interpret(pairs, deadline), deadline))
    except (UndecidedError, ReplayError) as error:
        raise InputError(f"the probes cannot be run: {error}") from None
    failed = {check.probe: check.disagreement for check in checks if check.disagreement}
    probes = len({check.probe for check in checks})
    for probe, disagreement in failed.items():
        print(f"{probe}: {disagreement}")
    agreed = f"agrees: all {probes} probes, in {len(checks) * CELLS} cells"
    print(f"disagrees: {len(failed)} of {probes} probes" if failed else agreed)
    return int(bool(failed))


def inputs(draws: int) -> list[tuple[Vector, Vector]]:
    generator = random.Random(0)

    def draw() -> Vector:
        return [generator.randint(-16, 16) / 4 for _ in range(CELLS)]

    return [(draw(), draw()) for _ in range(draws)]


def interpret(pairs: list[tuple[Vector, Vector]], deadline: Deadline) -> list[dict[str, Vector]]:
    done = subprocess.run(
        [sys.executable, "-P", "-c", _INTERPRET, _PROBES],
        input=json.dumps(pairs),
        env=os.environ | {"TRITON_INTERPRET": "1"},
        capture_output=True,
        text=True,
        timeout=deadline.remaining(),
    )
    if done.returncode != 0:
        raise InputError(f"Triton's interpreter failed: {done.stderr.strip().splitlines()[-1:]}")
    outputs: list[dict[str, Vector]] = json.loads(done.stdout.splitlines()[-1])
    return outputs


def probe_task(deadline: Deadline) -> Task:
    """The probes, captured and translated as a solution is. Each must give its row of the third input."""
    source = Source.read(_PROBES)
    trace = capture_alone(source, source, "sm_80", deadline)
    program = translate_candidate(trace, match(trace, trace), trace)
    results = tuple(
        Result(CELLS, program.array(view.storage), Var(0), Read(_EXPECTED, (Add(Var(0), Num(row * CELLS)),)))
        for row, view in enumerate(views_in(trace.outputs))
    )
    return Task(tuple(program.buffers), program.input_count, tuple(program.steps), (), results)


def compare(
    task: Task, pairs: list[tuple[Vector, Vector]], outputs: list[dict[str, Vector]], deadline: Deadline
) -> Iterator[Check]:
    with replaying(task, knowledge_of(task, ()), deadline) as replayer:
        for (x, y), expected in zip(pairs, outputs, strict=True):
            for row, (probe, cells) in enumerate(expected.items()):
                given = (_pattern(x), _pattern(y), _pattern(cells, row * CELLS))
                question = AskCells(tuple(Probe(row, cell) for cell in range(CELLS)))
                yield Check(probe, _disagreement(replayer.ask(question, given, _BUDGET)))


def _pattern(values: Iterable[float], start: int = 0) -> Pattern:
    return Pattern(0, 0.0, 0.0, 1, (), tuple(Override(*entry) for entry in enumerate(values, start)))


def _disagreement(answer: Answer) -> str:
    for found in answer.findings:
        if not isinstance(found, Difference):
            return f"the semantics gives a fault, {type(found).__name__}"
        if found.separation > _TOLERANCE:
            actual = found.actual.middle if found.actual else "nothing"
            return f"cell {found.position} is {found.expected.middle}, but the semantics gives {actual}"
    return "" if answer.finished else "the semantics leaves a cell undefined"
