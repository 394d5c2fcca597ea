"""Stand-ins for Numba's CPU decorators. Kernels can call these functions; on the host they run as plain Python."""

import functools
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, MethodType
from typing import Any, NoReturn, TypeVar

from kukri import _host_calls, _unsupported, types
from kukri._bridge.declarations import Decorated
from kukri._pickling import ByValue

_T = TypeVar("_T")

prange = range


def literal_unroll(items: _T) -> _T:
    """In a kernel, lets a loop run over a tuple of mixed types."""
    return items


def carray(ptr: object, shape: object, dtype: object = None) -> NoReturn:
    """In a kernel, the memory at a pointer as a C array."""
    _unsupported.refuse("carray() on the host", "use numpy.ctypeslib.as_array()")


def farray(ptr: object, shape: object, dtype: object = None) -> NoReturn:
    """In a kernel, the memory at a pointer as a Fortran array."""
    _unsupported.refuse("farray() on the host", "use numpy.ctypeslib.as_array()")


class HostFunction(Decorated):
    __qualname__: str

    def __init__(
        self, function: FunctionType, signatures: Iterable[object] = (), variables: Mapping[str, object] | None = None
    ) -> None:
        functools.update_wrapper(self, function)
        super().__init__(function, signatures, variables or {})

    @functools.cached_property
    def _run(self) -> Callable[..., Any]:
        if not self._signatures and not self._locals:
            return self.py_func
        return _host_calls.runner_of(self)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._run(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return HostFunction, (ByValue(self.py_func), self._signatures, self._locals)


def jit(function_or_signature: Any = None, **options: Any) -> Any:
    """Signatures and `locals` convert values, in a kernel and on the host. Numba's other options are ignored."""
    given = options.get("signature_or_function", function_or_signature)
    function = getattr(given, "py_func", given)
    if isinstance(function, FunctionType):
        return HostFunction(function, (), options.get("locals"))
    signatures = types.listed(given)
    return functools.partial(HostFunction, signatures=signatures, variables=options.get("locals"))


njit = jit


def register_jitable(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Kernels can call any plain function, so this gives it back."""
    return register_jitable if function is None else function
