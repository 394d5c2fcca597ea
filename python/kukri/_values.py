"""Turns the live objects that a function names into the compiler's values."""

import builtins
import enum
import sys
import weakref
from collections.abc import Callable, Iterable
from types import BuiltinMethodType, EllipsisType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from kukri import _classes, _declarations, _source, errors, types
from kukri._host_functions import HostFunction
from kukri._native import Value
from kukri._unsupported import REPLACED, Unsupported

# Where the functions of the libraries that the compiler knows are looked for, by their own names.
_LIBRARIES = ("builtins", "math", "cmath", "operator", "numpy", "numba", "numba.cuda", "kukri", "kukri.cuda")
_MOST_INTEGER_BITS = 126


class Known:
    """A value, with all that has to live as long as the compiler may use it.

    The compiler refers to scopes weakly, so Python's collector sees every reference and can free a kernel.
    """

    state: object = None  # See state_of().

    def __init__(self, value: Value, *kept: object) -> None:
        self.value = value
        self.kept = kept


class Convertible:
    """An object that brings its own value: a dispatcher, or a name such as cuda.grid."""

    _known: Known


def _unknown(error: Exception) -> Value:
    """It becomes an error only where a kernel reaches it."""
    if isinstance(error, errors.SourceError):
        return Value.unknown(error.reason, error.way_out)
    if isinstance(error, RecursionError):
        return Value.unknown(f"it is nested past Python's recursion limit of {sys.getrecursionlimit()}", "")
    return Value.unknown(str(error) or type(error).__name__, "")


def _convert_part(thing: object, seen: dict[int, Known] | None = None) -> Known:
    """For a default or an item, which must not spoil what holds it."""
    try:
        return convert(thing, seen)
    except (TypeError, ValueError, errors.NumbaError) as error:
        return _converted.setdefault((id(thing), 0), Known(_unknown(error), thing))


class Scope:
    """Answers the compiler's questions, on the compiler's thread."""

    def __init__(self, find: Callable[[str], Any], names: Callable[[], Iterable[object]]) -> None:
        self._find, self._names = find, names
        self._kept: set[Known] = set()
        self.read: dict[str, object] = {}
        self.asked: list[Callable[[], object]] = []  # What else the compiler has found out, to be asked again.

    def lookup(self, name: str) -> Value | None:
        if name.startswith("."):  # The compiler knows no such attribute.
            from kukri import _overloading

            return _overloading.member(name[1:])
        try:
            found = self.read[name] = self._find(name)
            known = convert(found)
        except (NameError, AttributeError):
            return None
        except Exception as error:
            return _unknown(error)
        self._kept.add(known)
        return known.value

    def names(self) -> list[str]:
        return [name for name in self._names() if isinstance(name, str)]


class _Object(Scope):
    """The attributes of a live object, which also says whether it is true and what it equals."""

    def __init__(self, thing: object) -> None:
        super().__init__(lambda name: getattr(thing, name), lambda: dir(thing))
        self._thing = thing

    def truth(self) -> Value:
        self.asked.append(lambda: bool(self._thing))
        try:
            return Value.boolean(bool(self._thing))
        except Exception as error:
            return _unknown(error)

    def equals(self, other: "_Object | str | None") -> Value:
        that = other._thing if isinstance(other, _Object) else other
        self.asked.append(lambda: bool(self._thing == that))
        try:
            same, differs = self._thing == that, self._thing != that
        except Exception as error:
            return _unknown(error)
        if isinstance(same, bool | np.bool_) and isinstance(differs, bool | np.bool_) and same != differs:
            return Value.boolean(bool(same))
        return Value.unknown(f"'==' and '!=' of a '{type(self._thing).__name__}' do not give opposite bools", "")

    def equals_any(self, description: str) -> Value:
        """For what the compiler cannot hand back to Python."""
        if type(self._thing).__eq__ is object.__eq__:
            return Value.boolean(False)
        return Value.unknown(f"a kernel cannot compare a '{type(self._thing).__name__}' with {description}", "")


def scope_of(function: FunctionType) -> Scope:
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))

    def find(name: str) -> Any:
        if name.startswith("__") and name not in (*cells, *code.co_names):
            # Inside a class, Python has prefixed it with the class's name.
            name = next((each for each in (*cells, *code.co_names) if each.endswith(name)), name)
        try:
            if name in cells:
                return cells[name].cell_contents
            return function.__globals__[name] if name in function.__globals__ else vars(builtins)[name]
        except (KeyError, ValueError):
            raise NameError(name) from None

    return Scope(find, lambda: [*cells, *function.__globals__])


