"""Follows Numba where a program that takes kukri for it may count on that."""

import importlib
import sys
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

# `kukri.config` and `kukri.cuda` load when they are used. That reads NUMBA_* variables, which a program may yet set.
import kukri
from kukri import _hooks, _native, _unsupported, errors, types
from kukri._warnings import warn

# Numba's inner packages, whose modules kukri keeps at its top level, and its other modules that kukri has elsewhere.
_MODULES = {
    "kukri": {
        **dict.fromkeys(("core", "misc", "np", "special"), "kukri"),
        "numba_cuda": "kukri.cuda",
        "numpy_support": "kukri._numba.numpy_support",
    },
    "kukri.cuda": {
        **dict.fromkeys(("core", "misc", "np"), "kukri"),
        **dict.fromkeys(("api", "args", "compiler", "decorators"), "kukri.cuda"),
        "vectorizers": "kukri._numba.vectorizers",
    },
}
# Numba's classes, by kukri's class and the code of the error or of one of its diagnostics.
_ERROR_CLASSES: dict[tuple[type[Exception], str], tuple[type[Exception], ...]] = {
    (errors.TypingError, "alignment"): (ValueError,),
    (TypeError, "not-a-kernel"): (RuntimeError,),  # A device function is launched.
    (ValueError, "arguments"): (KeyError, TypeError),  # A decorator has no such option.
    (ValueError, "signature"): (TypeError,),  # declare_device() is given no return type.
}


class Habits(_hooks.Hooks):
    def missing_attribute(self, module: str, name: str) -> object | None:
        if (module, name) == ("kukri.cuda", "DeviceNDArray"):  # numba_cuda_mlir has it there.
            return kukri.cuda.devicearray.DeviceNDArray
        home = _MODULES.get(module, {}).get(name)
        return None if home is None else importlib.import_module(home)

    def more_error_classes(self, own: type[Exception], code: str) -> tuple[type[Exception], ...]:
        if code == "block-size":  # Numba leaves it to the driver, which it calls through cuda.core.
            theirs = getattr(sys.modules.get("cuda.core._utils.cuda_utils"), "CUDAError", None)
            return () if theirs is None else (theirs,)
        return _ERROR_CLASSES.get((own, code), ())

    def accepts_setting(self, name: str, value: object) -> bool:
        """The CPU target stands for the simulator."""
        if name != "ENABLE_CUDASIM":
            return False
        if bool(value) != bool(kukri.config.ENABLE_CUDASIM):
            kukri.config._override("KUKRI_TARGET", "cpu" if value else "")
            _native.select_device(None)
        return True

    def accepts_extension(self, stand_in: Any, arguments: tuple[object, ...]) -> bool:
        """Libraries define extensions as they are imported."""
        is_for_stub = stand_in.__name__.endswith(("type_callable", "lower_builtin"))
        if is_for_stub and arguments and isinstance(arguments[0], FunctionType):
            vars(arguments[0])[_unsupported.REPLACED] = stand_in
        return True

    def accepts_type_class(self, kind: Any) -> bool:
        kind._type = property(types._refuse_new_kind)
        kind.name, kind.__repr__, kind.__hash__ = kind.__name__, object.__repr__, object.__hash__
        return True

    def on_jit(self, options: Mapping[str, Any]) -> None:
        if not options.get("debug"):
            return
        advice = []
        if options.get("opt") is None or options["opt"]:
            advice.append(
                "A debugger on optimised code is not supported by CUDA, so only lines are kept; add opt=False"
            )
        if options.get("lineinfo"):
            advice.append("debug and lineinfo are mutually exclusive: debug is taken, and it keeps the lines too")
        warn(advice, errors.NumbaInvalidConfigWarning)

    def on_vectorize(self, options: Mapping[str, Any]) -> None:
        if "nopython" in options and options.get("target") == "cuda":
            warn(["nopython kwarg for cuda target is redundant"], RuntimeWarning)

    def on_overload(self, function: object, picker: Callable[..., Any], *hints: Any, **options: Any) -> None:
        """A generic one is for a real Numba's CPU compiler too."""
        if options["target"] == "generic" and "numba.core.types" in sys.modules:
            importlib.import_module("numba.core.extending").overload(function, *hints, **options)(picker)

    def ufunc_result(self, out: object) -> object:
        """What is nothing but a description of memory comes back as an array."""
        is_bare = kukri.cuda.is_cuda_array(out) and not hasattr(out, "__dlpack__")
        return kukri.cuda.as_cuda_array(out, sync=False) if is_bare else out
