"""What a subclass of a tuple, a number, a string or an enum has changed."""

import enum
import inspect
from collections.abc import Iterable
from types import BuiltinFunctionType, MethodDescriptorType, WrapperDescriptorType

from kukri import _native
from kukri._native import EnumBase

_SPECIAL = _native.special_methods()
_WRITTEN_IN_C = BuiltinFunctionType | MethodDescriptorType | WrapperDescriptorType
# Their methods mean what kernels take them to.
_STANDARD = ("enum", "collections", "numpy")


def is_own(kind: type, name: str) -> bool:
    """Whether the program has written the member that the class has under this name."""
    holder = next((each for each in kind.__mro__ if name in vars(each)), None)
    if holder is None:
        return False
    method = vars(holder)[name]
    if isinstance(method, staticmethod | classmethod):
        method = method.__func__
    if isinstance(method, _WRITTEN_IN_C):
        return method.__name__ != name
    if type(method).__name__ == "_tuplegetter":
        return False
    home = str(getattr(method, "__module__", ""))
    return not (home.startswith("namedtuple_") or home.partition(".")[0] in _STANDARD)


def own_methods(kind: type, others: Iterable[str] = ()) -> list[str]:
    """The special methods, and those among `others`, that the program has written for this class."""
    return sorted(name for name in {*_SPECIAL, *others} if is_own(kind, name))


def of_tuple(kind: type) -> list[str]:
    if kind is tuple:
        return []
    fields = getattr(kind, "_fields", None)
    return own_methods(kind, () if fields is None else ("__new__", "__init__", "_make", "_replace", *fields))


def subclass_names(kind: type) -> list[str]:
    children: list[type] = kind.__subclasses__()
    return [name for child in children for name in (child.__name__, *subclass_names(child))]


def refuse_operators(kind: type, own: Iterable[str]) -> None:
    """For a class whose instances pass for their values in too many places to refuse each operation."""
    for name in own:
        if name in _SPECIAL:
            raise TypeError(f"its class '{kind.__name__}' has its own '{name}', which a kernel cannot run")


def of_enum(kind: type[enum.Enum]) -> tuple[EnumBase, list[str]]:
    """How its members act, and its own methods."""
    mixed = kind._member_type_  # type: ignore[attr-defined]
    own = own_methods(kind, ("_missing_", "value"))
    if mixed is object:
        return EnumBase.FLAG if issubclass(kind, enum.Flag) else EnumBase.ENUM, own
    # The methods of the class that is mixed in belong to the values.
    own = [name for name in own if inspect.getattr_static(kind, name) is not inspect.getattr_static(mixed, name, None)]
    refuse_operators(kind, own)
    if issubclass(mixed, int | float | complex | str | bytes | tuple):
        for member in kind:
            if member != member._value_ and member._value_ == member._value_:
                raise TypeError(f"{kind.__name__}.{member.name} acts as another {mixed.__name__} than its value")
    if issubclass(kind, int):
        return EnumBase.INT_FLAG if issubclass(kind, enum.Flag) else EnumBase.INT_ENUM, own
    return EnumBase.MIXED, own
