"""What one run of a model did: plain data, which is all that leaves the sandbox."""

from dataclasses import dataclass

from kernlark.errors import Location

# Storage `n` has the made-up address `ADDRESS_BASE + n * ADDRESS_STEP`.
ADDRESS_BASE = 0x5A00_0000_0000_0000
ADDRESS_STEP = 1 << 44

# Stands for a `torch.tensor(...)` whose elements differ. Its one argument, `values`, is flat and row-major.
CONSTANT = "kernlark.constant"


@dataclass(frozen=True)
class View:
    """A tensor. The offset and strides count elements, and `dtype` is a name such as `float32`."""

    storage: int
    dtype: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    on_device: bool


# A dtype, device, layout or memory format is given as its `str`, such as `torch.float32`.
Value = View | bool | int | float | str | tuple["Value", ...] | None


@dataclass(frozen=True)
class OperatorCall:
    """`name` is like `aten.add.Tensor`. Every argument of the schema is given, by name, in order."""

    name: str
    arguments: tuple[tuple[str, Value], ...]
    outputs: tuple[Value, ...]
    location: Location | None


@dataclass(frozen=True)
class KernelLaunch:
    """`entry` names a kernel of PTX module number `module`. `arguments` holds each parameter's bytes.

    `registers` is what each thread takes. It is counted only if the block is large enough to run short.
    `shared_limit` is the most dynamic shared memory that cudaFuncSetAttribute has allowed the kernel.
    Only before it is compiled does a launch by name have `kinds`, which say how to pack each argument.
    """

    module: int
    entry: str
    name: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    dynamic_shared: int
    arguments: tuple[bytes, ...]
    location: Location | None
    registers: int | None = None
    shared_limit: int | None = None
    kinds: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Memset:
    address: int
    byte: int
    size: int
    location: Location | None


@dataclass(frozen=True)
class Memcpy:
    """A copy from device memory to device memory."""

    destination: int
    source: int
    size: int
    location: Location | None


@dataclass(frozen=True)
class Upload:
    """A copy from the host's own memory, which holds no tensor, to device memory."""

    address: int
    data: bytes
    location: Location | None


@dataclass(frozen=True)
class Matrices:
    """A batch of matrices at an address. The strides count elements."""

    address: int
    dtype: str
    shape: tuple[int, int, int]
    strides: tuple[int, int, int]


@dataclass(frozen=True)
class MatrixProduct:
    """A call of cuBLAS, after which `c` is `alpha * a @ b + beta * c`."""

    name: str
    a: Matrices
    b: Matrices
    c: Matrices
    alpha: float
    beta: float
    location: Location | None


@dataclass(frozen=True)
class TritonConfig:
    """A kernel as Triton specialises it for one launch. `lines` locates each line of `ir`, which is TTIR.

    An argument is a tensor, or a number's bits. `label` lists what an autotuner's configuration sets.
    `excerpts` holds the text of the lines that lie in imported modules.
    """

    label: str
    ir: str
    lines: tuple[Location | None, ...]
    grid: tuple[int, int, int]
    arguments: tuple[View | int, ...]
    excerpts: tuple[tuple[Location, str], ...] = ()


@dataclass(frozen=True)
class TritonLaunch:
    """Any one of `configs` runs, and launches with the same `choice` run the same one.

    The first launch with a `choice` tunes: it runs them all, many times. It zeroes the tensors `zeroed`
    before each run, the last included, and undoes what each run but the last does to `restored`.
    """

    name: str
    configs: tuple[TritonConfig, ...]
    location: Location | None
    choice: int | None = None
    zeroed: tuple[View, ...] = ()
    restored: tuple[View, ...] = ()

    @property
    def tensors(self) -> list[View]:
        arguments = (argument for config in self.configs for argument in config.arguments)
        return [*(view for view in arguments if isinstance(view, View)), *self.zeroed, *self.restored]


DeviceEvent = KernelLaunch | TritonLaunch | Memset | Memcpy | Upload | MatrixProduct
Event = OperatorCall | DeviceEvent


@dataclass(frozen=True)
class SourceFile:
    """A file of the user's that the PTX knows by `number`."""

    number: int
    name: str
    text: str


@dataclass(frozen=True)
class PtxModule:
    """`lines[k - 1]` is where line `k` of the CUDA source (PTX file number `file`) is in the user's file.

    What `kernlark.load` names has `files` instead. If the `build` is `given`, the one file is the PTX itself.
    """

    text: str
    file: int
    lines: tuple[Location | None, ...]
    files: tuple[SourceFile, ...] = ()
    build: str = "rolled"


@dataclass(frozen=True)
class NamedTensor:
    name: str
    view: View


@dataclass(frozen=True)
class Trace:
    """`storages` holds sizes in bytes. `parameters` and `buffers` are the module's, in creation order.

    Inputs, parameters and buffers are made on the host and then moved to the device. One that fills its
    storage keeps that storage's number, with no event; any other is copied by an `aten._to_copy`.
    Memory from cudaMalloc is a storage that no operator made.
    """

    storages: tuple[int, ...]
    input_events: tuple[Event, ...]
    constructor_events: tuple[Event, ...]
    inputs: tuple[NamedTensor, ...]
    parameters: tuple[NamedTensor, ...]
    buffers: tuple[NamedTensor, ...]
    events: tuple[Event, ...]
    outputs: tuple[Value, ...]
    modules: tuple[PtxModule, ...]
    departures: tuple[str, ...]
    warnings: tuple[str, ...]
