"""Other libraries' arrays, taken without a copy through __cuda_array_interface__ or DLPack."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kukri import _native, config, types
from kukri.cuda import _copies, _pointers, _streams
from kukri.cuda._pointers import MemoryPointer
from kukri.cuda.cudadrv import devicearray
from kukri.cuda.cudadrv.devicearray import DeviceNDArray

_DLPACK_ON_HOST = (1, 3)  # Ordinary and pinned memory.
_DLPACK_MANAGED = 13
_DLPACK_ON_GPU = (2, _DLPACK_MANAGED)
# Their arrays never change, and their DLPack capsules have no flag to say so.
_IMMUTABLE_LIBRARIES = ("jax", "jaxlib", "pyarrow", "tensorflow")
_GPU_MEMORY_ON_CPU = "the CPU target cannot take an array that is on a GPU; copy it to the host"


class _Hint:
    copy_in = copy_out = True

    def __init__(self, value: object) -> None:
        self.value = value


class In(_Hint):
    """Wraps a host array argument that is not copied back."""

    copy_out = False


class Out(_Hint):
    """Wraps a host array argument that is not copied in."""

    copy_in = False


class InOut(_Hint):
    """Wraps a host array argument that is copied both ways, as one without a hint is."""


class _Borrowed(_native.Array):
    """Memory that `owner` keeps alive."""

    def __init__(self, like: _native.Array, owner: object, readonly: bool = False) -> None:
        readonly = readonly or like._readonly
        super().__init__(like._address, like._element, like._shape, like._strides, readonly, like._device)
        self.owner = owner


def _host_array(array: _copies.HostArray) -> _Borrowed:
    return _Borrowed(_copies.host_view(array), array)


def is_cuda_array(obj: object) -> bool:
    return hasattr(obj, "__cuda_array_interface__")


def _read_interface(desc: Mapping[str, Any], owner: object) -> DeviceNDArray:
    if desc.get("mask") is not None:
        raise NotImplementedError("Masked arrays are not supported")
    dtype = np.dtype(desc["typestr"])
    if dtype.kind == "V" and "descr" in desc:
        dtype = np.lib.format.descr_to_dtype(desc["descr"])
    shape, (address, readonly) = tuple(desc["shape"]), desc["data"]
    device = _native.current_device()
    if not device.is_gpu and 0 not in shape and not _native.is_host_memory(address):
        raise TypeError(_GPU_MEMORY_ON_CPU)
    if not address and 0 not in shape:
        raise ValueError("the __cuda_array_interface__ of an array that is not empty has a null pointer")
    if device.is_gpu and address:
        device = _native.holder_of(address) or device
    stream = 0 if desc.get("stream") is None else _streams.external_stream(desc["stream"], device)
    # Its library may have let other GPUs reach it.
    memory = MemoryPointer(device, address or 0, 0, owner, is_portable=True)
    array = DeviceNDArray(shape, desc.get("strides"), dtype, stream, memory, bool(readonly))
    memory.size = array.alloc_size
    return array


def from_cuda_array_interface(desc: Mapping[str, Any], owner: object = None, sync: bool = True) -> DeviceNDArray:
    """A view of the memory that `desc` describes. With `sync`, it first waits for the stream named there."""
    array = _read_interface(desc, owner)
    if sync and array.stream and config.CUDA_ARRAY_INTERFACE_SYNC:
        array.stream.synchronize()
    return array


def _capsule_of(thing: Any, options: dict[str, Any]) -> tuple[object, bool]:
    """A DLPack capsule, and whether its producer has said that it has to copy."""
    try:
        return thing.__dlpack__(max_version=(1, 0), copy=False, **options), False
    except BufferError:
        return thing.__dlpack__(max_version=(1, 0), **options), True
    except TypeError:
        pass
    # Producers took up DLPack 1.0's keywords one at a time.
    try:
        return thing.__dlpack__(max_version=(1, 0), **options), False
    except TypeError:
        return thing.__dlpack__(**options), False


def _is_immutable(thing: object, desc: Mapping[str, Any] | None) -> bool:
    library = type(thing).__module__.partition(".")[0]
    return library in _IMMUTABLE_LIBRARIES or (desc is not None and bool(desc["data"][1]))


def _read_dlpack(thing: Any, desc: Mapping[str, Any] | None) -> _Borrowed:
    """For a GPU's memory, the producer makes the default stream wait for its work. `desc` is its interface."""
    kind, ordinal = thing.__dlpack_device__()
    if kind not in (*_DLPACK_ON_HOST, *_DLPACK_ON_GPU):
        raise TypeError(f"kernels cannot use the memory of DLPack's device type {kind}")
    device, options = None, {}
    if kind in _DLPACK_ON_GPU:
        if not _native.current_device().is_gpu:
            raise TypeError(_GPU_MEMORY_ON_CPU)
        # Managed memory is every GPU's, and its ordinal is always 0.
        device = _native.current_device() if kind == _DLPACK_MANAGED else _native.open_device(ordinal)
        options = {"stream": _streams.LEGACY}
    capsule, is_copy = _capsule_of(thing, options)
    array, owner = _native.import_capsule(capsule, device)
    lender = owner if device is None else _pointers.Loan(device, owner)
    return _Borrowed(array, lender, is_copy or _is_immutable(thing, desc))


