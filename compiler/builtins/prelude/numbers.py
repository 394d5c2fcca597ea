"""Arithmetic that takes more than an instruction. The operands of each function have one type unless it says so."""

import math

from kukri import _primitive, cuda, float32, float64, int64, uint64


def has_small_quotient(whole, y):
    """Whether `whole`, the floor of a rounded quotient, is right or one too high, so that one fma finds the rest."""
    return abs(whole) < type(y)(2.0**21 if isinstance(y, float32) else 2.0**50) and math.isfinite(y)


def float_modulo(x, y):
    whole = math.floor(x / y)
    rest = cuda.fma(-whole, y, x) if has_small_quotient(whole, y) else math.fmod(x, y)
    if rest == 0:
        return math.copysign(rest, y)
    return rest + y if (rest < 0) != (y < 0) else rest


def float_floor_divide(x, y):
    real = type(x)
    whole = math.floor(x / y)
    if has_small_quotient(whole, y):
        rest = cuda.fma(-whole, y, x)
        return whole - real(1) if rest != 0 and (rest < 0) != (y < 0) else whole
    if y == 0:
        return whole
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
    """The exponent is an int64, a uint64 or an int65."""
    if exponent >= 0:
        return multiplied_out(base, uint64(exponent))
    if base == 0:
        raise ZeroDivisionError("0 cannot be raised to a negative power")
    if base == 1 or base == -1:
        return base if exponent & 1 else type(base)(1)
    raise ValueError("an integer to a negative integer power is no integer; make the base a float")


def float_whole_power(base, exponent):
    """The exponent is an int64, a uint64 or an int65."""
    real = type(base)
    if exponent > 0x10000 or exponent < -0x10000:
        size = _primitive.pow(abs(float64(base)), float64(exponent))
        return real(math.copysign(size, float64(base)) if exponent & 1 else size)
    count = uint64(abs(int64(exponent)))
    result = multiplied_out(base, count)
    if exponent >= 0:
        return result
    return multiplied_out(real(1) / base, count) if math.isinf(result) else real(1) / result


def float_half_power(x):
    return -x if x == -math.inf else abs(math.sqrt(x))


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
    # Choosing operands, and not formulas, keeps a warp on one path through the divisions.
    flat = abs(y.real) >= abs(y.imag)
    large, small, first, second = (y.real, y.imag, x.real, x.imag) if flat else (y.imag, y.real, x.imag, x.real)
    ratio = small / large
    scale = large + small * ratio
    cross = second - first * ratio if flat else first * ratio - second
    return complex((first + second * ratio) / scale, cross / scale)


def complex_over_real(z, divisor):
    """Smith's method with its ratio known to be a zero, which matters only for the signs of zeros."""
    zero = type(divisor)(0)
    if divisor == 0:
        divisor = zero
    ratio = math.copysign(zero, divisor)
    real = z.real + math.copysign(zero, z.imag) * ratio
    return complex(real / divisor, (z.imag - math.copysign(zero, z.real) * ratio) / divisor)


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


def is_close(a, b, relative, absolute):
    if a == b or math.isinf(a) or math.isinf(b):
        return a == b
    return abs(a - b) <= max(relative * max(abs(a), abs(b)), absolute)
