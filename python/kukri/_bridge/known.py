"""The compiler's values, as Python holds them."""

import sys

from kukri import errors
from kukri._native import Value


class Known:
    """A value, with all that has to live as long as the compiler may use it.

    The compiler refers to scopes weakly, so Python's collector sees every reference and can free a kernel.
    """

    state: object = None  # See values.state_of().

    def __init__(self, value: Value, *kept: object) -> None:
        self.value = value
        self.kept = kept


class Convertible:
    """An object that brings its own value: a dispatcher, or a name such as cuda.grid."""

    _known: Known


def unknown(error: Exception) -> Value:
    """It becomes an error only where a kernel reaches it."""
    if isinstance(error, errors.SourceError):
        return Value.unknown(error.reason, error.way_out)
    if isinstance(error, RecursionError):
        return Value.unknown(f"it is nested past Python's recursion limit of {sys.getrecursionlimit()}", "")
    return Value.unknown(str(error) or type(error).__name__, "")
