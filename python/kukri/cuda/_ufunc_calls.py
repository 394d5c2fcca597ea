"""One call of a ufunc or of its methods: it hands the library the operands and keywords, and makes the outputs."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from kukri import _advice, _hooks, _native, types
from kukri._bridge import arrays, plain
from kukri._bridge.arguments import is_tensor, mark_changed
from kukri._native import Value
from kukri.cuda import _arrays, _memory, _streams
from kukri.cuda._layouts import as_dtype, dtype_of

_NONE = Value.none()
_NUMBERS = (int, float, complex, np.generic)


def as_number(thing: object) -> Value | None:
    return plain.data(thing) if isinstance(thing, _NUMBERS) else None


def _axes(given: Any) -> Value:
    """None, an integer, or sequences of them."""
    if given is None:
        return _NONE
    if isinstance(given, tuple | list):
        return Value.tuple([_axes(each) for each in given])
    return plain.data(operator.index(given)) or _NONE


class Call:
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

    def _keywords(self, given: Mapping[str, Any]) -> _native.UfuncKeywords:
        keywords = _native.UfuncKeywords()
        for name, value in given.items():
            if name in ("axis", "axes"):
                setattr(keywords, name, _axes(value))
            elif name == "where":
                is_plain = isinstance(value, int | list | tuple)
                keywords.where = self.operand(np.asarray(value, bool) if is_plain else value)
            elif name == "initial":
                keywords.initial = self.operand(value)
            elif name == "dtype":
                keywords.dtype = types.from_dtype(as_dtype(value))._type
            else:
                keywords.keepdims = bool(value)
        return keywords

    def run(
        self,
        runner: _native.Ufunc,
        method: str,
        inputs: Sequence[Value],
        outputs: Sequence[Any],
        given: Mapping[str, Any],
    ) -> int:
        """Gives the number of blocks launched. The work takes its place among other libraries' on the same memory."""
        operands = inputs, [self.output(each) for each in outputs], self._keywords(given)
        blocks = runner.run(method, *operands, self.address, list(self.producers), self.allocate)
        for tensor in self.tensors:
            mark_changed(tensor)
        _advice.from_compiler(runner.take_warnings())
        return blocks
