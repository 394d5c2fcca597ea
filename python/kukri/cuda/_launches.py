"""What the native launcher leaves to Python, because it is rare."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np

from kukri import _advice, _native

# Numba's threshold, which is about a block for each multiprocessor.
_FEWEST_BLOCKS = 128
# A launch configuration's `args`. Threads may share the configuration, so it cannot hold them itself.
current_arguments: ContextVar[tuple[Any, ...] | None] = ContextVar("current_arguments", default=None)


def advise_on_grid(blocks: int, way_out: str = "launch more blocks") -> None:
    if 0 < blocks < _FEWEST_BLOCKS:
        message = f"Grid size {blocks} leaves most of a GPU idle, through low occupancy; {way_out}"
        _advice.advise(message)


def advise_on_host_array() -> None:
    message = "Host array used in CUDA kernel will incur a copy overhead at each launch; keep it on the device"
    _advice.advise(message)


def run_callbacks(launcher: Any, parameters: list[_native.Type], arguments: list[Any]) -> None:
    overload = launcher.dispatcher._overload_for(parameters)
    token = current_arguments.set(tuple(arguments))
    try:
        for callback in list(launcher.pre_launch_callbacks):
            callback(overload, launcher)
    finally:
        current_arguments.reset(token)


def launch_aligned(launcher: Callable[..., None], arguments: list[Any], keywords: tuple[str, ...]) -> bool:
    """Launches with aligned copies of the unaligned host arrays, for a declared signature. False if that cannot help.

    The last arguments are those of the keywords.
    """
    arrays = {id(each): each for each in arguments if isinstance(each, np.ndarray)}
    copies = {key: each.copy("K") for key, each in arrays.items() if not each.flags.aligned}
    if not copies or any(np.shares_memory(arrays[a], arrays[b]) for a in copies for b in arrays if a != b):
        return False
    for key, copy in copies.items():
        copy.flags.writeable = arrays[key].flags.writeable
    passed = [copies.get(id(each), each) for each in arguments]
    count = len(passed) - len(keywords)
    try:
        launcher(*passed[:count], **dict(zip(keywords, passed[count:], strict=True)))
    finally:
        for key, copy in copies.items():
            if copy.flags.writeable:
                arrays[key][...] = copy
    return True
