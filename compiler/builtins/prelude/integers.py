"""Number theory. Each argument is an int64 or a uint64 unless its function says otherwise."""

import math

import numpy as np
from kukri import float64, uint64

ONE = np.uint64(1)


def gcd(a, b):
    x, y = uint64(abs(a)), uint64(abs(b))
    while y != 0:
        x, y = y, x % y
    return x


def lcm(a, b):
    return uint64(abs(a)) // gcd(a, b) * uint64(abs(b))


def isqrt(n):
    if n < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    # Rounding n to 53 bits can put the root one too high, and never too low.
    root = min(uint64(math.sqrt(float64(n))), uint64(0xFFFFFFFF))
    return root - ONE if root * root > n else root


def factorial(n):
    if n < 0:
        raise ValueError("factorial() not defined for negative values")
    if n > 20:
        raise OverflowError("factorial() of more than 20 does not fit in 64 bits")
    result = 1
    for factor in range(2, n + 1):
        result *= factor
    return result


def modular_sum(a, b, modulus):
    return a - (modulus - b) if a >= modulus - b else a + b


def modular_product(a, b, modulus):
    if modulus <= 1 << 32:
        return a * b % modulus
    total = uint64(0)
    while b != 0:
        if b & ONE:
            total = modular_sum(total, a, modulus)
        a = modular_sum(a, a, modulus)
        b >>= 1
    return total


def modular_power(base, exponent, modulus):
    """The base and the exponent are any integers."""
    if modulus == 0:
        raise ValueError("pow() 3rd argument cannot be 0")
    if exponent < 0:
        raise ValueError("pow() with a modulus takes no negative exponent in a kernel")
    size = uint64(abs(modulus))
    factor = (size - (uint64(0) - uint64(base)) % size if base < 0 else uint64(base)) % size
    result = ONE % size
    count = uint64(exponent)
    while count != 0:
        if count & ONE:
            result = modular_product(result, factor, size)
        factor = modular_product(factor, factor, size)
        count >>= 1
    return result + modulus if modulus < 0 and result != 0 else result
