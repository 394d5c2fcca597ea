"""What kukri has of `numba.extending`."""

from typing import Any

from kukri import _unsupported
from kukri._host_functions import register_jitable

__all__ = ["register_jitable"]


def __getattr__(name: str) -> Any:
    return _unsupported.find(__name__, name)
