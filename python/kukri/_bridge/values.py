"""Turns the live objects that a function names into the compiler's values."""

import builtins
import dataclasses
import enum
import functools
import sys
import weakref
from collections.abc import Callable, Iterable
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from kukri import _classes, _exceptions, _members, _null, errors, types
from kukri._bridge import arrays, declarations, functions, library, overloads, plain, source
from kukri._bridge.declarations import undecorated
from kukri._bridge.known import Convertible, Known, unknown
from kukri._native import ClassInfo, Value
from kukri._unsupported import REPLACED, Unsupported


def _convert_part(thing: object, seen: dict[int, Known] | None = None) -> Known:
    """For a default or an item, which must not spoil what holds it."""
    try:
        return convert(thing, seen)
    except (TypeError, ValueError, errors.NumbaError) as error:
        return _converted.setdefault((id(thing), 0), Known(unknown(error), thing))


class Scope:
    """Answers the compiler's questions, on the compiler's thread."""

    def __init__(self, find: Callable[[str], Any], names: Callable[[], Iterable[object]]) -> None:
        self.find, self._names = find, names
        self._kept: set[Known] = set()
        self.read: dict[str, object] = {}
        self.asked: list[Callable[[], object]] = []  # What else the compiler has found out, to be asked again.
        self.inner: list[Scope | Known] = []  # What it has been led to, other than by a name.

    def lookup(self, name: str) -> Value | None:
        if name.startswith("."):  # The compiler knows no such attribute.
            return overloads.member(name[1:])
        try:
            found = self.read[name] = self.find(name)
            known = convert(found)
        except (NameError, AttributeError):
            return None
        except Exception as error:
            return unknown(error)
        self._kept.add(known)
        return known.value

    def names(self) -> list[str]:
        return [name for name in self._names() if isinstance(name, str)]

    def class_info(self) -> ClassInfo | None:
        return None

    def object_class(self) -> Value:
        return Value.none()


class ObjectScope(Scope):
    """The attributes of a live object, which also says whether it is true and what it equals."""

    def __init__(self, thing: object) -> None:
        super().__init__(lambda name: getattr(thing, name), lambda: dir(thing))
        self._thing = thing

    def object_class(self) -> Value:
        is_instance = (
            not isinstance(self._thing, type | ModuleType) and _members.base_written_in_c(type(self._thing)) is None
        )
        return (self.lookup("__class__") if is_instance else None) or Value.none()

    def truth(self) -> Value:
        self.asked.append(lambda: bool(self._thing))
        try:
            return Value.boolean(bool(self._thing))
        except Exception as error:
            return unknown(error)

    def equals(self, other: "ObjectScope | str | None") -> Value:
        that = other._thing if isinstance(other, ObjectScope) else other
        self.asked.append(lambda: bool(self._thing == that))
        try:
            same, differs = self._thing == that, self._thing != that
        except Exception as error:
            return unknown(error)
        if isinstance(same, bool | np.bool_) and isinstance(differs, bool | np.bool_) and same != differs:
            return Value.boolean(bool(same))
        return Value.unknown(f"'==' and '!=' of a '{type(self._thing).__name__}' do not give opposite bools", "")

    def equals_any(self, description: str) -> Value:
        """For what the compiler cannot hand back to Python."""
        if type(self._thing).__eq__ is object.__eq__:
            return Value.boolean(False)
        return Value.unknown(f"a kernel cannot compare a '{type(self._thing).__name__}' with {description}", "")


