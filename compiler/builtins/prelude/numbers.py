"""Arithmetic that takes more than an instruction. The operands of each function have one type unless it says so."""

import math

from kukri import _primitive, float32, float64, int64, uint64


def float_modulo(x, y):
    rest = math.fmod(x, y)
    if rest == 0:
        return math.copysign(rest, y)
    return rest + y if (rest < 0) != (y < 0) else rest


def float_floor_divide(x, y):
    real = type(x)
    if y == 0:
        return x / y
    rest = math.fmod(x, y)
    quotient = (x - rest) / y
    if rest != 0 and (rest < 0) != (y < 0):
        quotient -= real(1)
    if quotient == 0:
        return math.copysign(real(0), x / y)
    # The division may have landed just under the whole number that it stands for.
    whole = math.floor(quotient)
    return whole + real(1) if quotient - whole > real(0.5) else whole


def multiplied_out(base, count):
    """`base` to the power of `count`, a uint64."""
    result = type(base)(1)
    while count != 0:
        if count & uint64(1):
            result *= base
        base *= base
        count >>= 1
    return result


def integer_power(base, exponent):
    """The exponent is an int64 or a uint64."""
    whole = type(base)
    if exponent >= 0:
        return multiplied_out(base, uint64(exponent))
    if base == 0:
        return whole(-0x8000000000000000)
    if base == 1 or base == -1:
        return base if exponent & 1 else whole(1)
    return whole(0)


def float_whole_power(base, exponent):
    """The exponent is an int64 or a uint64."""
    real = type(base)
    if exponent > 0x10000 or exponent < -0x10000:
        size = _primitive.pow(abs(float64(base)), float64(exponent))
        return real(math.copysign(size, float64(base)) if exponent & 1 else size)
    result = multiplied_out(base, uint64(abs(int64(exponent))))
    return real(1) / result if exponent < 0 else result


def float_power(x, y):
    # The GPU's pow can be an ulp off a whole result, and truncating that gives the wrong integer.
    if x == math.floor(x) and y == math.floor(y) and 0 <= y <= 64:
        exact = multiplied_out(x, uint64(y))
        if abs(exact) <= (2.0**24 if isinstance(x, float32) else 2.0**53):
            return exact
    return _primitive.pow(x, y)


def complex_divide(x, y):
    """Smith's method, which scales by the divisor's larger part."""
    if y.real == 0 and y.imag == 0:
        return complex(x.real / abs(y.real), x.imag / abs(y.imag))
    if abs(y.real) >= abs(y.imag):
        ratio = y.imag / y.real
        scale = y.real + y.imag * ratio
        return complex((x.real + x.imag * ratio) / scale, (x.imag - x.real * ratio) / scale)
    ratio = y.real / y.imag
    scale = y.real * ratio + y.imag
    return complex((x.real * ratio + x.imag) / scale, (x.imag * ratio - x.real) / scale)


def complex_power(x, y):
    kind = type(x)
    if y.imag == 0 and y.real == math.floor(y.real) and abs(y.real) <= 100:
        result = multiplied_out(x, uint64(abs(y.real)))
        return kind(1) / result if y.real < 0 else result
    if x == 0:
        return kind(0) if y.imag == 0 and y.real > 0 else kind(math.nan, math.nan)
    size = abs(x)
    angle = math.atan2(x.imag, x.real)
    length = _primitive.pow(size, y.real)
    phase = angle * y.real
    if y.imag != 0:
        length /= math.exp(angle * y.imag)
        phase += y.imag * math.log(size)
    return complex(length * math.cos(phase), length * math.sin(phase))
