"""Exact rounding to any float format, in each of the four directions."""

import math
from fractions import Fraction

TO_INTEGER = {"rn": round, "rz": math.trunc, "rd": math.floor, "ru": math.ceil}
# The bits of the significand, and the largest exponent.
FORMATS = {"float16": (11, 15), "bfloat16": (8, 127), "float32": (24, 127), "float64": (53, 1023)}


def to_float(value, format, mode="rn"):
    value = Fraction(value)
    if value == 0:
        return 0.0
    digits, largest = FORMATS[format]
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, 1 - largest) - digits + 1)
    result = TO_INTEGER[mode](value / step) * step
    sign = 1 if value > 0 else -1
    if abs(result) < 2 ** (largest + 1):
        return math.copysign(result, sign)
    overflows = mode in ("rn", "ru" if value > 0 else "rd")
    return sign * (math.inf if overflows else float(2 ** (largest + 1) - 2 ** (largest + 1 - digits)))


def to_integer(value, limits, mode):
    return min(max(TO_INTEGER[mode](value), limits.min), limits.max)
