"""`overload`: a function that picks an implementation for the types of a call's arguments."""

import functools
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from kukri import _native, _unsupported, _values, types

Picker = Callable[..., Any]
_P = TypeVar("_P", bound=Picker)

# From the most specific. A picker for any other target, such as "cpu", is never asked.
_TARGETS = ("cuda", "gpu", "generic")
# Pickers are kept on the function, so that they are freed with it.
_ATTRIBUTE = "_kukri_pickers"
_TYPE_CLASSES = "Type NoneType Boolean Number Integer Float Complex NPDatetime NPTimedelta Record Array CPointer"
_TYPE_CLASSES += " Optional BaseTuple Tuple UniTuple CharSeq UnicodeCharSeq"


def overload(function: object, *hints: object, target: str = "generic", **more_hints: object) -> Callable[[_P], _P]:
    """Decorates a picker: it takes the types of a call's arguments, and gives a function for kernels, or None.

    Numba's other options are hints to its compiler, and do not change a result.
    """
    if not isinstance(function, FunctionType) or _values.library_value(function) is not None:
        _unsupported.refuse(f"overloading {function!r}", "overload a Python function of your own, and call that")

    def register(picker: _P) -> _P:
        vars(function).setdefault(_ATTRIBUTE, []).append((target, picker))
        return picker

    return register


@functools.cache
def _pass_for_numbas_types() -> None:
    """A picker asks `isinstance(x, numba.types.Float)`, which must not be False for want of a common class."""
    for name in _TYPE_CLASSES.split():
        getattr(sys.modules["numba.core.types"], name).register(getattr(types, name))


def _pickers_in_numba(function: FunctionType) -> list[tuple[str, Picker]]:
    templates = sys.modules.get("numba.core.typing.templates")
    registered = [] if templates is None else templates.builtin_registry.globals
    pickers = []
    for template in (each for value, kind in registered if value is function for each in kind.templates):
        picker = getattr(template, "_overload_func", None)
        # register_jitable's picker gives the function itself, which kernels can call as it is.
        if picker is not None and picker.__code__.co_name != "ov_wrap":
            pickers.append((template.metadata.get("target", "generic"), picker))
    return pickers


def _pickers_of(function: FunctionType) -> list[Picker]:
    found = vars(function).get(_ATTRIBUTE, []) + _pickers_in_numba(function)
    return [picker for wanted in _TARGETS for target, picker in found if target == wanted]


def attributes_for_copy(function: FunctionType) -> dict[str, object]:
    """What gives a copy of the function, in another process, the same overloads."""
    pickers = [("cuda", picker) for picker in _pickers_of(function)]
    return {_ATTRIBUTE: pickers} if pickers else {}


class _Chooser:
    """Answers the compiler, on its thread. One set of types always gets the same function."""

    def __init__(self, function: FunctionType) -> None:
        self._function = function
        self._chosen: dict[tuple[object, ...], _values.Known] = {}

    def __call__(self, natives: list[_native.Type], keywords: list[str]) -> _native.Value | str:
        given = [types.wrap(each) for each in natives]
        key = (*given, *keywords)
        if key in self._chosen:
            return self._chosen[key].value
        if "numba.core.types" in sys.modules:
            _pass_for_numbas_types()
        positional = len(given) - len(keywords)
        reasons = []
        for picker in _pickers_of(self._function):
            try:
                picked = picker(*given[:positional], **dict(zip(keywords, given[positional:], strict=True)))
                if isinstance(picked, FunctionType):
                    known = _values.convert_function(picked, _values.scope_of(picked))
                    return self._chosen.setdefault(key, known).value
                reasons.append(f"its overload '{picker.__name__}' gives {picked!r}")
            except Exception as error:
                reasons.append(f"its overload '{picker.__name__}' raises {type(error).__name__}: {error}")
        return "; ".join(reasons)


def convert(function: FunctionType) -> _values.Known | None:
    """The value of a function that has overloads."""
    if not _pickers_of(function):
        return None
    chooser = _Chooser(function)
    return _values.Known(_native.Value.overloaded(function.__name__, chooser), chooser)
