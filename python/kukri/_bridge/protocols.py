"""Reads other libraries' arrays without a copy, through __cuda_array_interface__ or DLPack."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from kukri import _native, types
from kukri._bridge import loans

_LEGACY_STREAM = 1
_DLPACK_ON_HOST = (1, 3)  # Ordinary and pinned memory.
_DLPACK_MANAGED = 13
_DLPACK_ON_GPU = (2, _DLPACK_MANAGED)
# Their arrays never change, and their DLPack capsules have no flag to say so.
_IMMUTABLE_LIBRARIES = ("jax", "jaxlib", "pyarrow", "tensorflow")
_GPU_MEMORY_ON_CPU = "the CPU target cannot take an array that is on a GPU; copy it to the host"


class Borrowed(_native.Array):
    """Memory that `owner` keeps alive."""

    def __init__(self, like: _native.Array, owner: object, readonly: bool = False) -> None:
        readonly = readonly or like._readonly
        super().__init__(like._address, like._element, like.shape, like.strides, readonly, like._device)
        self.owner = owner


def as_shape(shape: Any) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise TypeError("shape must be an integer or tuple of integers") from None


def interface_of(thing: object) -> Mapping[str, Any] | None:
    return getattr(thing, "__cuda_array_interface__", None)


def has_dlpack(thing: object) -> bool:
    return hasattr(type(thing), "__dlpack__")


def prefers_dlpack(thing: object, desc: Mapping[str, Any]) -> bool:
    """Before version 3, the interface says nothing of streams. DLPack says nothing of a mask."""
    return desc.get("version", 0) < 3 and has_dlpack(thing) and desc.get("mask") is None


def dtype_in(desc: Mapping[str, Any]) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(desc["typestr"])
    if dtype.kind == "V" and "descr" in desc:
        return np.lib.format.descr_to_dtype(desc["descr"])
    return dtype


def read_interface(desc: Mapping[str, Any], owner: object) -> Borrowed:
    if desc.get("mask") is not None:
        raise NotImplementedError("Masked arrays are not supported")
    element = types.from_dtype(dtype_in(desc))._type
    shape, (address, readonly) = as_shape(desc["shape"]), desc["data"]
    strides = None if desc.get("strides") is None else as_shape(desc["strides"])
    if not isinstance(desc.get("stream"), int | None):
        raise TypeError(f"the stream of a __cuda_array_interface__ must be an int, not {desc['stream']!r}")
    device = _native.current_device()
    if not device.is_gpu and 0 not in shape and not _native.is_host_memory(address):
        raise TypeError(_GPU_MEMORY_ON_CPU)
    if not address and 0 not in shape:
        raise ValueError("the __cuda_array_interface__ of an array that is not empty has a null pointer")
    if device.is_gpu and address:
        device = _native.holder_of(address) or device
    array = Borrowed(_native.Array(address or 0, element, shape, strides, bool(readonly), device), owner)
    array._is_portable = True  # Its library may have let other GPUs reach it.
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


def read_dlpack(thing: Any, desc: Mapping[str, Any] | None) -> Borrowed:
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
        options = {"stream": _LEGACY_STREAM}
    capsule, is_copy = _capsule_of(thing, options)
    array, owner = _native.import_capsule(capsule, device)
    lender = owner if device is None else loans.Loan(device, owner)
    return Borrowed(array, lender, is_copy or _is_immutable(thing, desc))


def refuse_lazy_tensor(thing: Any) -> None:
    """PyTorch leaves a negation or a conjugation to whoever reads the memory, and no protocol can say so."""
    if hasattr(type(thing), "resolve_neg") and thing.is_neg():
        raise TypeError("a kernel cannot take a lazily negated tensor; call resolve_neg() first")
    if hasattr(type(thing), "resolve_conj") and thing.is_conj():
        raise TypeError("a kernel cannot take a lazily conjugated tensor; call resolve_conj() first")
