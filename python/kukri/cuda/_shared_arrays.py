"""NumPy arrays in memory that the device shares."""

from typing import Any, Self

from kukri._bridge.arrays import HostArray, Shared
from kukri.cuda._arrays import DeviceNDArray
from kukri.cuda._pointers import MemoryPointer


class _SharedArray(Shared):
    """A NumPy array that kernels use where it is. Launches do not wait, so synchronise before reading it."""

    __cuda_ndarray__ = True
    _memory: MemoryPointer | None = None
    stream: Any = 0

    def __array_finalize__(self, parent: object) -> None:
        # NumPy also gives this class to copies and to the results of arithmetic, which are ordinary memory.
        memory = getattr(parent, "_memory", None)
        if memory is not None and 0 <= self.ctypes.data - memory.device_pointer <= memory.size - (self.size > 0):
            self._memory, self.stream = memory, getattr(parent, "stream", 0)

    def _on_device(self) -> DeviceNDArray | None:
        if self._memory is None:
            return None
        memory = self._memory.view(self.ctypes.data - self._memory.device_pointer)
        return DeviceNDArray(self.shape, self.strides, self.dtype, self.stream, memory, not self.flags.writeable)

    @classmethod
    def over(cls, host: HostArray, memory: MemoryPointer, stream: Any) -> Self:
        array = host.view(cls)
        array._memory, array.stream = memory, stream
        return array

    def __getattr__(self, name: str) -> Any:
        if name not in _DEVICE_ATTRIBUTES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name)
        array = self._on_device()
        if array is None:
            raise AttributeError("this array is a copy, in memory that the device does not share")
        return getattr(array, name)


_DEVICE_ATTRIBUTES = {"__cuda_array_interface__", "copy_to_device", "copy_to_host", "device_ctypes_pointer", "gpu_data"}
_DEVICE_ATTRIBUTES |= {"is_c_contiguous", "is_f_contiguous"}


class MappedNDArray(_SharedArray):
    """In pinned host memory."""


class ManagedNDArray(_SharedArray):
    """In memory that moves to whichever side touches it."""
