"""Row functions: plain Python over the rows of a table, compiled. Data moves by Arrow's PyCapsule interface."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from kukri import _native, _values, config
from kukri._null import NA
from kukri.cuda._overloads import capability_number

__all__ = ["NA", "Column", "apply", "compile_ptx", "result_type"]

Function = Callable[..., Any]

# Each way to export data, and whether it belongs to the device interface.
_EXPORTS = {
    "__arrow_c_device_array__": True,
    "__arrow_c_array__": False,
    "__arrow_c_device_stream__": True,
    "__arrow_c_stream__": False,
}


class Column:
    """What apply() gives. Pass it to pyarrow.array(), polars.Series() or apply()."""

    def __init__(self, native: _native.Column) -> None:
        self._native = native

    def __len__(self) -> int:
        return self._native.length

    def __repr__(self) -> str:
        return f"<kukri column of {len(self)} {self._native.type!r}>"

    def to_host(self) -> "Column":
        """The column in host memory, copied there if it is on a GPU."""
        return Column(self._native.on_host())

    def __arrow_c_schema__(self) -> object:
        return self._native.type.__arrow_c_schema__()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.__arrow_c_schema__(), self._native.array_capsule()

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[object, object]:
        if unknown := [name for name, value in options.items() if value is not None]:
            raise NotImplementedError(f"unsupported options: {', '.join(unknown)}")
        return self.__arrow_c_schema__(), self._native.device_array_capsule()


def _scopes(held: object, seen: set[int]) -> Iterator[_values.Scope]:
    """Those that the compiler has reached from a value."""
    if id(held) in seen:
        return
    seen.add(id(held))
    if isinstance(held, _values.Scope):
        yield held
        parts: list[object] = list(held._kept)
    elif isinstance(held, _values.Known):
        parts = [part for each in held.kept for part in (each if type(each) is list else [each])]
    else:
        return
    for part in parts:
        yield from _scopes(part, seen)


def _bound(scope: _values.Scope, name: str) -> object:
    try:
        return scope._find(name)
    except (NameError, AttributeError):
        return scope


class _Compiled:
    """A function's code. It is dropped when a global or a closure variable that it has read is rebound."""

    def __init__(self, function: Function) -> None:
        self._known = _values.convert(function)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._native = _native.RowFunction(self._known.value)
        self._note_bindings()

    def _note_bindings(self) -> None:
        self._scopes = list(_scopes(self._known, set()))
        self._noted = self._lookups()
        self._bindings = [(scope, name, _bound(scope, name)) for scope in self._scopes for name in list(scope.read)]

    def _lookups(self) -> list[int]:
        """This changes when the compiler meets a new name or value."""
        return [len(scope.read) + len(scope._kept) for scope in self._scopes]

    def run(self, method: str, *arguments: object) -> Any:
        for scope, name, value in self._bindings:
            if _bound(scope, name) is not value:
                self._start_afresh()
                break
        try:
            return getattr(self._native, method)(*arguments)
        finally:
            if self._lookups() != self._noted:
                self._note_bindings()


_compiled = functools.lru_cache(maxsize=32)(_Compiled)


def _extras(args: tuple[object, ...]) -> list[_native.Value]:
    def value_of(argument: object) -> _native.Value:
        value = NA._known.value if argument is NA else _values._plain(argument)
        if value is None:
            raise TypeError(
                f"an extra argument is a number, a time, a string, None or NA, not {type(argument).__name__}"
            )
        return value

    return [value_of(argument) for argument in args]


def _schema(schema: Any) -> object:
    if not hasattr(schema, "__arrow_c_schema__"):
        raise TypeError(f"{type(schema).__name__} has no __arrow_c_schema__; pass a pyarrow.Schema or the like")
    return schema.__arrow_c_schema__()


def apply(function: Function, data: object, *args: object) -> Column:
    """Gives `function(row, *args)` for each row of a table, or for each value of a column."""
    extras = _extras(args)
    for name, is_device in _EXPORTS.items():
        # Asked of the class, since a data frame answers for any name that a column has.
        if hasattr(type(data), name):
            return Column(_compiled(function).run("apply", getattr(data, name)(), is_device, extras))
    raise TypeError(f"{type(data).__name__} has no Arrow PyCapsule interface; pass a pyarrow, pandas or Polars object")


def result_type(function: Function, schema: object, *args: object) -> Any:
    """The type that apply() would give, as an object with `__arrow_c_schema__`. It generates no code."""
    return _compiled(function).run("type", _schema(schema), _extras(args))


def compile_ptx(
    function: Function, schema: object, *args: object, symbol: str, abi: str = "c", cc: tuple[int, int] | None = None
) -> str:
    """A device function for other code to link. Only the types of `args` count. It needs no GPU."""
    if abi not in ("c", "numba"):
        raise ValueError(f"abi is 'c' or 'numba', not {abi!r}")
    capability = capability_number(cc or config.CUDA_DEFAULT_PTX_CC)
    return str(_compiled(function).run("ptx", _schema(schema), _extras(args), abi == "c", symbol, capability))
