"""vectorize, guvectorize and cuda.reduce. The library does the work; this hands it arrays, and makes the outputs."""

import functools
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, Literal, TypeVar, cast

import numpy as np

from kukri import _advice, _exceptions, _hooks, _native, config, types
from kukri._bridge import arrays, changes, library, plain, values
from kukri._bridge.arguments import is_tensor, mark_changed
from kukri._bridge.known import Convertible, Known
from kukri._native import Value
from kukri._pickling import ByValue
from kukri.cuda import _arrays, _containers, _launches, _memory, _streams
from kukri.cuda._decorators import python_function
from kukri.cuda._layouts import dtype_of

_T = TypeVar("_T")
_NONE = Value.none()
_NUMBERS = (int, float, complex, np.generic)


def as_number(thing: object) -> Value | None:
    return plain.data(thing) if isinstance(thing, _NUMBERS) else None


class _Call:
    """The operands of one call, and the outputs that are made for it."""

    def __init__(self, on_host: bool, stream: Any, reduces: bool = False) -> None:
        self.on_host, self.stream, self.reduces = on_host, stream, reduces
        self.address = _streams.stream_address(stream)
        self.stays_on_device = False
        self.producers: set[int] = set()
        self.made: list[Any] = []
        self.tensors: list[object] = []  # PyTorch's, among the outputs.

    def operand(self, thing: Any) -> Value:
        if thing is None:
            return _NONE
        if (number := as_number(thing)) is not None:
            return number
        array = None if self.on_host and not isinstance(thing, np.ndarray) else arrays.as_argument(thing)
        if array is None or array._is_record or (self.on_host and array._device is not None):
            _arrays.refuse_masked_elements(thing)
            array = arrays.as_argument(np.asarray(thing))
            assert array is not None
        if array._device is not None:
            if array._device is not _native.current_device() and not array._is_portable:
                raise ValueError(f"an array is on device {array._device.ordinal}, which is not the current device")
            self.stays_on_device = True
        if array._producer is not None:
            self.producers.add(array._producer)
        return Value.array(array, array)

    def output(self, thing: Any, role: str = "an output") -> Value:
        # Anything else would be copied, and the result would be lost with the copy.
        is_array = isinstance(thing, np.ndarray) or (not self.on_host and arrays.as_argument(thing) is not None)
        if thing is not None and not is_array:
            raise TypeError(f"{role} must be {'a NumPy' if self.on_host else 'an'} array, not {thing!r}")
        if is_tensor(type(thing)):
            self.tensors.append(thing)
        return self.operand(thing)

    def allocate(self, element: _native.Type, shape: list[int], is_fortran: bool) -> Value:
        dtype = dtype_of(element)
        order: Literal["C", "F"] = "F" if is_fortran else "C"
        # A reduction's single result goes to the host, as in Numba.
        if self.stays_on_device and (shape or not self.reduces):
            self.made.append(_memory.device_array(tuple(shape), dtype, order=order, stream=self.stream))
        else:
            self.made.append(np.empty(shape, dtype, order))
        return self.operand(self.made[-1])

    def result(self, given: Any) -> Any:
        """The next output. A new one of no dimensions on the host is a scalar, as in NumPy."""
        if given is not None:
            return _hooks.current.ufunc_result(given)
        made = self.made.pop(0)
        return made[()] if isinstance(made, np.ndarray) and made.ndim == 0 else made

    def run(self, runner: _native.Ufunc, work: Callable[..., _T], operands: tuple[object, ...]) -> _T:
        """The work takes its place among what other libraries do with the same memory."""
        answer = work(*operands, self.address, list(self.producers), self.allocate)
        for tensor in self.tensors:
            mark_changed(tensor)
        _advice.from_compiler(runner.take_warnings())
        return answer


