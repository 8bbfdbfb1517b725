"""Written by kernlark: runs both models on a counterexample's inputs. It needs only PyTorch and a GPU.

Usage: python repro.py [DEVICE]. It runs the code of both source files, which it holds, unconfined.
The exit code is 1 if the two models differ on this run.
"""

import random
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

WITNESS: dict[str, Any] = {}

CHUNK = 1 << 24


def values(pattern: dict[str, Any], cells: torch.Tensor) -> torch.Tensor:
    """A hash of the cell picks one of the evenly spaced levels or, one time in four, a special value.

    With a stride, the cells go round the levels in such steps instead.
    """
    bits = (cells + pattern["seed"]) & 0xFFFFFFFF
    for _ in range(2):
        bits = (bits ^ (bits >> 16)) * 0x45D9F3B & 0xFFFFFFFF
    bits = bits ^ (bits >> 16)
    if pattern.get("stride"):
        bits = cells * pattern["stride"] + pattern["seed"]
    result: torch.Tensor = pattern["low"] + pattern["step"] * (bits % pattern["levels"]).double()
    if pattern["specials"]:
        specials = torch.tensor(pattern["specials"], dtype=torch.float64, device=cells.device)
        result = torch.where(bits >> 30 == 0, specials[bits % len(specials)], result)
    return result


def fill(tensor: torch.Tensor, pattern: dict[str, Any]) -> torch.Tensor:
    """Fills the tensor's whole storage, and returns that as a vector."""
    flat = tensor.new_empty(0).set_(tensor.untyped_storage())
    for start in range(0, len(flat), CHUNK):
        cells = torch.arange(start, min(start + CHUNK, len(flat)), device=flat.device)
        flat[start : start + CHUNK] = values(pattern, cells)
    for cell, value in pattern["overrides"].items():
        flat[cell] = value
    return flat


def project(flat: torch.Tensor, premise: dict[str, Any]) -> None:
    """Makes a filled storage satisfy what was assumed of it."""
    if premise["bounds"] != [None, None]:
        flat.clamp_(*premise["bounds"])
    for structure in premise["structures"]:
        matrices = flat.as_strided(*premise["layout"])
        if structure != "lower-triangular":
            matrices.triu_()
        if structure in ("lower-triangular", "diagonal"):
            matrices.tril_()
        if structure == "symmetric":
            matrices += matrices.triu(1).mT


def seed() -> None:
    random.seed(0)
    torch.manual_seed(0)


def load(folder: str, name: str, names: dict[str, Any]) -> dict[str, Any]:
    path = Path(folder, f"{name}.py")
    path.write_text(WITNESS[name], encoding="utf-8")
    seed()
    return runpy.run_path(str(path), names, name)


def run(name: str, model_class: Any, problem: dict[str, Any], device: str) -> list[torch.Tensor]:
    """The watched cell, or all the outputs if there is none."""
    seed()
    arguments = tree_map_only(torch.Tensor, lambda tensor: tensor.to(device), problem["get_inputs"]())
    seed()
    model = model_class(*problem["get_init_inputs"]()).to(device)
    if WITNESS["mode"] == "eval":
        model.eval()
    tensors = {
        **dict(enumerate(filter(torch.is_tensor, tree_leaves(arguments)))),
        **dict(model.named_parameters()),
        **dict(model.named_buffers()),
    }
    filled = {
        number: fill(tensors[key].detach(), WITNESS["patterns"][number])
        for key, number in WITNESS["tensors"][name].items()
    }
    for number in filled.keys() & WITNESS["premises"].keys():
        project(filled[number], WITNESS["premises"][number])
    outputs = list(filter(torch.is_tensor, tree_leaves(model(*arguments))))
    if "output" in WITNESS:
        outputs = [outputs[WITNESS["output"]][WITNESS["index"]]]
    elif "pattern" in WITNESS:
        outputs = [filled[WITNESS["pattern"]][WITNESS["element"]]]
    return [output.to("cpu", copy=True) for output in outputs]


def main(device: str = "cuda") -> int:
    if device.startswith("cuda") and not torch.cuda.is_available():
        print("this script needs a GPU, and a build of PyTorch with CUDA", file=sys.stderr)
        return 2
    torch.backends.cudnn.allow_tf32 = False
    print("kernlark found:", WITNESS["headline"])
    if "sanitizer" in WITNESS:
        print("Such a fault need not show in the outputs. NVIDIA's sanitizer can watch for it:")
        print(f"  PYTORCH_NO_CUDA_MEMORY_CACHING=1 compute-sanitizer --tool {WITNESS['sanitizer']}", end=" ")
        print("python repro.py")
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        problem = load(folder, "problem", {})
        expected = run("Model", problem["Model"], problem, device)
        actual = run("ModelNew", load(folder, "solution", problem)["ModelNew"], problem, device)
    if "cell" in WITNESS:
        print(f"{WITNESS['cell']}: Model gives {expected[0].item()}, ModelNew gives {actual[0].item()}")
        return int(not torch.equal(expected[0], actual[0]))
    wrong = sum(
        int((~torch.isclose(a, b, 1e-2, 1e-2, True)).sum()) for a, b in zip(actual, expected, strict=True)
    )
    print(f"{wrong} output elements differ by more than 1% on this run")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
