"""Capture a model: run it in a sandboxed worker, and then compile the kernels that it launched."""

import ast
import dataclasses
import tempfile
import threading
import warnings
from math import prod
from pathlib import Path

from kernlark import limits
from kernlark.capture.architectures import DEVICES
from kernlark.capture.device import passes
from kernlark.capture.device.compiler import DeviceCompiler
from kernlark.capture.device.files import FileCompiler
from kernlark.capture.device.kernel import Kernel
from kernlark.capture.diagnostics import input_error, one_line
from kernlark.capture.lines import locate_launch
from kernlark.capture.process import Worker, library_folders
from kernlark.capture.protocol import MODES, Job, Recording
from kernlark.capture.source import Source
from kernlark.capture.trace import Event, KernelLaunch, PtxModule, Trace
from kernlark.deadline import Deadline
from kernlark.errors import InputError, Location, UnsupportedError
from kernlark.toolchain import recorder, sandbox

# Through these a program could reach the GPU unrecorded.
_UNRECORDED_PACKAGES = {
    "cffi",
    "ctypes",
    "cuda",
    "cupy",
    "cutlass",
    "numba",
    "pycuda",
    "tilelang",
    "threading",
    "_thread",
    "concurrent",
    "multiprocessing",
}

# Python 3.11's parser keeps a depth that threads share, and both models are captured at once.
_PARSING = threading.Lock()

# A thread takes at most 255 registers, so a smaller block cannot run short. A larger one is invalid anyway.
_CROWDED_BLOCKS = range(257, 1025)


@dataclasses.dataclass(frozen=True)
class Capture:
    """What a model did. Its kernels can be compiled in each of `passes.BUILDS`."""

    job: Job
    recording: Recording
    # By module and entry. They are those of the code that ships, so all builds share them.
    registers: dict[tuple[int, str], int] = dataclasses.field(default_factory=dict)
    counting: threading.Lock = dataclasses.field(default_factory=threading.Lock)

    def trace(self, build: str, deadline: Deadline) -> Trace:
        return dataclasses.replace(_add_ptx(self, build, deadline), warnings=sandbox.warnings())


def capture_reference(problem: Source, deadline: Deadline, mode: str = "train") -> Trace:
    """The trace of the problem's `Model`. In the mode `eval`, a model's `eval()` is called first."""
    return record(problem, None, "sm_80", deadline, mode).trace("rolled", deadline)


def capture_solution(
    problem: Source, solution: Source, arch: str, deadline: Deadline, mode: str = "train"
) -> Trace:
    """The trace of the solution's `ModelNew` on the problem's inputs, with the PTX of its kernels."""
    return record(problem, solution, arch, deadline, mode).trace("rolled", deadline)


def capture_alone(
    problem: Source, solution: Source, arch: str, deadline: Deadline, mode: str = "train"
) -> Trace:
    """As `capture_solution`, but `problem` need only define `get_inputs`, and may be `solution` itself."""
    return record(problem, solution, arch, deadline, mode, alone=True).trace("rolled", deadline)


def record(
    problem: Source,
    solution: Source | None,
    arch: str,
    deadline: Deadline,
    mode: str,
    alone: bool = False,
    worker: Worker | None = None,
) -> Capture:
    """To give a reference and then its solution the same `worker` saves loading PyTorch twice."""
    if arch not in DEVICES:
        raise InputError(f"unknown architecture {arch!r}: choose one of {', '.join(DEVICES)}")
    if mode not in MODES:
        raise InputError(f"unknown mode {mode!r}: choose one of {', '.join(MODES)}")
    for source in filter(None, (problem, solution)):
        _check_python(source)
    job = Job(problem, solution, arch, recorder.install(), alone, mode)
    with Worker() as own:
        return Capture(job, (worker or own).record(job, deadline))


def _check_python(source: Source) -> None:
    limits.require_within(limits.SOURCE_BYTES, len(source.text), "bytes", source.name)
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.text)
    except SyntaxError as error:
        raise input_error(f"syntax error: {error.msg}", Location(source.name, error.lineno or 1)) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise input_error(f"{source.name} is not Python that can be read: {error}", None) from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or ""]
            )
            for package in sorted(_UNRECORDED_PACKAGES.intersection(name.split(".")[0] for name in names)):
                raise UnsupportedError(f"{package} is not supported", Location(source.name, node.lineno))


def _key(launch: KernelLaunch) -> str:
    return launch.entry if launch.kinds is None else launch.name


def _add_ptx(capture: Capture, build: str, deadline: Deadline) -> Trace:
    job, recording, registers = capture.job, capture.recording, capture.registers
    trace, file = recording.trace, job.solution or job.problem
    everything = trace.input_events + trace.constructor_events + trace.events
    launches = [event for event in everything if isinstance(event, KernelLaunch)]
    modules: list[PtxModule] = []
    kernels: dict[tuple[int, str], tuple[int, Kernel]] = {}
    for number in sorted({launch.module for launch in launches}):
        own = [launch for launch in launches if launch.module == number]
        symbols = sorted({launch.entry for launch in own if launch.kinds is None})
        names = sorted({launch.name for launch in own if launch.kinds is not None})
        source = recording.sources[number]
        readable = (*library_folders(job.tools), *map(Path, job.libraries)) if source.path else ()
        # A new folder, which the solution's process never saw.
        with tempfile.TemporaryDirectory(prefix="kernlark-") as folder:
            compiler = DeviceCompiler(job.tools, job.arch, Path(folder), deadline, readable, build)
            if source.path:
                module, found = FileCompiler(compiler, source).compile(symbols, names)
            else:
                module, found = compiler.compile(source, file, symbols)
            crowded = {found[_key(launch)].entry for launch in own if prod(launch.block) in _CROWDED_BLOCKS}
            with capture.counting:
                if uncounted := sorted(entry for entry in crowded if (number, entry) not in registers):
                    counts = compiler.count_registers(source, uncounted)
                    registers |= {(number, entry): count for entry, count in counts.items()}
        kernels |= {(number, symbol): (len(modules), kernel) for symbol, kernel in found.items()}
        modules.append(module)

    def resolve(event: Event) -> Event:
        if not isinstance(event, KernelLaunch):
            return event
        module, kernel = kernels[event.module, _key(event)]
        try:
            arguments = event.arguments if event.kinds is None else kernel.pack(event.kinds, event.arguments)
        except ValueError as error:
            raise input_error(str(error), event.location) from None
        if not kernel.fits(arguments):
            raise UnsupportedError(
                f"host and device disagree on the parameters of {kernel.name}", event.location
            )
        return dataclasses.replace(
            event,
            module=module,
            entry=kernel.entry,
            name=kernel.name,
            arguments=kernel.without_padding(arguments),
            kinds=None,
            location=locate_launch(kernel.name, file, event.location),
            registers=registers.get((event.module, kernel.entry))
            if prod(event.block) in _CROWDED_BLOCKS
            else None,
        )

    return dataclasses.replace(
        trace,
        input_events=tuple(map(resolve, trace.input_events)),
        constructor_events=tuple(map(resolve, trace.constructor_events)),
        events=tuple(map(resolve, trace.events)),
        modules=tuple(modules),
        departures=passes.departures([module.text for module in modules if module.build != "given"], build)
        + tuple(map(one_line, trace.departures)),
    )
