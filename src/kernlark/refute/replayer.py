"""Puts questions to the replay program of `lean/Replay`."""

import json
import resource
import select
import struct
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from kernlark.deadline import Deadline
from kernlark.lang.ptx import Dim3, Region, Space
from kernlark.lang.task import Task
from kernlark.lang.words import words
from kernlark.refute import findings
from kernlark.refute.findings import Answer
from kernlark.refute.requests import Flow, Inputs, Knowledge, Question, Request, ThreadId
from kernlark.toolchain.replay import install_replay

_MEMORY_LIMIT = 4 << 30

_CLASSES: dict[str, Callable[..., object]] = {
    **{
        kind.__name__: kind
        for kind in (
            *findings.FAULT_KINDS,
            *(findings.Difference, findings.Event, findings.Range, findings.AccessKind),
            *(Answer, ThreadId, Dim3, Region, Space),
        )
    },
    "float": lambda bits: struct.unpack("<d", bits.to_bytes(8, "little"))[0],
}


class ReplayError(Exception):
    """The replay program ended without an answer."""


class Replayer:
    def __init__(
        self,
        task: Task,
        knowledge: Sequence[Knowledge],
        flow: Flow | None,
        process: subprocess.Popen[str],
        deadline: Deadline,
    ) -> None:
        self.task, self.knowledge, self.flow = task, knowledge, flow
        self._process = process
        self._deadline = deadline

    def ask(self, question: Question, inputs: Inputs, budget: int) -> Answer:
        self.send(words(Request(inputs, budget, question)))
        output = self._process.stdout
        assert output
        while not select.select([output], [], [], self._deadline.remaining())[0]:
            pass
        line = output.readline()
        if not line.endswith("\n"):
            raise self._failure()
        answer: Answer = _decode(json.loads(line))
        return answer

    def send(self, text: Iterable[str]) -> None:
        try:
            print(" ".join(text), file=self._process.stdin, flush=True)
        except BrokenPipeError:
            raise self._failure() from None

    def _failure(self) -> ReplayError:
        assert self._process.stderr
        cause = " ".join(self._process.stderr.read().split())[:200]
        return ReplayError(cause or f"it ended with status {self._process.wait()}")


@contextmanager
def replaying(
    task: Task, knowledge: Sequence[Knowledge], deadline: Deadline, flow: Flow | None = None
) -> Iterator[Replayer]:
    """`knowledge` has an entry for each step."""
    pipe = subprocess.PIPE
    process = subprocess.Popen([install_replay()], stdin=pipe, stdout=pipe, stderr=pipe, text=True, env={})
    try:
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (_MEMORY_LIMIT, _MEMORY_LIMIT))
        replayer = Replayer(task, knowledge, flow, process, deadline)
        replayer.send(["mk", *words(task), "mk", *words(tuple(knowledge)), *words(flow or Flow((), ()))])
        yield replayer
    finally:
        process.kill()
        process.communicate()


def _decode(item: Any) -> Any:
    if not isinstance(item, list):
        return item
    if item and isinstance(item[0], str):
        return _CLASSES[item[0]](*map(_decode, item[1:]))
    return tuple(map(_decode, item))