def _refuse_lazy_tensor(thing: Any) -> None:
    """PyTorch leaves a negation or a conjugation to whoever reads the memory, and no protocol can say so."""
    if hasattr(type(thing), "resolve_neg") and thing.is_neg():
        raise TypeError("a kernel cannot take a lazily negated tensor; call resolve_neg() first")
    if hasattr(type(thing), "resolve_conj") and thing.is_conj():
        raise TypeError("a kernel cannot take a lazily conjugated tensor; call resolve_conj() first")


def _interface_of(thing: object) -> Mapping[str, Any] | None:
    return getattr(thing, "__cuda_array_interface__", None)


def _prefers_dlpack(thing: object, desc: Mapping[str, Any]) -> bool:
    """Before version 3, the interface says nothing of streams. DLPack says nothing of a mask."""
    return desc.get("version", 0) < 3 and _has_dlpack(thing) and desc.get("mask") is None


def _has_dlpack(thing: object) -> bool:
    return hasattr(type(thing), "__dlpack__")


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    """A view of an object's device memory, which keeps the object alive."""
    if isinstance(obj, DeviceNDArray):
        return obj.bind(obj.stream)
    _refuse_lazy_tensor(obj)
    if (desc := _interface_of(obj)) is not None and not _prefers_dlpack(obj, desc):
        return from_cuda_array_interface(desc, obj, sync)
    borrowed = _read_dlpack(obj, desc) if _has_dlpack(obj) and not isinstance(obj, np.ndarray) else None
    device = _native.current_device()
    if borrowed is None or (borrowed._device is None and device.is_gpu):
        raise TypeError("*obj* doesn't implement the cuda array interface, nor is it DLPack memory on the device.")
    memory = MemoryPointer(borrowed._device or device, borrowed._address, borrowed._footprint()[1], borrowed)
    if sync:
        memory._device.synchronize_stream(0)
    dtype = types.as_dtype(types.wrap(borrowed._element))
    return DeviceNDArray(borrowed._shape, borrowed._strides, dtype, 0, memory, borrowed._readonly)


def _with_hint(hint: _Hint) -> _native.Array:
    array = as_argument(hint.value)
    if array is None:
        raise TypeError(f"cuda.{type(hint).__name__} takes an array or a record, not {hint.value!r}")
    if not isinstance(array, _Borrowed) or array._device is not None:
        return array
    if not hint.copy_out:
        # The CPU target works in place, and must not write the original either.
        original = np.asarray(hint.value)
        is_record, array = array._is_record, _host_array(original.copy(order="K"))
        array._is_record = is_record
    array._copy_in, array._copy_out = hint.copy_in, hint.copy_out
    return array


def as_argument(thing: Any) -> _native.Array | None:
    """None unless it is an array or a record."""
    if isinstance(thing, _native.Array):
        return thing
    if isinstance(thing, _Hint):
        return _with_hint(thing)
    if isinstance(thing, devicearray._SharedArray) and thing._memory is not None:
        return thing._on_device()
    if isinstance(thing, np.ndarray | np.void):
        if devicearray.has_mask(thing):
            raise TypeError("a kernel cannot take a masked array; pass its data and its mask")
        array = _host_array(np.asarray(thing))
        array._is_record = isinstance(thing, np.void)
        return array
    if isinstance(thing, type | np.generic):
        return None
    _refuse_lazy_tensor(thing)
    if (desc := _interface_of(thing)) is not None and not _prefers_dlpack(thing, desc):
        foreign: _native.Array = _read_interface(desc, thing)
        foreign._producer = desc.get("stream") if config.CUDA_ARRAY_INTERFACE_SYNC else None
        return foreign
    if not _has_dlpack(thing):
        return None
    foreign = _read_dlpack(thing, desc)
    foreign._producer = None if foreign._device is None else 0
    return foreign


def as_captured(thing: Any) -> _native.Array | None:
    """An array that a kernel names as a global or a cell. Its producer's work is waited for once, now."""
    array = None if isinstance(thing, _Hint) else as_argument(thing)
    if array is not None and array._producer is not None and array._device is not None:
        array._device.synchronize_stream(array._producer)
    return array
