"""The types of the kernel language, as Numba spells them: `void(float32[:, ::1], int32)`."""

import builtins
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from kukri import _classes, _hooks, _members, _native, _unsupported

# In a dtype's metadata, it leads to the class that the elements are instances of.
_CLASS_KEY = "kukri.class"

_interned: dict[int, "Type"] = {}


def _refuse_new_kind(*_: object) -> NoReturn:
    _unsupported.refuse("new kinds of type", "pass a named tuple or a record")


class Type:
    """Equal types are the same object. A type also equals Numba's own for the same thing."""

    _type: _native.Type

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__ and not _hooks.current.accepts_type_class(cls):
            _refuse_new_kind()

    def __init__(self, *arguments: object, **keywords: object) -> None:
        """Types are interned, so __new__ does the work."""

    def __repr__(self) -> str:
        return str(self._type)

    @property
    def name(self) -> str:
        return str(self._type)

    def __hash__(self) -> int:
        return self._type.identity

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is other or (is_numbas(other) and as_type(other) is self)
        except TypeError:
            return False

    def __reduce__(self) -> tuple[Any, ...]:
        return from_dtype, (as_dtype(self),)

    __iter__: Any = None  # Or Python would iterate over `[0]`, `[1]` and so on.

    def __getitem__(self, axes: int | slice | tuple[int | slice, ...]) -> "Array":
        """An array's type. `[:, 3]` states an extent, and `[:, :3:1]` does so in C order."""
        given = axes if isinstance(axes, tuple) else (axes,)
        slices = [each if isinstance(each, slice) else slice(each) for each in given]
        dense = [axis for axis, each in enumerate(slices) if each.step is not None]
        if None in given or not all(map(_is_axis, slices)) or dense not in ([], [0], [len(slices) - 1]):
            raise KeyError(
                f"an array type's axes are ':' or extents, with '::1' for the first or the last, not {given}"
            )
        layout = "A" if not dense else "C" if dense == [len(slices) - 1] else "F"
        return _with_extents(
            Array(self, len(slices), layout), [-1 if each.stop is None else each.stop for each in slices]
        )

    def __call__(self, *arguments: Any) -> Any:
        """A signature with this result; or, given a value, that value as this type."""
        if len(arguments) == 1 and not is_type(arguments[0]):
            return self.cast_python_value(arguments[0])
        return Signature(self, tuple(map(as_type, arguments)))

    def cast_python_value(self, value: Any) -> Any:
        return np.asarray(value).astype(as_dtype(self))[()]


def _is_axis(axis: slice) -> builtins.bool:
    has_extent = type(axis.stop) is int and 0 <= axis.stop < 2**31
    return axis.start is None and axis.step in (None, 1) and (axis.stop is None or has_extent)


def _with_extents(array: "Array", extents: list[int]) -> "Array":
    return _made(Array, array._type.with_extents(extents))  # type: ignore[no-any-return]


def _made(kind: type[Any], native: _native.Type) -> Any:
    if native.identity not in _interned:
        made = object.__new__(kind)
        made._type = native
        _interned.setdefault(native.identity, made)
    return _interned[native.identity]


class NoneType(Type):
    def __reduce__(self) -> tuple[Any, ...]:
        return as_type, ("none",)


class Boolean(Type):
    pass


class Number(Type):
    @property
    def bitwidth(self) -> int:
        return 8 * self._type.item_size

    def __reduce__(self) -> tuple[Any, ...]:
        return as_type, (self.name,)  # NumPy has no dtype for bfloat16.


class Integer(Number):
    @property
    def signed(self) -> builtins.bool:
        return not self.name.startswith("u")

    @property
    def minval(self) -> int:
        return int(np.iinfo(self.name).min)

    @property
    def maxval(self) -> int:
        return int(np.iinfo(self.name).max)


class Literal(Type):
    """For an overload, the type of an argument whose value is known at compile time."""

    def __init__(self, value: int | str, literal_type: Type) -> None:
        self.literal_value, self.literal_type, self._type = value, literal_type, literal_type._type

    def __repr__(self) -> str:
        return f"Literal({self.literal_value!r})"

    def __hash__(self) -> int:
        return hash(self.literal_value)

    def __eq__(self, other: object) -> builtins.bool:
        return isinstance(other, Literal) and (self.literal_value, self.name) == (other.literal_value, other.name)


