"""vectorize, guvectorize and cuda.reduce. The library does the work."""

import functools
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, cast

import numpy as np

from kukri import _exceptions, _hooks, _native, config, types
from kukri._bridge import changes, library, values
from kukri._bridge.known import Convertible, Known
from kukri._pickling import ByValue
from kukri.cuda import _containers, _launches
from kukri.cuda._decorators import python_function
from kukri.cuda._names import KernelName
from kukri.cuda._ufunc_calls import Call


def _is_builtin(function: object) -> bool:
    """Whether the compiler knows it without any source."""
    return isinstance(function, KernelName | Ufunc) or library.value_of(function) is not None


def _given(where: Any = True, keepdims: bool = False, **others: Any) -> dict[str, Any]:
    """The keywords that do not have their default."""
    keywords = {name: value for name, value in others.items() if value is not None}
    if where is not True:
        keywords["where"] = False if where is None else where
    if keepdims:
        keywords["keepdims"] = keepdims
    return keywords


def _indices_in(key: Any) -> list[Any]:
    """The integers and arrays of them in a subscript for at(). A mask becomes the positions that it picks."""
    indices: list[Any] = []
    for each in key if isinstance(key, tuple) else (key,):
        if each is None or each is Ellipsis or isinstance(each, slice):
            raise TypeError(f"at() takes integers, arrays and masks as indices, not {each!r}; pass it a view instead")
        index = np.asarray(each) if isinstance(each, list | tuple) else each
        is_mask = getattr(index, "dtype", None) == np.bool_ and np.ndim(index) > 0
        indices += np.asarray(index).nonzero() if is_mask else [index]
    return indices


class _Generated(Convertible):
    """What one of the library's decorators makes of a function."""

    __name__: str

    def __init__(self, function: object, path: str, arguments: Sequence[object], options: dict[str, Any]) -> None:
        self.py_func: Any = function if _is_builtin(function) else python_function(function)
        functools.update_wrapper(self, self.py_func, updated=())  # type: ignore[arg-type]
        if isinstance(self.py_func, FunctionType):
            has_signatures = bool(arguments and arguments[0])
            scope = changes.snapshot_of(self.py_func) if has_signatures else values.scope_of(self.py_func)
            body, read = values.convert_function(self.py_func, scope), scope.read
        else:
            body, read = values.convert(function), {}
        decorator = library.function(path)
        if arguments:
            given = [values.convert(each).value for each in arguments]
            decorator = decorator.call(given, [(name, values.convert(each).value) for name, each in options.items()])
        self._known = Known(decorator.call([body.value], []), body)
        self._runner = _native.Ufunc(self._known.value)
        self._recipe = dict(read), path, arguments, options
        self._writable_inputs = self._runner.writable_inputs
        self._on_host = bool(arguments) and options.get("target") != "cuda"

    def __reduce__(self) -> tuple[Any, ...]:
        frozen, *rest = self._recipe
        function = ByValue(self.py_func, frozen) if isinstance(self.py_func, FunctionType) else self.py_func
        return _rebuild, (type(self), function, *rest)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} '{self.__name__}'>"

    def _run(self, method: str, inputs: Sequence[Any], out: Any, keywords: dict[str, Any], stream: Any) -> Any:
        """A method that has one output."""
        call = Call(self._on_host, stream, reduces=method == "reduce")
        call.run(self._runner, method, [call.operand(each) for each in inputs], [out], keywords)
        return call.result(out)


def _rebuild(kind: type[_Generated], function: object, *recipe: Any) -> _Generated:
    made = kind.__new__(kind)
    _Generated.__init__(made, function, *recipe)
    return made


