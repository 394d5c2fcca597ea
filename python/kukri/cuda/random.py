"""Random number states for kernels: xoroshiro128+, with each thread's stream 2**64 steps from the one before."""

import functools
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kukri import types
from kukri.cuda._memory import device_array
from kukri.cuda._names import member
from kukri.cuda.cudadrv.devicearray import DeviceNDArray

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)
xoroshiro128p_type = types.from_dtype(xoroshiro128p_dtype)

__getattr__ = functools.partial(member, "cuda.random")

# A step of the generator is linear in the state's 128 bits. So any number of steps is described by where it takes the
# 128 states of one bit, and doubling that number takes one more pass: n streams cost log n passes, not n jumps.
_States = NDArray[np.uint64]  # Two columns.
_MASK = 2**64 - 1
_JUMP = 0xD86B048B86AA9922_BEAC0467EBA5FACB


def _seeded(seed: int) -> _States:
    """SplitMix64."""
    mixed = (seed + 0x9E3779B97F4A7C15) & _MASK
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _MASK
    return np.full((1, 2), mixed ^ mixed >> 31, np.uint64)


def _rotate(words: _States, count: int) -> _States:
    return words << np.uint64(count) | words >> np.uint64(64 - count)


def _step(states: _States) -> _States:
    first, mixed = states[:, 0], states[:, 0] ^ states[:, 1]
    return np.stack([_rotate(first, 55) ^ mixed ^ mixed << np.uint64(14), _rotate(mixed, 36)], axis=1)


def _apply(images: _States, states: _States) -> _States:
    """Advances the states by the map that takes bit i to images[i], a byte at a time."""
    result = np.zeros_like(states)
    for position, column in enumerate(states.view(np.uint8).T):
        table = np.zeros((1, 2), np.uint64)
        for image in images[8 * position : 8 * position + 8]:
            table = np.concatenate([table, table ^ image])
        result ^= table[column]
    return result


@functools.cache
def _jumps(doublings: int) -> _States:
    """The map for 2**doublings jumps."""
    if doublings > 0:
        return _apply(_jumps(doublings - 1), _jumps(doublings - 1))
    states = np.packbits(np.eye(128, dtype=np.uint8), axis=1, bitorder="little").view(np.uint64)
    images = np.zeros_like(states)
    for bit in range(128):
        if _JUMP >> bit & 1:
            images ^= states
        states = _step(states)
    return images


def _streams(count: int, seed: int, first: int) -> _States:
    states = _seeded(seed)
    for doublings in range(first.bit_length()):
        if first >> doublings & 1:
            states = _apply(_jumps(doublings), states)
    for doublings in range(max(count - 1, 0).bit_length()):
        states = np.concatenate([states, _apply(_jumps(doublings), states[: count - len(states)])])
    return states[:count]


def init_xoroshiro128p_states(states: DeviceNDArray, seed: int, subsequence_start: int = 0, stream: Any = 0) -> None:
    """Fills a device array of states. The first is stream number `subsequence_start` of this seed."""
    first = operator.index(subsequence_start)
    if first < 0:
        raise ValueError(f"subsequence_start cannot be negative, but is {first}")
    words = _streams(states.size, int(seed), first)
    states.copy_to_device(words.view(xoroshiro128p_dtype).reshape(states.shape), stream)


def create_xoroshiro128p_states(n: int, seed: int, subsequence_start: int = 0, stream: Any = 0) -> DeviceNDArray:
    """A device array of `n` states, one for each thread."""
    states = device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states
