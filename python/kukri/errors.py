"""The exceptions and warnings, under Numba's names."""

from collections.abc import Sequence
from typing import Any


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
