"""Row functions: plain Python over the rows of a table, compiled. Data moves by Arrow's PyCapsule interface."""

import functools
import importlib
import sys
import unicodedata
from collections.abc import Callable
from typing import Any, NoReturn, Self

from kukri import _native, _null, config
from kukri._bridge import changes, plain, values
from kukri._null import NA
from kukri.cuda._overloads import capability_number

__all__ = ["NA", "Column", "apply", "compile_ptx", "result_type"]

Function = Callable[..., Any]

# So that `isalpha` and the like know the same characters as this interpreter does.
_native.use_unicode_version(*map(int, unicodedata.unidata_version.split(".")[:2]))

# Each way to export data, and whether it belongs to the device interface.
_EXPORTS = {
    "__arrow_c_device_array__": True,
    "__arrow_c_array__": False,
    "__arrow_c_device_stream__": True,
    "__arrow_c_stream__": False,
}


class Column:
    """What apply() gives. Pass it to pyarrow.array(), polars.Series() or apply(), or call to_pandas()."""

    def __init__(self, native: _native.Column, index: Any = None) -> None:
        self._native, self._index = native, index

    def __len__(self) -> int:
        return self._native.length

    def __repr__(self) -> str:
        return f"<kukri column of {len(self)} {self._native.type!r}>"

    def to_host(self) -> Self:
        """The column in host memory, copied there if it is on a GPU."""
        return type(self)(self._native.on_host(), self._index)

    def to_pandas(self, **options: Any) -> Any:
        """A Series, with the index of the data that it was computed from. The options are pyarrow's."""
        pandas, pyarrow = importlib.import_module("pandas"), importlib.import_module("pyarrow")
        array = pyarrow.array(self.to_host())
        if pyarrow.types.is_integer(array.type) and array.null_count > 0:
            options.setdefault("types_mapper", pandas.ArrowDtype)  # Otherwise they would be rounded to float64.
        series = array.to_pandas(**options)
        return series if self._index is None else series.set_axis(self._index)

    def __iter__(self) -> NoReturn:
        """Without it, `frame["name"] = column` would put the whole column into each row."""
        raise TypeError("a column cannot be looped over; call to_pandas(), or pass it to pyarrow.array()")

    def __arrow_c_schema__(self) -> object:
        return self._native.type.__arrow_c_schema__()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.__arrow_c_schema__(), self._native.array_capsule()

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[object, object]:
        if unknown := [name for name, value in options.items() if value is not None]:
            raise NotImplementedError(f"unsupported options: {', '.join(unknown)}")
        return self.__arrow_c_schema__(), self._native.device_array_capsule()


class _LabelledColumn(Column):
    """One for rows that pandas does not number from 0."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> NoReturn:
        """pandas.Series.from_arrow() asks for this first. Its result would be aligned with the wrong rows."""
        raise ValueError("this column's rows have a pandas index, which Arrow would drop; call to_pandas()")


def _index_of(data: Any) -> Any:
    """pandas' index, or None."""
    if isinstance(data, Column):
        return data._index
    pandas: Any = sys.modules.get("pandas")
    if pandas is None or not isinstance(data, pandas.DataFrame | pandas.Series):
        return None
    return data.index


def _column_for(data: object, native: _native.Column) -> Column:
    index = _index_of(data)
    is_labelled = index is not None and not index.equals(sys.modules["pandas"].RangeIndex(len(index)))
    return _LabelledColumn(native, index) if is_labelled else Column(native, index)


class _Compiled:
    """A function's code. It is dropped when anything that the compiler has read changes."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._start_afresh(changes.Reading(function))

    def _start_afresh(self, reading: changes.Reading) -> None:
        self._current = reading, _native.RowFunction(reading.root.value)

    def run(self, method: str, *arguments: object) -> Any:
        now = changes.Reading(self._function)
        if now.parts != self._current[0].parts:
            self._start_afresh(now)
        reading, native = self._current
        try:
            return getattr(native, method)(*arguments)
        finally:
            if reading.is_partial():
                self._current = changes.Reading(self._function), native


_compiled = functools.lru_cache(maxsize=32)(_Compiled)


def _extras(args: tuple[object, ...]) -> list[_native.Value]:
    def value_of(argument: object) -> _native.Value:
        is_null = argument is NA or _null.in_place_of(argument) is NA
        value = values.convert(NA).value if is_null else plain.data(argument)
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
            return _column_for(data, _compiled(function).run("apply", getattr(data, name)(), is_device, extras))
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