class IntegerLiteral(Literal, Integer):
    pass


class BooleanLiteral(Literal, Boolean):
    pass


class StringLiteral(Literal):
    pass


class Float(Number):
    pass


class Complex(Number):
    @property
    def underlying_float(self) -> Type:
        return as_type(f"float{self.bitwidth // 2}")


class _Coded(Type):
    """A type that NumPy spells as a code and one parameter."""

    _dtype: str

    def __new__(cls, parameter: str | int) -> Self:
        return _made(cls, from_dtype(cls._dtype.format(parameter).removesuffix("[]"))._type)  # type: ignore[no-any-return]


class _Time(_Coded):
    @property
    def unit(self) -> str:
        return np.datetime_data(as_dtype(self))[0].replace("generic", "")


class NPDatetime(_Time):
    _dtype = "M8[{}]"


class NPTimedelta(_Time):
    _dtype = "m8[{}]"


class CharSeq(_Coded):
    _dtype = "S{}"


class UnicodeCharSeq(_Coded):
    _dtype = "U{}"


class Record(Type):
    """Made by from_dtype() or make_c_struct()."""

    @staticmethod
    def make_c_struct(name_types: Iterable[tuple[str, Any]]) -> Type:
        return from_dtype(np.dtype([(name, as_dtype(each)) for name, each in name_types], align=True))

    @property
    def dtype(self) -> np.dtype[Any]:
        return as_dtype(self)

    @property
    def size(self) -> int:
        return self._type.item_size


