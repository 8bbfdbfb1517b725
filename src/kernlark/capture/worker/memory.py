"""Number the storages of fake tensors, and give them made-up addresses."""

import ctypes
from dataclasses import dataclass

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.multiprocessing.reductions import StorageWeakRef

from kernlark.capture.trace import ADDRESS_BASE, ADDRESS_STEP, View
from kernlark.capture.worker.reporter import Reporter
from kernlark.capture.worker.tampering import Originals

# Storages in the host's memory have addresses of their own, which no kernel may be given.
HOST_BASE = 0x5B00_0000_0000_0000
_MOST_STORAGES = (HOST_BASE - ADDRESS_BASE) // ADDRESS_STEP - 1


def nearest_storage(address: int, base: int = ADDRESS_BASE) -> int:
    """A pointer may lie a little before its storage."""
    return (address - base + ADDRESS_STEP // 2) // ADDRESS_STEP


@dataclass
class Storage:
    """`owner` is None for memory from cudaMalloc."""

    size: int
    owner: StorageWeakRef | None
    freed: bool = False

    def is_live(self) -> bool:
        return not self.freed and not (self.owner and self.owner.expired())


class Memory:
    def __init__(self, support: ctypes.CDLL, reporter: Reporter) -> None:
        self.storages: list[Storage] = []
        self.originals: Originals | None = None
        self._support = support
        self._reporter = reporter
        # By the address of the C++ object, which the weak reference keeps from being reused.
        self._numbers: dict[int, tuple[int, StorageWeakRef]] = {}

    def view(self, tensor: torch.Tensor, *, may_be_new: bool = False) -> View:
        if not isinstance(tensor, FakeTensor):
            self._reporter.unsupported("a tensor made from the host's raw memory")
        if self.originals and (name := self.originals.replaced(tensor)):
            self._reporter.unsupported(f"replacing {name}")
        with torch._C.DisableTorchFunction():  # the user's modes could answer in the tensor's place
            return self._view(tensor, may_be_new)

    def _view(self, tensor: FakeTensor, may_be_new: bool) -> View:
        if tensor.layout != torch.strided or tensor.is_neg() or tensor.is_conj():
            self._reporter.unsupported("a sparse, negated or conjugated view")
        storage, on_device = tensor.untyped_storage(), tensor.fake_device.type == "cuda"
        if tensor.fake_device not in (torch.device("cpu"), torch.device("cuda", 0)):
            self._reporter.unsupported(f"the device {tensor.fake_device}")
        if storage._cdata not in self._numbers:
            if not may_be_new:
                self._reporter.unsupported("a tensor that no PyTorch operator made")
            self._bind(storage, self.allocate(storage.nbytes()), on_device)
        number, owner = self._numbers[storage._cdata]
        if self.storages[number].owner is not owner:
            self._reporter.unsupported("a CPU alias of a tensor that has moved to the GPU")
        if self.storages[number].size != storage.nbytes():
            self._reporter.unsupported("growing a tensor in place")
        dtype = str(tensor.dtype).removeprefix("torch.")
        return View(
            number, dtype, int(tensor.storage_offset()), tuple(tensor.shape), tensor.stride(), on_device
        )

    def allocate(self, size: int) -> int:
        if size >= ADDRESS_STEP // 2 or len(self.storages) >= _MOST_STORAGES:
            self._reporter.unsupported(f"allocation number {len(self.storages) + 1}, of {size} bytes,")
        self.storages.append(Storage(size, None))
        return len(self.storages) - 1

    def move(self, number: int, copy: torch.Tensor) -> None:
        """From now on storage `number` is the one of `copy`, on the device."""
        self._bind(copy.untyped_storage(), number, on_device=True)

    def address(self, number: int, base: int = ADDRESS_BASE) -> int:
        """An allocation of no bytes is null, as on a GPU."""
        return base + number * ADDRESS_STEP if self.storages[number].size else 0

    def number_at(self, address: int, base: int = ADDRESS_BASE) -> int | None:
        number = nearest_storage(address, base)
        return number if 0 <= number < len(self.storages) else None

    def unusable(self, word: int) -> str | None:
        """What `word` is, if it is an address that the device must not use."""
        if self.number_at(word, HOST_BASE) is not None:
            return "the address of a CPU tensor"
        number = self.number_at(word)
        if number is not None and not self.storages[number].is_live():
            return "the address of memory that has been freed"
        return None

    def _bind(self, storage: torch.UntypedStorage, number: int, on_device: bool) -> None:
        owner = self.storages[number].owner = StorageWeakRef(storage)
        self._numbers[storage._cdata] = number, owner
        address = self.address(number, ADDRESS_BASE if on_device else HOST_BASE)
        self._support.kernlark_set_address(ctypes.c_void_p(storage._cdata), ctypes.c_void_p(address))
