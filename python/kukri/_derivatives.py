"""Derivatives of device functions and of kernels. The compiler makes them; these are their handles."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, TypeVar

from kukri import _native, types
from kukri._bridge import library, values
from kukri._bridge.known import Convertible, Known
from kukri._pickling import portable
from kukri.cuda.dispatcher import CUDADispatcher

T = TypeVar("T")


def _made_by(name: str, *arguments: object) -> Known:
    given = [values.convert(each) for each in arguments]
    return Known(library.function(f"kukri.{name}").call([each.value for each in given], []), *given)


class Derivative(Convertible):
    """A device function that grad, value_and_grad or jvp has made."""

    def __init__(self, kind: str, function: Callable[..., Any], *options: object) -> None:
        if not callable(function):
            raise TypeError(f"{kind} takes a function, not {function!r}")
        self.__name__ = f"{getattr(function, '__name__', 'function')}_{kind}"
        self._recipe: tuple[Any, ...] = kind, function, *options
        self._subject: Known | None = None
        self._made = self._known

    @property
    def _known(self) -> Known:  # type: ignore[override]
        """It follows a function whose code has been replaced."""
        if (subject := values.convert(self._recipe[1])) is not self._subject:
            self._subject, self._made = subject, _made_by(*self._recipe)
        return self._made

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise NotImplementedError(f"'{self.__name__}' is a device function: call it in a kernel")

    def __repr__(self) -> str:
        return f"<{self._recipe[0]} of {self._recipe[1]!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Derivative, portable(self._recipe)


def _argnums(argnums: int | Sequence[int]) -> int | tuple[int, ...]:
    if not all(isinstance(each, int) for each in (argnums if isinstance(argnums, Sequence) else [argnums])):
        raise TypeError(f"argnums must be an integer or a tuple of them, not {argnums!r}")
    return tuple(argnums) if isinstance(argnums, Sequence) else argnums


def grad(function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """A device function that gives the gradient, by these arguments, of the float that `function` returns.

    With `has_aux`, the function returns a pair, and the new one gives the gradient and the second of that.
    """
    return Derivative("grad", function, _argnums(argnums), bool(has_aux))


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The same, but it gives what the function returns, and then the gradient."""
    return Derivative("value_and_grad", function, _argnums(argnums), bool(has_aux))


def jvp(function: Callable[..., Any], primals: Any = None, tangents: Any = None) -> Any:
    """In a kernel: the function's value at `primals`, and its derivative along `tangents`.

    Without those, a device function that takes them.
    """
    made = Derivative("jvp", function)
    return made if primals is None and tangents is None else made(primals, tangents)


def stop_gradient(value: T) -> T:
    """The same value, with no derivative."""
    return value


class custom_vjp(Convertible):
    """Decorates a function whose derivative is given by `defvjp`, as in JAX."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"custom_vjp takes a function, not {function!r}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._rules: tuple[Callable[..., Any], ...] = ()
        self._known = _made_by("custom_vjp", function)

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any]) -> None:
        """`fwd(*arguments)` returns the result and some residuals. `bwd(residuals, g)` returns a tuple of adjoints."""
        if not callable(fwd) or not callable(bwd):
            raise TypeError(f"defvjp takes two functions, not {fwd!r} and {bwd!r}")
        self._rules = fwd, bwd
        self._known = _made_by("custom_vjp", self._function, fwd, bwd)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return custom_vjp, portable((self._function,)), portable(list(self._rules))

    def __setstate__(self, rules: list[Callable[..., Any]]) -> None:
        if rules:
            self.defvjp(*rules)


class BackwardKernel(CUDADispatcher):
    """What vjp gives. Its `py_func` is the original kernel's."""

    def __init__(self, kernel: CUDADispatcher, outputs: tuple[str, ...], inputs: tuple[str, ...]) -> None:
        self._recipe = kernel, outputs, inputs
        super().__init__(kernel.py_func, [], kernel.targetoptions)
        self.__name__ = self.__qualname__ = f"{kernel.__name__}_vjp"

    def _decorate(self) -> _native.Value:
        self._decorated = _made_by("vjp", *self._recipe)
        self._decorated.state = values.state_of(self.py_func)
        return self._decorated.value

    def _with_signatures(self, signatures: list[types.Signature]) -> CUDADispatcher:
        return BackwardKernel(*self._recipe)

    def __repr__(self) -> str:
        return f"<vjp of {self._recipe[0]!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return BackwardKernel, self._recipe


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def vjp(kernel: CUDADispatcher, outputs: str | Iterable[str], inputs: str | Iterable[str]) -> CUDADispatcher:
    """The backward kernel, for the same launch shape.

    It takes the kernel's arguments, the adjoints of `outputs`, and those of `inputs`, to which it adds.
    """
    if not isinstance(kernel, CUDADispatcher) or not kernel._is_kernel:
        raise TypeError(f"vjp takes a kernel from cuda.jit, not {kernel!r}; for a device function, use grad")
    return BackwardKernel(kernel, _names(outputs), _names(inputs))
