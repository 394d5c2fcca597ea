"""A uint64 beside a signed integer gives Python's value where 64 bits and a sign hold it, and wraps as in NumPy."""

import math

import numpy as np
from numba import cuda, uint64

UNSIGNED = [0, 1, 7, 1000, 2**32, 2**60 + 1, 2**63 - 1, 2**63, 0xCBF29CE484222325, 2**64 - 1]
SIGNED = [-(2**63), -1000, -3, -1, 1, 2, 10, 1000, 2**62 + 1, 2**63 - 1]


def operations(u, s):
    return (
        u + s,
        u - s,
        s - u,
        u * s,
        u // s,
        u % s,
        s // (u | 1),
        s % (u | 1),
        u & s,
        u | s,
        u ^ s,
        max(u, s),
        min(s, u),
        abs(u - s),
        -(u + s),
        (u + s) >> 3,
        (u - s) // 7,
        (u + s) % 1000,
        divmod(u, s)[0],
        divmod(u, s)[1],
        u if s > 1 else s,
        math.gcd(u, s),
    )


def record(value, out):
    out[0] = value >> 32
    out[1] = value & 0xFFFFFFFF
    out[2] = value < 0


@cuda.jit
def pairs(unsigned, signed, out, floats):
    i, j = cuda.grid(2)
    for k, value in enumerate(operations(unsigned[i], signed[j])):
        record(value, out[i, j, k])
        floats[i, j, k] = value


def check_pairs():
    shape = len(UNSIGNED), len(SIGNED), len(operations(1, 1))
    out, floats = np.zeros((*shape, 3), np.int64), np.zeros(shape)
    pairs[shape[:2], 1](np.array(UNSIGNED, np.uint64), np.array(SIGNED), out, floats)
    for i, j in np.ndindex(shape[:2]):
        u, s = UNSIGNED[i], SIGNED[j]
        for k, exact in enumerate(operations(u, s)):
            if max(abs(exact), abs(u + s), abs(u - s)) >= 2**64:
                continue
            assert out[i, j, k].tolist() == [exact >> 32, exact & 0xFFFFFFFF, exact < 0], (u, s, k)
            assert floats[i, j, k] == float(exact), (u, s, k)


def hashes(h, count, out):
    digits, rest = 0, h
    while rest > 0:
        digits += rest % 10
        rest //= 10
    ones, rest = 0, h
    while rest:
        rest &= rest - 1
        ones += 1
    state, masked, total, lower, bits = h, h, 0, h, h
    for i in range(count):
        state = state * 6364136223846793005 + 1442695040888963407
        masked = (masked * 31 + i) & 0x7FFFFFFFFFFFFFFF
        total += state
        total = (total << 5) - total
        total = ~total + (total << 21)
        total ^= total >> 24
        lower -= 1
        bits |= 1 << (63 - i)
    out[0], out[1], out[2], out[3] = digits, ones, state >> 33, masked % 1000
    out[4], out[5], out[6], out[7] = total // 3, lower % 7, bits >> 1, (h + count) % count
    out[8], out[9], out[10], out[11] = np.maximum(h, 1), np.remainder(h, 1000), h**3 >> 7, h**count % 11
    out[12], out[13] = (h ^ 5) / 2**40, math.sqrt(h | 1)
    for value in range(h >> 1 << 1, (h >> 1 << 1) + 1):
        out[14] = value % 1000


def check_hashes():
    for h in map(np.uint64, UNSIGNED[3:]):
        got, wanted = np.zeros(15, np.uint64), np.zeros(15, np.uint64)
        cuda.jit(hashes)[1, 1](h, 9, got)
        with np.errstate(over="ignore"):
            hashes(h, 9, wanted)
        assert got.tolist() == wanted.tolist(), (h, got, wanted)


def small_numbers(p, n, weight, out):
    a, b, c = p[0], p[1], p[2]
    out[0] = a + b - 128
    out[1] = (a + b) // 2 - c
    out[2] = (a + b) * weight - (b + c) * weight
    out[3] = (a - b) * 2
    out[4] = (a - c) // 2
    out[5] = n - 1
    out[6] = n % 3 - 1
    out[7] = (n + 5) * -weight
    out[8] = n if n > 0 else -1
    out[9] = (a + b - 128) * (a + a - 128) - (c + c + 1) * 900
    out[10] = ~(a + b + 1)
    for _ in range(n - 1):
        out[11] += 1


def check_small_numbers():
    """These go below zero in Numba, as Python's integers do."""
    got, wanted = np.zeros(12), np.zeros(12)
    cuda.jit(small_numbers)[1, 1](np.array([3, 20, 200], np.uint8), uint64(0), 3, got)
    small_numbers([3, 20, 200], 0, 3, wanted)
    assert got.tolist() == wanted.tolist(), (got, wanted)


check_pairs()
check_hashes()
check_small_numbers()
