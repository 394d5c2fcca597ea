"""The signatures and `locals` of a function that was decorated for Numba's CPU compiler, or by kukri's stand-in."""

from collections.abc import Iterable, Mapping
from types import FunctionType
from typing import Any, NamedTuple

from kukri import types

ANYTHING = types.as_type("none")  # In a declaration, it stands for a type that kernels lack.


class Decorated:
    """The base of kukri's stand-in for what `njit` gives."""

    def __init__(self, function: FunctionType, signatures: Iterable[object], variables: Mapping[str, object]) -> None:
        self.py_func = function
        self._signatures, self._locals = list(signatures), dict(variables)


class Declarations(NamedTuple):
    signatures: list[types.Signature]
    locals: dict[str, types.Type]
    is_ufunc: bool = False


def _type(declared: object) -> types.Type:
    try:
        return types.as_type(declared)
    except TypeError:
        if types.is_numbas(declared):
            return ANYTHING
        raise


def _signature(declared: Any) -> types.Signature:
    if not types.is_signature(declared):
        return types.as_signature(declared)
    result = None if declared.return_type is None else _type(declared.return_type)
    return types.Signature(result, tuple(map(_type, declared.args)))


def _gathered(signatures: Iterable[object], variables: Mapping[str, object], is_ufunc: bool) -> Declarations | None:
    typed = {name: _type(declared) for name, declared in variables.items()}
    found = Declarations(list(map(_signature, signatures)), typed, is_ufunc)
    return found if found.signatures or found.locals else None


def of(thing: Any) -> Declarations | None:
    """None if it declares nothing. The signatures that Numba has compiled on demand are no declarations."""
    if isinstance(thing, Decorated):
        return _gathered(thing._signatures, thing._locals, is_ufunc=False)
    if not type(thing).__module__.startswith("numba."):
        return None
    is_ufunc = hasattr(thing, "_dispatcher")
    dispatcher = thing._dispatcher if is_ufunc else thing
    if not hasattr(dispatcher, "py_func") or not hasattr(dispatcher, "overloads"):
        return None
    is_closed = thing._frozen if is_ufunc else not thing._can_compile
    signatures = [each.signature for each in dispatcher.overloads.values()] if is_closed else []
    return _gathered(signatures, dispatcher.locals, is_ufunc)


def undecorated(thing: Any) -> object:
    """What is behind a decorator of Numba's CPU compiler, or behind kukri's stand-in for one."""
    if isinstance(thing, Decorated):
        return thing.py_func
    if type(thing).__module__.startswith("numba."):
        return getattr(getattr(thing, "_dispatcher", thing), "py_func", thing)
    return thing
