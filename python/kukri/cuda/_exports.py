"""A GPU's memory, as one process exports it and another maps it. The exporter keeps it alive meanwhile."""

from typing import Any, NamedTuple, Self

from kukri import _native, _unsupported
from kukri.cuda._pointers import MemoryPointer


class _Handle(NamedTuple):
    reserved: bytes


def _gpu(device: _native.Device) -> _native.Device:
    if not device.is_gpu:
        _unsupported.refuse("IPC handles on the CPU target", "use multiprocessing.shared_memory")
    return device


def uuid_of(device: _native.Device) -> str:
    """The name by which every process knows a GPU."""
    digits = (device.uuid() if device.is_gpu else bytes(16)).hex()
    return "-".join(["GPU", digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])


class Export:
    """`size` bytes, `offset` into an allocation. It can be pickled."""

    def __init__(self, base: object, handle: Any, size: int, source_info: object = None, offset: int = 0) -> None:
        self.base, self.size, self.source_info, self.offset = base, size, source_info, offset
        self.handle = _Handle(bytes(getattr(handle, "reserved", handle)))
        self._opened: MemoryPointer | None = None

    @classmethod
    def of(cls, memory: MemoryPointer) -> Self:
        handle, offset = _gpu(memory._device).export_memory(memory.device_pointer)
        return cls(memory, handle, memory.size, uuid_of(memory._device), offset)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, self.handle.reserved, self.size, self.source_info, self.offset)

    def open_on(self, device: _native.Device) -> MemoryPointer:
        """Opening it in the process that exported it is an error."""
        if self._opened is not None:
            raise ValueError("IpcHandle is already opened")
        resource, size = _gpu(device).import_memory(self.handle.reserved)
        if not 0 <= self.offset <= self.offset + self.size <= size:
            raise ValueError(f"{self.size} bytes at offset {self.offset} lie outside the {size} that were shared")
        self._allocation = resource.address, size
        self._opened = MemoryPointer(device, resource.address + self.offset, self.size, resource)
        return self._opened

    def holds(self, address: int, length: int) -> bool:
        """Whether these bytes lie in the allocation that has been opened."""
        start, size = self._allocation
        return start <= address and address + length <= start + size

    def close(self) -> None:
        """The memory is unmapped once no array over it is left."""
        self._opened = None
