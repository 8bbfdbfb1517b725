"""Check that a second call of `forward` does what the first did, and that a third would too."""

import contextlib
import ctypes
import dataclasses
import functools
import gc
import itertools
import operator
import os
import pickle
import random
import sys
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from types import FunctionType, GeneratorType, MethodType, ModuleType, SimpleNamespace

import numpy
import torch
from torch.utils._python_dispatch import _disable_current_modes

from kernlark.capture.trace import ADDRESS_STEP, KernelLaunch, Matrices, Memcpy, Memset, Upload, View
from kernlark.capture.worker.memory import nearest_storage
from kernlark.capture.worker.reporter import Library
from kernlark.capture.worker.runtime import words


def renumber(item: object, storages: Mapping[int, int]) -> object:
    """An event or value, with the storages that `storages` names replaced."""

    def address(word: int) -> int:
        number = nearest_storage(word)
        return word + (storages.get(number, number) - number) * ADDRESS_STEP

    match item:
        case View():
            return dataclasses.replace(item, storage=storages.get(item.storage, item.storage))
        case KernelLaunch():
            arguments = [
                ([address(word) for word in words(raw)], raw[len(raw) // 8 * 8 :]) for raw in item.arguments
            ]
            return dataclasses.replace(item, arguments=()), arguments
        case Memset() | Upload() | Matrices():
            return dataclasses.replace(item, address=address(item.address))
        case Memcpy():
            return dataclasses.replace(
                item, destination=address(item.destination), source=address(item.source)
            )
        case tuple():
            return tuple(renumber(part, storages) for part in item)
        case float():
            return item.hex()  # so that a NaN equals itself
        case _ if dataclasses.is_dataclass(item):
            return renumber(tuple(vars(item).values()), storages)
    return item


def random_state() -> bytes:
    return pickle.dumps((random.getstate(), numpy.random.get_state()))


def static_variables(libraries: Collection[Library]) -> list[bytes]:
    return [ctypes.string_at(library.statics.start, len(library.statics)) for library in libraries]


def module_names() -> dict[str, frozenset[str]]:
    return {
        name: frozenset(vars(module)) for name, module in sys.modules.items() if type(module) is ModuleType
    }


def process_state(old_names: Mapping[str, frozenset[str]]) -> dict[str, object]:
    """Where else a count could be kept: the environment, the one writable folder, and others' modules."""
    state: dict[str, object] = {"os.environ": dict(os.environ)}
    for file in Path().iterdir():
        with contextlib.suppress(OSError):
            if file.is_file():
                state[f"the file {file}"] = (file.stat().st_size, file.stat().st_mtime_ns)
    for name, old in old_names.items():
        if len(attributes := getattr(sys.modules.get(name), "__dict__", {})) != len(old):
            state[name] = {key: attributes[key] for key in attributes.keys() - old}
    return state


def python_variables(roots: Mapping[str, object], modules: Collection[str]) -> dict[str, str]:
    """The plain values that `roots` reach through containers and through what `modules` define, by path."""
    values: dict[str, str] = {}
    seen: dict[int, object] = {}
    pending = list(roots.items())
    while pending:
        path, item = pending.pop()
        if item is None or isinstance(
            item, int | float | complex | str | bytes | bytearray | itertools.count
        ):
            values[path] = repr(item)
        elif id(item) not in seen:
            seen[id(item)] = item
            values[path] = f"{type(item).__name__} {_content(item)}"
            pending += [(f"{path}.{name}", part) for name, part in _parts(item, modules).items()]
    return values


def _content(item: object) -> object:
    """What an object holds that is no object of its own."""
    if isinstance(item, numpy.ndarray | numpy.generic):
        return hash(item.tobytes())
    if isinstance(item, torch.Tensor) and (literal := getattr(item, "constant", None)) is not None:
        with _disable_current_modes():
            return None if item.is_cuda else literal.tolist()
    if isinstance(item, random.Random):
        return hash(item.getstate())
    if isinstance(item, GeneratorType):
        return item.gi_frame and item.gi_frame.f_lasti
    return operator.length_hint(item) if isinstance(item, Iterator) else None


def _parts(item: object, modules: Collection[str]) -> Mapping[object, object]:
    if isinstance(item, dict):
        return {
            name: part for name, part in item.items() if name not in ("__builtins__", "__warningregistry__")
        }
    if isinstance(item, list | tuple | set | deque):
        return dict(enumerate(item))
    if isinstance(item, Iterator | SimpleNamespace | MethodType | functools.partial):
        return dict(enumerate(gc.get_referents(item)))
    if isinstance(item, torch.nn.Module) or getattr(item, "__module__", None) in modules:
        parts: dict[object, object] = {**getattr(item, "__dict__", {}), "__class__": type(item)}
        if isinstance(item, FunctionType):
            for name, cell in zip(item.__code__.co_freevars, item.__closure__ or (), strict=True):
                with contextlib.suppress(ValueError):  # a variable that has no value yet
                    parts[name] = cell.cell_contents
            parts["__defaults__"] = item.__defaults__, item.__kwdefaults__
        elif not isinstance(item, type):
            parts |= {name: getattr(item, name, None) for name in getattr(item, "__slots__", ())}
        return parts
    return {}
