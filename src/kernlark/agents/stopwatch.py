"""A script that times both models. It runs confined, in a folder with problem.py and solution.py.

Usage: stopwatch.py DEVICE MODE. It writes times.json.
"""

import json
import runpy
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

_WARM_UPS = 3
_FEWEST_CALLS, _MOST_CALLS = 5, 100
_ENOUGH_SECONDS = 10


def milliseconds(model_class: Any, problem: dict[str, Any], device: str, mode: str) -> float:
    wait = torch.get_device_module(device).synchronize
    torch.manual_seed(0)
    inputs = tree_map_only(torch.Tensor, lambda tensor: tensor.to(device), problem["get_inputs"]())
    torch.manual_seed(0)
    model = model_class(*problem["get_init_inputs"]()).to(device).train(mode == "train")
    for _ in range(_WARM_UPS):
        model(*inputs)
    wait()
    times: list[float] = []
    while len(times) < _FEWEST_CALLS or (len(times) < _MOST_CALLS and sum(times) < _ENOUGH_SECONDS):
        start = time.perf_counter()
        model(*inputs)
        wait()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def main(device: str, mode: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("this PyTorch cannot use the GPU")
    with torch.no_grad():
        problem = runpy.run_path("problem.py", run_name="problem")
        reference = milliseconds(problem["Model"], problem, device, mode)
        solution = runpy.run_path(str(Path("solution.py").absolute()), problem, "solution")["ModelNew"]
        times = {"reference": reference, "solution": milliseconds(solution, problem, device, mode)}
    name = torch.cuda.get_device_name() if device == "cuda" else device
    Path("times.json").write_text(json.dumps({"device": name, **times}))


if __name__ == "__main__":
    main(*sys.argv[1:])
