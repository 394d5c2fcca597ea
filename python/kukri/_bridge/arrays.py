"""Turns any array, NumPy's, kukri's or another library's, into the one that the compiler and the launcher take."""

from typing import Any

import numpy as np

from kukri import _native, config
from kukri._bridge import protocols
from kukri._bridge.protocols import Borrowed

HostArray = np.ndarray[Any, Any]


class Hint:
    """The base of cuda.In and its kin."""

    copy_in = copy_out = True

    def __init__(self, value: object) -> None:
        self.value = value


class Shared(HostArray):
    """The base of the NumPy arrays that may lie in memory that the device shares."""

    def _on_device(self) -> _native.Array | None:
        raise NotImplementedError


def has_mask(thing: object) -> bool:
    """Whether it is one of NumPy's masked arrays, or Astropy's."""
    return isinstance(thing, np.ndarray) and hasattr(type(thing), "mask")


def _host_array(array: HostArray, is_record: bool) -> Borrowed:
    borrowed = Borrowed(_native.host_view(array), array)
    borrowed._is_record = is_record
    return borrowed


def _with_hint(hint: Hint) -> _native.Array:
    array = as_argument(hint.value)
    if array is None:
        raise TypeError(f"cuda.{type(hint).__name__} takes an array or a record, not {hint.value!r}")
    if not isinstance(array, Borrowed) or array._device is not None:
        return array
    if not hint.copy_out:
        # The CPU target works in place, and must not write the original either.
        array = _host_array(np.asarray(hint.value).copy(order="K"), array._is_record)
    array._copy_in, array._copy_out = hint.copy_in, hint.copy_out
    return array


def _foreign_array(thing: object) -> Borrowed | None:
    protocols.refuse_lazy_tensor(thing)
    desc = protocols.interface_of(thing)
    if desc is not None and not protocols.prefers_dlpack(thing, desc):
        array = protocols.read_interface(desc, thing)
        array._producer = desc.get("stream") if config.CUDA_ARRAY_INTERFACE_SYNC else None
        return array
    if not protocols.has_dlpack(thing):
        return None
    array = protocols.read_dlpack(thing, desc)
    array._producer = None if array._device is None else 0
    return array


def as_argument(thing: Any) -> _native.Array | None:
    """None unless it is an array or a record."""
    if isinstance(thing, _native.Array):
        return thing
    if isinstance(thing, Hint):
        return _with_hint(thing)
    if isinstance(thing, Shared) and (shared := thing._on_device()) is not None:
        return shared
    if isinstance(thing, np.ndarray | np.void):
        if has_mask(thing):
            raise TypeError("a kernel cannot take a masked array; pass its data and its mask")
        return _host_array(np.asarray(thing), isinstance(thing, np.void))
    return None if isinstance(thing, type | np.generic) else _foreign_array(thing)


def as_captured(thing: Any) -> _native.Array | None:
    """An array that a kernel names as a global or a cell. Its producer's work is waited for once, now."""
    array = None if isinstance(thing, Hint) else as_argument(thing)
    if array is not None and array._device is not None:
        array._device.expose(array._address)  # No launch names it.
        if array._producer is not None:
            array._device.synchronize_stream(array._producer)
    return array
