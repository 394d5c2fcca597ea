"""Arrays and records in device memory, and the views of other memory that give one."""

import ctypes
import functools
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from kukri import _native, config, types
from kukri._bridge import protocols
from kukri._bridge.arrays import HostArray, has_mask
from kukri._bridge.layouts import as_records
from kukri._bridge.protocols import as_shape
from kukri._native import copy_array, host_view
from kukri.cuda import _array_methods
from kukri.cuda._exports import Export
from kukri.cuda._layouts import (
    ORIGIN,
    Shape,
    as_dtype,
    contiguous_strides,
    dtype_of,
    stand_in,
    strides_like,
    with_subarray,
)
from kukri.cuda._pointers import MemoryPointer
from kukri.cuda._streams import LEGACY, external_stream, stream_address

DLPACK_CPU, DLPACK_CUDA = 1, 2


def refuse_masked_elements(thing: Any) -> None:
    """A device array has no mask, so a copy would show what lies under it."""
    if type(thing) is np.ndarray:
        return
    if isinstance(thing, list | tuple) and thing and not np.isscalar(thing[0]):
        for item in thing:
            refuse_masked_elements(item)
    elif has_mask(thing) and np.count_nonzero(thing.mask) > 0:
        raise TypeError("a device array cannot hold masked elements; copy filled(), or the data and the mask apart")


