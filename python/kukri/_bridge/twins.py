"""Lets a lambda or a closure that is made anew for each launch run the code that was compiled for the one before.

Two functions are twins if they have the same code, and all that a kernel can read through them is the same. A new one
takes over the value of a twin that no longer exists, so two functions that exist never look like one.
"""

import itertools
from collections.abc import Hashable
from types import FunctionType
from typing import Any

import numpy as np

from kukri._bridge import changes, functions, library, overloads, values
from kukri._bridge.declarations import undecorated
from kukri._bridge.known import Convertible, Known


class _Unforeseeable(Exception):
    """What a kernel would read of an object is known only once it has been compiled."""


def _of_data(thing: Any) -> Hashable | None:
    """For what is compared by value and cannot change. None for anything else."""
    kind = type(thing)
    if thing is None or kind in (bool, int, str, bytes):
        return kind, thing
    if kind in (float, complex) or (isinstance(thing, np.number | np.bool_) and kind.__module__ == "numpy"):
        number = np.asarray(thing)
        return kind, number.dtype, number.tobytes()  # Unlike ==, this tells -0.0 from 0.0.
    if kind is tuple:
        items = tuple(map(_of_data, thing))
        return None if None in items else (kind, items)
    return None


def _has_live_attributes(known: Known) -> bool:
    inner = (each for each in known.kept if isinstance(each, Known))
    return any(isinstance(each, values.ObjectScope) for each in known.kept) or any(map(_has_live_attributes, inner))


def _held_by(thing: Any) -> list[object]:
    """The objects that a kernel can reach through this one."""
    function = getattr(thing, "__dict__", {}).get("py_func") if isinstance(thing, Convertible) else undecorated(thing)
    if isinstance(function, FunctionType) and library.value_of(function) is None:
        if overloads.has_overloads(function):
            raise _Unforeseeable
        return [*itertools.chain(*functions.free_values(function).items()), *functions.defaults_of(function).values()]
    return list(values.parts_of(thing) or ())


def _fingerprint(thing: object, seen: set[int]) -> Hashable:
    if (data := _of_data(thing)) is not None:
        return data
    known = values.convert(thing)
    if id(thing) in seen:
        return known
    seen.add(id(thing))
    if _has_live_attributes(known):
        raise _Unforeseeable
    if changes.is_frozen_by_compiler(thing):
        return known, np.asarray(thing).tobytes()
    return known, tuple(_fingerprint(each, seen) for each in _held_by(thing))


def _fingerprint_of_function(function: FunctionType) -> Hashable | None:
    """None if it can have no twin. That of a function which leads back to itself equals no other."""
    defaults = _of_data(tuple(functions.defaults_of(function).items()))
    if defaults is None:
        return None
    names = functions.free_values(function)
    seen: set[int] = set()
    try:
        return defaults, tuple((name, _fingerprint(thing, seen)) for name, thing in names.items())
    except Exception:
        return None  # If a value is wrong, the compiler says so when it reaches it.


def _is_new_and_plain(function: FunctionType) -> bool:
    """Whether it is a lambda or a nested function that the compiler has not met, and that has only its own body."""
    if values.is_converted(function) or "<" not in function.__code__.co_qualname:
        return False
    return not vars(function) and not overloads.has_overloads(function) and library.value_of(function) is None


class _Shared:
    """A value, and the function that has it now."""

    def __init__(self, function: FunctionType, fingerprint: Hashable) -> None:
        self.fingerprint: Hashable | None = fingerprint
        scope = values.Scope(self._find, lambda: self._scope.names())
        self.known = values.convert_function(function, scope)
        self.known.kept += (self,)
        self.pass_to(function)

    def pass_to(self, function: FunctionType) -> None:
        self._scope = values.scope_of(function)
        self._copy = functions.copy_of(function)
        self.holder = values.lend(self.known, function)

    def _find(self, name: str) -> object:
        """Code that is compiled after something has changed is not what a later twin would get."""
        if self.fingerprint is not None and _fingerprint_of_function(self._copy) != self.fingerprint:
            self.fingerprint = None
        return self._scope.find(name)


class Twins:
    """The functions that one kernel has been passed."""

    def __init__(self) -> None:
        self._by_code: dict[tuple[int, int], list[_Shared]] = {}

    def convert(self, thing: object) -> Known:
        if not isinstance(thing, FunctionType) or not _is_new_and_plain(thing):
            return values.convert(thing)
        fingerprint = _fingerprint_of_function(thing)
        if fingerprint is None or values.is_converted(thing):
            return values.convert(thing)
        # An entry's copy of the function keeps both alive.
        earlier = self._by_code.setdefault((id(thing.__code__), id(thing.__globals__)), [])
        for shared in earlier:
            if shared.holder() is None and shared.fingerprint == fingerprint:
                shared.pass_to(thing)
                return shared.known
        shared = _Shared(thing, fingerprint)
        earlier.append(shared)
        return shared.known
