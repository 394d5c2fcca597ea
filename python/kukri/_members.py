"""What the compiler has to know of a class of the user's: its number, its own members, and its fields."""

import dataclasses
import inspect
import sys
import weakref
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, SimpleNamespace
from typing import Any

from kukri import _classes, _native

# They add nothing to an instance.
_NEUTRAL_BASES = ("builtins.object", "builtins.tuple", "typing.Generic", "typing.Protocol", "abc.ABC")
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
# What Python and `namedtuple` put into a class's body, besides what cannot be called and has a special name.
_BOOKKEEPING = ("_fields", "_field_defaults", "_abc_impl", "_is_protocol", "_is_runtime_protocol", "__annotate_func__")

_numbers: weakref.WeakKeyDictionary[type, int] = weakref.WeakKeyDictionary()
_numbered: weakref.WeakValueDictionary[int, type] = weakref.WeakValueDictionary()


def number_of(kind: type) -> int:
    """What types know the class by."""
    number = _numbers.get(kind) or _numbers.setdefault(kind, _native.new_class_number())
    _numbered[number] = kind
    return number


def numbered(number: int) -> type | None:
    return _numbered.get(number)


def ancestors_of(kind: type) -> list[type]:
    return [each for each in kind.__mro__[1:] if f"{each.__module__}.{each.__name__}" not in _NEUTRAL_BASES]


def base_written_in_c(kind: type) -> type | None:
    """An instance of such a class holds more than its attributes."""
    for each in (kind, *ancestors_of(kind)):
        if each is not SimpleNamespace and each.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE:
            return each
    return None


def obstacle_to_making(kind: type) -> str:
    """It completes "since ...", unless a kernel can make an instance."""
    if (base := base_written_in_c(kind)) is not None or issubclass(kind, SimpleNamespace):
        return f"'{(base or SimpleNamespace).__name__}' is not written in Python"
    if type(kind).__call__ is not type.__call__:
        return f"its metaclass '{type(kind).__name__}' has its own '__call__'"
    return "it is abstract" if inspect.isabstract(kind) else ""


def is_by_dataclass(kind: type, name: str) -> bool:
    """Whether `dataclass` has written this method of the class."""
    method = vars(kind).get(name)
    return isinstance(method, FunctionType) and method.__code__.co_qualname.startswith("__create_fn__.")


def _is_own(holder: type, name: str) -> bool:
    member = vars(holder)[name]
    if isinstance(member, MemberDescriptorType | GetSetDescriptorType) or is_by_dataclass(holder, name):
        return False
    fields = getattr(holder, "_fields", ()) if issubclass(holder, tuple) else None
    may_be_standard = name.startswith("__") or (fields is not None and (name.startswith("_") or name in fields))
    return not may_be_standard or _classes.is_own(holder, name)


def own_member(kind: type, name: str) -> object:
    """What the program has bound to the name in the body of this very class."""
    if name not in vars(kind) or not _is_own(kind, name):
        raise AttributeError(name)
    return vars(kind)[name]


def tuple_number(kind: type) -> int:
    """A named tuple's type leads to its class only if that adds to its fields."""
    if not hasattr(kind, "_fields"):
        return 0
    for holder in (kind, *ancestors_of(kind)):
        for name, member in vars(holder).items():
            is_data = name.startswith("__") and not (callable(member) or isinstance(member, classmethod))
            if not is_data and name not in _BOOKKEEPING and _is_own(holder, name):
                return number_of(kind)
    return 0


def annotation_of(kind: type, name: str) -> object:
    annotations = inspect.get_annotations(kind)
    if name not in annotations:
        raise AttributeError(name)
    written = getattr(annotations[name], "__forward_arg__", annotations[name])
    if not isinstance(written, str):
        return written
    try:
        return eval(written, vars(sys.modules[kind.__module__]), dict(vars(kind)))
    except (NameError, AttributeError) as error:
        raise TypeError(f"its annotation cannot be evaluated: {error}") from None


def declared_fields(kind: type) -> list[tuple[dataclasses.Field[Any], bool]] | None:
    """Each with whether it is an `InitVar`. None unless the class has been decorated itself."""
    if "__dataclass_fields__" not in vars(kind):
        return None
    roles = [(each, each._field_type.name) for each in vars(kind)["__dataclass_fields__"].values()]
    return [(each, role == "_FIELD_INITVAR") for each, role in roles if role != "_FIELD_CLASSVAR"]


def stored_fields(kind: Any) -> tuple[str, ...] | None:
    """Those that an array holds of each instance. None unless it is a dataclass or a named tuple."""
    if dataclasses.is_dataclass(kind):
        return tuple(each.name for each in dataclasses.fields(kind))
    return getattr(kind, "_fields", None)


def slots_of(kind: type) -> list[str]:
    members = (entry for holder in kind.__mro__ for entry in vars(holder).items())
    return [name for name, member in members if isinstance(member, MemberDescriptorType) and name != "__dict__"]
