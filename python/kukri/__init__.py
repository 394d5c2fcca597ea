"""kukri compiles Numba-style CUDA kernels, for NVIDIA GPUs and for the CPU.

`from kukri import cuda, float32` stands for `from numba import cuda, float32`.
"""

import atexit
import importlib
import os
import sys
import threading
from typing import TYPE_CHECKING, Any

from kukri import _exit, _hooks, _native
from kukri._bridge import recorded as _recorded

if TYPE_CHECKING:
    from kukri import block as block
    from kukri import config, cuda, errors, extending, rows, types
    from kukri import tile as tile
    from kukri import warp as warp
    from kukri._arguments import typeof
    from kukri._autotune import autotune
    from kukri._bridge.layouts import dtype_of
    from kukri._derivatives import custom_vjp, grad, jvp, stop_gradient, value_and_grad, vjp
    from kukri._export import export
    from kukri._frameworks.entries import jax_op, torch_op
    from kukri._host_functions import carray, farray, jit, literal_unroll, njit, prange
    from kukri._numba.imports import install
    from kukri.cuda._ufuncs import guvectorize, vectorize
    from kukri.rows import NA, apply
    from kukri.types import from_dtype

__version__: str = _native.version

# Everything is imported on first use, so that `import kukri` costs little more than loading the library.
_MODULES = ("block", "config", "cuda", "errors", "extending", "rows", "tile", "types", "warp")
_HOMES = {
    "install": "_numba.imports",
    "export": "_export",
    "autotune": "_autotune",
    "torch_op": "_frameworks.entries",
    "jax_op": "_frameworks.entries",
    **dict.fromkeys(("custom_vjp", "grad", "jvp", "stop_gradient", "value_and_grad", "vjp"), "_derivatives"),
    "jit": "_host_functions",
    "njit": "_host_functions",
    "prange": "_host_functions",
    "carray": "_host_functions",
    "farray": "_host_functions",
    "literal_unroll": "_host_functions",
    "vectorize": "cuda._ufuncs",
    "guvectorize": "cuda._ufuncs",
    "apply": "rows",
    "NA": "rows",
    "typeof": "_arguments",
    "dtype_of": "_bridge.layouts",
    "from_dtype": "types",
    "NumbaError": "errors",
    "NumbaWarning": "errors",
    "NumbaPerformanceWarning": "errors",
    "NumbaDeprecationWarning": "errors",
    "TypingError": "errors",
}
_TYPES = _native.type_names()

__all__ = ["config", "cuda", "errors", "extending", "from_dtype", "install", "jit", "literal_unroll", "njit"]
__all__ += ["NA", "apply", "autotune", "dtype_of", "export", "rows"]
__all__ += ["custom_vjp", "grad", "jax_op", "jvp", "stop_gradient", "torch_op", "value_and_grad", "vjp"]
__all__ += ["carray", "farray", "guvectorize", "prange", "typeof", "types", "vectorize"]
__all__ += [name for name in _TYPES if name != "bool"]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"kukri.{name}")
    if name in _HOMES or name in _TYPES:
        return getattr(importlib.import_module(f"kukri.{_HOMES.get(name, 'types')}"), name)
    if (supplied := _hooks.current.missing_attribute(__name__, name)) is not None:
        return supplied
    return importlib.import_module("kukri._unsupported").find("kukri", name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def _find_nvidia_packages() -> None:
    for folder in sys.path:
        if isinstance(folder, str) and os.path.isdir(packages := os.path.join(folder, "nvidia")):
            _native.add_package_root(packages)


_native.watch_compilations(_recorded.record)
_find_nvidia_packages()
_native.allow_interrupts(threading.main_thread().ident or 0)
os.register_at_fork(before=_native.prepare_fork, after_in_parent=_native.cancel_fork)
atexit.register(_native.prepare_exit)
_exit.watch()
