"""Gives warnings as coming from the user's line, in classes that filters for Numba's also catch."""

import sys
import warnings
from collections.abc import Iterable

from kukri import _exceptions, errors


def warn(messages: Iterable[str], category: type[Warning] = errors.NumbaWarning) -> None:
    category = _exceptions.combined(category, _exceptions.namesake(category))
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("kukri."):
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message.rstrip("\n"), category, stacklevel=level)
