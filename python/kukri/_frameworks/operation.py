"""What both frameworks need: an operation's results, its launch, and its backward kernels."""

import contextlib
import functools
import inspect
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from kukri import _native, cuda
from kukri._derivatives import vjp
from kukri.cuda._ufuncs import Ufunc
from kukri.cuda.dispatcher import CUDADispatcher

Rule = Callable[..., Any]
Shape = tuple[int, ...]
_SCALARS: dict[object, type] = {key: each for each in (int, float, bool) for key in (each, each.__name__)}


def _by_name(rule: Rule, known: Sequence[str], what: str) -> Callable[[Mapping[str, Any]], Any]:
    """A rule is given the arguments that it names."""
    if not callable(rule):
        raise TypeError(f"{what} must be a function of the kernel's arguments, not {rule!r}")
    names = [each.name for each in inspect.signature(rule).parameters.values() if each.default is each.empty]
    if unknown := [name for name in names if name not in known]:
        raise TypeError(f"{what} names '{unknown[0]}', but can have only {', '.join(known)}")
    return lambda values: rule(**{name: values[name] for name in names})


class Operation:
    """`arguments` are the kernel's parameters but for `outputs`. `values` hold those, or all of them, by name."""

    def __init__(
        self, kernel: CUDADispatcher, outputs: Mapping[str, Rule], launch: Rule, scalars: Mapping[str, type]
    ) -> None:
        parameters = inspect.signature(kernel.py_func).parameters
        self.name, self.kernel, self.parameters = re.sub(r"\W", "_", kernel.__name__, flags=re.A), kernel, [*parameters]
        if unknown := (outputs.keys() | scalars.keys()) - parameters.keys():
            raise TypeError(f"'{kernel.__name__}' has no parameter '{min(unknown)}'")
        if not all(each in _SCALARS for each in scalars.values()):
            raise TypeError(f"each of `scalars` must be int, float or bool, which does not hold for {scalars}")
        self.outputs = list(outputs)
        self.arguments = [name for name in parameters if name not in outputs]
        self.defaults = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
        kinds = {
            name: _SCALARS.get(each.annotation) or _SCALARS.get(type(each.default)) for name, each in parameters.items()
        }
        self.scalars = {name: kind for name, kind in kinds.items() if kind} | dict(scalars)
        self._rules = [_by_name(rule, self.arguments, f"the rule for '{name}'") for name, rule in outputs.items()]
        self._launch = _by_name(launch, self.parameters, "`launch`")
        self._backward = functools.cache(functools.partial(vjp, kernel))

    def results(self, values: Mapping[str, Any]) -> list[tuple[Shape, Any]]:
        """The shape and the dtype of each output."""
        found = []
        for name, rule in zip(self.outputs, self._rules, strict=True):
            given = rule(values)
            if hasattr(given, "dtype"):
                given = given.shape, given.dtype
            if not (isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], Sequence)):
                raise TypeError(f"the rule for '{name}' must return an array or (shape, dtype), not {given!r}")
            found.append((tuple(given[0]), given[1]))
        return found

    def launch_shape(self, values: Mapping[str, Any]) -> int | tuple[Any, ...]:
        given = self._launch(values)
        if not (isinstance(given, numbers.Integral) or (isinstance(given, tuple) and len(given) in (2, 3))):
            raise TypeError(f"`launch` must return a number of threads or (grid, block), not {given!r}")
        return given if isinstance(given, tuple) else int(given)

    def kernel_for(self, outputs: Sequence[str], inputs: Sequence[str]) -> CUDADispatcher:
        """The backward kernel, if there are inputs."""
        return self._backward(tuple(outputs), tuple(inputs)) if inputs else self.kernel


def gpu_with(address: int) -> _native.Device:
    if not _native.current_device().is_gpu:
        raise TypeError("the CPU target cannot take an array that is on a GPU")
    return _native.holder_of(address) or _native.current_device()


