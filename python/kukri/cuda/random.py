"""Random number states for kernels: xoroshiro128+, with each thread's stream 2**64 steps from the one before."""

import functools
import operator
from typing import Any

import numpy as np

from kukri import _native, types
from kukri.cuda._arrays import DeviceNDArray
from kukri.cuda._memory import device_array
from kukri.cuda._names import member

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)
xoroshiro128p_type = types.from_dtype(xoroshiro128p_dtype)

__getattr__ = functools.partial(member, "cuda.random")


def init_xoroshiro128p_states(states: DeviceNDArray, seed: int, subsequence_start: int = 0, stream: Any = 0) -> None:
    """Fills a device array of states. The first is stream number `subsequence_start` of this seed."""
    first = operator.index(subsequence_start)
    if first < 0:
        raise ValueError(f"subsequence_start cannot be negative, but is {first}")
    if first >= 2**64:
        raise ValueError(f"a seed has 2**64 streams, so subsequence_start cannot be {first}")
    seeded = np.empty(states.shape, xoroshiro128p_dtype)
    _native.seed_random_states(seeded.ctypes.data, seeded.size, int(seed) % 2**64, first)
    states.copy_to_device(seeded, stream)


def create_xoroshiro128p_states(n: int, seed: int, subsequence_start: int = 0, stream: Any = 0) -> DeviceNDArray:
    """A device array of `n` states, one for each thread."""
    states = device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states
