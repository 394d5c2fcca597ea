"""cuda.random's device functions on the host. Each runs the kernels' own code on the CPU, so it gives their values."""

import functools
import importlib
import operator
from typing import Any

import numpy as np

from kukri._bridge import library
from kukri._bridge.arrays import HostArray
from kukri.cuda import _ufuncs
from kukri.cuda._names import KernelName

STATE = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)


def require_states(states: object) -> None:
    if not isinstance(states, np.ndarray):
        raise TypeError(f"on the host, states must be in a NumPy array, not a '{type(states).__name__}'")
    if states.dtype != STATE:
        raise TypeError(f"states must have the dtype xoroshiro128p_dtype, not {states.dtype}")


def _state_at(states: HostArray, index: int) -> HostArray:
    """A view of one element."""
    require_states(states)
    if states.ndim != 1 or not states.flags.writeable:
        raise ValueError("states must be a vector that can be written")
    return states[operator.index(index), None]


def _word(number: int) -> np.uint64:
    return np.uint64(int(number) % 2**64)


def _named(name: str) -> Any:
    return getattr(importlib.import_module("kukri.cuda.random"), name)


class _OnHostToo(KernelName):
    def __init__(self, name: str) -> None:
        super().__init__(f"cuda.random.{name}", library.function(f"kukri.cuda.random.{name}"))

    def __repr__(self) -> str:
        return f"<{self._path}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.__name__,)


class Draw(_OnHostToo):
    """Moves one stream on, and gives a number of the dtype if there is one."""

    def __init__(self, name: str, dtype: type[np.number[Any]] | None) -> None:
        super().__init__(name)
        self._dtype = dtype

    @functools.cached_property
    def _ufunc(self) -> _ufuncs.Ufunc:
        function: Any = self
        has_result = self._dtype is not None

        def draw(states: Any, out: Any) -> None:
            result = function(states, 0)
            if has_result:
                out[0] = result

        return _ufuncs.guvectorize("(n)->(n)", writable_args=(0,))(draw)

    def __call__(self, states: HostArray, index: int) -> Any:
        out = np.empty(1, self._dtype)
        self._ufunc(_state_at(states, index), out)
        return None if self._dtype is None else out.item()


class Seeding(_OnHostToo):
    @functools.cached_property
    def _ufunc(self) -> _ufuncs.Ufunc:
        function: Any = self

        def start(seed: Any, states: Any) -> None:
            function(states, 0, seed)

        return _ufuncs.guvectorize("()->(n)")(start)

    def __call__(self, states: HostArray, index: int, seed: int) -> None:
        self._ufunc(_word(seed), _state_at(states, index))


class Fraction(_OnHostToo):
    @functools.cached_property
    def _ufunc(self) -> Any:
        return _ufuncs.vectorize(self)

    def __call__(self, x: int) -> float:
        return float(self._ufunc(_word(x)))