def run(
    kernel: CUDADispatcher, shape: int | tuple[Any, ...], arguments: Sequence[Any], gpu: int | None, stream: int
) -> None:
    if shape == 0 or (isinstance(shape, tuple) and 0 in np.ravel(shape[0])):
        return
    with contextlib.nullcontext() if gpu is None else cuda.gpus[gpu]:
        if isinstance(shape, int):
            kernel[-(-shape // 128), 128, stream](*arguments)
        else:
            kernel[shape[0], shape[1], stream, *shape[2:]](*arguments)


class UfuncOperation(Operation):
    """Its kernel takes each operand with one leading axis, which stands for all that are broadcast."""

    def __init__(self, ufunc: Ufunc, as_numpy: Callable[[Any], Any], from_numpy: Callable[[Any], Any]) -> None:
        layout = re.findall(r"\((.*?)\)", ufunc.signature or "()" * ufunc.nargs)
        self._cores = [[name for name in each.split(",") if name] for each in layout]
        self._ufunc, self._as_numpy, self._from_numpy = ufunc, as_numpy, from_numpy
        self._dtypes = functools.cache(self._find_dtypes)
        inputs, outputs = [f"x{i}" for i in range(ufunc.nin)], [f"y{i}" for i in range(ufunc.nout)]
        rows = [f"{name}[i]" for name in inputs]
        rows += [
            f"{name}[i]" if core else f"{name}[i, None]"
            for name, core in zip(outputs, self._cores[ufunc.nin :], strict=True)
        ]
        call = f"ufunc({', '.join(rows)})" if ufunc.signature else f"y0[i] = ufunc({', '.join(rows[:-1])})"
        scope: dict[str, Any] = {"cuda": cuda, "ufunc": ufunc}
        exec(
            f"def kernel({', '.join(inputs + outputs)}):\n    i = cuda.grid(1)\n    if i < len(y0):\n        {call}\n",
            scope,
        )
        super().__init__(cuda.jit(scope["kernel"]), dict.fromkeys(outputs, lambda: None), lambda y0: y0.shape[0], {})
        self.name = re.sub(r"\W", "_", ufunc.__name__, flags=re.A)

    def _find_dtypes(self, *dtypes: Any) -> list[Any]:
        """The ufunc says, when it is given no rows."""
        shapes = [(0, *(int(name) if name.isdigit() else 1 for name in core)) for core in self._cores]
        empty = [np.empty(shape, self._as_numpy(dtype)) for shape, dtype in zip(shapes, dtypes, strict=False)]
        made = self._ufunc(*empty)
        return [self._from_numpy(each.dtype) for each in (made if isinstance(made, tuple) else [made])]

    def split(self, shape: Shape, position: int) -> tuple[Shape, Shape]:
        """An operand's axes: those that are broadcast, and its core's."""
        leading = len(shape) - len(self._cores[position])
        if leading < 0:
            raise ValueError(f"operand {position} of '{self.name}' has too few axes for {self._ufunc.signature}")
        return tuple(shape[:leading]), tuple(shape[leading:])

    def results(self, values: Mapping[str, Any]) -> list[tuple[Shape, Any]]:
        """The arguments have their one leading axis."""
        given = [values[name] for name in self.arguments]
        extents = {name: int(name) for core in self._cores for name in core if name.isdigit()}
        for core, each in zip(self._cores, given, strict=False):
            for name, extent in zip(core, each.shape[1:], strict=True):
                if extents.setdefault(name, extent) != extent:
                    raise ValueError(
                        f"the core dimension '{name}' of '{self.name}' is {extents[name]}, and also {extent}"
                    )
        dtypes = self._dtypes(*(each.dtype for each in given))
        cores = self._cores[len(given) :]
        return [
            ((given[0].shape[0], *(extents[name] for name in core)), dtype)
            for core, dtype in zip(cores, dtypes, strict=True)
        ]

    def spread(self, library: Any, given: Sequence[Any]) -> tuple[Shape, list[Any]]:
        """The shape that the inputs are broadcast to, and each with one axis for that. `library` is like NumPy."""
        parts = [self.split(each.shape, i) for i, each in enumerate(given)]
        loop = tuple(library.broadcast_shapes(*(leading for leading, _ in parts)))
        count = functools.reduce(lambda a, b: a * b, loop, 1)
        return loop, [
            library.broadcast_to(each, loop + core).reshape(count, *core)
            for each, (_, core) in zip(given, parts, strict=True)
        ]


def operation_for(
    subject: object,
    outputs: Mapping[str, Rule] | None,
    launch: Rule | None,
    scalars: Mapping[str, type] | None,
    dtype_conversions: tuple[Callable[[Any], Any], Callable[[Any], Any]],
) -> Operation:
    if isinstance(subject, Ufunc):
        if outputs or launch or scalars:
            raise TypeError("a ufunc knows its own outputs and launch")
        return UfuncOperation(subject, *dtype_conversions)
    if not isinstance(subject, CUDADispatcher) or not subject._is_kernel:
        raise TypeError(f"an operation is made of a kernel or a ufunc, not of {subject!r}")
    if not isinstance(outputs, Mapping) or not outputs or launch is None:
        raise TypeError("a kernel needs `outputs`, a dict with a rule for each, and `launch`")
    return Operation(subject, outputs, launch, scalars or {})
