"""The values of what holds no other objects: numbers, text, types and signatures."""

from types import EllipsisType
from typing import Any

import numpy as np

from kukri import types
from kukri._native import Value

_MOST_INTEGER_BITS = 126
_NUMPY_NUMBERS = {np.dtype(code).type for code in "?bhilqBHILQefdFD"}


def _integer(number: int) -> Value:
    if number.bit_length() > _MOST_INTEGER_BITS:
        return Value.unknown(f"it is an integer of {number.bit_length()} bits", "")
    return Value.integer(number >> 64, number & (2**64 - 1))


def signature(declared: types.Signature) -> Value:
    result = declared.return_type
    return Value.signature([each._type for each in declared.args], None if result is None else result._type)


def data(thing: object) -> Value | None:
    match thing:
        case None:
            return Value.none()
        case EllipsisType():
            return Value.ellipsis()
        case str():
            return Value.string(str.__str__(thing))
        case bytes():
            return Value.bytes(bytes(thing))
        case np.datetime64() | np.timedelta64():
            return Value.time(types.from_dtype(thing.dtype)._type, int(thing.view(np.int64)))
        case np.bool_() | np.number():
            return Value.number(types.from_dtype(thing.dtype)._type, thing.tobytes())
        case bool():
            return Value.boolean(thing)
        case int():
            return _integer(thing)
        case float():
            return Value.real(thing)
        case complex():
            return Value.complex(thing)
    return None


def type_or_signature(thing: Any) -> Value | None:
    if types.is_type(thing):
        return Value.type(types.as_type(thing)._type, False)
    if types.is_signature(thing):
        return signature(types.as_signature(thing))
    is_scalar_class = isinstance(thing, type) and issubclass(thing, np.generic)
    # NumPy has no bfloat16 of its own; ml_dtypes adds one.
    if isinstance(thing, np.dtype) or (is_scalar_class and (thing in _NUMPY_NUMBERS or thing.__name__ == "bfloat16")):
        return Value.type(types.from_dtype(thing)._type, True)
    return None
