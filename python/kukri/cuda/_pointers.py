"""Who owns device memory, and when it is freed."""

import contextlib
import ctypes
import enum
from collections.abc import Iterator

from kukri import _native
from kukri._bridge import loans


class Kind(enum.IntEnum):
    """As rt::MemoryKind."""

    DEVICE, PINNED, MANAGED = range(3)


class MemoryPointer:
    """A range of a device's memory, which `owner` keeps alive. An array's `gpu_data`."""

    def __init__(
        self, device: _native.Device, address: int, size: int, owner: object, is_portable: bool = False
    ) -> None:
        self._device = device
        self._is_portable = is_portable
        self.device_pointer = self.device_pointer_value = address
        self.size = size
        self.owner = owner

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MemoryPointer):
            return False
        return self.device_pointer == other.device_pointer and self.size == other.size

    def __hash__(self) -> int:
        return hash(self.device_pointer)

    @property
    def device_ctypes_pointer(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.device_pointer)

    def view(self, start: int, stop: int | None = None) -> "MemoryPointer":
        size = (self.size if stop is None else stop) - start
        return MemoryPointer(self._device, self.device_pointer + start, size, self.owner, self._is_portable)


def allocate(size: int, kind: Kind = Kind.DEVICE, device: _native.Device | None = None) -> MemoryPointer:
    device = device or _native.current_device()
    resource = device.allocate(size, int(kind))
    return MemoryPointer(device, resource.address, size, resource, kind != Kind.DEVICE)


@contextlib.contextmanager
def defer_cleanup() -> Iterator[None]:
    """Until the block ends, the memory of arrays that are dropped is neither freed nor reused."""
    _native.defer_cleanup(True)
    try:
        yield
    finally:
        _native.defer_cleanup(False)


class Deallocations:
    """A context's `deallocations`. Its length counts what defer_cleanup() holds."""

    def __init__(self, device: _native.Device) -> None:
        self._device = device

    def __len__(self) -> int:
        return _native.deferred_count()

    def clear(self) -> None:
        """Gives the driver all memory that is kept for reuse. As in Numba, it frees nothing that is deferred."""
        self._device.trim()
        loans.return_borrowed()
