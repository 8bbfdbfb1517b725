"""The Python half of the recording CUDA runtime (toolchain/native/cudart.cpp)."""

import ctypes
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from kernlark.capture.architectures import Device
from kernlark.capture.protocol import Failure
from kernlark.capture.trace import (
    ADDRESS_BASE,
    ADDRESS_STEP,
    Event,
    KernelLaunch,
    MatrixProduct,
    Memcpy,
    Memset,
    Upload,
)
from kernlark.capture.worker.blas import Blas
from kernlark.capture.worker.memory import HOST_BASE, Memory
from kernlark.capture.worker.reporter import Reporter
from kernlark.errors import Location

_ANSWER = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p, ctypes.POINTER(ctypes.c_uint64), ctypes.c_int)
_DEFAULT_STREAMS = (0, 1)  # the null stream, and its other name `cudaStreamLegacy`
_HOST_TO_DEVICE, _DEVICE_TO_DEVICE, _BY_ADDRESS = 1, 3, 4  # values of cudaMemcpyKind
_LARGEST_UPLOAD = 1 << 16


@dataclass
class _PendingLaunch:
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared: int
    location: Location | None
    arguments: list[bytes] = field(default_factory=list)


def words(argument: bytes) -> list[int]:
    """The aligned 64-bit words of a kernel's argument, which is where addresses would be."""
    return [int.from_bytes(argument[k : k + 8], "little") for k in range(0, len(argument) - 7, 8)]


