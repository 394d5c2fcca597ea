"""Advice on performance, and the compiler's warnings, some of which are advice."""

import sys
from collections.abc import Iterable

from kukri import config, errors
from kukri._warnings import warn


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
