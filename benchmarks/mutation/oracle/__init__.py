"""Labels a program by running its CUDA source on the CPU. Nothing here imports kernlark."""

import re
import subprocess
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Literal

import numpy

from benchmarks.mutation.oracle.inputs import trials
from benchmarks.mutation.program import Program

_HERE = Path(__file__).parent

# Without optimisation, every load and store of the source is made.
_KERNEL_FLAGS = (
    *(
        "-O0",
        "-g1",
        "-w",
        "-shared",
        "-fPIC",
        "-nostdlib",
        "-fno-exceptions",
        "-ffp-contract=off",
        "-DKERNEL",
    ),
    *("-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "-fsanitize-coverage=trace-pc"),
    *(
        "-fsanitize=shift,integer-divide-by-zero,signed-integer-overflow",
        "-fsanitize-undefined-trap-on-error",
    ),
)

Status = Literal["right", "faulty", "uncompilable", "endless", "undefined"]


@dataclass(frozen=True, order=True)
class Fault:
    """Each site is `load`, `store` or `barrier`, and a line of the kernel."""

    kind: str
    sites: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Label:
    """A fault makes a program `faulty` even if the run does not finish after it."""

    status: Status
    faults: tuple[Fault, ...] = ()
    finished: bool = False


class Oracle:
    def __init__(self, folder: Path) -> None:
        self._emulator, self._library = folder / "emulator", folder / "kernel.so"
        build = ["g++", "-std=c++17", "-O1", "-rdynamic", str(_HERE / "emulator.cpp"), "-ldl"]
        subprocess.run([*build, "-o", self._emulator], check=True)

    def label(self, program: Program) -> Label:
        if not self._compile(program):
            return Label("uncompilable")
        tried = trials(program.reference, program.inputs)
        lines = self._run(b"".join(trial.inputs for trial in tried))

        faults = self._faults([words for first, *words in lines if first == "fault"])
        outputs = [list(map(float.fromhex, words)) for first, *words in lines if first == "output"]
        if not all(trial.agrees(output) for trial, output in zip(tried, outputs, strict=False)):
            faults.add(Fault("wrong_output"))
        finished = len(outputs) == len(tried)
        if faults:
            return Label("faulty", tuple(sorted(faults)), finished)
        if finished:
            return Label("right", finished=True)
        return Label("endless" if lines[-1] == ["stop", "endless"] else "undefined")

    def differ(self, first: Program, second: Program, inputs: bytes) -> bool:
        """Whether two programs give other float32 values. NaNs are alike, and so are zeros."""

        def outputs(program: Program) -> list[float]:
            self._compile(program)
            return [
                float.fromhex(word)
                for kind, *words in self._run(inputs)
                if kind == "output"
                for word in words
            ]

        return not numpy.array_equal(outputs(first), outputs(second), equal_nan=True)

    def _compile(self, program: Program) -> bool:
        compiler = ["g++", *_KERNEL_FLAGS, f"-I{_HERE}", "-x", "c++", "-", "-o", str(self._library)]
        return subprocess.run(compiler, input=_unit(program), text=True, capture_output=True).returncode == 0

    def _run(self, inputs: bytes) -> list[list[str]]:
        printed = subprocess.check_output([self._emulator, self._library], input=inputs).decode()
        return [line.split() for line in printed.splitlines()]

    def _faults(self, reports: list[list[str]]) -> set[Fault]:
        lines = self._lines(sorted({address for report in reports for address in report[2::2]}))
        return {
            Fault(kind, tuple(sorted(zip(sites[::2], map(lines.__getitem__, sites[1::2]), strict=True))))
            for kind, *sites in reports
        }

    def _lines(self, addresses: list[str]) -> dict[str, int]:
        if not addresses:
            return {}
        command = ["addr2line", "-e", str(self._library), *(hex(int(address)) for address in addresses)]
        numbers = re.findall(r":(\d+)", subprocess.check_output(command, text=True))
        return dict(zip(addresses, map(int, numbers), strict=True))


def _unit(program: Program) -> str:
    """The kernel as C++. Only the declarations of shared arrays change, to memory that the emulator owns."""
    kernel = re.sub(r"extern __shared__ float (\w+)\[\];", r"float* \1 = dynamic_shared();", program.kernel)
    kernel = re.sub(
        r"__shared__ float (\w+)(\[.*\]);",
        r"auto& \1 = *(float(*)\2)static_shared(__LINE__, sizeof(float\2));",
        kernel,
    )
    cells = [*(prod(shape) for _, shape in program.inputs), prod(program.output)]
    arguments = [*(f"global_buffer({number})" for number in range(len(cells))), *map(str, program.scalars)]
    grid, block, sizes = (", ".join(map(str, numbers)) for numbers in (program.grid, program.block, cells))
    return f"""#include "cuda.h"
#line 1 "kernel.cu"
{kernel}
static void thread() {{ kernel({", ".join(arguments)}); }}
extern "C" const Launch launch = {{
    {{{grid}}}, {{{block}}}, {program.shared}, {int(program.zeroed)}, {len(cells)}, {{{sizes}}}, thread}};
"""