class Runtime:
    """Kernels that register themselves are taken to belong to the module number `loading`."""

    def __init__(self, memory: Memory, reporter: Reporter, events: list[Event], device: Device) -> None:
        self.loading = 0
        self.departures: list[str] = []
        self._memory = memory
        self._reporter = reporter
        self._events = events
        self._device = device
        self._kernels: dict[int, tuple[int, str]] = {}
        self._shared_limits: dict[int, int] = {}
        self._blas = Blas(reporter)
        # A stack, since computing one launch's arguments may launch another kernel.
        self._pending: list[_PendingLaunch] = []
        self._callback = _ANSWER(self._answer)

    def connect(self, support: ctypes.CDLL) -> None:
        pointer = ctypes.cast(self._callback, ctypes.c_void_p)
        ctypes.c_void_p.in_dll(support, "kernlark_answer").value = pointer.value
        support.kernlark_start()

    def query_device(self) -> Device:
        device = self._device
        departure = f"device queries answer for an {device.name} ({device.multi_processor_count} SMs)"
        if departure not in self.departures:
            self.departures.append(departure)
        return device

    def _answer(self, name: bytes, arguments: Sequence[int], count: int) -> int:
        try:
            handler: Callable[..., int | None] = getattr(self, f"_on_{name.decode()}")
            return handler(*arguments[:count]) or 0
        except BaseException as error:  # ctypes would print it and carry on, and the effect would be lost
            self._reporter.unsupported(f"this use of the CUDA runtime ({error!r})")

    def _on_register(self, stub: int, symbol: int) -> None:
        self._kernels[stub] = self.loading, ctypes.string_at(symbol).decode()

    def _on_configure(self, *values: int) -> None:
        grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream = values
        self._check_stream(stream)
        grid, block = (grid_x, grid_y, grid_z), (block_x, block_y, block_z)
        self._pending.append(_PendingLaunch(grid, block, shared, self._reporter.location()))

    def _on_argument(self, address: int, size: int) -> None:
        self._pending[-1].arguments.append(ctypes.string_at(address, size))

    def _on_launch(self, stub: int) -> None:
        launch = self._pending.pop()
        for argument in launch.arguments:
            for word in words(argument):
                if problem := self._memory.unusable(word):
                    self._reporter.finish(Failure(True, f"a kernel is given {problem}", launch.location))
        module, symbol = self._kernels[stub]
        self._events.append(
            KernelLaunch(
                module=module,
                entry=symbol,
                name=symbol,
                grid=launch.grid,
                block=launch.block,
                dynamic_shared=launch.shared,
                arguments=tuple(launch.arguments),
                location=launch.location,
                shared_limit=self._shared_limits.get(stub),
            )
        )

    def _on_shared_limit(self, stub: int, size: int) -> None:
        # The call fails if the kernel's static shared memory, which is not known yet, does not fit as well.
        device = self.query_device()
        if size + device.shared_memory_per_block > device.shared_memory_per_block_optin:
            self._reporter.unsupported(f"asking for {size} bytes of dynamic shared memory")
        self._shared_limits[stub] = size

    def _on_malloc(self, size: int, stream: int) -> int:
        self._check_stream(stream)
        return self._memory.address(self._memory.allocate(size))

    def _on_free(self, address: int, stream: int) -> None:
        self._check_stream(stream)
        if address != 0:
            storage = self._memory.storages[self._device_storage(address, "cudaFree")]
            if storage.owner is not None or address % ADDRESS_STEP != 0:
                self._reporter.unsupported("cudaFree of an address that is not from cudaMalloc")
            storage.freed = True

    def _on_memset(self, address: int, byte: int, size: int, stream: int) -> None:
        self._check_stream(stream)
        if size == 0:
            return
        self._device_storage(address, "cudaMemset")
        self._events.append(Memset(address, byte, size, self._reporter.location()))

    def _on_memcpy(self, destination: int, source: int, size: int, kind: int, stream: int) -> None:
        self._check_stream(stream)
        if size == 0:
            return
        if kind not in (_HOST_TO_DEVICE, _DEVICE_TO_DEVICE, _BY_ADDRESS):
            self._reporter.unsupported("reading the GPU's data on the host (cudaMemcpy)")
        self._device_storage(destination, "cudaMemcpy")
        is_tensor = any(
            self._memory.number_at(source, base) is not None for base in (ADDRESS_BASE, HOST_BASE)
        )
        if kind == _DEVICE_TO_DEVICE or is_tensor:
            self._device_storage(source, "cudaMemcpy")
            if kind == _HOST_TO_DEVICE:
                self._reporter.unsupported("cudaMemcpyHostToDevice from an address on the GPU")
            self._events.append(Memcpy(destination, source, size, self._reporter.location()))
            return
        if size > _LARGEST_UPLOAD:
            self._reporter.unsupported(f"cudaMemcpy of {size} bytes from the host")
        data = ctypes.string_at(source, size)
        if any(self._memory.number_at(word) is not None for word in words(data)):
            self._reporter.unsupported("copying a table of pointers to the GPU")
        self._events.append(Upload(destination, data, self._reporter.location()))

    def _on_blas_create(self) -> int:
        return self._blas.create()

    def _on_blas_destroy(self, handle: int) -> None:
        self._blas.destroy(handle)

    def _on_blas_setting(self, handle: int, stream: int) -> None:
        self._blas.check_handle(handle)
        self._check_stream(stream)

    def _on_gemm(self, *arguments: int) -> None:
        self._multiply(self._blas.gemm(*arguments))

    def _on_gemv(self, *arguments: int) -> None:
        self._multiply(self._blas.gemv(*arguments))

    def _multiply(self, product: MatrixProduct) -> None:
        for matrices in (product.a, product.b, product.c):
            self._device_storage(matrices.address, product.name)
        self._events.append(product)

    def _on_property(self, name: int) -> int:
        return int(getattr(self.query_device(), ctypes.string_at(name).decode()))

    def _on_unmodelled(self, name: int) -> None:
        self._reporter.unsupported(f"the call {ctypes.string_at(name).decode()}")

    def _on_fault(self, number: int, not_canonical: int) -> None:
        if not_canonical:
            self._reporter.unsupported("reading or writing a tensor's data on the host")
        message = f"the host code crashed ({signal.Signals(number).name})"
        self._reporter.finish(Failure(False, message, self._reporter.location()))

    def _check_stream(self, stream: int) -> None:
        if stream not in _DEFAULT_STREAMS:
            self._reporter.unsupported("a second stream")

    def _device_storage(self, address: int, call: str) -> int:
        number, problem = self._memory.number_at(address), self._memory.unusable(address)
        if number is None or problem:
            self._reporter.unsupported(f"{call} with {problem or 'an address that is not on the GPU'}")
        return number
