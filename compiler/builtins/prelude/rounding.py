"""round(x, digits). As in Python, it is x's exact value that is rounded, so scaling is done in pairs of floats."""

import math

from kukri import cuda, float64, uint64


def normalised(high, low):
    total = high + low
    return total, low - (total - high)


def times(x, high, low):
    product = x * high
    return normalised(product, cuda.fma(x, high, -product) + x * low)


def over(x, high, low):
    quotient = x / high
    return normalised(quotient, (cuda.fma(-quotient, high, x) - quotient * low) / high)


def float_to_digits(x, digits):
    return type(x)(float64_to_digits(float64(x), digits))


def float64_to_digits(x, digits):
    if digits > 323 or x == 0 or not math.isfinite(x):
        return x
    if digits < -308:
        return 0.0 * x
    # The power of ten is kept as its twos and its fives, since the whole of it may overflow.
    twos, high, low = 1.0, 1.0, 0.0
    for _ in range(abs(digits)):
        twos *= 2.0
        high, low = times(5.0, high, low)
    scaled, rest = times(x * twos, high, low) if digits >= 0 else over(x / twos, high, low)
    if not abs(scaled) < 2.0**53:
        return x
    whole = cuda.libdevice.rint(scaled)
    if abs(scaled - whole) == 0.5 and rest != 0:
        whole = scaled + math.copysign(0.5, rest)
    result = over(whole, high, low)[0] / twos if digits >= 0 else times(whole, high, low)[0] * twos
    return math.copysign(result, x)


def integer_to_digits(n, digits):
    if digits >= 0:
        return n
    if digits < -19:
        return type(n)(0)
    step = uint64(10) ** uint64(-digits)
    count, rest = divmod(uint64(abs(n)), step)
    if rest > step - rest or (rest == step - rest and count & uint64(1)):
        count += uint64(1)
    return type(n)(uint64(0) - count * step if n < 0 else count * step)
