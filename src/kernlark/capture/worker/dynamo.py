"""Stands in for `torch._dynamo`, which is slow to load, and which fake tensors barely use."""

import dataclasses
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import NoReturn

import torch
from torch._guards import Source

NEEDED = 75
"""The exit code of a process that asked for more than the stand-in has. Its job is run again with none."""


@dataclasses.dataclass(frozen=True)
class _ConstantSource(Source):
    """Names a literal tensor. Only symbolic shapes would use the name."""

    source_name: str

    @property
    def _name_template(self) -> str:
        return self.source_name


def stand_in() -> None:
    package = _module("torch._dynamo", __path__=[str(Path(torch.__file__).with_name("_dynamo"))])
    importlib.import_module("torch._dynamo.config")
    # With no path, to import another of its modules asks for a missing attribute too.
    del package.__path__
    source = _module("torch._dynamo.source", ConstantSource=_ConstantSource, __path__=[])
    vars(package).update(source=source, disable=_disable, __getattr__=_missing)
    vars(source).update(__getattr__=_missing)
    vars(torch)["_dynamo"] = package


def _module(name: str, **attributes: object) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(attributes, __file__=__file__)
    return module


def _disable(function: Callable[..., object] | None = None, *_: object, **__: object) -> object:
    """There is no compiler to keep away from the function."""
    return function or _disable


def _missing(name: str) -> NoReturn:
    if name.startswith("__") and name != "__path__":
        raise AttributeError(name)
    os._exit(NEEDED)
