"""Two live functions and example inputs, as source files that a confined process can run.

A function keeps its line numbers. What it takes from its surroundings is rebuilt in a prelude on line 1.
"""

import ast
import inspect
import linecache
import math
import symtable
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from kernlark.capture import Source
from kernlark.errors import InputError
from kernlark.library import File, Function, Module

Examples = Sequence[object] | Callable[[], Sequence[object]]
_Definition = ast.FunctionDef | ast.Lambda


def sources_of_callables(reference: object, candidate: object, inputs: object) -> tuple[Source, Source]:
    """A problem and a solution. They are one text if both functions are in one file."""
    if not (callable(reference) and callable(candidate)):
        raise InputError("give two functions, or two files")
    if not (isinstance(inputs, list | tuple) or callable(inputs)):
        raise InputError("two functions need inputs=[...]: examples, or a function that returns them")
    problem = _Script(reference)
    solution = problem if _file_of(candidate) == _file_of(reference) else _Script(candidate)
    problem.add_model("Model", reference)
    solution.add_model("ModelNew", candidate)
    if callable(inputs):
        problem.ending.append(f"get_inputs = {problem.expression(inputs, 'inputs')}")
    else:
        problem.ending.append(f"def get_inputs(): return {_examples(inputs, problem)}")
    problem.ending.append("def get_init_inputs(): return []")
    return problem.source(), solution.source()


def _plain(function: object) -> FunctionType | None:
    """The function that a `def` wrote, under its decorators. Triton's keep it as `fn`."""
    while not isinstance(function, Module | Function | ModuleType | type):
        inner = getattr(function, "__wrapped__", None) or getattr(function, "fn", None)
        if inner is None:
            break
        function = inner
    return function if isinstance(function, FunctionType) else None


def _file_of(function: object) -> str:
    plain = _plain(function)
    return plain.__code__.co_filename if plain else "task.py"


