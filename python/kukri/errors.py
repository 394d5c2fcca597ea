"""The exceptions and warnings, under Numba's names."""

import builtins
import sys
import weakref
from collections.abc import Sequence
from typing import Any

from kukri import _install


class NumbaError(Exception):
    """The base of the compiler's errors."""


class TypingError(NumbaError):
    """A function cannot be compiled. `diagnostics` holds what `kukri check --diagnostics json` would list."""

    diagnostics: Sequence[dict[str, Any]] = ()

    @property
    def msg(self) -> str:
        return str(self)


class SignatureError(TypingError, TypeError):
    """A signature is malformed or does not fit its function, as when a kernel's is not void."""


class SourceError(TypingError):
    """A function's source cannot be found."""

    def __init__(self, reason: str, way_out: str) -> None:
        super().__init__(reason, way_out)
        self.reason, self.way_out = reason, way_out

    def __str__(self) -> str:
        return f"{self.reason}\nhelp: {self.way_out}"


class UnsupportedError(NumbaError, NotImplementedError):
    """A part of Numba that kukri does not have was used."""


class InternalError(NumbaError):
    """A fault in kukri itself."""


class KernelRuntimeError(RuntimeError):
    """A thread raised an exception whose class the host cannot make."""


class CudaDriverError(Exception):
    """The driver or the device failed."""


class CudaSupportError(ImportError):
    """There is no usable driver or GPU."""


class NumbaWarning(Warning):
    """The compiler's warnings."""


class NumbaPerformanceWarning(NumbaWarning):
    """Advice on speed. `config.DISABLE_PERFORMANCE_WARNINGS` turns it off."""


class NumbaDeprecationWarning(NumbaWarning, DeprecationWarning):
    """Programs filter it. kukri has nothing deprecated."""


class NumbaPendingDeprecationWarning(NumbaWarning, PendingDeprecationWarning):
    """Programs filter it. kukri has nothing deprecated."""


class NumbaInvalidConfigWarning(NumbaWarning):
    """After install(), `debug` was given together with `opt` or `lineinfo`."""


class NumbaDebugInfoWarning(NumbaWarning):
    """Programs filter it. kukri always has a function's source."""


# Numba's classes for the stages of its own pipeline. Here every fault in a program is found by the one checker.
LoweringError = CudaLoweringError = NotDefinedError = UnsupportedBytecodeError = TypingError
NumbaTypeError = NumbaValueError = RequireLiteralValue = TypingError
CudaAPIError = CudaDriverError

# The user's exception classes that kernels have named.
_raised_in_kernels: weakref.WeakValueDictionary[str, type[BaseException]] = weakref.WeakValueDictionary()


def _name_in_kernels(kind: type[BaseException]) -> str:
    """A thread's failure carries only a name, so classes that share one are numbered."""
    name, count = kind.__name__, 1
    while getattr(builtins, name, kind) is not kind or _raised_in_kernels.setdefault(name, kind) is not kind:
        count += 1
        name = f"{kind.__name__}_{count}"
    return name


def _made(kind: type[BaseException], message: str) -> Any:
    from kukri import _numba_errors

    # So that `except numba.TypingError` catches it too.
    numbas = getattr(sys.modules.get("numba.core.errors"), "TypingError", TypingError)
    if issubclass(kind, TypingError) and numbas is not TypingError:
        kind = _numba_errors.both(kind, numbas)
    message, other = _numba_errors.translate(message) if _install.is_installed() else (message, None)
    return (kind if other is None or issubclass(kind, other) else _numba_errors.both(kind, other))(message)


def _compile_error(message: str, report: str) -> TypingError:
    import json

    diagnostics = json.loads(report)["diagnostics"]
    about_signature = all(each["code"] in ("signature", "kernel-return") for each in diagnostics)
    error: TypingError = _made(SignatureError if about_signature else TypingError, message.rstrip("\n"))
    error.diagnostics = diagnostics
    return error


def _kernel_error(message: str, name: str) -> BaseException:
    kind = _raised_in_kernels.get(name) or getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, BaseException):
        try:
            return _made(kind, message)  # type: ignore[no-any-return]
        except Exception:
            name = kind.__name__  # Its constructor takes something else.
    return KernelRuntimeError(f"{name}: {message}")


def _from_native(kind: str, message: str, detail: str) -> BaseException:
    if kind == "compile":
        return _compile_error(message, detail)
    if kind == "kernel":
        return _kernel_error(message, detail)
    if kind == "device" and message.startswith(("there is no GPU", "the NVIDIA driver cannot be used")):
        return CudaSupportError(message)
    classes = {"tool": TypingError, "type": TypeError, "value": ValueError, "device": CudaDriverError, "file": OSError}
    error: BaseException = _made(classes.get(kind, InternalError), message)
    return error
