"""Make PyTorch's Python side behave as on a machine with one GPU and one stream."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import torch
import torch.utils.cpp_extension
from torch._subclasses import fake_tensor

from kernlark.capture.worker.extension import ExtensionLoader
from kernlark.capture.worker.reporter import Reporter
from kernlark.capture.worker.runtime import Runtime


def install(runtime: Runtime, loader: ExtensionLoader, reporter: Reporter) -> None:
    def refuse(what: str) -> Callable[..., NoReturn]:
        return lambda *args, **kwargs: reporter.unsupported(what)

    def constant(value: object) -> Callable[..., object]:
        return lambda *args, **kwargs: value

    def capability(device: object = None) -> tuple[int, int]:
        return runtime.query_device().major, runtime.query_device().minor

    stream = SimpleNamespace(cuda_stream=0, synchronize=constant(None))
    replacements: dict[Any, dict[str, object]] = {
        torch.cuda: {
            "is_available": constant(True),
            "device_count": constant(1),
            "current_device": constant(0),
            "current_stream": constant(stream),
            "default_stream": constant(stream),
            "synchronize": constant(None),
            "empty_cache": constant(None),
            "_lazy_init": constant(None),
            "_exchange_device": constant(0),
            "_maybe_exchange_device": constant(0),
            "is_current_stream_capturing": constant(False),
            "get_device_properties": lambda device=None: runtime.query_device(),
            "get_device_name": lambda device=None: runtime.query_device().name,
            "get_device_capability": capability,
            "Stream": refuse("a second stream"),
            "Event": refuse("torch.cuda.Event"),
            "CUDAGraph": refuse("torch.cuda.CUDAGraph"),
        },
        torch.utils.cpp_extension: {
            "load_inline": loader.load_inline,
            "load": refuse("cpp_extension.load (use load_inline)"),
        },
        torch: {"compile": refuse("torch.compile")},
        torch.nn.Module: {"_apply": _apply},
        # A CPU tensor of up to this many literals keeps its values, so that sizes can be computed from it.
        fake_tensor: {"init_gpu_context": constant(None), "CONSTANT_NUMEL_LIMIT": 64},
        fake_tensor.FakeTensor: {"numpy": refuse("reading a tensor's values on the host (.numpy())")},
    }
    for owner, attributes in replacements.items():
        for name, replacement in attributes.items():
            setattr(owner, name, replacement)
    # With cuDNN, a CUDA build would show other operators than a CPU build does.
    torch.backends.cudnn.enabled = False


def _apply(
    root: torch.nn.Module, convert: Callable[[torch.Tensor], torch.Tensor], recurse: bool = True
) -> torch.nn.Module:
    """What `Module.to` and `Module.cuda` call. PyTorch's own cannot replace a fake parameter's data."""
    converted: dict[torch.Tensor, torch.Tensor] = {}
    for module in root.modules() if recurse else [root]:
        tables: list[dict[str, Any]] = [module._parameters, module._buffers]
        for table in tables:
            for name, old in table.items():
                if old is not None and old not in converted:
                    new = convert(old)
                    if new is not old and table is module._parameters:
                        new = torch.nn.Parameter(new, old.requires_grad)
                    converted[old] = new
                table[name] = converted.get(old)
    return root
