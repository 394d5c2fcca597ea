"""NumPy's methods for device arrays. Each gives a view where NumPy's does, and otherwise a copy on the same device."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from kukri import _native
from kukri._bridge.protocols import as_shape
from kukri.cuda._layouts import Shape, as_dtype, contiguous_strides, reshaped_strides, stand_in, with_subarray
from kukri.cuda._streams import stream_address


class _Array(Protocol):
    """What these methods need of a DeviceNDArray."""

    dtype: np.dtype[Any]
    stream: Any
    _device: _native.Device

    @property
    def shape(self) -> Shape: ...
    @property
    def strides(self) -> Shape: ...
    @property
    def size(self) -> int: ...
    def _is_contiguous(self, fortran: bool, /) -> bool: ...
    def _layout(self) -> str: ...
    def _with(self, shape: Shape, strides: Shape, dtype: Any = None, offset: int = 0, stream: Any = 0) -> Self: ...
    def _new_beside(self, shape: Shape, dtype: np.dtype[Any], strides: Shape | None, stream: Any) -> Self: ...
    def copy_to_device(self, ary: Any) -> None: ...
    def copy_to_host(self) -> Any: ...
    def getitem(self, item: Any) -> Any: ...
    def setitem(self, key: Any, value: Any) -> None: ...


_A = TypeVar("_A", bound=_Array)


def _order_for(array: _Array, order: str | None) -> str:
    """C or F, or K for an array that is contiguous in neither."""
    letter = "C" if order is None else order.upper()
    if letter not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    if letter in ("C", "F"):
        return letter
    if array._layout() != "A":
        return array._layout()
    return "K" if letter == "K" else "C"


def _slowest_first(array: _Array) -> list[int]:
    return sorted(range(len(array.shape)), key=lambda axis: -abs(array.strides[axis]))


def _empty_like(array: _A, dtype: np.dtype[Any], order: str | None) -> _A:
    letter = _order_for(array, order)
    if letter == "K":
        ranks = [len(array.shape) - _slowest_first(array).index(axis) for axis in range(len(array.shape))]
        strides = tuple(_native.packed_strides(array.shape, ranks, dtype.itemsize))
    else:
        strides = contiguous_strides(array.shape, dtype.itemsize, letter)
    return array._new_beside(array.shape, dtype, strides, array.stream)


def copy(self: _A, order: str | None = "C") -> _A:
    """A copy with memory of its own. If the array has a stream, the copy is only queued there."""
    made = _empty_like(self, self.dtype, order)
    made.copy_to_device(self)
    return made


def astype(
    self: _A,
    dtype: DTypeLike,
    order: str = "K",
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "unsafe",
    *,
    copy: bool = True,
) -> _A:
    """The elements in another dtype. Those that a kernel would not convert as NumPy does go through the host."""
    new = as_dtype(dtype)
    if not np.can_cast(self.dtype, new, casting):
        raise TypeError(f"Cannot cast array data from {self.dtype!r} to {new!r} according to the rule {casting!r}")
    letter = _order_for(self, order)
    if new == self.dtype and not copy and (order.upper() == "K" or self._is_contiguous(letter == "F")):
        return self
    is_numeric = self.dtype.kind in "biufc" and new.kind in "biufc" and np.can_cast(self.dtype, new, "same_kind")
    if new != self.dtype and not is_numeric:
        host = self.copy_to_host().astype(new)
        # NumPy has settled a unit or a length that the dtype left open. A dtype with a shape has added axes.
        if host.shape == self.shape:
            made = _empty_like(self, host.dtype, order)
        else:
            made = self._new_beside(host.shape, host.dtype, None, self.stream)
        made.copy_to_device(host)
        return made
    made = _empty_like(self, new, order)
    if new == self.dtype:
        made.copy_to_device(self)
        return made
    stream = stream_address(self.stream)
    _native.convert_array(made, self, stream)  # type: ignore[arg-type]
    if stream == 0:
        self._device.synchronize_stream(stream)
    return made


def transpose(self: _A, *order: Any, axes: Sequence[int] | None = None) -> _A:
    """A view with its axes in this order, or reversed. As in Numba, they may be given by keyword."""
    view = stand_in(self).transpose(*order, *([] if axes is None else [axes]))
    return self._with(view.shape, view.strides)


def swapaxes(self: _A, axis1: int, axis2: int) -> _A:
    view = stand_in(self).swapaxes(axis1, axis2)
    return self._with(view.shape, view.strides)


def _packed_as(array: _A, shape: Shape, order: str) -> _A:
    """A copy in another shape, whose elements are read and laid out in C or F order."""
    return copy(array, order)._with(shape, contiguous_strides(shape, array.dtype.itemsize, order))


def reshape(self: _A, *newshape: Any, order: str | None = "C", copy: bool | None = None) -> _A:
    """A view if strides can give the shape, and otherwise a copy. `copy=False` raises instead of copying."""
    if not newshape:
        raise TypeError("reshape() takes a shape")
    if order in ("K", "k"):
        raise ValueError("order 'K' is not permitted for reshaping")
    # An array with no strides has NumPy resolve -1 and check the size, without memory.
    blank = np.broadcast_to(np.uint8(0), (self.size,))
    shape = blank.reshape(as_shape(newshape[0] if len(newshape) == 1 else newshape)).shape
    letter = _order_for(self, order)
    if copy:
        return _packed_as(self, shape, letter)
    if shape == self.shape:
        return self._with(shape, self.strides)
    step = -1 if letter == "F" else 1
    strides = reshaped_strides(self.shape[::step], self.strides[::step], shape[::step], self.dtype.itemsize)
    if strides is not None:
        return self._with(shape, strides[::step])
    if copy is not None:
        raise ValueError("Unable to avoid creating a copy while reshaping.")
    return _packed_as(self, shape, letter)


def _in_c_order(array: _A, order: str | None) -> _A:
    """A view whose elements, in C order, are the array's in this order."""
    letter = _order_for(array, order)
    if letter == "K":
        return transpose(array, _slowest_first(array))
    return transpose(array) if letter == "F" else array


