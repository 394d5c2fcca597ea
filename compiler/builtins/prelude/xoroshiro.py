"""xoroshiro128+ with the constants of 2016, seeded by SplitMix64: the streams of Numba's cuda.random."""

import math

from kukri import float32, float64, uint64

JUMP = (0xBEAC0467EBA5FACB, 0xD86B048B86AA9922)


def start(states, index, seed):
    mixed = uint64(seed) + 0x9E3779B97F4A7C15
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
    state = states[index]
    state["s0"] = state["s1"] = mixed ^ mixed >> 31


def rotated(word, places):
    return word << places | word >> 64 - places


def stepped(s0, s1):
    mixed = s0 ^ s1
    return rotated(s0, 55) ^ mixed ^ mixed << 14, rotated(mixed, 36)


def next(states, index):
    state = states[index]
    s0, s1 = state["s0"], state["s1"]
    state["s0"], state["s1"] = stepped(s0, s1)
    return s0 + s1


def jump(states, index):
    state = states[index]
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


def unit_float32(word):
    # The same bits as narrowing unit_float64's, with no float64 on the way.
    return float32(uint64(word) >> 11) * float32(2.0**-53)


def uniform_float32(states, index):
    return unit_float32(next(states, index))


def uniform_float64(states, index):
    return unit_float64(next(states, index))


def box_muller(states, index, real):
    # Numba draws float32 for both widths, and takes the logarithm before it widens.
    radius = math.sqrt(real(-2) * math.log(uniform_float32(states, index)))
    return radius * math.cos(real(math.tau) * uniform_float32(states, index))


def normal_float32(states, index):
    return box_muller(states, index, float32)


def normal_float64(states, index):
    return box_muller(states, index, float64)