class _Script:
    """The parts of one file that some functions need."""

    def __init__(self, function: object) -> None:
        self.ending: list[str] = []
        self._file = _file_of(function)
        if _is_installed(self._file):
            self._file = "task.py"
        self._lines = linecache.getlines(self._file) if _plain(function) else []
        self._prelude = ["import torch as _torch", "from importlib import import_module as _import"]
        self._aliases: list[str] = []
        self._bound: dict[str, object] = {}
        self._kept: dict[FunctionType, tuple[str, _Definition, str]] = {}
        self._folders: list[str] = []

    def add_model(self, name: str, function: Any) -> None:
        parameters = "*inputs"
        with suppress(TypeError, ValueError):
            plain = inspect.signature(function).parameters.values()
            if all(each.kind is each.POSITIONAL_OR_KEYWORD and each.default is each.empty for each in plain):
                parameters = ", ".join(each.name for each in plain)
        self.ending += [
            f"_{name} = {self.expression(function, name)}",
            f"class {name}(_torch.nn.Module):",
            f"    def forward(_, {parameters}): return _{name}({parameters})",
        ]

    def source(self) -> Source:
        text, end = "", (1, 0)
        for _, node, code in sorted(self._kept.values(), key=lambda kept: _start(kept[1])):
            if _start(node) < end:
                raise InputError(f"{self._file}:{node.lineno}: a function is used both alone and in another")
            text += "\n" * (_start(node)[0] - end[0]) or ("; " if text else "")
            text, end = text + code, (node.end_lineno or 0, node.end_col_offset or 0)
        prelude = "; ".join(dict.fromkeys(self._prelude))
        text = prelude + text if text.startswith("\n") else f"{text}\n{prelude}"
        name = Path(self._file).name if self._file.endswith(".py") else "task.py"
        whole = "\n".join([text, *self._aliases, *self.ending, ""])
        return Source(name, whole, libraries=tuple(dict.fromkeys(self._folders)))

    def expression(self, value: Any, name: str) -> str:
        """Python that gives the value again. `name` is for messages."""
        kind, plain = type(value), _plain(value)
        if value is None or kind in (bool, int, str, bytes):
            return repr(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f"float('{value}')"
        if kind in (tuple, list) or kind.__name__ == "Size":
            items = "".join(f"{self.expression(item, name)}, " for item in value)
            return f"[{items}]" if kind is list else f"({items})"
        if kind is dict:
            return f"dict({self.expression(list(value.items()), name)})"
        if kind.__module__ == "torch" and kind.__name__ in ("dtype", "device"):
            return f"_{value}" if kind.__name__ == "dtype" else f"_torch.device({str(value)!r})"
        if kind.__module__ == "numpy" and kind.__name__ != "ndarray" and hasattr(value, "item"):
            return f"_import('numpy').{kind.__name__}({self.expression(value.item(), name)})"
        if kind.__name__ == "constexpr" and kind.__module__.startswith("triton."):
            return f"_import('triton.language').constexpr({self.expression(value.value, name)})"
        if isinstance(value, Path):
            return f"_import('pathlib').Path({str(value)!r})"
        if isinstance(value, Module):
            return self._loaded(value._kernlark_file)
        if isinstance(value, Function):
            return f"{self._loaded(value.file)}[{value.name!r}]"
        if isinstance(value, ModuleType):
            return self._imported(value)
        if plain and plain.__code__.co_filename == self._file:
            return self._keep(plain)
        home = sys.modules.get(getattr(plain or value, "__module__", None) or "")
        title = getattr(plain or value, "__name__", "")
        for module in filter(None, (home, sys.modules.get("torch.nn.functional"), sys.modules.get("torch"))):
            if getattr(module, title, None) is value and getattr(module, "__file__", "") != self._file:
                return f"{self._imported(module)}.{title}"
        raise InputError(
            f"{name} is a {kind.__name__}, which cannot be passed to a confined process: "
            "make tensors inputs, and put classes and models in a problem and a solution file"
        )

    def _imported(self, module: ModuleType) -> str:
        file = getattr(module, "__file__", None)
        if file and not _is_installed(file) and module.__name__.partition(".")[0] != "kernlark":
            depth = module.__name__.count(".") + (Path(file).name == "__init__.py")
            self._folders.append(str(Path(file).resolve().parents[depth]))
            for value in vars(module).values():
                if isinstance(value, Module):
                    self._loaded(value._kernlark_file)
        return f"_import({module.__name__!r})"

    def _loaded(self, file: File) -> str:
        path, *folders = (Path(file.base, each).resolve() for each in (file.path, *file.include_dirs))
        if path.exists():
            self._folders += map(str, (path.parent, *folders))
            file = replace(file, path=str(path), include_dirs=tuple(map(str, folders)))
        keywords = f"flags={file.flags!r}, functions={file.functions!r}"
        return f"_import('kernlark').load({file.path!r}, {file.include_dirs!r}, {keywords})"

    def _keep(self, function: FunctionType) -> str:
        if function in self._kept:
            return self._kept[function][0]
        node = self._definition(function)
        code = self._text(node, function)
        name = node.name if isinstance(node, ast.FunctionDef) else f"_lambda{len(self._kept)}"
        if any(name == other for other, _, _ in self._kept.values()):
            raise InputError(f"{self._file}:{node.lineno}: two different functions are called {name}")
        self._kept[function] = name, node, code if isinstance(node, ast.FunctionDef) else f"{name} = ({code})"
        surroundings = dict(function.__globals__)
        for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a variable that has no value yet
                surroundings[variable] = cell.cell_contents
        if isinstance(node, ast.FunctionDef):
            self._claim(name, function)
        for variable in sorted(_free_names(code if isinstance(node, ast.FunctionDef) else f"({code})")):
            if variable in surroundings and self._claim(variable, surroundings[variable]):
                value = self.expression(surroundings[variable], variable)
                if value != variable:
                    late = _free_names(value) - {"_import", "_torch", "float", "dict"}
                    (self._aliases if late else self._prelude).append(f"{variable} = {value}")
        for module in _submodules(node, surroundings):
            self._prelude.append(self._imported(module))
        return name

    def _claim(self, name: str, value: object) -> bool:
        """Whether the name is new. All functions share one namespace, so it may have only one value."""
        value = _plain(value) or value
        if name in self._bound and self._bound[name] is not value:
            raise InputError(f"the functions mean different things by the name {name}: rename one")
        known, self._bound[name] = name in self._bound, value
        return not known

    def _definition(self, function: FunctionType) -> _Definition:
        code = function.__code__
        spans = [(a, c or 0, b, d or 0) for a, b, c, d in code.co_positions() if a and b and (c or d)]
        found = [
            node
            for node in ast.walk(ast.parse("".join(self._lines)))
            if isinstance(node, _Definition)
            and (getattr(node, "name", "<lambda>"), _start(node)[0]) == (code.co_name, code.co_firstlineno)
        ]
        if len(found) > 1:
            found = [node for node in found if any(span == _span(node.body) for span in spans)]
        if len(found) != 1:
            raise InputError(f"cannot find the source of {code.co_name} in {self._file}")
        return found[0]

    def _text(self, node: _Definition, function: FunctionType) -> str:
        """The definition with no indentation before its head, and with the defaults that it was given."""
        lines = [line.encode() for line in self._lines]
        lines[(node.end_lineno or 0) - 1] = lines[(node.end_lineno or 0) - 1][: node.end_col_offset]
        keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        defaults = [
            *zip(node.args.defaults, function.__defaults__ or (), strict=True),
            *((given, (function.__kwdefaults__ or {})[name.arg]) for name, given in keywords if given),
        ]
        for given, value in reversed(defaults):
            first, column, last, end = _span(given)
            before, after = lines[first - 1][:column], lines[last - 1][end:]
            text = self.expression(value, "a default").encode() + b"\n" * (last - first)
            lines[first - 1 : last] = (before + text + after).splitlines(keepends=True)
        for head in (*getattr(node, "decorator_list", ()), node):
            line = lines[head.lineno - 1]
            lines[head.lineno - 1] = line[head.col_offset :] if head is node else line.lstrip()
        return b"".join(lines[_start(node)[0] - 1 : node.end_lineno]).decode()


def _is_installed(file: str) -> bool:
    parts = Path(file).resolve().parts
    standard = Path(file).resolve().is_relative_to(Path(sys.base_prefix, "lib").resolve())
    return standard or "site-packages" in parts or "dist-packages" in parts


def _start(node: _Definition) -> tuple[int, int]:
    decorators = getattr(node, "decorator_list", ())
    return (decorators[0].lineno, 0) if decorators else (node.lineno, node.col_offset)


def _span(node: Any) -> tuple[int, int, int, int]:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _free_names(code: str) -> set[str]:
    tables, names = [symtable.symtable(code, "function", "exec")], set()
    while tables:
        table = tables.pop()
        names |= {
            each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced()
        }
        tables += table.get_children()
    return names


def _submodules(node: _Definition, surroundings: dict[str, object]) -> Iterator[ModuleType]:
    """`a.b.f` works only if someone has imported `a.b`."""
    for part in ast.walk(node):
        if isinstance(part, ast.Attribute):
            root, _, rest = ast.unparse(part).partition(".")
            package = surroundings.get(root)
            if isinstance(package, ModuleType) and (found := sys.modules.get(f"{package.__name__}.{rest}")):
                yield found


def _examples(values: Sequence[Any], script: _Script) -> str:
    """A float example gives only its layout. An integer one also gives the bounds of its values."""
    import torch

    storages: set[int] = set()

    def example(value: Any) -> str:
        if isinstance(value, list | tuple):
            items = "".join(f"{example(item)}, " for item in value)
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        if not isinstance(value, torch.Tensor):
            return script.expression(value, "an input")
        order = sorted(range(value.dim()), key=lambda dim: -value.stride()[dim])
        dense, storage = value.permute(order), value.untyped_storage()
        if not dense.is_contiguous() or storage.nbytes() != value.nbytes or storage._cdata in storages:
            raise InputError("an example must fill its own storage: take slices inside the functions")
        storages.add(storage._cdata)
        known = value.numel() > 0 and not value.is_meta
        if value.is_floating_point():
            draw = "rand(" if known and bool(value.min() >= 0) else "randn("
        elif known:
            draw = f"randint({int(value.min())}, {int(value.max()) + 1}, "
        else:
            raise InputError("an integer example needs values, which give its bounds")
        tensor = f"_torch.{draw}{tuple(dense.shape)}, dtype=_{value.dtype})"
        return tensor if value.is_contiguous() else f"{tensor}.permute({[*map(order.index, sorted(order))]})"

    return example(list(values))
