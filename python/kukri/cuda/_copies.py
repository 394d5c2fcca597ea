"""Copies between arrays of any strides, in host and device memory."""

import functools
import math
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from kukri import _native, types
from kukri.cuda import _pointers, _streams

if TYPE_CHECKING:
    from kukri.cuda.dispatcher import CUDADispatcher

HostArray = np.ndarray[Any, Any]
_THREADS, _MOST_BLOCKS = 256, 4096


def host_view(array: HostArray) -> _native.Array:
    """It owns nothing, so the caller keeps the array."""
    element = types.from_dtype(array.dtype)._type
    return _native.Array(array.ctypes.data, element, array.shape, array.strides, not array.flags.writeable, None)


def _dense_axes(array: _native.Array) -> list[int] | None:
    """The axes that have a say in the layout, the slowest first, if the elements fill their footprint."""
    shape, strides = array._shape, array._strides
    axes = sorted((axis for axis, extent in enumerate(shape) if extent != 1), key=lambda axis: -strides[axis])
    expected = array._element.item_size
    for axis in reversed(axes):
        if strides[axis] != expected:
            return None
        expected *= shape[axis]
    return axes


def _are_alike(to: _native.Array, source: _native.Array) -> bool:
    """Whether one copy of bytes does it."""
    return _dense_axes(to) is not None and _dense_axes(to) == _dense_axes(source)


def packed_strides(shape: tuple[int, ...], like: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    """Strides without gaps, with the axes in the order that the strides `like` give them."""
    strides = [0] * len(shape)
    for axis in sorted(reversed(range(len(shape))), key=lambda axis: abs(like[axis]) or math.inf):
        strides[axis] = item_size
        item_size *= max(shape[axis], 1)
    return tuple(strides)


@functools.cache
def _strided_kernel() -> "CUDADispatcher":
    cuda: Any = sys.modules["kukri.cuda"]

    def copy_strided(
        to: Any, to_at: Any, to_steps: Any, source: Any, at: Any, steps: Any, shape: Any, size: Any
    ) -> None:
        for index in range(cuda.grid(1), size, cuda.gridsize(1)):
            rest, written, read = index, to_at, at
            for axis in range(len(shape) - 1, -1, -1):
                rest, position = divmod(rest, shape[axis])
                written += position * to_steps[axis]
                read += position * steps[axis]
            to[written] = source[read]

    kernel: CUDADispatcher = cuda.jit(copy_strided, debug=False)
    return kernel


def _run_kernel(device: _native.Device, to: _native.Array, source: _native.Array, stream: int) -> None:
    """Copies in the widest units that every address allows, so that one kernel serves every dtype."""
    from kukri.cuda import _devices

    item_size = to._element.item_size
    unit = math.gcd(8, item_size, to._address, source._address, *to._strides, *source._strides)

    def in_units(array: _native.Array) -> tuple[object, ...]:
        start, size = array._footprint()
        flat = _native.Array(start, types.as_type(f"u{unit}")._type, [size // unit], None, False, device)
        return flat, (array._address - start) // unit, (*(stride // unit for stride in array._strides), 1)

    shape = (*to._shape, item_size // unit)
    size = math.prod(shape)
    # Through forall(), which never warns the user of a small grid.
    launch = _strided_kernel().forall(min(size, _MOST_BLOCKS * _THREADS), _THREADS, stream)
    with _devices._device(device):
        launch(*in_units(to), *in_units(source), shape, size)


def _scratch(like: _native.Array, device: _native.Device) -> tuple[_native.Array, object]:
    """A packed array on the device, and its memory. That is not freed before the work that uses it is done."""
    shape, item_size = tuple(like._shape), like._element.item_size
    memory = _pointers.allocate(math.prod(shape) * item_size, device=device)
    strides = packed_strides(shape, tuple(like._strides), item_size)
    return _native.Array(memory.device_pointer, like._element, shape, strides, False, device), memory


def _overlap(first: _native.Array, second: _native.Array) -> bool:
    (start, size), (other_start, other_size) = first._footprint(), second._footprint()
    return start < other_start + other_size and other_start < start + size


def _host_twin(array: _native.Array, dtype: np.dtype[Any]) -> HostArray:
    shape = tuple(array._shape)
    return np.ndarray(shape, dtype, strides=packed_strides(shape, tuple(array._strides), dtype.itemsize))


def _between_gpus(
    to: _native.Array, receiver: _native.Device, source: _native.Array, sender: _native.Device, stream: int
) -> None:
    """The stream may be either GPU's. Each has default streams of its own, which do not wait for the other's."""
    is_one_copy = _are_alike(to, source) and not _overlap(to, source)
    if is_one_copy and stream > _streams.PER_THREAD:
        near, far = (sender, receiver) if sender.has_stream(stream) else (receiver, sender)
        far.order(0, stream)
        near.copy(to._address, source._address, to._footprint()[1], stream)
        copied = near.create_event(False)
        near.record(copied.address, stream)
        far.wait(0, copied.address)
        return
    sender.synchronize()
    receiver.synchronize()
    if is_one_copy:
        receiver.copy(to._address, source._address, to._footprint()[1], 0)
        receiver.synchronize_stream(0)
        return
    sent, sent_memory = _scratch(source, sender)
    between_devices(sent, source, 0)
    sender.synchronize_stream(0)
    received, received_memory = _scratch(sent, receiver)
    receiver.copy(received._address, sent._address, sent._footprint()[1], 0)
    between_devices(to, received, 0)
    receiver.synchronize_stream(0)
    del sent_memory, received_memory


def between_devices(to: _native.Array, source: _native.Array, stream: int) -> None:
    """For arrays of one shape and element size. Either may be a host array if that is packed."""
    device = to._device or source._device
    assert device is not None
    if 0 in to._shape or to._element.item_size == 0:
        return
    if source._device is not None and source._device is not device:
        _between_gpus(to, device, source, source._device, stream)
    elif _are_alike(to, source) and not _overlap(to, source):
        device.copy(to._address, source._address, to._footprint()[1], stream)
    elif to._device is source._device and not _overlap(to, source):
        _run_kernel(device, to, source, stream)
    else:
        # Through packed memory on whichever side needs the kernel.
        is_source_first = source._device is not None and (_dense_axes(source) is None or to._device is None)
        scratch, memory = _scratch(to if is_source_first else source, device)
        between_devices(scratch, source, stream)
        between_devices(to, scratch, stream)
        device.synchronize_stream(stream)
        del memory


def to_device(to: _native.Array, source: HostArray, stream: int) -> None:
    """It has finished with `source` when it returns, unless that is pinned."""
    if _dense_axes(host_view(source)) is None:
        packed = _host_twin(to, source.dtype)
        packed[...] = source
        source = packed
    between_devices(to, host_view(source), stream)


def to_host(to: HostArray, source: _native.Array, stream: int, wait: bool) -> None:
    assert source._device is not None
    is_direct = _dense_axes(host_view(to)) is not None
    landing = to if is_direct else _host_twin(source, to.dtype)
    between_devices(host_view(landing), source, stream)
    if wait or not is_direct:
        source._device.synchronize_stream(stream)
    if not is_direct:
        to[...] = landing
