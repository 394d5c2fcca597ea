"""Puts a pyarrow record batch in a GPU's memory, behind Arrow's device interface. pyarrow's wheels cannot."""

import ctypes
from typing import Any

import numpy as np
from kukri import cuda

DEVICE_CUDA = 2


class Array(ctypes.Structure):
    pass


Array._fields_ = [
    *((name, ctypes.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", ctypes.POINTER(ctypes.c_void_p)),
    ("children", ctypes.POINTER(ctypes.POINTER(Array))),
    *((name, ctypes.c_void_p) for name in ("dictionary", "release", "private_data")),
]


class DeviceArray(ctypes.Structure):
    _fields_ = (("array", Array), ("device_id", ctypes.c_int64), ("device_type", ctypes.c_int32))


def contents(capsule: object) -> DeviceArray:
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address_in = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
    return DeviceArray.from_address(address_in(capsule, b"arrow_device_array"))


class OnGpu:
    """For columns without children. The first `prepared` exports are made ahead, so that they cost nothing later."""

    def __init__(self, batch: Any, prepared: int = 0) -> None:
        self._batch = batch
        buffers = [buffer for column in batch.columns for buffer in column.buffers() if buffer]
        self._copies = {buffer.address: cuda.to_device(np.frombuffer(buffer, np.uint8)) for buffer in buffers}
        self._ready = [self._export() for _ in range(prepared)]

    def _export(self) -> tuple[object, object]:
        schema, capsule = self._batch.__arrow_c_device_array__()
        table = contents(capsule)
        table.device_type, table.device_id = DEVICE_CUDA, cuda.get_current_device().id
        for column in table.array.children[: table.array.n_children]:
            buffers = column.contents.buffers
            for i in range(column.contents.n_buffers):
                if buffers[i] in self._copies:
                    buffers[i] = self._copies[buffers[i]].device_ctypes_pointer.value
        return schema, capsule

    def __arrow_c_device_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._ready.pop() if self._ready else self._export()
