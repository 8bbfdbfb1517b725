"""What the sandboxed worker is told, and what it hands back."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from kernlark.capture.source import Source
from kernlark.capture.trace import Trace
from kernlark.errors import Location
from kernlark.toolchain.recorder import Recorder

JOB_FILE = "job.json"
RESULT_FILE = "result.json"
MODES = ("train", "eval")

_EXTENSION_HEADER = re.compile(r'#\s*include\s*[<"](torch/(extension|all|torch|types)|ATen/ATen)\.h')
_LOOP = re.compile(r'\b((for|while)\s*\(|goto\b|cub\b|thrust\b|cooperative_groups\b|wmma\b)|#\s*include\s*"')


@dataclass(frozen=True)
class Job:
    """With no `solution`, the reference is traced. If `alone`, the problem need not have one."""

    problem: Source
    solution: Source | None
    arch: str
    tools: Recorder
    alone: bool = False
    mode: str = "train"

    @property
    def libraries(self) -> tuple[str, ...]:
        sources = filter(None, (self.solution, self.problem))
        return tuple(dict.fromkeys(folder for source in sources for folder in source.libraries))


@dataclass(frozen=True)
class CudaSource:
    """The `cuda_sources` and `extra_cuda_cflags` of one call of `load_inline`, or the file at `path`."""

    text: str
    flags: tuple[str, ...]
    location: Location | None
    path: str = ""
    include_dirs: tuple[str, ...] = ()

    @property
    def is_ptx(self) -> bool:
        return self.path.lower().endswith(".ptx")

    @property
    def uses_torch(self) -> bool:
        """Whether it is compiled as PyTorch compiles an extension."""
        return not self.path or bool(_EXTENSION_HEADER.search(self.text))

    @property
    def roots(self) -> tuple[str, ...]:
        return (str(Path(self.path).parent), *self.include_dirs) if self.path else ()

    def owns(self, path: str) -> bool:
        return any(Path(os.path.normpath(path)).is_relative_to(root) for root in self.roots)


@dataclass(frozen=True)
class Recording:
    """A trace with no PTX yet: a launch's `module` indexes `sources`, and its `entry` is clang's symbol."""

    trace: Trace
    sources: tuple[CudaSource, ...]

    @property
    def may_loop(self) -> bool:
        """Whether the builds are likely to differ. This only steers the choice of a build."""
        return any(source.path or _LOOP.search(source.text) for source in self.sources)


@dataclass(frozen=True)
class Failure:
    """Stands for an UnsupportedError if `unsupported`, and else for an InputError."""

    unsupported: bool
    message: str
    location: Location | None


@dataclass(frozen=True)
class Result:
    outcome: Recording | Failure


@dataclass(frozen=True)
class Reply:
    """How a job's process ended: `result` is the text of the `Result` that it left, if any."""

    exit_code: int
    last_line: str
    result: str | None
