"""Handles that let another process use a GPU's memory."""

import contextlib
from collections.abc import Iterator
from typing import Any

from numpy.typing import DTypeLike

from kukri import _native
from kukri.cuda import _pointers
from kukri.cuda._arrays import DeviceNDArray, IpcArrayHandle, open_export
from kukri.cuda._exports import Export, uuid_of
from kukri.cuda._pointers import MemoryPointer

# Pickles name this module for IpcArrayHandle.
__all__ = ["IpcArrayHandle", "IpcHandle", "open_ipc_array"]


class IpcHandle(Export):
    """What a context's get_ipc_handle() gives. It can be pickled."""

    def open(self, context: Any) -> MemoryPointer:
        """Maps the memory for a context's device."""
        return self.open_on(context.device._native)

    open_direct = open

    def open_staged(self, context: Any) -> MemoryPointer:
        """A copy on a context's device, which need not be able to reach the exporter's."""
        device = context.device._native
        gpus = map(_native.open_device, range(_native.device_count()))
        shared = self.open_on(next((gpu for gpu in gpus if uuid_of(gpu) == self.source_info), device))
        copy = _pointers.allocate(self.size, device=device)
        device.copy(copy.device_pointer, shared.device_pointer, self.size, 0)
        device.synchronize_stream(0)
        self.close()
        return copy

    def open_array(self, context: Any, shape: Any, dtype: DTypeLike, strides: Any = None) -> DeviceNDArray:
        return open_export(self, context.device._native, shape, dtype, strides)


@contextlib.contextmanager
def open_ipc_array(
    handle: Any, shape: Any, dtype: DTypeLike, strides: Any = None, offset: int = 0
) -> Iterator[DeviceNDArray]:
    """An array over the memory that the 64 bytes of another process's CUipcMemHandle stand for."""
    with contextlib.closing(Export(None, handle, 0, offset=offset)) as export:
        array = open_export(export, _native.current_device(), shape, dtype, strides)
        array.gpu_data.size = array.alloc_size
        yield array