def ravel(self: _A, order: str | None = "C", stream: Any = 0) -> _A:
    """A contiguous vector: a view if the array is contiguous in this order, and otherwise a copy."""
    source = _in_c_order(self._with(self.shape, self.strides, stream=stream), order)
    if source._is_contiguous(False):
        return source._with((self.size,), (self.dtype.itemsize,))
    return _packed_as(source, (self.size,), "C")


def flatten(self: _A, order: str | None = "C") -> _A:
    """A copy as a vector."""
    return _packed_as(_in_c_order(self, order), (self.size,), "C")


def view(self: _A, dtype: DTypeLike | None = None) -> _A:
    """The same bytes as another dtype. For one of another size, the last axis has to be contiguous."""
    new = self.dtype if dtype is None else as_dtype(dtype)
    raw = stand_in(self).view(f"V{new.itemsize}")
    shape, strides, base = with_subarray(raw.shape, raw.strides, new)
    assert strides is not None
    return self._with(shape, strides, base)


def fill(self: _Array, value: Any) -> None:
    self.setitem(..., value)


def item(self: _Array, *index: Any) -> Any:
    """One element as a Python object: the only one, the one at a flat position, or the one at a full index."""
    if len(index) == 1 and isinstance(index[0], tuple):
        index = index[0]
    # NumPy checks the index, on an array that takes no memory.
    np.broadcast_to(np.uint8(0), self.shape).item(*index)
    if len(index) <= 1:
        index = np.unravel_index((index or (0,))[0] % self.size, self.shape)
    return self.getitem((*index, ...)).copy_to_host().item()


def tolist(self: _Array) -> Any:
    return self.copy_to_host().tolist()
