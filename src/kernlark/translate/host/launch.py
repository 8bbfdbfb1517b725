"""A kernel, with the geometry and the arguments of one launch."""

from collections.abc import Callable
from math import prod

from kernlark.capture.trace import KernelLaunch, Trace
from kernlark.errors import UnsupportedError
from kernlark.lang.ptx import WARP_SIZE, BitsArgument, Dim3, Launch, PointerArgument
from kernlark.lang.task import StepNotes
from kernlark.translate.errors import InvalidLaunchError
from kernlark.translate.host.storages import locate
from kernlark.translate.ptx import Kernel
from kernlark.translate.ptx.builder import DYNAMIC_ALIGNMENT, Slot

_POINTER_BYTES = 8
_SHARED_LIMIT = 48 * 1024
_LOCAL_LIMIT = 512 * 1024
_REGISTER_LIMIT = 64 * 1024


def bind(
    kernel: Kernel, event: KernelLaunch, trace: Trace, buffer_of: Callable[[int], int]
) -> tuple[Launch, StepNotes]:
    """`buffer_of` gives the buffer for a storage that the kernel has a pointer to."""
    if [len(data) for data in event.arguments] != [parameter.size for parameter in kernel.parameters]:
        raise UnsupportedError(f"the host and the device disagree on the parameters of {event.name}")
    _check_limits(kernel, event)

    shared = [
        (array.name, event.dynamic_shared if array.size is None else array.size) for array in kernel.shared
    ]
    if event.dynamic_shared and all(array.size is not None for array in kernel.shared):
        # Memory that the kernel never names still counts towards the launch's limit.
        shared.append(("dynamic shared memory", event.dynamic_shared))
    launch = Launch(
        code=kernel.code,
        grid=Dim3(*event.grid),
        block=Dim3(*event.block),
        arguments=tuple(_argument(slot, event, trace, buffer_of) for slot in kernel.slots),
        shared=tuple(size for _, size in shared),
        locals=tuple(array.size or 0 for array in kernel.locals),
    )
    _check_copies(kernel, launch, event)
    shared_names = tuple(_source_name(name) for name, _ in shared)
    local_names = tuple(array.name for array in kernel.locals)
    notes = StepNotes(
        event.name, event.location, kernel.origins, shared_names, local_names, kernel.written_slots
    )
    return launch, notes


def _check_copies(kernel: Kernel, launch: Launch, event: KernelLaunch) -> None:
    """The machine reads the source of an asynchronous copy at once, and a GPU may read it later."""
    copied, written = (
        {argument.buffer for slot in slots if isinstance(argument := launch.arguments[slot], PointerArgument)}
        for slots in (kernel.copied_slots, kernel.written_slots)
    )
    if copied & written:
        raise UnsupportedError(f"cp.async from a tensor that {event.name} also writes is not supported")


def _check_limits(kernel: Kernel, event: KernelLaunch) -> None:
    """The limits that `Launch.valid` does not know."""
    too_large = kernel.maximum_block is not None and prod(event.block) > prod(kernel.maximum_block)
    not_as_required = kernel.required_block is not None and event.block != (*kernel.required_block, 1, 1)[:3]
    if too_large or not_as_required:
        raise InvalidLaunchError(f"a block of {event.block} threads breaks the launch bounds of {event.name}")
    if sum(array.size or 0 for array in kernel.locals) > _LOCAL_LIMIT:
        raise InvalidLaunchError(f"{event.name} needs more local memory than a thread can have")
    threads = prod(event.block)
    if kernel.needs_whole_warps and threads % WARP_SIZE:
        raise UnsupportedError(
            f"matrix instructions need whole warps, and a block of {event.name} has {threads} threads"
        )
    # As in cuda_occupancy.h: a thread gets registers 8 at a time, and a block gets them 4 warps at a time.
    if _round_up(event.registers or 0, 8) * _round_up(threads, 4 * WARP_SIZE) > _REGISTER_LIMIT:
        raise InvalidLaunchError(
            f"{event.name} takes {event.registers} registers a thread, too many for a block of {threads} "
            f"threads; __launch_bounds__({threads}) would make it fit"
        )

    sizes = [array.size for array in kernel.shared if array.size is not None]
    if event.shared_limit is not None and event.dynamic_shared > min(
        event.shared_limit, _SHARED_LIMIT - sum(sizes)
    ):
        raise UnsupportedError(
            f"the shared memory of {event.name} passes 48 KB or its own limit, which is not supported"
        )
    unit = max([DYNAMIC_ALIGNMENT, *(array.alignment for array in kernel.shared)])
    padding = sum(-size % unit for size in sizes)
    if _SHARED_LIMIT - padding < sum(sizes) + event.dynamic_shared <= _SHARED_LIMIT:
        raise UnsupportedError(f"whether the shared memory of {event.name} fits depends on how it is padded")


def _round_up(number: int, unit: int) -> int:
    return number + -number % unit


def _argument(
    slot: Slot, event: KernelLaunch, trace: Trace, buffer_of: Callable[[int], int]
) -> BitsArgument | PointerArgument:
    data = event.arguments[slot.parameter]
    start = slot.offset - slot.offset % _POINTER_BYTES
    place = locate(int.from_bytes(data[start : start + _POINTER_BYTES], "little"), trace)
    if place is None:
        return BitsArgument(int.from_bytes(data[slot.offset : slot.offset + slot.size], "little"))
    if (slot.offset, slot.size) != (start, _POINTER_BYTES):
        # The address is made up, so its bits say nothing about the real one.
        raise UnsupportedError(f"{event.name} reads part of a pointer as a number, which is not supported")
    storage, offset = place
    return PointerArgument(buffer_of(storage), offset % 2**64)


def _source_name(symbol: str) -> str:
    """The last identifier of a mangled name: `_ZZ6kernelPfE4tile` is `tile`."""
    endings = (symbol[-length:] for length in range(1, len(symbol)))
    return next((name for name in endings if symbol.endswith(f"E{len(name)}{name}")), symbol)
