"""The signatures and `locals` of a function that was decorated for Numba's CPU compiler, or by kukri's stand-in."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kukri import types
from kukri._host_functions import HostFunction

ANYTHING = types.as_type("none")  # In a declaration, it stands for a type that kernels lack.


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
    found = Declarations(
        list(map(_signature, signatures)), {name: _type(variables[name]) for name in variables}, is_ufunc
    )
    return found if found.signatures or found.locals else None


def of(thing: Any) -> Declarations | None:
    """None if it declares nothing. The signatures that Numba has compiled on demand are no declarations."""
    if isinstance(thing, HostFunction):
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
