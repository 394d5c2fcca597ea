"""Finds the modules and functions that the compiler has built in."""

import sys
from types import ModuleType

from kukri._native import Value

# Where the functions of the libraries that the compiler knows are looked for, by their own names.
_LIBRARIES: tuple[str, ...] = ("builtins", "math", "cmath", "operator", "numpy", "numba", "dataclasses", "functools")
_LIBRARIES += "numba.cuda", "kukri", "kukri.cuda"


def value_of(thing: object) -> Value | None:
    name = getattr(thing, "__name__", None)
    if not isinstance(name, str):
        return None
    if isinstance(thing, ModuleType):
        return Value.library(name) if sys.modules.get(name) is thing else None
    for library in _LIBRARIES:
        module = sys.modules.get(library)
        # Not getattr(), with which NumPy would warn of names that it has dropped.
        if module is not None and vars(module).get(name) is thing:
            return Value.library(f"{library}.{name}")
    if getattr(thing, "__objclass__", None) is str:
        return Value.library(f"builtins.str.{name}")
    home = getattr(thing, "__module__", None)
    if isinstance(home, str) and home.startswith("numpy."):
        return Value.library(f"{home}.{name}")
    if home in ("kukri._host_functions", "kukri._bridge.layouts", "kukri._derivatives"):
        return Value.library(f"kukri.{name}")
    return None


def member(path: str) -> Value | None:
    """What a path such as "cuda.atomic.add" means, if kernels have it."""
    value = Value.library(f"kukri.{path}")
    return value if value is not None and value.is_in_kernels() else None


def function(path: str) -> Value:
    """One that the compiler certainly has, such as "kukri.cuda.jit"."""
    value = Value.library(path)
    assert value is not None
    return value
