"""Takes an instance, a bound method or a partial call apart, so that what it holds is passed as data."""

import enum
import functools
import weakref
from collections.abc import Callable
from types import MethodType
from typing import Any, NamedTuple

from kukri import _members, _native
from kukri._bridge import library
from kukri._bridge.known import Convertible


class Compound(NamedTuple):
    outline: _native.Type  # It has no members yet.
    items: tuple[object, ...]


class _Shape:
    """What is the same for the instances of one class."""

    def __init__(self, kind: type) -> None:
        self.name, self.number, self.slots = kind.__name__, _members.number_of(kind), _members.slots_of(kind)
        self.outlines: dict[tuple[str, ...], _native.Type] = {}


_shapes: weakref.WeakKeyDictionary[type, _Shape | None] = weakref.WeakKeyDictionary()


def _shape_of(kind: type) -> _Shape | None:
    if kind not in _shapes:
        is_known = issubclass(kind, Convertible | enum.Enum) or kind.__module__.partition(".")[0] in ("kukri", "numba")
        is_plain = not is_known and not hasattr(kind, "__array__") and _members.base_written_in_c(kind) is None
        _shapes[kind] = _Shape(kind) if is_plain else None
    return _shapes[kind]


def is_compound(thing: object) -> bool:
    if isinstance(thing, MethodType):
        return library.value_of(thing) is None
    return type(thing) is functools.partial or _shape_of(type(thing)) is not None


def _partial(function: object, arguments: tuple[object, ...], keywords: dict[str, object]) -> Compound:
    named = Compound(_native.Type.instance("", 0, list(keywords), []), tuple(keywords.values()))
    return Compound(_native.Type.partial(), (function, arguments, named))


def taken_apart(thing: Any, as_attribute: Callable[[object], object]) -> Compound:
    """For what is_compound(). Each attribute goes through `as_attribute`."""
    if isinstance(thing, MethodType):
        return _partial(thing.__func__, (thing.__self__,), {})
    if (shape := _shape_of(type(thing))) is None:
        return _partial(thing.func, thing.args, thing.keywords)
    held = getattr(thing, "__dict__", {})
    if shape.slots:
        held = held | {name: getattr(thing, name) for name in shape.slots if hasattr(thing, name)}
    labels = tuple(sorted(held))
    if labels not in shape.outlines:
        shape.outlines[labels] = _native.Type.instance(shape.name, shape.number, labels, [])
    return Compound(shape.outlines[labels], tuple(as_attribute(held[name]) for name in labels))
