"""Keeps the pickers that `overload` is given, and asks them which function suits the types of a call."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

from kukri import _native, _unsupported, types
from kukri._bridge.known import Known

Picker = Callable[..., Any]
# Gives the value of the function that a picker has returned.
Converter = Callable[[FunctionType], Known]

# From the most specific. A picker for any other target, such as "cpu", is never asked.
_TARGETS = ("cuda", "gpu", "generic")
# Pickers are kept on the function, so that they are freed with it.
_ATTRIBUTE = "_kukri_pickers"
_PREFERRING = "_kukri_pickers_of_literals"
_TYPE_CLASSES = "Type NoneType Boolean Number Integer Float Complex NPDatetime NPTimedelta Record Array CPointer"
_TYPE_CLASSES += " Optional BaseTuple Tuple UniTuple CharSeq UnicodeCharSeq"
_TYPE_CLASSES += " Literal IntegerLiteral BooleanLiteral StringLiteral"


class Overloads(NamedTuple):
    pickers: list[tuple[str, Picker]]  # Each with its target.
    preferring: list[Picker]  # Those that are asked about literal types first.

    def add(self, picker: Picker, target: str, prefer_literal: bool) -> None:
        self.pickers.append((target, picker))
        if prefer_literal:
            self.preferring.append(picker)


def of_function(function: FunctionType) -> Overloads:
    """Where the overloads of this function go."""
    return Overloads(vars(function).setdefault(_ATTRIBUTE, []), vars(function).setdefault(_PREFERRING, []))


@functools.cache
def _pass_for_numbas_types() -> None:
    """A picker asks `isinstance(x, numba.types.Float)`, which must not be False for want of a common class."""
    for name in _TYPE_CLASSES.split():
        getattr(sys.modules["numba.core.types"], name).register(getattr(types, name))


@functools.lru_cache(maxsize=1)
def _by_function(registry: Any, size: int) -> dict[FunctionType, list[Any]]:
    """Numba's registry only grows, and a launch that passes a function cannot afford to search it."""
    kinds: dict[FunctionType, list[Any]] = {}
    for value, kind in registry.globals[:size]:
        if isinstance(value, FunctionType):
            kinds.setdefault(value, []).append(kind)
    return kinds


def _pickers_in_numba(function: FunctionType) -> list[tuple[str, Picker]]:
    templates = sys.modules.get("numba.core.typing.templates")
    if templates is None:
        return []
    kinds = _by_function(templates.builtin_registry, len(templates.builtin_registry.globals)).get(function, [])
    pickers = []
    for template in (each for kind in kinds for each in kind.templates):
        picker = getattr(template, "_overload_func", None)
        # register_jitable's picker gives the function itself, which kernels can call as it is.
        if picker is not None and picker.__code__.co_name != "ov_wrap":
            pickers.append((template.metadata.get("target", "generic"), picker))
    return pickers


def _in_order(found: list[tuple[str, Picker]]) -> list[Picker]:
    return list(dict.fromkeys(picker for wanted in _TARGETS for target, picker in found if target == wanted))


def _pickers_of(function: FunctionType) -> list[Picker]:
    return _in_order(vars(function).get(_ATTRIBUTE, []) + _pickers_in_numba(function))


def attributes_for_copy(function: FunctionType) -> dict[str, object]:
    """What gives a copy of the function, in another process, the same overloads."""
    pickers = [("cuda", picker) for picker in _pickers_of(function)]
    return {_ATTRIBUTE: pickers, _PREFERRING: vars(function).get(_PREFERRING, [])} if pickers else {}


def _literal(kind: types.Type, value: int | str | None) -> types.Type:
    classes: dict[type, type[types.Literal]] = {bool: types.BooleanLiteral, int: types.IntegerLiteral}
    return kind if value is None else classes.get(type(value), types.StringLiteral)(value, kind)


class Chooser:
    """Answers the compiler, on its thread. One set of types always gets the same function."""

    def __init__(
        self, pickers: Callable[[], list[Picker]], preferring: Callable[[], list[Picker]], convert: Converter
    ) -> None:
        self._pickers, self._preferring, self._convert = pickers, preferring, convert
        self._answers: dict[tuple[object, ...], Known | str] = {}

    def __call__(
        self, natives: list[_native.Type], values: list[int | str | None], keywords: list[str]
    ) -> _native.Value | str:
        """`values` holds the arguments that are known at compile time, and None for the others."""
        if "numba.core.types" in sys.modules:
            _pass_for_numbas_types()
        plain = tuple(map(types.wrap, natives))
        literal = tuple(map(_literal, plain, values))
        pickers = self._pickers()
        questions = [(each, literal) for each in pickers if each in self._preferring()]
        questions += [(each, given) for given in (plain, literal) for each in pickers]
        reasons = []
        for picker, given in questions:
            key = (picker, getattr(inspect.unwrap(picker), "__code__", None), *given, *keywords)
            answer = self._answers.get(key) or self._answers.setdefault(
                key, _ask(picker, given, keywords, self._convert)
            )
            if not isinstance(answer, str):
                return answer.value
            reasons.append(answer)
        return "; ".join(dict.fromkeys(reasons))

    def picked(self) -> list[Known]:
        return [answer for answer in list(self._answers.values()) if not isinstance(answer, str)]


def _ask(picker: Picker, given: tuple[types.Type, ...], keywords: list[str], convert: Converter) -> Known | str:
    positional = len(given) - len(keywords)
    try:
        picked = picker(*given[:positional], **dict(zip(keywords, given[positional:], strict=True)))
        if isinstance(picked, FunctionType):
            return convert(picked)
        return f"its overload '{picker.__name__}' gives {picked!r}"
    except Exception as error:
        return f"its overload '{picker.__name__}' raises {type(error).__name__}: {error}"


def has_overloads(function: FunctionType) -> bool:
    found = vars(function).get(_ATTRIBUTE, []) + _pickers_in_numba(function)
    return bool(found and _in_order(found))


def value_of(function: FunctionType, convert: Converter) -> Known | None:
    """The value of a function that has overloads."""
    if not has_overloads(function):
        return None
    chooser = Chooser(lambda: _pickers_of(function), lambda: vars(function).get(_PREFERRING, []), convert)
    return Known(_native.Value.overloaded(function.__name__, chooser), chooser)


class _Member:
    """The overloads of one name, as a method or as an attribute."""

    def __init__(self, name: str, is_method: bool, convert: Converter) -> None:
        self.is_method = is_method
        self.overloads = own = Overloads([], [])
        self.chooser = Chooser(lambda: _in_order(own.pickers), lambda: own.preferring, convert)
        self.value = _native.Value.tuple(
            [_native.Value.overloaded(name, self.chooser), _native.Value.boolean(is_method)]
        )


_members: dict[str, _Member] = {}


def member(name: str) -> _native.Value | None:
    """The overloaded function, and whether it is a method."""
    return _members[name].value if name in _members else None


def add_member(name: str, is_method: bool, convert: Converter) -> Overloads:
    """Where the overloads of this name go."""
    entry = _members.setdefault(name, _Member(name, is_method, convert))
    if entry.is_method != is_method:
        _unsupported.refuse(f"'{name}' as both a method and an attribute", "rename one of them")
    return entry.overloads
