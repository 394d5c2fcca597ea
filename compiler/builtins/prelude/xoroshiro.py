"""xoroshiro128+ with the constants of 2016, seeded by SplitMix64: the streams of Numba's cuda.random."""

import math

from kukri import float32, float64, uint64

JUMP = (0xBEAC0467EBA5FACB, 0xD86B048B86AA9922)


def start(state, seed):
    mixed = uint64(seed) + 0x9E3779B97F4A7C15
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
    state["s0"] = state["s1"] = mixed ^ mixed >> 31


def rotated(word, places):
    return word << places | word >> 64 - places


def stepped(s0, s1):
    mixed = s0 ^ s1
    return rotated(s0, 55) ^ mixed ^ mixed << 14, rotated(mixed, 36)


def next(state):
    s0, s1 = state["s0"], state["s1"]
    state["s0"], state["s1"] = stepped(s0, s1)
    return s0 + s1


def jump(state):
    s0, s1 = state["s0"], state["s1"]
    sum0 = sum1 = uint64(0)
    for word in JUMP:
        for bit in range(64):
            if word >> bit & 1:
                sum0 ^= s0
                sum1 ^= s1
            s0, s1 = stepped(s0, s1)
    state["s0"], state["s1"] = sum0, sum1


def unit_float64(word):
    return float64(uint64(word) >> 11) * 2.0**-53


def nearest_float32(word):
    # The same bits as narrowing unit_float64's, with no float64 on the way.
    return float32(uint64(word) >> 11) * float32(2.0**-53)


def unit_float32(word):
    return min(nearest_float32(word), float32(1 - 2.0**-24))


def uniform_float32(state):
    return unit_float32(next(state))


def uniform_float64(state):
    return unit_float64(next(state))


def box_muller(state, real):
    # Numba draws float32 for both widths, and takes the logarithm before it widens. Its draws can be 1.
    radius = math.sqrt(real(-2) * math.log(nearest_float32(next(state))))
    return radius * math.cos(real(math.tau) * nearest_float32(next(state)))


def normal_float32(state):
    return box_muller(state, float32)


def normal_float64(state):
    return box_muller(state, float64)
