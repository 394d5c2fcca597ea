"""`overload` and its kin: decorators for a function that picks an implementation by the types of a call."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from kukri import _hooks, _unsupported, types
from kukri._bridge import library, overloads, values

_P = TypeVar("_P", bound=overloads.Picker)


def overload(
    function: object, *hints: Any, target: str = "generic", prefer_literal: bool = False, **more_hints: Any
) -> Callable[[_P], _P]:
    """Decorates a picker: it takes the types of a call's arguments, and gives a function for kernels, or None.

    It is asked about literal types if it refuses the plain ones, or with `prefer_literal` before them.
    Numba's other options are hints to its compiler, and do not change a result.
    """
    if not isinstance(function, FunctionType) or library.value_of(function) is not None:
        _unsupported.refuse(f"overloading {function!r}", "overload a Python function of your own, and call that")

    def register(picker: _P) -> _P:
        overloads.of_function(function).add(picker, target, prefer_literal)
        _hooks.current.on_overload(function, picker, *hints, target=target, prefer_literal=prefer_literal, **more_hints)
        return picker

    return register


def _overload_member(owner: Any, name: str, is_method: bool, target: str, prefer_literal: bool) -> Callable[[_P], _P]:
    entry = overloads.add_member(name, is_method, values.convert_afresh)

    def register(picker: _P) -> _P:
        @functools.wraps(picker)
        def for_owner(receiver: types.Type, *arguments: types.Type, **keywords: types.Type) -> Any:
            suits = isinstance(receiver, owner) if isinstance(owner, type) else receiver == owner
            return picker(receiver, *arguments, **keywords) if suits else None

        entry.add(for_owner, target, prefer_literal)
        return picker

    return register


def overload_method(
    typ: Any, attr: str, *, target: str = "generic", prefer_literal: bool = False, **hints: object
) -> Callable[[_P], _P]:
    """As overload(), for a new method of a class of types. The picker and its function take the object first."""
    return _overload_member(typ, attr, True, target, prefer_literal)


def overload_attribute(typ: Any, attr: str, *, target: str = "generic", **hints: object) -> Callable[[_P], _P]:
    """As overload_method(), for an attribute that can be read."""
    return _overload_member(typ, attr, False, target, False)
