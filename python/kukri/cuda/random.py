"""Random number states for kernels: xoroshiro128+, with each thread's stream 2**64 steps from the one before."""

import functools
import operator
from typing import Any

import numpy as np

from kukri import _native, types
from kukri._bridge.arrays import HostArray
from kukri.cuda import _host_random
from kukri.cuda._arrays import DeviceNDArray
from kukri.cuda._memory import device_array
from kukri.cuda._names import module_member

xoroshiro128p_dtype = _host_random.STATE
xoroshiro128p_type = types.from_dtype(xoroshiro128p_dtype)

# Kernels call these, and so can the host.
init_xoroshiro128p_state = _host_random.Seeding("init_xoroshiro128p_state")
xoroshiro128p_jump = _host_random.Draw("xoroshiro128p_jump", None)
xoroshiro128p_next = _host_random.Draw("xoroshiro128p_next", np.uint64)
xoroshiro128p_uniform_float32 = _host_random.Draw("xoroshiro128p_uniform_float32", np.float32)
xoroshiro128p_uniform_float64 = _host_random.Draw("xoroshiro128p_uniform_float64", np.float64)
xoroshiro128p_normal_float32 = _host_random.Draw("xoroshiro128p_normal_float32", np.float32)
xoroshiro128p_normal_float64 = _host_random.Draw("xoroshiro128p_normal_float64", np.float64)
uint64_to_unit_float32 = _host_random.Fraction("uint64_to_unit_float32")
uint64_to_unit_float64 = _host_random.Fraction("uint64_to_unit_float64")

_HOST_NAMES = "create_xoroshiro128p_states", "init_xoroshiro128p_states", "init_xoroshiro128p_states_cpu"
__getattr__ = functools.partial(module_member, "cuda.random", _HOST_NAMES)


def init_xoroshiro128p_states(
    states: DeviceNDArray | HostArray, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> None:
    """Fills an array of states. The first is stream number `subsequence_start` of this seed."""
    first = operator.index(subsequence_start)
    if first < 0:
        raise ValueError(f"subsequence_start cannot be negative, but is {first}")
    if first >= 2**64:
        raise ValueError(f"a seed has 2**64 streams, so subsequence_start cannot be {first}")
    seeded = np.empty(states.shape, xoroshiro128p_dtype)
    _native.seed_random_states(seeded.ctypes.data, seeded.size, int(seed) % 2**64, first)
    if isinstance(states, np.ndarray):
        _host_random.require_states(states)
        states[...] = seeded
    else:
        states.copy_to_device(seeded, stream)


def init_xoroshiro128p_states_cpu(states: HostArray, seed: int, subsequence_start: int = 0) -> None:
    """Numba's name for filling a NumPy array of states."""
    init_xoroshiro128p_states(states, seed, subsequence_start)


def create_xoroshiro128p_states(n: int, seed: int, subsequence_start: int = 0, stream: Any = 0) -> DeviceNDArray:
    """A device array of `n` states, one for each thread."""
    states = device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states
