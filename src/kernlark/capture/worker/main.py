"""Carry out the job in the current folder, and leave the result there."""

import ctypes
import dataclasses
import gc
import sys
import warnings
from pathlib import Path
from typing import NoReturn

import torch

from kernlark import library
from kernlark.capture.architectures import DEVICES
from kernlark.capture.protocol import JOB_FILE, Failure, Job, Recording
from kernlark.capture.serialize import from_json
from kernlark.capture.trace import TritonLaunch
from kernlark.capture.worker import patches
from kernlark.capture.worker.events import Events
from kernlark.capture.worker.extension import ExtensionLoader
from kernlark.capture.worker.files import FileLoader
from kernlark.capture.worker.memory import Memory
from kernlark.capture.worker.operators import NoGpuFakeMode, OperatorRecorder
from kernlark.capture.worker.reporter import Reporter
from kernlark.capture.worker.runtime import Runtime
from kernlark.capture.worker.tampering import Originals
from kernlark.capture.worker.tracing import Tracer
from kernlark.capture.worker.triton_jit import TritonRecorder


def main() -> NoReturn:
    warnings.simplefilter("ignore")
    job = from_json(Job, Path(JOB_FILE).read_text())
    support = ctypes.CDLL(f"{job.tools.folder}/support.so", ctypes.RTLD_GLOBAL)
    reporter = Reporter(support)
    events = Events(reporter)
    memory = Memory(support, reporter)
    operators = OperatorRecorder(memory, reporter, events)
    runtime = Runtime(memory, reporter, events, DEVICES[job.arch])
    loader = ExtensionLoader(job.tools, runtime, reporter)
    fake_mode = NoGpuFakeMode(operators)
    runtime.connect(support)
    patches.install(runtime, loader, reporter)
    library.Function.backend = FileLoader(loader, memory, reporter, events, job.libraries)
    vars(sys.modules["kernlark"])["load"] = library.load
    sys.path += job.libraries
    TritonRecorder(memory, runtime, reporter, events, DEVICES[job.arch]).install()
    memory.originals = Originals()
    gc.freeze()
    gc.enable()

    with torch.no_grad(), fake_mode, operators:
        try:
            trace = Tracer(memory, operators, reporter, events).trace(job)
        except BaseException as error:  # the user's code may even call `sys.exit`
            cause = next(iter(str(error).strip().splitlines()), "")
            reporter.finish(Failure(False, f"{type(error).__name__}: {cause}", reporter.origin(error)))
        trace = dataclasses.replace(trace, departures=(*trace.departures, *runtime.departures))
        has_kernels = loader.sources or any(isinstance(event, TritonLaunch) for event in trace.events)
        failure = operators.raised or (operators.uncertain_layout if has_kernels else None)
        reporter.finish(failure or Recording(trace, tuple(loader.sources)))