class DeviceNDArrayBase(_native.Array):
    __cuda_ndarray__ = True
    _device: _native.Device
    _owner: object = None  # Of memory that is not `_memory`.

    def __init__(
        self,
        shape: int | Sequence[int],
        strides: int | Sequence[int] | None,
        dtype: DTypeLike,
        stream: Any = 0,
        gpu_data: MemoryPointer | None = None,
        readonly: bool = False,
    ) -> None:
        """Without `gpu_data`, it allocates."""
        given = None if strides is None else as_shape(strides)
        shape, given, self.dtype = with_subarray(as_shape(shape), given, as_dtype(dtype))
        self.stream = stream
        element = types.from_dtype(self.dtype)._type
        layout = shape, given
        if gpu_data is not None:
            super().__init__(gpu_data.device_pointer, element, *layout, readonly, gpu_data._device)
            self.gpu_data, self._owner, self._is_portable = gpu_data, gpu_data.owner, gpu_data._is_portable
            return
        start, size = _native.Array(ORIGIN, element, *layout, False, None)._footprint()
        device = _native.current_device()
        memory = device.allocate_in_order(size, stream_address(stream))
        super().__init__(memory.address + ORIGIN - start, element, *layout, readonly, device)
        self._memory = memory

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.dtype}, shape {self.shape}>"

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def alloc_size(self) -> int:
        return self._footprint()[1]

    def _expose(self) -> int:
        """The address, for code that may use the memory in streams that kukri does not know."""
        self._device.expose(self._address)
        return self._address

    @functools.cached_property
    def gpu_data(self) -> MemoryPointer:
        size = max(sum(self._footprint()) - self._address, 0)
        return MemoryPointer(self._device, self._expose(), size, self._memory or self._owner, self._is_portable)

    @property
    def device_ctypes_pointer(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self._expose())

    @property
    def _numba_type_(self) -> Any:
        """What a real Numba's typeof() asks for."""
        numba = sys.modules.get("numba", sys.modules["kukri"])
        element = numba.from_dtype(self.dtype)
        if self._is_record:
            return element
        return numba.types.Array(element, self.ndim, self._layout(), readonly=self._readonly)

    @property
    def flags(self) -> dict[str, bool]:
        return {"C_CONTIGUOUS": self.is_c_contiguous(), "F_CONTIGUOUS": self.is_f_contiguous()}

    def is_c_contiguous(self) -> bool:
        return self._is_contiguous(False)

    def is_f_contiguous(self) -> bool:
        return self._is_contiguous(True)

    def _stream_or_own(self, stream: Any) -> Any:
        return stream or self.stream

    def _with(
        self, shape: Shape, strides: Shape, dtype: Any = None, offset: int = 0, stream: Any = 0
    ) -> "DeviceNDArray":
        """A view of the same memory."""
        view = DeviceNDArray.__new__(DeviceNDArray)
        view._share(self, shape, strides, self.dtype if dtype is None else dtype, offset)
        view.stream = self._stream_or_own(stream)
        return view

    def _share(self, whole: "DeviceNDArrayBase", shape: Shape, strides: Shape, dtype: Any, offset: int) -> None:
        """Initialises this object as a view."""
        element = types.from_dtype(dtype)._type
        super().__init__(whole._address + offset, element, shape, strides, whole._readonly, whole._device)
        self.dtype, self._is_portable = dtype, whole._is_portable
        self._memory, self._owner = whole._memory, whole._owner

    def _field(self, name: str, stream: Any) -> "DeviceNDArray":
        if name not in (self.dtype.names or ()):
            raise KeyError(f"the dtype {self.dtype} has no field {name!r}")
        assert self.dtype.fields is not None
        field, offset = self.dtype.fields[name][:2]
        inner = contiguous_strides(field.shape, field.base.itemsize, "C")
        return self._with(self.shape + field.shape, self.strides + inner, field.base, offset, stream)

    def _select(self, key: Any, stream: Any) -> "tuple[DeviceNDArray, bool]":
        """A view, and whether the key picks one element."""
        if isinstance(key, str):
            view = self._field(key, stream)
            return view, view.ndim == 0
        return self._index(key, stream or self.stream)

    def getitem(self, item: Any, stream: Any = 0) -> Any:
        """A view; or, for one element that is no record, its value."""
        view, is_element = self._select(item, stream)
        if not is_element:
            return view
        if view.dtype.names is None:
            return view._fetch(stream_address(view.stream))[()]
        record = DeviceRecord.__new__(DeviceRecord)
        record._share(view, (), (), view.dtype, 0)
        record.stream, record._is_record = view.stream, True
        return record

    def setitem(self, key: Any, value: Any, stream: Any = 0) -> None:
        """Assigns a scalar, a host array or a device array, broadcasting as NumPy does."""
        refuse_masked_elements(value)
        target, _ = self._select(key, stream)
        address = stream_address(target.stream)
        source = value if isinstance(value, DeviceNDArrayBase) else None
        if source is None and hasattr(value, "__cuda_array_interface__"):
            source = as_cuda_array(value)
        if source is None or source.dtype != target.dtype:
            # NumPy takes a tuple for one record, so the value's own shape says nothing.
            is_host_record = source is None and target.dtype.names
            host = np.empty(target.shape if is_host_record else np.shape(value), target.dtype)
            host[...] = as_records(value) if source is None else source._fetch(address)
            source = self._new_beside(host.shape, host.dtype)
            source._write(host, address)
        target._write(source._broadcast(target.shape), address)
        if address == 0 or source is not value:
            self._device.synchronize_stream(address)

    __getitem__ = getitem
    __setitem__ = setitem

    def _broadcast(self, shape: Shape) -> "DeviceNDArray":
        spare = max(self.ndim - len(shape), 0)
        source = self._select((0,) * spare, 0)[0] if self.shape[:spare] == (1,) * spare else self
        try:
            strides = np.broadcast_to(stand_in(source), shape).strides
        except ValueError:
            raise ValueError(f"Can't copy an array of shape {self.shape} to one of shape {shape}") from None
        return source._with(shape, strides)

    def _write(self, source: "DeviceNDArrayBase | HostArray", stream: int) -> None:
        if self._readonly:
            raise ValueError("assignment destination is read-only")
        copy_array(self, host_view(source) if isinstance(source, np.ndarray) else source, stream)

    def _new_beside(
        self, shape: Shape, dtype: np.dtype[Any], strides: Shape | None = None, stream: Any = 0
    ) -> "DeviceNDArray":
        """An array on the same device."""
        displaced = _native.enter_device(self._device)
        try:
            return DeviceNDArray(shape, strides, dtype, stream)
        finally:
            displaced.restore()

    def _layout(self) -> str:
        if self.is_c_contiguous():
            return "C"
        return "F" if self.is_f_contiguous() else "A"

    def _fetch(self, stream: int) -> HostArray:
        host = np.empty(self.shape, self.dtype, "F" if self._layout() == "F" else "C")
        copy_array(host_view(host), self, stream)
        self._device.synchronize_stream(stream)
        return host

    def _check_compatible(self, other: "DeviceNDArrayBase | HostArray") -> None:
        if other.dtype != self.dtype:
            raise TypeError(f"incompatible dtype: {self.dtype} vs. {other.dtype}")
        if other.shape == self.shape:
            return
        if [extent for extent in other.shape if extent != 1] != [extent for extent in self.shape if extent != 1]:
            raise ValueError(f"incompatible shape: {self.shape} vs. {other.shape}")

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        """Copies a host or device array in. With a stream, the copy is only queued."""
        refuse_masked_elements(ary)
        source = as_cuda_array(ary) if not isinstance(ary, np.ndarray) and is_cuda_array(ary) else np.asarray(ary)
        self._check_compatible(source)
        address = stream_address(self._stream_or_own(stream))
        if source.shape == self.shape:
            self._write(source, address)
        else:
            self.squeeze()._write(source.squeeze(), address)
        if address == 0:
            self._device.synchronize_stream(address)
        elif not isinstance(source, np.ndarray) and not is_cuda_ndarray(ary):
            # Its library may go on to overwrite it, or to reuse its memory.
            self._device.order(address, stream_address(source.stream))

    def copy_to_host(self, ary: HostArray | None = None, stream: Any = 0) -> Any:
        """Copies into `ary`, or into a new array. With a stream, a copy into `ary` is only queued."""
        address = stream_address(self._stream_or_own(stream))
        if ary is None:
            return self._fetch(address)
        if not isinstance(ary, np.ndarray | np.generic):
            raise TypeError(f"copy_to_host() fills a NumPy array, not an object of the class '{type(ary).__name__}'")
        refuse_masked_elements(ary)
        self._check_compatible(ary)
        if not ary.flags.writeable:
            raise ValueError("the host array is read-only")
        target = np.asarray(ary)
        if target.shape == self.shape:
            copy_array(host_view(target), self, address)
        else:
            copy_array(host_view(target.squeeze()), self.squeeze(), address)
        if stream_address(stream) == 0:
            self._device.synchronize_stream(address)
        return ary

    def squeeze(self, axis: int | Shape | None = None, stream: Any = 0) -> "DeviceNDArray":
        view = stand_in(self).squeeze(axis)
        return self._with(view.shape, view.strides, stream=stream)

    def bind(self, stream: Any = 0) -> "DeviceNDArray":
        """A view whose copies use this stream by default."""
        bound = self._with(self.shape, self.strides)
        bound.stream = stream
        return bound

    def get_ipc_handle(self) -> "IpcArrayHandle":
        """Something to pickle, which another process opens with `with`."""
        return IpcArrayHandle(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        desc: dict[str, Any] = {
            "shape": self.shape,
            "strides": None if self.is_c_contiguous() else self.strides,
            "data": (self._expose() if self.size else 0, self._readonly),
            "typestr": self.dtype.str,
            "stream": (stream_address(self.stream) or LEGACY) if self.stream else None,
            "version": 3,
        }
        if self.dtype.names:
            desc["descr"] = self.dtype.descr
        return desc

    def __dlpack_device__(self) -> tuple[int, int]:
        device = self._device
        return (DLPACK_CUDA, device.ordinal) if device.is_gpu else (DLPACK_CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The consumer's stream waits for this array's own. A consumer that asks for host memory gets a copy."""
        own, place = stream_address(self.stream), self.__dlpack_device__()
        if dl_device is not None and tuple(dl_device) != place:
            if tuple(dl_device) != (DLPACK_CPU, 0) or copy is False:
                raise BufferError(f"an array on DLPack's device {place} cannot be shared with the device {dl_device}")
            host = self._fetch(own)
            return _native.export_capsule(host_view(host), host, DLPACK_CPU, 0, max_version, True)
        array: DeviceNDArrayBase = self
        if copy:
            array = self._new_beside(self.shape, self.dtype)
            array._write(self, own)
        if place[0] == DLPACK_CPU:
            self._device.synchronize_stream(own)  # The consumer knows of no streams.
        elif stream != -1:
            self._device.order(own, stream_address(stream))
        array._expose()
        return _native.export_capsule(array, array, *place, max_version, bool(copy))

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels through the host, and arrives on the receiver's current device."""
        return new_copy, (self.copy_to_host(),)


class DeviceNDArray(DeviceNDArrayBase):
    """A strided array in a device's memory. Its methods give views and copies where NumPy's do."""

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("`copy=False` is not supported. A copy is always created when converting a device array.")
        return np.asarray(self.copy_to_host(), dtype)

    astype = _array_methods.astype
    copy = _array_methods.copy
    fill = _array_methods.fill
    flatten = _array_methods.flatten
    item = _array_methods.item
    ravel = _array_methods.ravel
    reshape = _array_methods.reshape
    swapaxes = _array_methods.swapaxes
    tolist = _array_methods.tolist
    transpose = _array_methods.transpose
    view = _array_methods.view

    @property
    def T(self) -> "DeviceNDArray":
        return self.transpose()

    @property
    def mT(self) -> "DeviceNDArray":
        if self.ndim < 2:
            raise ValueError("matrix transpose with ndim < 2 is undefined")
        return self.swapaxes(-1, -2)

    def __copy__(self) -> "DeviceNDArray":
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> "DeviceNDArray":
        return self.copy("K")

    def split(self, section: int, stream: Any = 0) -> Iterator["DeviceNDArray"]:
        """Views of `section` elements each; the last may be shorter."""
        if self.ndim != 1:
            raise ValueError("only a 1-dimensional array can be split")
        if section < 1:
            raise ValueError(f"a section must have at least one element, not {section}")
        return (self.getitem(slice(start, start + section), stream) for start in range(0, self.size, section))


class DeviceRecord(DeviceNDArrayBase):
    """One record in a device's memory. Its fields are read and written by name or by position."""

    def __init__(
        self, dtype: DTypeLike, stream: Any = 0, gpu_data: MemoryPointer | None = None, readonly: bool = False
    ) -> None:
        super().__init__((), (), dtype, stream, gpu_data, readonly)
        self._is_record = True

    def _select(self, key: Any, stream: Any) -> tuple[DeviceNDArray, bool]:
        return super()._select((self.dtype.names or ())[key] if isinstance(key, int | np.integer) else key, stream)

    def copy_to_host(self, ary: Any = None, stream: Any = 0) -> Any:
        if isinstance(ary, np.void):
            super().copy_to_host(np.asarray(ary), stream)
            return ary
        return super().copy_to_host(ary, stream) if ary is not None else super().copy_to_host(None, stream)[()]


def is_cuda_ndarray(obj: object) -> bool:
    return bool(getattr(obj, "__cuda_ndarray__", False))


def new_like(host: Any, stream: Any = 0) -> DeviceNDArrayBase:
    """Room on the current device for a NumPy array or record."""
    if isinstance(host, np.void):
        return DeviceRecord(host.dtype, stream)
    if host.flags.c_contiguous:
        return cast(DeviceNDArray, _native.new_array(host.shape, host.dtype, False, stream))
    return DeviceNDArray(host.shape, strides_like(host), host.dtype, stream)


def new_copy(host: Any) -> DeviceNDArrayBase:
    array = new_like(host)
    array.copy_to_device(host)
    return array


def is_cuda_array(obj: object) -> bool:
    return isinstance(obj, DeviceNDArrayBase) or hasattr(obj, "__cuda_array_interface__")


def from_cuda_array_interface(desc: Mapping[str, Any], owner: object = None, sync: bool = True) -> DeviceNDArray:
    """A view of the memory that `desc` describes. With `sync`, it first waits for the stream named there."""
    theirs = protocols.read_interface(desc, owner)
    assert theirs._device is not None
    stream = 0 if desc.get("stream") is None else external_stream(desc["stream"], theirs._device)
    memory = MemoryPointer(theirs._device, theirs._address, theirs._footprint()[1], owner, theirs._is_portable)
    array = DeviceNDArray(theirs.shape, theirs.strides, protocols.dtype_in(desc), stream, memory, theirs._readonly)
    if sync and array.stream and config.CUDA_ARRAY_INTERFACE_SYNC:
        array.stream.synchronize()
    return array


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    """A view of an object's device memory, which keeps the object alive."""
    if isinstance(obj, DeviceNDArray):
        return obj.bind(obj.stream)
    protocols.refuse_lazy_tensor(obj)
    if (desc := protocols.interface_of(obj)) is not None and not protocols.prefers_dlpack(obj, desc):
        return from_cuda_array_interface(desc, obj, sync)
    has_dlpack = protocols.has_dlpack(obj) and not isinstance(obj, np.ndarray)
    borrowed = protocols.read_dlpack(obj, desc) if has_dlpack else None
    device = _native.current_device()
    if borrowed is None or (borrowed._device is None and device.is_gpu):
        raise TypeError("*obj* doesn't implement the cuda array interface, nor is it DLPack memory on the device.")
    memory = MemoryPointer(borrowed._device or device, borrowed._address, borrowed._footprint()[1], borrowed)
    if sync:
        memory._device.synchronize_stream(0)
    return DeviceNDArray(borrowed.shape, borrowed.strides, dtype_of(borrowed._element), 0, memory, borrowed._readonly)


def open_export(export: Export, device: _native.Device, shape: Any, dtype: DTypeLike, strides: Any) -> DeviceNDArray:
    """An array over another process's memory."""
    array = DeviceNDArray(shape, strides, dtype, gpu_data=export.open_on(device))
    if not export.holds(*array._footprint()):
        export.close()
        raise ValueError(f"an array of {array.dtype} with shape {array.shape} does not fit the memory that was shared")
    return array


class IpcArrayHandle:
    """What get_ipc_handle() gives. In another process, `with handle as array:` gives a view of the same memory."""

    def __init__(self, array: DeviceNDArrayBase) -> None:
        self._ipc_handle = Export.of(array.gpu_data)
        self._layout = array.shape, array.dtype, array.strides

    def open(self) -> DeviceNDArray:
        return open_export(self._ipc_handle, _native.current_device(), *self._layout)

    def close(self) -> None:
        self._ipc_handle.close()

    __enter__ = open

    def __exit__(self, *exception: object) -> None:
        self.close()
