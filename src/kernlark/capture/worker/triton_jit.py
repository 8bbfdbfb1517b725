"""Stands in for Triton's driver and back end. Triton's own JIT still binds and specialises the arguments."""

import dataclasses
import importlib.machinery
import linecache
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, NoReturn

import numpy
import torch

from kernlark.capture.architectures import Device
from kernlark.capture.protocol import Failure
from kernlark.capture.trace import Event, TritonConfig, TritonLaunch, View
from kernlark.capture.worker.memory import Memory
from kernlark.capture.worker.reporter import Reporter
from kernlark.capture.worker.runtime import Runtime
from kernlark.capture.worker.triton_lines import split_locations
from kernlark.errors import Location

# The hooks below replace private parts of Triton, so another release might launch a kernel unrecorded.
_RELEASES = ("3.7.", "3.8.", "3.9.")
_FLOATS = {"fp32": "<f4", "fp64": "<f8"}


class _Refusing:
    """An object with the given attributes. To ask for any other ends the capture."""

    def __init__(self, what: str, reporter: Reporter, **attributes: object) -> None:
        vars(self).update(attributes, _what=what, _reporter=reporter)

    def __getattr__(self, name: str) -> NoReturn:
        vars(self)["_reporter"].unsupported(f"using `{name}` of {self._what}")
        raise AssertionError

    def __getitem__(self, grid: object) -> NoReturn:
        self.__getattr__("[grid]")


