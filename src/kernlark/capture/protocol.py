"""What the sandboxed worker is told, and what it hands back."""

from dataclasses import dataclass

from kernlark.capture.source import Source
from kernlark.capture.trace import Trace
from kernlark.errors import Location
from kernlark.toolchain.recorder import Recorder

JOB_FILE = "job.json"
RESULT_FILE = "result.json"
MODES = ("train", "eval")


@dataclass(frozen=True)
class Job:
    """With no `solution`, the reference is traced. If `alone`, the problem need not have one."""

    problem: Source
    solution: Source | None
    arch: str
    tools: Recorder
    alone: bool = False
    mode: str = "train"


@dataclass(frozen=True)
class CudaSource:
    """The `cuda_sources` and `extra_cuda_cflags` of one call of `load_inline`."""

    text: str
    flags: tuple[str, ...]
    location: Location | None


@dataclass(frozen=True)
class Recording:
    """A trace with no PTX yet: a launch's `module` indexes `sources`, and its `entry` is clang's symbol."""

    trace: Trace
    sources: tuple[CudaSource, ...]


@dataclass(frozen=True)
class Failure:
    """Stands for an UnsupportedError if `unsupported`, and else for an InputError."""

    unsupported: bool
    message: str
    location: Location | None


@dataclass(frozen=True)
class Result:
    outcome: Recording | Failure
