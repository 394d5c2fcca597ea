"""Allocating device, pinned, mapped and managed arrays."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from kukri import _native
from kukri._bridge.arrays import HostArray
from kukri._bridge.layouts import as_records
from kukri._bridge.protocols import as_shape
from kukri.cuda import _arrays, _layouts, _pointers
from kukri.cuda._arrays import DeviceNDArray
from kukri.cuda._layouts import Shape
from kukri.cuda._pointers import Kind, MemoryPointer
from kukri.cuda._shared_arrays import ManagedNDArray, MappedNDArray


def _layout(shape: Any, dtype: DTypeLike, strides: Any, order: str) -> tuple[Shape, Shape, np.dtype[Any]]:
    given = None if strides is None else as_shape(strides)
    shape, given, dtype = _layouts.with_subarray(as_shape(shape), given, _layouts.as_dtype(dtype))
    contiguous = _layouts.contiguous_strides(shape, dtype.itemsize, order)
    return shape, contiguous if given is None else given, dtype


def _layout_like(ary: Any) -> dict[str, Any]:
    return {"shape": tuple(ary.shape), "dtype": np.dtype(ary.dtype), "strides": _layouts.strides_like(ary)}


def device_array(
    shape: Any, dtype: DTypeLike = np.float64, strides: Any = None, order: str = "C", stream: Any = 0
) -> DeviceNDArray:
    """An array in device memory, not initialised."""
    is_single = type(dtype) is type or _layouts.as_dtype(dtype).subdtype is None
    if strides is None and order in ("C", "F") and is_single:
        array: DeviceNDArray = _native.new_array(shape, dtype, order == "F", stream)
        return array
    return DeviceNDArray(*_layout(shape, dtype, strides, order), stream)


def device_array_like(ary: Any, stream: Any = 0) -> DeviceNDArray:
    if isinstance(ary, DeviceNDArray) and ary.is_c_contiguous():
        return device_array(ary.shape, ary.dtype, stream=stream)
    return device_array(**_layout_like(ary), stream=stream)


def to_device(obj: Any, stream: Any = 0, copy: bool = True, to: Any = None) -> Any:
    """Copies a host array, a record, a list of instances or what np.asarray() takes, but not a device array."""
    if to is None:
        if _arrays.is_cuda_array(obj):
            return obj if _arrays.is_cuda_ndarray(obj) else _arrays.as_cuda_array(obj)
        _arrays.refuse_masked_elements(obj)
        if not isinstance(obj, np.void):
            obj = np.asarray(as_records(obj))
        to = _arrays.new_like(obj, stream)
    if copy:
        to.copy_to_device(obj, stream)
    return to


class _HostBytes:
    """Shows NumPy memory that the host can address, and keeps it alive."""

    def __init__(self, memory: MemoryPointer) -> None:
        self.memory = memory
        self.__array_interface__ = {"shape": (memory.size,), "typestr": "|u1", "data": (memory.device_pointer, False)}


def _host_array(kind: Kind, shape: Shape, strides: Shape, dtype: np.dtype[Any]) -> tuple[HostArray, MemoryPointer]:
    if dtype.hasobject or len(strides) != len(shape) or min((*shape, *strides), default=0) < 0:
        raise ValueError(f"cannot allocate an array of {dtype} with shape {shape} and strides {strides}")
    size = dtype.itemsize + sum(max(extent - 1, 0) * stride for extent, stride in zip(shape, strides, strict=True))
    memory = _pointers.allocate(max(size, 1), kind)
    return np.ndarray(shape, dtype, np.asarray(_HostBytes(memory)), strides=strides), memory


def pinned_array(shape: Any, dtype: DTypeLike = np.float64, strides: Any = None, order: str = "C") -> HostArray:
    """A NumPy array in page-locked memory, which copies faster, and asynchronously."""
    return _host_array(Kind.PINNED, *_layout(shape, dtype, strides, order))[0]


def pinned_array_like(ary: Any) -> HostArray:
    return pinned_array(**_layout_like(ary))


def mapped_array(
    shape: Any,
    dtype: DTypeLike = np.float64,
    strides: Any = None,
    order: str = "C",
    stream: Any = 0,
    portable: bool = False,
    wc: bool = False,
) -> MappedNDArray:
    """A pinned array that kernels use in place. It is always portable; `wc` is a hint that is not taken."""
    return MappedNDArray.over(*_host_array(Kind.PINNED, *_layout(shape, dtype, strides, order)), stream)


def mapped_array_like(ary: Any, stream: Any = 0, portable: bool = False, wc: bool = False) -> MappedNDArray:
    return mapped_array(**_layout_like(ary), stream=stream, portable=portable, wc=wc)


def managed_array(
    shape: Any,
    dtype: DTypeLike = np.float64,
    strides: Any = None,
    order: str = "C",
    stream: Any = 0,
    attach_global: bool = True,
) -> ManagedNDArray:
    """An array that moves to whichever side touches it. Every stream may use it, whatever `attach_global` says."""
    return ManagedNDArray.over(*_host_array(Kind.MANAGED, *_layout(shape, dtype, strides, order)), stream)


def _pin(array: HostArray) -> MemoryPointer:
    """The array's first element as the device addresses it."""
    device = _native.current_device()
    start, size = _native.host_view(array)._footprint()
    pin = device.pin(start, size)
    return MemoryPointer(device, pin.address, size, (pin, array)).view(array.ctypes.data - start)


@contextlib.contextmanager
def pinned(*arylist: HostArray) -> Iterator[None]:
    """Page-locks host arrays for the length of the block."""
    pins = [_pin(array) for array in arylist]
    try:
        yield
    finally:
        pins.clear()


@contextlib.contextmanager
def mapped(*arylist: HostArray, stream: Any = 0) -> Iterator[Any]:
    """Gives device arrays over the host arrays' own memory, for use inside the block; one alone if there is one."""
    _arrays.refuse_masked_elements(arylist)
    pins = [_pin(array) for array in arylist]
    # The views own no pin, so that the block's end unpins the memory even if they live on.
    views = [
        DeviceNDArray(
            array.shape,
            array.strides,
            array.dtype,
            stream,
            MemoryPointer(pin._device, pin.device_pointer, pin.size, array),
            not array.flags.writeable,
        )
        for array, pin in zip(arylist, pins, strict=True)
    ]
    try:
        yield views[0] if len(views) == 1 else views
    finally:
        _native.current_device().synchronize()
        pins.clear()
