"""Gives warnings as coming from the user's line, in classes that filters for Numba's also catch."""

import sys
import warnings
from collections.abc import Iterable
from typing import cast

from kukri import _numba_errors, config, errors


def warn(messages: Iterable[str], category: type[Warning] = errors.NumbaWarning) -> None:
    numbas = getattr(sys.modules.get("numba.core.errors"), category.__name__, category)
    if numbas is not category:
        category = cast(type[Warning], _numba_errors.both(category, numbas))
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("kukri."):
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(_numba_errors.translate_warning(message.rstrip("\n")), category, stacklevel=level)


def advise(message: str) -> None:
    """Advice on performance, unless kukri's settings or a real Numba's turn that off."""
    settings = config, sys.modules.get("numba.core.config")
    if not any(getattr(each, "DISABLE_PERFORMANCE_WARNINGS", 0) for each in settings):
        warn([message], errors.NumbaPerformanceWarning)


def from_compiler(messages: Iterable[tuple[str, bool]]) -> None:
    for message, is_advice in messages:
        if is_advice:
            advise(message)
        else:
            warn([message])