def convert_function(function: FunctionType, scope: Scope) -> Known:
    code = function.__code__
    source = _source.source_of(function)
    given = zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False)
    defaults = {name: _convert_part(value) for name, value in (dict(given) | (function.__kwdefaults__ or {})).items()}
    path = code.co_filename.encode(errors="replace").decode()
    pairs = [(name, known.value) for name, known in defaults.items()]
    return Known(Value.function(path, source.text, source.first_line, scope, pairs), function, scope, defaults)


def _integer(number: int) -> Value:
    if number.bit_length() > _MOST_INTEGER_BITS:
        return Value.unknown(f"it is an integer of {number.bit_length()} bits", "")
    return Value.integer(number >> 64, number & (2**64 - 1))


def _signature(signature: types.Signature) -> Value:
    result = signature.return_type
    return Value.signature([each._type for each in signature.args], None if result is None else result._type)


def _plain(thing: object) -> Value | None:
    """The value of what holds no other objects."""
    match thing:
        case None:
            return Value.none()
        case EllipsisType():
            return Value.ellipsis()
        case str():
            return Value.string(str.__str__(thing))
        case bytes():
            return Value.bytes(bytes(thing))
        case np.datetime64() | np.timedelta64():
            return Value.time(types.from_dtype(thing.dtype)._type, int(thing.view(np.int64)))
        case np.bool_() | np.number():
            return Value.number(types.from_dtype(thing.dtype)._type, thing.tobytes())
        case bool():
            return Value.boolean(thing)
        case int():
            return _integer(thing)
        case float():
            return Value.real(thing)
        case complex():
            return Value.complex(thing)
    return None


def _type(thing: Any) -> Value | None:
    if isinstance(thing, types.Type) or types.is_numbas(thing):
        return Value.type(types.as_type(thing)._type, False)
    if types.is_signature(thing):
        return _signature(types.as_signature(thing))
    is_scalar_class = isinstance(thing, type) and issubclass(thing, np.generic)
    # NumPy has no bfloat16 of its own; ml_dtypes adds one.
    if isinstance(thing, np.dtype) or (is_scalar_class and (thing in _NUMPY_NUMBERS or thing.__name__ == "bfloat16")):
        return Value.type(types.from_dtype(thing)._type, True)
    return None


_NUMPY_NUMBERS = {np.dtype(code).type for code in "?bhilqBHILQefdFD"}


def library_value(thing: object) -> Value | None:
    name = getattr(thing, "__name__", None)
    if not isinstance(name, str):
        return None
    if isinstance(thing, ModuleType):
        return Value.library(name) if sys.modules.get(name) is thing else None
    for library in _LIBRARIES:
        module = sys.modules.get(library)
        # Not getattr(), with which NumPy would warn of names that it has dropped.
        if module is not None and vars(module).get(name) is thing:
            return Value.library(f"{library}.{name}")
    home = getattr(thing, "__module__", None)
    if isinstance(home, str) and (home.startswith("numpy.") or home == HostFunction.__module__):
        return Value.library(f"{home if home.startswith('numpy.') else 'kukri'}.{name}")
    return None


def _array(thing: object) -> Value | None:
    from kukri.cuda import _interop

    array = _interop.as_captured(thing)
    return None if array is None else Value.array(array, array)


def undecorated(thing: Any) -> object:
    """What is behind a decorator of Numba's CPU compiler, or behind kukri's stand-in for one."""
    if isinstance(thing, HostFunction):
        return thing.py_func
    if type(thing).__module__.startswith("numba."):
        return getattr(getattr(thing, "_dispatcher", thing), "py_func", thing)
    return thing


def _declared(thing: object, function: FunctionType, declared: _declarations.Declarations) -> Known:
    """A function of Numba's CPU compiler that has signatures or `locals`."""
    plain = convert_function(function, scope_of(function))
    signatures = Value.list([_signature(each) for each in declared.signatures])
    variables = [(Value.string(name), Value.type(kind._type, False)) for name, kind in declared.locals.items()]
    decorator = Value.library("kukri.vectorize" if declared.is_ufunc else "kukri.njit")
    assert decorator is not None
    decorator = decorator.call([signatures], [("locals", Value.dict(variables))])
    return Known(decorator.call([plain.value], []), thing, plain)


