"""Makes Python's exceptions of the library's errors. The class comes from an error's kind and code, never its text."""

import builtins
import sys
import weakref
from collections.abc import Iterable
from typing import Any

from kukri import _hooks, errors

_BY_KIND: dict[str, type[Exception]] = {
    "tool": errors.TypingError,
    "type": TypeError,
    "value": ValueError,
    "device": errors.CudaDriverError,
    "file": OSError,
    "internal": errors.InternalError,
}
_BY_CODE: dict[str, type[Exception]] = {"no-driver": errors.CudaSupportError}
_SIGNATURE_CODES = {"signature", "kernel-return"}

_combined: dict[tuple[type, ...], type] = {}
# The user's exception classes that kernels have named.
_raised_in_kernels: weakref.WeakValueDictionary[str, type[BaseException]] = weakref.WeakValueDictionary()


def combined(own: type[Exception], *others: type[Exception]) -> Any:
    """A class that an `except` for any of these catches. It looks like the first, and pickles as that."""
    bases = own, *(other for other in dict.fromkeys(others) if not issubclass(own, other))
    if len(bases) == 1:
        return own
    if bases not in _combined:
        members = {
            "__module__": own.__module__,
            "__init__": Exception.__init__,
            "__str__": Exception.__str__,
            "__reduce__": lambda error: (own, error.args, vars(error)),
        }
        _combined[bases] = type(own.__name__, bases, members)
    return _combined[bases]


def namesake(kind: type[Exception]) -> type[Exception]:
    """The class of the same name in a real Numba that the program has imported, or else this one."""
    return getattr(sys.modules.get("numba.core.errors"), kind.__name__, kind)


def _made(kind: type[Exception], message: str, codes: Iterable[str]) -> Any:
    others = [namesake(errors.TypingError)] if issubclass(kind, errors.TypingError) else []
    for code in codes:
        others += _hooks.current.more_error_classes(kind, code)
    return combined(kind, *others)(message)


def from_library(message: str, kind: str, code: str = "") -> Exception:
    """For an error that has no diagnostics."""
    error: Exception = _made(_BY_CODE.get(code, _BY_KIND[kind]), message, [code])
    return error


def from_diagnostics(message: str, report: str) -> errors.TypingError:
    """`report` is the diagnostics as JSON."""
    import json  # noqa: PLC0415 - Most programs never need it.

    diagnostics = json.loads(report)["diagnostics"]
    codes = [each["code"] for each in diagnostics]
    is_about_signature = _SIGNATURE_CODES.issuperset(codes)
    kind = errors.SignatureError if is_about_signature else errors.TypingError
    error: errors.TypingError = _made(kind, message.rstrip("\n"), codes)
    error.diagnostics = diagnostics
    return error


def name_in_kernels(kind: type[BaseException]) -> str:
    """A thread's failure carries only a name, so classes that share one are numbered."""
    name, count = kind.__name__, 1
    while getattr(builtins, name, kind) is not kind or _raised_in_kernels.setdefault(name, kind) is not kind:
        count += 1
        name = f"{kind.__name__}_{count}"
    return name


def from_kernel(message: str, name: str) -> BaseException:
    """What a thread raised, by the name that its class has in kernels."""
    home = sys.modules.get("numpy.linalg") if name == "LinAlgError" else builtins
    kind = _raised_in_kernels.get(name) or getattr(home, name, None)
    if isinstance(kind, type) and issubclass(kind, BaseException):
        try:
            return kind(message)
        except Exception:
            name = kind.__name__  # Its constructor takes something else.
    return errors.KernelRuntimeError(f"{name}: {message}")
