"""Build a model as KernelBench does, and record two calls of its `forward`."""

import inspect
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import numpy
import torch
from torch.utils import _pytree as pytree

from kernlark.capture.protocol import Failure, Job
from kernlark.capture.source import Source
from kernlark.capture.trace import Event, NamedTensor, Trace, Value
from kernlark.capture.worker import repetition
from kernlark.capture.worker.memory import Memory
from kernlark.capture.worker.operators import OperatorRecorder
from kernlark.capture.worker.reporter import Reporter
from kernlark.errors import Location

_PROBLEM, _SOLUTION = "kernlark_problem", "kernlark_solution"


@dataclass(frozen=True)
class _Inputs:
    arguments: list[Any]
    events: tuple[Event, ...]
    storages: range


@dataclass(frozen=True)
class _Call:
    """`storages` are the ones that the call and its inputs added."""

    events: tuple[Event, ...]
    outputs: tuple[Value, ...]
    storages: list[int]
    statics: list[bytes]
    variables: dict[str, str]


class Tracer:
    def __init__(self, memory: Memory, operators: OperatorRecorder, reporter: Reporter, events: list[Event]):
        self._memory = memory
        self._operators = operators
        self._reporter = reporter
        self._events = events
        self._namespaces: dict[str, dict[str, Any]] = {}
        self._module_names = repetition.module_names()

    def trace(self, job: Job) -> Trace:
        problem, solution = job.problem, job.solution
        names = self._run_file(problem, _PROBLEM, {})
        model_class = reference = None if job.alone else self._lookup(names, "Model", problem)
        get_inputs = self._lookup(names, "get_inputs", problem)
        setup_events = self._take_events()
        inputs = self._draw_inputs(get_inputs)
        views = self._name_inputs(None, inputs.arguments)

        has_settings = not job.alone or "get_init_inputs" in names
        settings = self._draw_inputs(
            self._lookup(names, "get_init_inputs", problem) if has_settings else list
        )
        if job.alone and solution == problem:
            model_class = self._lookup(names, "ModelNew", problem)
            # What a solution does when it is loaded counts as part of its constructor.
            setup_events, settings = (), replace(settings, events=setup_events + settings.events)
        elif solution is not None:
            # KernelBench runs a solution among the problem's names.
            inherited = {name: item for name, item in names.items() if not name.startswith("__")}
            inherited.pop("ModelNew", None)
            model_class = self._lookup(self._run_file(solution, _SOLUTION, inherited), "ModelNew", solution)
        model = self._construct(model_class, settings.arguments, solution or problem)
        if job.mode == "eval":
            model.eval()
        parameters, buffers = self._name(model.named_parameters()), self._name(model.named_buffers())
        constructor_events = settings.events + self._take_events()

        first = self._call(model, inputs)
        if self._name_inputs(None, inputs.arguments) != views:
            self._reporter.unsupported("changing an input's shape or storage in place")
        named_inputs = self._name_inputs(reference or model_class, inputs.arguments)
        storages = tuple(storage.size for storage in self._memory.storages)
        self._check_repeats(first, self._call(model, self._draw_inputs(get_inputs)))
        return Trace(
            storages=storages,
            input_events=setup_events + inputs.events,
            constructor_events=constructor_events,
            inputs=named_inputs,
            parameters=parameters,
            buffers=buffers,
            events=first.events,
            outputs=first.outputs,
            modules=(),
            departures=_fixed_inputs(reference or model_class, inputs.arguments),
            warnings=(),
        )

    def _run_file(self, source: Source, name: str, names: dict[str, Any]) -> dict[str, Any]:
        path = Path(f"{name}.py").absolute()
        path.write_text(source.text, encoding="utf-8")
        self._reporter.files[str(path)] = source
        module = sys.modules[name] = ModuleType(name)
        namespace = self._namespaces[name] = vars(module)
        at_home = source.folder in source.libraries
        namespace.update(names, __file__=str(Path(source.folder, source.name) if at_home else path))
        _seed()
        exec(compile(source.text, path, "exec", dont_inherit=True), namespace)
        return namespace

    def _lookup(self, names: dict[str, Any], name: str, source: Source) -> Any:
        if not callable(names.get(name)):
            self._reject(f"{source.name} does not define {name}")
        return names[name]

    def _draw_inputs(self, draw: Callable[[], object]) -> _Inputs:
        start = len(self._memory.storages)
        _seed()
        drawn = draw()
        if not isinstance(drawn, list | tuple):
            self._reject(f"get_inputs and get_init_inputs must return lists, not {type(drawn).__name__}")
        move = self._mover([leaf for leaf in pytree.tree_leaves(drawn) if torch.is_tensor(leaf)], start)
        arguments = pytree.tree_map_only(torch.Tensor, move, list(drawn))
        return _Inputs(arguments, self._take_events(), range(start, len(self._memory.storages)))

    def _construct(self, model_class: Any, settings: list[Any], source: Source) -> torch.nn.Module:
        start = len(self._memory.storages)
        _seed()
        model = model_class(*settings)
        if not isinstance(model, torch.nn.Module):
            self._reject(f"the model of {source.name} is not a torch.nn.Module")
        model._apply(self._mover([*model.parameters(), *model.buffers()], start))
        return model

    def _mover(self, tensors: Sequence[torch.Tensor], start: int) -> Callable[[torch.Tensor], torch.Tensor]:
        """Moves `tensors` to the device. Shared storages, and those before `start`, are really copied."""
        uses = Counter(self._memory.view(tensor).storage for tensor in tensors)

        def move(tensor: torch.Tensor) -> torch.Tensor:
            storage = self._memory.view(tensor).storage
            return self._operators.to_device(tensor, keep_storage=storage >= start and uses[storage] == 1)

        return move

    def _name_inputs(self, reference: Any, arguments: list[Any]) -> tuple[NamedTensor, ...]:
        leaves = _named_leaves(reference, arguments)
        return tuple(
            NamedTensor(name, self._memory.view(leaf)) for name, leaf in leaves if torch.is_tensor(leaf)
        )

    def _name(self, tensors: Any) -> tuple[NamedTensor, ...]:
        named = [NamedTensor(name, self._memory.view(tensor)) for name, tensor in tensors]
        return tuple(sorted(named, key=lambda tensor: tensor.view.storage))

    def _call(self, model: torch.nn.Module, inputs: _Inputs) -> _Call:
        start = len(self._memory.storages)
        generators = repetition.random_state()
        result = model(*inputs.arguments)
        if repetition.random_state() != generators:
            # Every call here is seeded alike, so one draw would stand for all.
            self._reporter.unsupported("randomness in forward (from Python's or NumPy's generator)")
        results = result if isinstance(result, tuple | list) else (result,)
        roots = {**repetition.process_state(self._module_names), **self._namespaces, "self": model}
        return _Call(
            events=self._take_events(),
            outputs=tuple(self._operators.value(item) for item in results),
            storages=[*inputs.storages, *range(start, len(self._memory.storages))],
            statics=repetition.static_variables(self._reporter.libraries),
            variables=repetition.python_variables(roots, self._namespaces),
        )

    def _check_repeats(self, first: _Call, second: _Call) -> None:
        def refuse(cause: str, location: Location | None = None) -> NoReturn:
            message = f"forward changes its own later behaviour: {cause}"
            self._reporter.finish(Failure(True, message, location or self._last_location(first)))

        storages = dict(zip(first.storages, second.storages, strict=False))
        for old, new in zip_longest(first.events, second.events):
            if repetition.renumber(old, storages) != repetition.renumber(new, {}):
                refuse("a second call differs from the first", (old or new).location)
        if repetition.renumber(first.outputs, storages) != repetition.renumber(second.outputs, {}):
            refuse("a second call returns another result")
        sizes = [[self._memory.storages[number].size for number in call.storages] for call in (first, second)]
        if sizes[0] != sizes[1]:
            refuse("a second call allocates differently")
        if first.statics != second.statics:
            refuse("each call changes a static variable of the C++ code")
        if changed := first.variables.items() ^ second.variables.items():
            refuse(f"each call changes {min(changed)[0].removeprefix('kernlark_')}")

    def _last_location(self, call: _Call) -> Location | None:
        return call.events[-1].location if call.events else None

    def _take_events(self) -> tuple[Event, ...]:
        events = tuple(self._events)
        self._events.clear()
        return events

    def _reject(self, message: str) -> NoReturn:
        self._reporter.finish(Failure(False, message, None))


def _named_leaves(reference: Any, arguments: list[Any]) -> Iterator[tuple[str, Any]]:
    """Named after the reference's parameters, so that both traces use the same names."""
    names = inspect.getfullargspec(reference.forward).args[1:] if reference else []
    for position, argument in enumerate(arguments):
        name = names[position] if position < len(names) else f"input{position}"
        for path, leaf in pytree.tree_leaves_with_path(argument):
            yield name + pytree.keystr(path), leaf


def _fixed_inputs(reference: Any, arguments: list[Any]) -> tuple[str, ...]:
    leaves = _named_leaves(reference, arguments)
    fixed = ", ".join(f"{name} = {leaf}" for name, leaf in leaves if isinstance(leaf, int | float | str))
    return (f"inputs that are not tensors keep the values that get_inputs gives: {fixed}",) if fixed else ()


def _seed() -> None:
    """Some problems draw their sizes or scalars in Python, and every trace must see the same ones."""
    random.seed(0)
    numpy.random.seed(0)
