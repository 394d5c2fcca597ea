"""Arrays of the user's classes."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from kukri import types
from kukri._bridge import values


def dtype_of(kind: type) -> np.dtype[Any]:
    """The dtype of an array of instances of a dataclass or a named tuple. Annotations give its fields' types."""
    if not isinstance(kind, type):
        raise TypeError(f"dtype_of() takes a dataclass or a named tuple's class, not {kind!r}")
    known = values.convert(kind)
    return types.as_dtype(types.wrap(known.value.layout()))


def _row_of(instance: Any, dtype: np.dtype[Any]) -> Any:
    if dtype.names is None:
        return instance
    kind = types.class_of(dtype)
    if kind is not None and type(instance) is not kind:
        raise TypeError(f"an array of '{kind.__name__}' cannot hold an object of the class '{type(instance).__name__}'")
    return instance if kind is None else tuple(_row_of(getattr(instance, name), dtype[name]) for name in dtype.names)


def _is_instance(thing: object) -> bool:
    return dataclasses.is_dataclass(type(thing)) and not hasattr(thing, "__array__")


def as_records(value: Any) -> Any:
    """An instance of a dataclass, or a sequence of them, as an array. Anything else stays as it is."""
    if _is_instance(value):
        return as_records([value]).reshape(())
    if not (isinstance(value, Sequence) and value and _is_instance(value[0])):
        return value
    dtype = dtype_of(type(value[0]))
    return np.array([_row_of(each, dtype) for each in value], dtype)