class ClassScope(ObjectScope):
    """The attributes of a class, and what a kernel needs to make its instances and to find their methods."""

    def __init__(self, kind: type) -> None:
        super().__init__(kind)
        self._kind = kind
        self._info: ClassInfo | None = None

    def class_info(self) -> ClassInfo:
        self._info = self._info or self._describe()
        return self._info

    def _part(self, thing: object) -> Value:
        self.inner.append(known := _convert_part(thing))
        return known.value

    def _field(self, field: dataclasses.Field[Any], is_init_only: bool) -> tuple[Any, ...]:
        default = None if field.default is dataclasses.MISSING else self._part(field.default)
        factory = self._part(None if field.default_factory is dataclasses.MISSING else field.default_factory)
        return field.name, default, factory, field.init, field.kw_only is True, is_init_only, field.compare

    def _describe(self) -> ClassInfo:
        kind = self._kind
        body = Scope(functools.partial(_members.own_member, kind), lambda: vars(kind))
        annotations = Scope(functools.partial(_members.annotation_of, kind), tuple)
        self.inner += body, annotations
        declared = _members.declared_fields(kind)
        fields = None if declared is None else [self._field(*each) for each in declared]
        # Only in a frozen class does `dataclass` write the last.
        traits = tuple(_members.is_by_dataclass(kind, name) for name in ("__init__", "__eq__", "__lt__", "__setattr__"))
        ancestors = [self._part(each) for each in _members.ancestors_of(kind)]
        number, obstacle = _members.number_of(kind), _members.obstacle_to_making(kind)
        return ClassInfo.of(kind.__name__, number, ancestors, body, annotations, fields, traits, obstacle)


def class_numbered(number: int) -> Known | None:
    kind = _members.numbered(number)
    return None if kind is None else convert(kind)


def scope_of(function: FunctionType) -> Scope:
    """It does not keep the function alive."""
    code, cells, module = function.__code__, functions.cells_of(function), function.__globals__

    def find(name: str) -> Any:
        if name.startswith("__") and name not in (*cells, *code.co_names):
            # Inside a class, Python has prefixed it with the class's name.
            name = next((each for each in (*cells, *code.co_names) if each.endswith(name)), name)
        try:
            if name in cells:
                return cells[name].cell_contents
            return module[name] if name in module else vars(builtins)[name]
        except (KeyError, ValueError):
            raise NameError(name) from None

    return Scope(find, lambda: [*cells, *module])


def convert_function(function: FunctionType, scope: Scope) -> Known:
    code = function.__code__
    found = source.source_of(function)
    defaults = {name: _convert_part(value) for name, value in functions.defaults_of(function).items()}
    path = code.co_filename.encode(errors="replace").decode()
    pairs = [(name, known.value) for name, known in defaults.items()]
    return Known(Value.function(path, found.text, found.first_line, scope, pairs), scope, defaults)


def convert_afresh(function: FunctionType) -> Known:
    """A new value for the function's own body, whatever overloads it has."""
    return convert_function(function, scope_of(function))


def _array(thing: object) -> Value | None:
    array = arrays.as_captured(thing)
    return None if array is None else Value.array(array, array)


def _declared(thing: object, function: FunctionType, declared: declarations.Declarations) -> Known:
    """A function of Numba's CPU compiler that has signatures or `locals`."""
    bare = convert_afresh(function)
    signatures = Value.list([plain.signature(each) for each in declared.signatures])
    variables = [(Value.string(name), Value.type(kind._type, False)) for name, kind in declared.locals.items()]
    decorator = library.function("kukri.vectorize" if declared.is_ufunc else "kukri.njit")
    decorator = decorator.call([signatures], [("locals", Value.dict(variables))])
    return Known(decorator.call([bare.value], []), thing, bare)


def _namespace(thing: object) -> Known:
    scope = ClassScope(thing) if isinstance(thing, type) else ObjectScope(thing)
    if isinstance(thing, ModuleType | type):
        description = f"the {'class' if isinstance(thing, type) else 'module'} '{thing.__name__}'"
    else:
        description = f"an object of the class '{type(thing).__name__}'"
    return Known(Value.namespace(description, scope), thing, scope)


def _enum_class(kind: type[enum.Enum]) -> Known:
    base, own = _classes.of_enum(kind)
    members = {name: convert(member._value_) for name, member in kind.__members__.items()}
    entries = [(name, known.value) for name, known in members.items()]
    return Known(Value.enum_class(kind.__name__, entries, base, own), kind, members)


def _enum_member(member: enum.Enum) -> Known:
    owner = convert(type(member))
    value = owner.value.enum_member(member._name_ or "")
    if value is None and isinstance(member, enum.Flag) and 0 <= member._value_ < 2**63:
        value = owner.value.flag_member(member._value_)
    if value is None and not isinstance(member, int):
        raise TypeError(f"{member!r} is none of the members that its class lists")
    value = value or convert(member._value_).value
    return Known(value, member, owner)


