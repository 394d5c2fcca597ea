"""cuda.jit and cuda.jit_module."""

import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, overload

from kukri import _hooks, config, errors, types
from kukri._bridge.declarations import undecorated
from kukri.cuda.dispatcher import CUDADispatcher

Signatures = str | types.Signature | tuple[Any, ...] | list[Any]


def python_function(function: object) -> FunctionType:
    """The function itself, or the one that a dispatcher was made from."""
    inner = function.py_func if isinstance(function, CUDADispatcher) else undecorated(function)
    if not isinstance(inner, FunctionType):
        raise TypeError(f"only a Python function can be compiled, not {function!r}")
    return inner


@overload
def jit(
    func_or_sig: Signatures | None = None, device: bool = False, **options: Any
) -> Callable[[Callable[..., Any]], CUDADispatcher]: ...
@overload
def jit(func_or_sig: Callable[..., Any], device: bool = False, **options: Any) -> CUDADispatcher: ...
def jit(func_or_sig: Any = None, device: bool = False, **options: Any) -> Any:
    """Makes a kernel, or with `device=True` a function for kernels to call.

    The first argument is the function, a signature or a list of signatures. Without signatures, each new set of
    argument types is compiled at its first launch. The options are `fastmath`, `inline`, `forceinline`, `lineinfo`,
    `debug`, `boundscheck`, `sanitize`, `opt`, `max_registers`, `launch_bounds`, `shared_memory_carveout`, `literals`,
    `error_model`, `fma`, `link` and `cache`.
    """
    options["device"] = device
    if options.get("debug") is None and config.CUDA_DEBUGINFO_DEFAULT:
        options["debug"] = True
    _hooks.current.on_jit(options)
    if callable(func_or_sig) and not types.is_type(func_or_sig):
        return CUDADispatcher(python_function(func_or_sig), [], options)
    signatures = [types.as_signature(each) for each in types.listed(func_or_sig)]

    def decorate(function: object) -> CUDADispatcher:
        dispatcher = CUDADispatcher(python_function(function), signatures, options)
        dispatcher.specialized = len(signatures) == 1 and not isinstance(func_or_sig, list)
        return dispatcher

    return decorate


def jit_module(module: ModuleType | None = None, device: bool = True, **options: Any) -> None:
    """Applies `jit` to each undecorated function that a module has defined so far; by default the caller's module."""
    if module is not None and not isinstance(module, ModuleType):
        raise TypeError(f"jit_module takes a module, not {module!r}")
    names = sys._getframe(1).f_globals if module is None else vars(module)
    own = {name: each for name, each in names.items() if isinstance(each, FunctionType) and each.__globals__ is names}
    # All are made before any is bound, so that an error leaves the module as it was.
    made = {}
    for function in set(own.values()):
        try:
            made[function] = jit(function, device, **options)
        except errors.TypingError:
            # Its source is missing or cannot be parsed. It stays plain, and a kernel that reaches it says so.
            if not device:
                raise
    names.update({name: made[function] for name, function in own.items() if function in made})