class _Holder(Type):
    @property
    def dtype(self) -> Type:
        return wrap(self._type.members[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.dtype,)


class Array(_Holder):
    def __new__(
        cls, dtype: Any, ndim: int, layout: str, readonly: builtins.bool = False, aligned: builtins.bool = True
    ) -> "Array":
        return _made(cls, _native.Type.array(as_type(dtype)._type, ndim, layout, readonly, aligned))  # type: ignore[no-any-return]

    ndim = property(lambda self: self._type.rank)
    layout = property(lambda self: self._type.layout)
    mutable = property(lambda self: not self._type.readonly)
    aligned = property(lambda self: self._type.aligned)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._type.extents:
            return _with_extents, (_with_extents(self, []), self._type.extents)
        return Array, (self.dtype, self.ndim, self.layout, not self.mutable, self.aligned)

    def copy(self, **changes: Any) -> "Array":
        now = {"dtype": self.dtype, "ndim": self.ndim, "layout": self.layout, "readonly": not self.mutable}
        made = Array(**(now | {"aligned": self.aligned} | changes))
        return _with_extents(made, self._type.extents) if made.ndim == self.ndim else made


class CPointer(_Holder):
    def __new__(cls, dtype: Any) -> "CPointer":
        return _made(cls, _native.Type.pointer(as_type(dtype)._type))  # type: ignore[no-any-return]


class Optional(_Holder):
    def __new__(cls, value: Any) -> "Optional":
        return _made(cls, _native.Type.optional(as_type(value)._type))  # type: ignore[no-any-return]

    type = _Holder.dtype


class BaseTuple(Type):
    @property
    def types(self) -> tuple[Type, ...]:
        return tuple(map(wrap, self._type.members))

    @property
    def count(self) -> int:
        return len(self._type.members)

    def __iter__(self) -> Iterator[Type]:
        return iter(self.types)

    def __len__(self) -> int:
        return self.count

    def __bool__(self) -> builtins.bool:
        return True

    def __getitem__(self, key: Any) -> Any:
        """A member's type; or, as with any type, an array's for `[:]`."""
        return self.types[key] if isinstance(key, int) else super().__getitem__(key)

    def __reduce__(self) -> tuple[Any, ...]:
        kind = _members.numbered(self._type.class_number)
        if kind is not None and getattr(sys.modules.get(kind.__module__), kind.__qualname__, None) is kind:
            return NamedTuple, (self.types, kind)
        return _tuple_of, (self.types, self._type.name, self._type.labels, self._type.own_methods)


def _tuple_of(members: Iterable[Any], name: str = "", labels: Iterable[str] = (), own: Iterable[str] = ()) -> Any:
    native = _native.Type.tuple(name, list(labels), [as_type(member)._type for member in members])
    return wrap(native.overriding(list(own)))


class Tuple(BaseTuple):
    def __new__(cls, types: Iterable[Any]) -> Any:
        return _tuple_of(types)


class UniTuple(BaseTuple, _Holder):
    def __new__(cls, dtype: Any, count: int) -> Any:
        return _tuple_of([dtype] * count)


def NamedTuple(types: Iterable[Any], cls: Any) -> Any:
    plain = _tuple_of(types, cls.__name__, cls._fields, _classes.of_tuple(cls))
    return wrap(plain._type.of_class(cls.__name__, _members.tuple_number(cls)))


class FunctionType(Type):
    """In a signature, takes any function. Calls of it convert to these parameters and this result."""

    def __new__(cls, signature: Any) -> Self:
        declared = as_signature(signature)
        if declared.return_type is None:
            raise TypeError(f"a function type needs a return type, which {declared} lacks")
        native = _native.Type.function(declared.return_type._type, [each._type for each in declared.args])
        return _made(cls, native)  # type: ignore[no-any-return]

    @property
    def signature(self) -> "Signature":
        result, *parameters = map(wrap, self._type.members)
        return Signature(result, tuple(parameters))

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionType, (self.signature,)


_FAMILIES: dict[str, type[Type]] = {
    "none": NoneType,
    "boolean": Boolean,
    "integer": Integer,
    "float": Float,
    "complex": Complex,
    "datetime": NPDatetime,
    "timedelta": NPTimedelta,
    "record": Record,
    "array": Array,
    "pointer": CPointer,
    "optional": Optional,
    "function": FunctionType,
}


def wrap(native: _native.Type) -> Type:
    kind = _FAMILIES.get(native.family, Type)
    if native.family == "tuple":
        kind = UniTuple if len({member.identity for member in native.members}) == 1 else Tuple
    elif native.family == "chars":
        kind = CharSeq if str(native).startswith("S") else UnicodeCharSeq
    return _made(kind, native)  # type: ignore[no-any-return]


class Signature:
    """`return_type` is None where it is left to be inferred."""

    def __init__(self, return_type: Type | None, args: tuple[Type, ...]) -> None:
        self.return_type, self.args = return_type, args

    def __repr__(self) -> str:
        return f"{self.return_type or ''}({', '.join(map(str, self.args))})"

    def __hash__(self) -> int:
        return hash(self.args)

    def __eq__(self, other: object) -> builtins.bool:
        return is_signature(other) and vars(as_signature(other)) == vars(self)


def class_of(dtype: np.dtype[Any]) -> type | None:
    """The class that dtype_of() has made it for."""
    kind = dtype.metadata.get(_CLASS_KEY) if dtype.metadata else None
    return kind if kind is not None and _members.stored_fields(kind) == dtype.names else None


def from_dtype(dtype: DTypeLike) -> Type:
    """The type of an element of a NumPy array."""
    dtype = np.dtype(dtype)
    if dtype.fields is not None and dtype.names is not None:
        fields = [(name, *dtype.fields[name][:2]) for name in dtype.names]
        described = [(name, from_dtype(each.base)._type, offset, each.shape) for name, each, offset in fields]
        record = _native.Type.record(described, dtype.itemsize, dtype.isalignedstruct)
        kind = class_of(dtype)
        return wrap(record if kind is None else record.of_class(kind.__name__, _members.number_of(kind)))
    native = _native.Type.of_dtype(dtype.name if dtype.name == "bfloat16" else dtype.str)
    if native is None:
        advice = "" if dtype.isnative else "; convert it to this machine's byte order"
        raise TypeError(f"kernels have no type for the dtype {dtype}{advice}")
    return wrap(native)


def as_dtype(element: Any) -> np.dtype[Any]:
    """NumPy's dtype for a type that an array can hold."""
    native = as_type(element)._type
    if native.family != "record":
        return np.dtype(str(native))
    layout: Any = {
        "names": [name for name, *_ in native.fields],
        "formats": [(as_dtype(wrap(each)), tuple(shape)) for _, each, _, shape in native.fields],
        "offsets": [offset for _, _, offset, _ in native.fields],
        "itemsize": native.item_size,
    }
    kind = _members.numbered(native.class_number)
    metadata: dict[str, Any] = {} if kind is None else {"metadata": {_CLASS_KEY: kind}}
    record: np.dtype[Any] = np.dtype(layout, align=native.aligned_struct, **metadata)
    return record


def _is_from_numba(value: object, class_name: str) -> builtins.bool:
    return any(kind.__name__ == class_name and kind.__module__.startswith("numba.") for kind in type(value).__mro__)


def is_numbas(value: object) -> builtins.bool:
    """Whether it is one of the type objects of a real Numba."""
    return _is_from_numba(value, "Type")


def is_type(value: object) -> builtins.bool:
    """Whether it is a type of kukri's or of Numba's."""
    return isinstance(value, Type) or is_numbas(value)


def is_signature(value: object) -> builtins.bool:
    return isinstance(value, Signature) or _is_from_numba(value, "Signature")


_FROM_NUMBA: dict[str, Callable[[Any], Type]] = {
    "Array": lambda theirs: Array(theirs.dtype, theirs.ndim, theirs.layout, not theirs.mutable, theirs.aligned),
    "BaseNamedTuple": lambda theirs: NamedTuple(theirs.types, theirs.instance_class),
    "BaseTuple": lambda theirs: Tuple(theirs.types),
    "CPointer": lambda theirs: CPointer(theirs.dtype),
    "Optional": lambda theirs: Optional(theirs.type),
    "FunctionType": lambda theirs: FunctionType(theirs.signature),
    "Record": lambda theirs: from_dtype(theirs.dtype),
    "NPDatetime": lambda theirs: NPDatetime(theirs.unit),
    "NPTimedelta": lambda theirs: NPTimedelta(theirs.unit),
    "CharSeq": lambda theirs: CharSeq(theirs.count),
    "UnicodeCharSeq": lambda theirs: UnicodeCharSeq(theirs.count),
    "Literal": lambda theirs: as_type(theirs.literal_type),
}


def as_type(value: Any) -> Type:
    """Takes a type of kukri's or of Numba's, or a scalar type's name."""
    if isinstance(value, Type):
        return value
    for class_name, convert in _FROM_NUMBA.items():
        if _is_from_numba(value, class_name):
            return convert(value)
    native = _native.Type.named(str(value)) if isinstance(value, str) or is_numbas(value) else None
    if native is None:
        raise TypeError(f"{value!r} is not a type that kernels have, such as float32 or int64[:]")
    return wrap(native)


def as_signature(value: Any) -> Signature:
    """Takes a signature, its text, or a tuple of the parameters' types."""
    if isinstance(value, str):
        parameters, result = _native.parse_signature(value)
        return Signature(result and wrap(result), tuple(map(wrap, parameters)))
    if is_signature(value):
        result_type = None if value.return_type is None else as_type(value.return_type)
        return Signature(result_type, tuple(map(as_type, value.args)))
    return Signature(None, tuple(map(as_type, value if isinstance(value, tuple | list) else [value])))


def listed(signatures: object) -> list[Any]:
    """What a decorator is given, as a list: none, one signature, or a list of them."""
    if signatures is None:
        return []
    return signatures if isinstance(signatures, list) else [signatures]


def _named(names: str) -> frozenset[Type]:
    return frozenset(map(as_type, names.split()))


signed_domain = _named("int8 int16 int32 int64")
unsigned_domain = _named("uint8 uint16 uint32 uint64")
integer_domain = signed_domain | unsigned_domain
real_domain = _named("float32 float64")
complex_domain = _named("complex64 complex128")
number_domain = integer_domain | real_domain | complex_domain

optional = Optional
globals().update({name: as_type(name) for name in _native.type_names()})
__all__ = [name for name in _native.type_names() if name != "bool"]


def __getattr__(name: str) -> Any:
    return _unsupported.find(__name__, name)
