"""Check that a second call of `forward` does what the first did, and that a third would too."""

import contextlib
import ctypes
import dataclasses
import itertools
import pickle
import random
from collections.abc import Collection, Mapping
from types import FunctionType

import numpy
import torch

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
            values[path] = type(item).__name__
            pending += [(f"{path}.{name}", part) for name, part in _parts(item, modules).items()]
    return values


def _parts(item: object, modules: Collection[str]) -> Mapping[object, object]:
    if isinstance(item, dict):
        return {
            name: part for name, part in item.items() if name not in ("__builtins__", "__warningregistry__")
        }
    if isinstance(item, list | tuple | set):
        return dict(enumerate(item))
    if isinstance(item, torch.nn.Module) or getattr(item, "__module__", None) in modules:
        parts: dict[object, object] = {**getattr(item, "__dict__", {}), "__class__": type(item)}
        if isinstance(item, FunctionType):
            for name, cell in zip(item.__code__.co_freevars, item.__closure__ or (), strict=True):
                with contextlib.suppress(ValueError):  # a variable that has no value yet
                    parts[name] = cell.cell_contents
            parts["__defaults__"] = item.__defaults__
        return parts
    return {}