class Ufunc(_Generated):
    """What vectorize and guvectorize give. Kernels can call it too."""

    @property
    def nin(self) -> int:
        return self._runner.inputs

    @property
    def nout(self) -> int:
        return self._runner.outputs

    @property
    def nargs(self) -> int:
        return self.nin + self.nout

    @property
    def identity(self) -> Any:
        given = self._recipe[3].get("identity")
        return None if isinstance(given, str) else given

    @property
    def signature(self) -> str | None:
        """The layout of a generalized ufunc."""
        layout = self._recipe[2][1:]
        return "".join(str(layout[0]).split()) if layout else None

    @property
    def types(self) -> list[str]:
        """Each declared signature in NumPy's notation, such as "dd->d"."""
        return [_containers.type_codes(each, self.nin) for each in cast(list[Any], self._recipe[2][0])]

    def __call__(
        self,
        *arguments: Any,
        out: Any = None,
        where: Any = True,
        axes: Any = None,
        axis: Any = None,
        keepdims: bool = False,
        dtype: Any = None,
        stream: Any = 0,
    ) -> Any:
        """Outputs follow the inputs or are in `out`. New ones are device arrays if any operand is on the device."""
        is_plain = where is True and axes is None and axis is None and not keepdims and dtype is None
        is_usual = is_plain and not self._on_host and not config.CUDA_LOW_OCCUPANCY_WARNINGS
        if is_usual and (result := self._runner.call_on_device(arguments, out, stream)) is not None:
            return result
        inputs, outputs = arguments[: self.nin], arguments[self.nin :]
        if out is not None and outputs:
            raise _exceptions.combined(TypeError, ValueError)(
                "cannot specify argument 'out' as both positional and keyword"
            )
        if out is not None:
            outputs = out if isinstance(out, tuple) else (out,)
        keywords = _given(where, keepdims, axes=axes, axis=axis, dtype=dtype)
        containers = _containers.among(inputs + outputs)
        if containers and not _containers.has_no_say(containers, inputs + outputs, self.signature):
            given = outputs + (None,) * (self.nout - len(outputs))
            return _containers.hand_over(containers, self, "__call__", inputs, given, stream, keywords)
        call = Call(self._on_host, stream)
        taken = [
            call.output(each, "a writable input") if position in self._writable_inputs else call.operand(each)
            for position, each in enumerate(inputs)
        ]
        blocks = call.run(self._runner, "__call__", taken, outputs, keywords)
        if config._warns_of_grids() and not self._on_host:
            _launches.advise_on_grid(blocks, f"give '{self.__name__}' more elements or rows at once")
        results = tuple(call.result(each) for each in outputs + (None,) * (self.nout - len(outputs)))
        return results[0] if len(results) == 1 else results or None

    def _method(self, method: str, inputs: Sequence[Any], out: Any, keywords: dict[str, Any], stream: Any) -> Any:
        if isinstance(out, tuple):
            (out,) = out
        if containers := _containers.among((*inputs, out)):
            return _containers.hand_over(containers, self, method, inputs, (out,), stream, keywords)
        return self._run(method, inputs, out, keywords, stream)

    def outer(
        self, a: Any, b: Any, /, *, out: Any = None, where: Any = True, dtype: Any = None, stream: Any = 0
    ) -> Any:
        """The function of each element of `a` with each of `b`."""
        return self._method("outer", (a, b), out, _given(where, dtype=dtype), stream)

    def reduce(
        self,
        array: Any,
        axis: int | tuple[int, ...] | None = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
        *,
        stream: Any = 0,
    ) -> Any:
        """Combines the elements along some axes, or all of them if `axis` is None."""
        keywords = {"axis": axis} | _given(where, keepdims, dtype=dtype, initial=initial)
        return self._method("reduce", (array,), out, keywords, stream)

    def accumulate(self, array: Any, axis: int = 0, dtype: Any = None, out: Any = None, *, stream: Any = 0) -> Any:
        """The running totals along an axis."""
        return self._method("accumulate", (array,), out, {"axis": axis} | _given(dtype=dtype), stream)

    def reduceat(
        self, array: Any, indices: Any, axis: int = 0, dtype: Any = None, out: Any = None, *, stream: Any = 0
    ) -> Any:
        """Reduces the slice of an axis from each index to the next."""
        return self._method("reduceat", (array, indices), out, {"axis": axis} | _given(dtype=dtype), stream)

    def at(self, a: Any, indices: Any, b: Any = None, /, *, stream: Any = 0) -> None:
        """Updates `a[indices]` in place, once for each time that an element is picked."""
        call = Call(self._on_host, stream)
        call.run(self._runner, "at", [call.operand(each) for each in (b, *_indices_in(indices))], [a], {})


class Reduce(_Generated):
    """Makes a reduction from a function of two values, which must be associative and commutative."""

    def __init__(self, functor: object) -> None:
        super().__init__(functor, "kukri.cuda.reduce", (), {})

    def __call__(self, arr: Any, size: int | None = None, res: Any = None, init: Any = None, stream: Any = 0) -> Any:
        """Combines `init` and the first `size` elements. With `res`, it leaves the result in `res[0]` and goes on.

        Without `init`, numbers start from 0, as in Numba, and times from the first element.
        """
        keywords = {"axis": None, "initial": init}
        total = self._run("reduce", [arr if size is None else arr[:size]], res, keywords, stream)
        return total if res is None else None


def _signatures(given: Any) -> list[types.Signature]:
    is_list = isinstance(given, list) or (isinstance(given, tuple) and not any(map(types.is_type, given)))
    return [types.as_signature(each) for each in (given if is_list else [given])]


def vectorize(ftylist_or_function: Any = (), **options: Any) -> Any:
    """Makes a ufunc from a function of single elements.

    The first argument is a list of signatures, one signature, or the function. Without signatures, each new set of
    dtypes is compiled at its first call. The options are `target` ("cpu", "parallel" or "cuda"), `identity`, and
    those of `cuda.jit`.
    """
    if callable(ftylist_or_function) and not types.is_type(ftylist_or_function):
        return vectorize(**options)(ftylist_or_function)
    _hooks.current.on_vectorize(options)
    signatures = _signatures(ftylist_or_function)
    return lambda function: Ufunc(function, "kukri.vectorize", [signatures], options)


def guvectorize(*arguments: Any, **options: Any) -> Callable[[Callable[..., Any]], Ufunc]:
    """Makes a generalized ufunc. It takes signatures and a layout such as "(m,n),(n)->(m)", or the layout alone."""
    if len(arguments) not in (1, 2) or not isinstance(arguments[-1], str):
        raise TypeError("guvectorize takes signatures and a layout, or a layout alone")
    signatures = _signatures(arguments[0] if len(arguments) == 2 else [])
    return lambda function: Ufunc(function, "kukri.guvectorize", [signatures, arguments[-1]], options)
