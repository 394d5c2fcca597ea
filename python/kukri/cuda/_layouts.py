"""Shapes, dtypes and strides of device arrays."""

import math
import operator
from typing import Any

import numpy as np

from kukri import _members, _native, types
from kukri._bridge import layouts
from kukri._bridge.arrays import HostArray

Shape = tuple[int, ...]

# The made-up address of a stand-in.
ORIGIN = 1 << 62


def as_dtype(dtype: Any) -> np.dtype[Any]:
    if isinstance(dtype, type) and _members.stored_fields(dtype) is not None:
        return layouts.dtype_of(dtype)
    return types.as_dtype(dtype) if types.is_type(dtype) else np.dtype(dtype)


def with_subarray(
    shape: Shape, strides: Shape | None, dtype: np.dtype[Any]
) -> tuple[Shape, Shape | None, np.dtype[Any]]:
    """As in NumPy, a dtype that has a shape adds its axes to an array's, and leaves its base as the dtype."""
    while dtype.subdtype is not None:
        dtype, inner = dtype.subdtype
        shape += inner
        if strides is not None:
            strides += contiguous_strides(inner, dtype.itemsize, "C")
    return shape, strides, dtype


def describe_dtype(name: Any) -> tuple[np.dtype[Any], _native.Type, bool]:
    """The dtype, its type in kernels, and whether this very object will always name it."""
    dtype = as_dtype(name)
    return dtype, types.from_dtype(dtype)._type, dtype.names is None and isinstance(name, type | str | np.dtype)


def dtype_of(element: _native.Type) -> np.dtype[Any]:
    return types.as_dtype(types.wrap(element))


def as_index(item: Any) -> int:
    if isinstance(item, bool | np.bool_ | list) or np.ndim(item) > 0:
        raise TypeError("a device array takes integers, slices, ... and None as indices, not arrays or masks")
    return operator.index(item)


def contiguous_strides(shape: Shape, item_size: int, order: str) -> Shape:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    ranks = tuple(range(1, len(shape) + 1))
    return tuple(_native.packed_strides(shape, ranks if order == "F" else ranks[::-1], item_size))


def strides_like(array: Any) -> Shape:
    """The same order of axes, without the gaps."""
    shape, item_size = tuple(array.shape), np.dtype(array.dtype).itemsize
    for order in "CF":
        if array.flags[f"{order}_CONTIGUOUS"]:
            return contiguous_strides(shape, item_size, order)
    return tuple(_native.packed_strides(shape, tuple(array.strides), item_size))


def reshaped_strides(old_shape: Shape, old_strides: Shape, shape: Shape, item_size: int) -> Shape | None:
    """The strides that show the same elements, in C order, under a shape of the same size. None if there are none."""
    if math.prod(shape) <= 1:
        return contiguous_strides(shape, item_size, "C")
    old = [axis for axis in zip(old_shape, old_strides, strict=True) if axis[0] != 1]
    # From the last axis on, each new one is cut from a run of `count` evenly spaced elements.
    count, stride = old.pop()
    strides = []
    for extent in reversed(shape):
        if count == 1 and extent != 1:
            count, stride = old.pop()
        while count % extent != 0:
            outer_count, outer_stride = old.pop()
            if outer_stride != count * stride:
                return None
            count *= outer_count
        strides.append(stride)
        count, stride = count // extent, stride * extent
    return tuple(reversed(strides))


class _Described:
    def __init__(self, array: Any) -> None:
        self.__array_interface__ = {
            "shape": array.shape,
            "strides": array.strides,
            "typestr": f"|V{array.dtype.itemsize}",
            "data": (ORIGIN, False),
        }


def stand_in(array: Any) -> HostArray:
    """Lets NumPy work out the strides of an array's views. Its elements must never be read."""
    return np.asarray(_Described(array))
