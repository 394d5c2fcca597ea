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


# One list for each defer_cleanup() that has been entered.
_deferred: list[list[object]] = []


class _Allocation:
    def __init__(self, resource: _native.Resource) -> None:
        self.resource = resource

    def __del__(self, deferred: list[list[object]] = _deferred) -> None:
        if deferred:
            deferred[0].append(self.resource)


def allocate(size: int, kind: Kind = Kind.DEVICE, device: _native.Device | None = None) -> MemoryPointer:
    device = device or _native.current_device()
    resource = device.allocate(size, int(kind))
    return MemoryPointer(device, resource.address, size, _Allocation(resource), kind != Kind.DEVICE)


def release(resources: list[_native.Resource]) -> None:
    """Frees memory that the library has allocated for its own use, unless cleanup is deferred."""
    if _deferred:
        _deferred[0] += resources
    resources.clear()


@contextlib.contextmanager
def defer_cleanup() -> Iterator[None]:
    """Frees no memory until the block ends. Freeing waits for the device, which would stall overlapping streams."""
    _deferred.append([])
    try:
        yield
    finally:
        _deferred.pop()


class Deallocations:
    """A context's `deallocations`. Memory is freed with its last array, so only defer_cleanup() makes any wait."""

    def __len__(self) -> int:
        return sum(map(len, _deferred))

    def clear(self) -> None:
        """As in Numba, it frees nothing that is deferred."""
        loans.return_borrowed()