def _namespace(thing: object) -> Known:
    scope = _Object(thing)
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
    return Known(Value.named_tuple_class(kind.__name__, list(kind._fields), values, own, subclasses), kind, defaults)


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
    if _is_masked_constant(thing):
        from kukri import _null

        return convert(_null.NA)
    if "pandas" in sys.modules:
        from kukri import _null

        if (own := _null.in_place_of(thing)) is not None:
            return convert(own)
    if isinstance(thing, Unsupported):
        thing.refuse()
    if isinstance(thing, FunctionType) and REPLACED in vars(thing):
        vars(thing)[REPLACED].refuse()
    if isinstance(thing, MethodType | BuiltinMethodType) and _is_from_buffer(thing):
        return convert(_from_buffer)
    if isinstance(thing, enum.Enum):
        return _enum_member(thing)
    if isinstance(thing, type) and issubclass(thing, enum.Enum):
        return _enum_class(thing)
    if isinstance(thing, type) and issubclass(thing, tuple) and hasattr(thing, "_fields"):
        return _named_tuple_class(thing)
    if isinstance(function := undecorated(thing), FunctionType) and (declared := _declarations.of(thing)):
        return _declared(thing, function, declared)
    if isinstance(thing, int | float | complex | str | bytes | np.number):
        _refuse_subclass(type(thing))
    value = _plain(thing) or _type(thing) or library_value(thing) or _array(thing)
    if value is not None:
        return Known(value, thing)
    if isinstance(thing, FunctionType):
        from kukri import _overloading

        return _overloading.convert(thing) or convert_function(thing, scope_of(thing))
    if isinstance(thing, type) and issubclass(thing, BaseException):
        return Known(Value.exception_class(errors._name_in_kernels(thing)), thing)
    return _namespace(thing)


def _parts(thing: object) -> Iterable[object] | None:
    if isinstance(thing, enum.Enum):
        return None
    if isinstance(thing, dict | list):
        _refuse_subclass(type(thing))
    if isinstance(thing, dict):
        return [each for entry in thing.items() for each in entry]
    if isinstance(thing, slice):
        return thing.start, thing.stop, thing.step
    if isinstance(thing, tuple):
        return tuple.__iter__(thing)
    return thing if isinstance(thing, list) else None


def _container(thing: object, values: list[Value]) -> Value:
    if isinstance(thing, dict):
        return Value.dict(list(zip(values[::2], values[1::2], strict=True)))
    if isinstance(thing, slice):
        return Value.slice(*values)
    if isinstance(thing, list):
        return Value.list(values)
    own = _classes.of_tuple(type(thing))
    if own or hasattr(thing, "_fields"):
        return Value.named_tuple(type(thing).__name__, list(getattr(thing, "_fields", ())), values, own)
    return Value.tuple(values)


# The compiler tells objects apart by identity, so one object has to give one value. Each entry keeps its object alive.
_converted: weakref.WeakValueDictionary[tuple[int, ...], Known] = weakref.WeakValueDictionary()


def state_of(thing: object) -> object:
    """What an object's value is made from, as far as that can change while the object stays the same one."""
    if isinstance(thing, int | float | str | enum.Enum | ModuleType) or _is_masked_constant(thing):
        return None
    if isinstance(function := undecorated(thing), FunctionType):
        from kukri import _overloading

        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        return function.__code__, [_convert_part(each) for each in defaults], _overloading.has_overloads(function)
    from kukri.cuda import _interop

    array = _interop.as_captured(thing)
    if array is None:
        return None
    return array._address, types.wrap(array._element), array._shape, array._strides, array._readonly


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
    if _declarations.of(thing) is None:
        thing = undecorated(thing)
    seen = {} if seen is None else seen
    if id(thing) in seen:
        return seen[id(thing)]
    items = _parts(thing)
    if items is None:
        return _convert_as_it_is_now(thing)
    parts = [_convert_part(item, seen) for item in items]
    key = (id(thing), *map(id, parts))
    known = _converted.get(key) or Known(_container(thing, [part.value for part in parts]), thing, parts)
    return seen.setdefault(id(thing), _converted.setdefault(key, known))


def library_member(path: str) -> Value | None:
    """What a path such as "cuda.atomic.add" means, if kernels have it."""
    value = Value.library(f"kukri.{path}")
    return value if value is not None and value.is_in_kernels() else None
