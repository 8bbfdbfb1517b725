"""Time `sentryward` on a task. It is handed the PTX, so its time leaves out the compiler's."""

import json
import re
import subprocess
import tempfile
from math import prod
from pathlib import Path

from benchmarks.speed.meter import Cost, measure
from benchmarks.speed.tasks import Task
from kernlark.toolchain import recorder

_FLOAT_BYTES = 4


def peer_cost(environment: Path, task: Task, cap: float) -> tuple[Cost, str]:
    """The cost and the verdict. `environment` is a virtual one, with `sentryward[reference]` installed."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        _write_ptx(task, folder)
        (folder / "reference.py").write_text(f"def reference(a, b):\n    return {task.formula}\n")
        (folder / "input.json").write_text(json.dumps(_launch(task)))
        (folder / "reference_binding.json").write_text(json.dumps(_binding(task)))
        command = [str(environment.absolute() / "bin" / "sentryward"), "kernel.ptx", "--input", "input.json"]
        command += ["--reference", "reference.py", "--timeout", "86400", "--memory-limit-mib", "12000"]
        cost, _, output = measure(command, cap, folder)
    return cost, json.loads(output)["result"] if cost.finished else "stopped"


def _write_ptx(task: Task, folder: Path) -> None:
    """The kernel lies between the solution's `#include` and its host function."""
    (folder / "kernel.cu").write_text(re.findall(r"\.h>(.*?)torch::Tensor", task.solution, re.DOTALL)[0])
    tools = recorder.install()
    command = [f"{tools.cuda}/bin/nvcc", "-ccbin", tools.compiler, "-arch=sm_80", "-ptx", "kernel.cu"]
    subprocess.run(command, cwd=folder, check=True)


def _launch(task: Task) -> dict[str, object]:
    return {
        "schema": "spverify.kernel-input/v1",
        "launch": {"grid_dim": task.grid, "block_dim": task.block},
        "declarations": [
            {"parameter": number, "type": "pointer", "space": "global", "object": name}
            for number, name in enumerate("abc")
        ],
        "arguments": [
            {"parameter": number, "type": "u32", "value": value}
            for number, value in enumerate(task.integers, 3)
        ],
    }


def _binding(task: Task) -> dict[str, object]:
    a, b, c = (f"6:global1:{name}" for name in "abc")
    strides = [_FLOAT_BYTES * prod(task.shape[axis + 1 :]) for axis in range(len(task.shape))]

    def dense(*sides: str) -> dict[str, object]:
        places = {f"{side}_offset": 0 for side in sides}
        steps = {f"{side}_strides_bytes": strides for side in sides}
        return {"element_bytes": _FLOAT_BYTES, "shape": task.shape, **places, **steps}

    layouts = dict.fromkeys((a, b), dense("source", "target"))
    inputs = {"allocations": {a: "a", b: "b"}, "parameters": {}, "layouts": layouts}
    arguments = [{"name": name[-1], "allocation": name, "dtype": "float32"} for name in (a, b)]
    return {
        "schema": "spverify.equivalence-mapping.v1",
        "left_inputs": inputs,
        "right_inputs": inputs,
        "outputs": {"kind": "dense_tensor", "left_allocation": c, "right_allocation": c}
        | dense("left", "right"),
        "output_value_semantics": "ideal_real",
        "reference": {"arguments": arguments},
    }