class _Generated(Convertible):
    """What one of the library's decorators makes of a function."""

    __name__: str

    def __init__(self, function: object, path: str, arguments: Sequence[object], options: dict[str, Any]) -> None:
        self.py_func = python_function(function)
        functools.update_wrapper(self, self.py_func, updated=())  # type: ignore[arg-type]
        has_signatures = bool(arguments and arguments[0])
        scope = changes.snapshot_of(self.py_func) if has_signatures else values.scope_of(self.py_func)
        body = values.convert_function(self.py_func, scope)
        decorator = library.function(path)
        if arguments:
            given = [values.convert(each).value for each in arguments]
            decorator = decorator.call(given, [(name, values.convert(each).value) for name, each in options.items()])
        self._known = Known(decorator.call([body.value], []), body)
        self._runner = _native.Ufunc(self._known.value)
        self._recipe = dict(scope.read), path, arguments, options
        self._writable_inputs = self._runner.writable_inputs
        self._on_host = bool(arguments) and options.get("target") != "cuda"

    def __reduce__(self) -> tuple[Any, ...]:
        frozen, *rest = self._recipe
        return _rebuild, (type(self), ByValue(self.py_func, frozen), *rest)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} '{self.__name__}'>"

    def _reduce(self, array: Any, axis: int | None, initial: Any, out: Any, stream: Any) -> Any:
        call = _Call(self._on_host, stream, reduces=True)
        operands = call.operand(array), call.operand(axis), call.operand(initial), call.output(out)
        call.run(self._runner, self._runner.reduce, operands)
        return call.result(out)


def _rebuild(kind: type[_Generated], function: FunctionType, *recipe: Any) -> _Generated:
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
    def signature(self) -> str | None:
        """The layout of a generalized ufunc."""
        layout = self._recipe[2][1:]
        return "".join(str(layout[0]).split()) if layout else None

    @property
    def types(self) -> list[str]:
        """Each declared signature in NumPy's notation, such as "dd->d"."""
        return [_containers.type_codes(each, self.nin) for each in cast(list[Any], self._recipe[2][0])]

    def __call__(self, *arguments: Any, out: Any = None, dtype: Any = None, stream: Any = 0) -> Any:
        """Outputs follow the inputs or are in `out`. New ones are device arrays if any operand is on the device."""
        is_usual = dtype is None and not self._on_host and not config.CUDA_LOW_OCCUPANCY_WARNINGS
        if is_usual and (result := self._runner.call_on_device(arguments, out, stream)) is not None:
            return result
        inputs, outputs = arguments[: self.nin], arguments[self.nin :]
        if out is not None and outputs:
            raise _exceptions.combined(TypeError, ValueError)(
                "cannot specify argument 'out' as both positional and keyword"
            )
        if out is not None:
            outputs = out if isinstance(out, tuple) else (out,)
        containers = _containers.among(inputs + outputs)
        if containers and not _containers.has_no_say(containers, inputs + outputs, self.signature):
            given = outputs + (None,) * (self.nout - len(outputs))
            return _containers.hand_over(containers, self, "__call__", inputs, given, stream, dtype=dtype)
        if dtype is not None:
            _containers.require_outputs_of(dtype, outputs)
        call = _Call(self._on_host, stream)
        taken = [
            call.output(each, "a writable input") if position in self._writable_inputs else call.operand(each)
            for position, each in enumerate(inputs)
        ]
        operands = taken, [call.output(each) for each in outputs]
        blocks = call.run(self._runner, self._runner.call, operands)
        if config._warns_of_grids() and not self._on_host:
            _launches.advise_on_grid(blocks, f"give '{self.__name__}' more elements or rows at once")
        results = tuple(call.result(each) for each in outputs + (None,) * (self.nout - len(outputs)))
        return results[0] if len(results) == 1 else results or None

    def reduce(self, array: Any, axis: int | None = 0, *, out: Any = None, initial: Any = None, stream: Any = 0) -> Any:
        """Combines the elements along an axis, or all of them if it is None."""
        if isinstance(out, tuple):
            (out,) = out
        if containers := _containers.among((array, out)):
            keywords = {"axis": axis, "initial": initial}
            return _containers.hand_over(containers, self, "reduce", (array,), (out,), stream, **keywords)
        return self._reduce(array, axis, initial, out, stream)


class Reduce(_Generated):
    """Makes a reduction from a function of two values, which must be associative and commutative."""

    def __init__(self, functor: object) -> None:
        super().__init__(functor, "kukri.cuda.reduce", (), {})

    def __call__(self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: Any = 0) -> Any:
        """Combines `init` and the first `size` elements. With `res`, it leaves the result in `res[0]` and goes on."""
        total = self._reduce(arr if size is None else arr[:size], None, init, res, stream)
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
