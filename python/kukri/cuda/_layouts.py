"""Shapes, dtypes and strides of device arrays."""

import operator
from typing import Any

import numpy as np

from kukri import _native, types
from kukri._bridge.arrays import HostArray

Shape = tuple[int, ...]

# The made-up address of a stand-in.
ORIGIN = 1 << 62


def as_dtype(dtype: Any) -> np.dtype[Any]:
    return types.as_dtype(dtype) if types.is_type(dtype) else np.dtype(dtype)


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