def _named_tuple_class(kind: Any) -> Known:
    defaults = [convert(value) for value in getattr(kind, "_field_defaults", {}).values()]
    values = [known.value for known in defaults]
    own, subclasses = _classes.of_tuple(kind), _classes.subclass_names(kind)
    members, number = _namespace(kind), _members.tuple_number(kind)
    made = Value.named_tuple_class(kind.__name__, list(kind._fields), values, own, subclasses, members.value, number)
    # Without a number it has no members that could change, and in a list they do not count as live.
    return Known(made, kind, defaults, members if number else [members])


def _from_buffer(array: Any) -> Any:
    """Stands for cffi's. A declared function takes an array where it wants a pointer."""
    return array


def _is_from_buffer(method: MethodType | BuiltinMethodType) -> bool:
    return method.__name__ == "from_buffer" and type(method.__self__).__name__ == "FFI"


def _refuse_subclass(kind: type) -> None:
    if kind.__module__ not in ("builtins", "numpy"):
        _classes.refuse_operators(kind, _classes.own_methods(kind))


def _is_masked_constant(thing: object) -> bool:
    """Whether it is `np.ma.masked`, which is an array only by its class."""
    return type(thing) is getattr(sys.modules.get("numpy.ma.core"), "MaskedConstant", None)


def _convert_single(thing: Any) -> Known:
    if thing is _null.NA or _is_masked_constant(thing):
        return Known(library.function("kukri.NA"))
    if "pandas" in sys.modules and (own := _null.in_place_of(thing)) is not None:
        return convert(own)
    if isinstance(thing, Unsupported):
        thing.refuse()
    if isinstance(thing, FunctionType) and REPLACED in vars(thing):
        vars(thing)[REPLACED].refuse()
    if isinstance(thing, MethodType | BuiltinMethodType) and _is_from_buffer(thing):
        return convert(_from_buffer)
    if thing is NotImplemented:
        return Known(library.function("builtins.NotImplemented"))
    if isinstance(thing, enum.Enum):
        return _enum_member(thing)
    if isinstance(thing, type) and issubclass(thing, enum.Enum):
        return _enum_class(thing)
    if isinstance(thing, type) and issubclass(thing, tuple) and hasattr(thing, "_fields"):
        return _named_tuple_class(thing)
    if isinstance(function := undecorated(thing), FunctionType) and (declared := declarations.of(thing)):
        return _declared(thing, function, declared)
    if isinstance(thing, int | float | complex | str | bytes | np.number):
        _refuse_subclass(type(thing))
    value = plain.data(thing) or plain.type_or_signature(thing) or library.value_of(thing) or _array(thing)
    if value is not None:
        return Known(value, thing)
    if isinstance(thing, FunctionType):
        return overloads.value_of(thing, convert_afresh) or convert_afresh(thing)
    if isinstance(thing, type) and issubclass(thing, BaseException):
        return Known(Value.exception_class(_exceptions.name_in_kernels(thing)), thing)
    return _namespace(thing)


def _parts_of_callable(thing: object) -> Iterable[object] | None:
    if type(thing) is functools.partial:
        return thing.func, *thing.args, *thing.keywords.values()
    if isinstance(thing, MethodType) and not _is_from_buffer(thing) and library.value_of(thing) is None:
        return thing.__func__, thing.__self__
    if type(thing) is property:
        return thing.fget, thing.fset
    if type(thing) is functools.cached_property:
        return (thing.func,)
    return (thing.__func__,) if isinstance(thing, staticmethod | classmethod) else None


def _callable(thing: object, values: list[Value]) -> Value:
    if isinstance(thing, functools.partial):
        first_keyword = 1 + len(thing.args)
        keywords = list(zip(thing.keywords, values[first_keyword:], strict=True))
        return Value.partial(values[0], values[1:first_keyword], keywords)
    if isinstance(thing, MethodType):
        return Value.partial(values[0], values[1:], [])
    if isinstance(thing, property):
        return Value.property(values[0], values[1], False)
    if isinstance(thing, functools.cached_property):
        return Value.property(values[0], Value.none(), True)
    return Value.static_method(values[0]) if isinstance(thing, staticmethod) else Value.class_method(values[0])