class TritonRecorder:
    """An import hook, since most solutions do not need Triton and it is slow to load."""

    def __init__(
        self, memory: Memory, runtime: Runtime, reporter: Reporter, events: list[Event], device: Device
    ) -> None:
        self._memory, self._runtime, self._reporter = memory, runtime, reporter
        self._events, self._device = events, device
        # For each entry of an autotuner's cache, the configurations that it may hold, and its last launch.
        self._candidates: dict[tuple[Any, ...], list[Any]] = {}
        self._launches: dict[tuple[Any, ...], TritonLaunch] = {}
        self._excerpts: dict[Location, str] = {}

    def install(self) -> None:
        if "triton" in sys.modules:
            self._patch(sys.modules["triton"])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "triton" else None
        if spec is not None:
            loader: Any = spec.loader
            load = loader.exec_module

            def load_and_patch(module: ModuleType) -> None:
                load(module)
                self._patch(module)

            loader.exec_module = load_and_patch
        return spec

    def _patch(self, triton: Any) -> None:
        def refuse(what: str) -> Callable[..., NoReturn]:
            def refusal(*args: object, **kwargs: object) -> NoReturn:
                self._reporter.unsupported(what)

            return refusal

        capability = 10 * self._device.major + self._device.minor
        driver = _Refusing(
            "Triton's driver",
            self._reporter,
            get_current_device=lambda: 0,
            get_current_stream=lambda device=None: 0,
            get_current_target=lambda: triton.backends.compiler.GPUTarget("cuda", capability, 32),
            get_active_torch_device=lambda: torch.device("cuda", 0),
            utils=_Refusing("Triton's driver", self._reporter, get_device_properties=self._properties),
        )
        triton.runtime.driver.set_active(driver)
        triton.compile = triton.compiler.compile = lambda *args, **kwargs: self._compile(
            triton, *args, **kwargs
        )
        tuner = triton.runtime.Autotuner
        run_as_it_is = tuner.run
        tuner.run = lambda tuner, *args, **kwargs: (
            self._tune(triton, tuner, args, kwargs)
            if len(tuner.configs) > 1
            else run_as_it_is(tuner, *args, **kwargs)
        )
        if not triton.__version__.startswith(_RELEASES):
            triton.JITFunction.run = tuner.run = refuse(f"Triton {triton.__version__} (use 3.7 to 3.9)")

    def _properties(self, index: int) -> dict[str, int]:
        device = self._runtime.query_device()
        return {
            "max_shared_mem": device.shared_memory_per_block_optin,
            "max_num_regs": 64 << 10,
            "multiprocessor_count": device.multi_processor_count,
            "warpSize": device.warp_size,
        }

    def _compile(self, triton: Any, source: Any, target: Any = None, options: Any = None) -> _Refusing:
        """As `triton.compile`, up to the end of its first stage."""
        if type(source) is not triton.compiler.ASTSource or target is None:
            self._reporter.unsupported("a Triton kernel that is not launched through @triton.jit")
        ir, backend = triton._C.libtriton.ir, triton.compiler.make_backend(target)
        parsed, context = backend.parse_options(dict(options or {})), ir.context()
        if parsed.ir_override:
            self._reporter.unsupported("Triton's option ir_override")
        ir.load_dialects(context)
        backend.load_dialects(context)
        functions = backend.get_codegen_implementation(parsed)
        try:
            module = source.make_ir(target, parsed, functions, backend.get_module_map(), context)
        except triton.CompilationError as error:
            self._explain(error, source.fn)
            raise
        # Below sm_90, Triton rewrites tensor descriptors as pointers.
        text, lines = split_locations(str(backend.make_ttir(module, {}, parsed, target.arch)), self._locate)
        excerpts = tuple(
            (at, self._excerpts[at]) for at in dict.fromkeys(lines) if at and at in self._excerpts
        )

        def run(x: int, y: int, z: int, *rest: object) -> None:
            # Six arguments for the driver come before the kernel's own.
            arguments = self._arguments(tuple(source.signature.values()), rest[6:])
            grid = (x.__index__(), y.__index__(), z.__index__())
            config = TritonConfig("", text, lines, grid, tuple(arguments), excerpts)
            self._events.append(TritonLaunch(source.name, (config,), self._reporter.location()))

        known = {"function": None, "packed_metadata": None, "launch_metadata": lambda *args: None}
        return _Refusing("a compiled Triton kernel", self._reporter, run=run, **known)

    def _explain(self, error: Any, kernel: Any) -> None:
        """Triton's message starts with an excerpt, and ends with the cause or leaves it to another error."""
        cause = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        reason = getattr(cause, "error_message", None) or str(cause)
        code = kernel.fn.__code__
        first = getattr(kernel, "def_file_line_number", code.co_firstlineno)
        line = first + getattr(error.node, "lineno", 1) - 1
        error.message = f"Triton cannot compile {self._locate(code.co_filename, line)}: {reason}"

    def _locate(self, path: str, line: int) -> Location | None:
        """Triton's own functions have no place, so that their callers' lines are reported."""
        if path in self._reporter.files:
            return Location(self._reporter.files[path].name, line)
        names = (path.removeprefix(f"{folder}/") for folder in sys.path)
        location = Location(min(names, key=len), line)
        if location.file.startswith("triton/"):
            return None
        self._excerpts[location] = linecache.getline(path, line).strip()
        return location

    def _arguments(self, kinds: Sequence[Any], values: Sequence[Any]) -> Iterator[View | int]:
        for kind, value in zip(kinds, values, strict=True):
            if isinstance(kind, tuple):
                yield from self._arguments(kind, value)
            elif kind.startswith("*") and isinstance(value, torch.Tensor):
                yield self._memory.view(value)
            elif kind in _FLOATS:
                yield int.from_bytes(numpy.array(value, _FLOATS[kind]).tobytes(), "little")
            elif kind[0] in "iu" and kind[1:].isdigit():
                if self._memory.number_at(int(value)) is not None:
                    self._reporter.unsupported("giving a Triton kernel an address as a number")
                yield int(value) % 2 ** int(kind[1:])
            elif kind != "constexpr":
                self._reporter.unsupported(f"giving a Triton kernel a {type(value).__name__} as a {kind}")

    def _tune(self, triton: Any, tuner: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> _Refusing:
        """As `Autotuner.run`, but one event holds the launch under every configuration."""
        if tuner.user_defined_pre_hook or tuner.user_defined_post_hook:
            self._reporter.unsupported("an autotuner's pre_hook or post_hook")
        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        named = {name: value for name, value in (tuner.nargs | kwargs).items() if name in tuner.arg_names}
        dtypes = (str(value.dtype) for value in named.values() if hasattr(value, "dtype"))
        key = (tuner, *(named[name] for name in tuner.keys if name in named), *dtypes)
        if key not in self._candidates:
            self._candidates[key] = tuner.prune_configs(kwargs)
        candidates = self._candidates[key]

        configs: list[TritonConfig] = []
        for number, config in enumerate(candidates, 1):
            if config.pre_hook:
                self._reporter.unsupported("a configuration's pre_hook")
            start = len(self._events)
            try:
                tuner.fn.run(*args, **kwargs, **config.all_kwargs())
            except triton.compiler.errors.CompileTimeAssertionFailure:
                if configs or number < len(candidates):
                    continue  # as the autotuner does
                raise
            launch = self._only_launch(start)
            label = ", ".join(f"{name}={value}" for name, value in config.kwargs.items())
            configs.append(dataclasses.replace(launch.configs[0], label=label))

        def views(names: Sequence[str]) -> tuple[View, ...]:
            return tuple(self._memory.view(named[name]) for name in names if named[name] is not None)

        launch = dataclasses.replace(launch, configs=tuple(configs))
        if len(candidates) > 1:
            # A choice is numbered by where it is first made in this call of the model.
            last = self._launches.get(key)
            choice = (
                last.choice if last and any(event is last for event in self._events) else len(self._events)
            )
            zeroed, restored = views(tuner.reset_to_zero), views(tuner.restore_value)
            launch = self._launches[key] = TritonLaunch(
                launch.name, launch.configs, launch.location, choice, zeroed, restored
            )
        self._events.append(launch)
        tuner.best_config = _Refusing("the configuration that an autotuner picks", self._reporter)
        return _Refusing("an autotuned kernel", self._reporter)

    def _only_launch(self, start: int) -> TritonLaunch:
        added, self._events[start:] = self._events[start:], []
        if len(added) != 1 or not isinstance(added[0], TritonLaunch) or added[0].choice is not None:
            message = "an autotuned kernel whose heuristics or grid use tensors or kernels is not supported"
            self._reporter.finish(Failure(True, message, self._reporter.location()))
        return added[0]