def parts_of(thing: object) -> Iterable[object] | None:
    if isinstance(thing, enum.Enum):
        return None
    if isinstance(thing, dict | list | set | frozenset):
        _refuse_subclass(type(thing))
    if isinstance(thing, dict):
        return [each for entry in thing.items() for each in entry]
    if (parts := _parts_of_callable(thing)) is not None:
        return parts
    if isinstance(thing, slice | range):
        return thing.start, thing.stop, thing.step
    if isinstance(thing, tuple):
        return tuple.__iter__(thing)
    return thing if isinstance(thing, list | set | frozenset) else None


def _container(thing: object, values: list[Value]) -> Value:
    if isinstance(thing, dict):
        return Value.dict(list(zip(values[::2], values[1::2], strict=True)))
    if isinstance(thing, slice):
        return Value.slice(*values)
    if isinstance(thing, list):
        return Value.list(values)
    if isinstance(thing, set | frozenset):
        return Value.set(values)
    if isinstance(thing, range):
        return Value.range(values)
    if not isinstance(thing, tuple):
        return _callable(thing, values)
    kind = type(thing)
    own = _classes.of_tuple(kind)
    if own or hasattr(thing, "_fields"):
        labels = list(getattr(thing, "_fields", ()))
        return Value.named_tuple(kind.__name__, labels, values, own, _members.tuple_number(kind))
    return Value.tuple(values)


# The compiler tells objects apart by identity, so one object has to give one value. Each entry keeps its object alive.
_converted: weakref.WeakValueDictionary[tuple[int, ...], Known] = weakref.WeakValueDictionary()


def state_of(thing: object) -> object:
    """What an object's value is made from, as far as that can change while the object stays the same one."""
    if isinstance(thing, int | float | str | enum.Enum | ModuleType) or _is_masked_constant(thing):
        return None
    if isinstance(function := undecorated(thing), FunctionType):
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        return function.__code__, [_convert_part(each) for each in defaults], overloads.has_overloads(function)
    array = arrays.as_captured(thing)
    if array is None:
        return None
    return array._address, types.wrap(array._element), array.shape, array.strides, array._readonly


def is_converted(thing: object) -> bool:
    return (id(thing),) in _converted


def lend(known: Known, function: FunctionType) -> weakref.ref[FunctionType]:
    """Makes this the function's value while both live. The value has to keep the result, and not the function."""
    key = (id(function),)
    known.state = state_of(function)
    _converted[key] = known
    return weakref.ref(function, lambda _: _converted.pop(key, None))


def _convert_as_it_is_now(thing: object) -> Known:
    key, state = (id(thing),), state_of(thing)
    known = _converted.get(key)
    if known is None or known.state != state:
        single = _convert_single(thing)
        fresh = Known(single.value, single, (thing,))  # So that no other object takes its id.
        fresh.state = state
        if known is not None:
            _converted.pop(key, None)
        known = _converted.setdefault(key, fresh)
    return known


def convert(thing: object, seen: dict[int, Known] | None = None) -> Known:
    """`seen` has the containers met so far in an outer one, which may hold each of them many times over."""
    if isinstance(thing, Convertible):
        return thing._known
    if declarations.of(thing) is None:
        thing = undecorated(thing)
    seen = {} if seen is None else seen
    if id(thing) in seen:
        return seen[id(thing)]
    items = parts_of(thing)
    if items is None:
        return _convert_as_it_is_now(thing)
    parts = [_convert_part(item, seen) for item in items]
    # Each lookup of a method binds it anew.
    key = (0 if isinstance(thing, MethodType) else id(thing), *map(id, parts))
    known = _converted.get(key) or Known(_container(thing, [part.value for part in parts]), thing, parts)
    return seen.setdefault(id(thing), _converted.setdefault(key, known))
