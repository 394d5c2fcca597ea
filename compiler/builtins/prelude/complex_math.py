"""cmath, for either width. The inverse functions are Kahan's, from "Branch Cuts for Complex Elementary Functions".

Where Python raises, the result is the infinity or NaN that C gives.
"""

import math
from math import atan2, copysign, hypot, inf, nan, pi
from math import isfinite as finite

from kukri import cuda

either_width = cuda.jit(device=True, literals="weak")

LOG_2 = math.log(2)
LOG_10 = math.log(10)
# Past this, 1 is lost beside a square even in float64.
LARGE = 1e10


def isnan(z):
    return math.isnan(z.real) or math.isnan(z.imag)


def isinf(z):
    return math.isinf(z.real) or math.isinf(z.imag)


def isfinite(z):
    return finite(z.real) and finite(z.imag)


def phase(z):
    return atan2(z.imag, z.real)


def polar(z):
    return abs(z), phase(z)


def times_i(z):
    return complex(-z.imag, z.real)


def over_i(z):
    return complex(z.imag, -z.real)


@either_width
def rect(r, angle):
    if angle == 0:
        return complex(r, copysign(0, r) * angle if r == r else angle)
    if not finite(angle) and (r == 0 or math.isinf(r)):
        return complex(abs(r), r - r)
    sine, cosine = sine_and_cosine(angle)
    return complex(r * cosine, r * sine)


def sine_and_cosine(angle):
    return cuda.libdevice.sincos(angle) if isinstance(angle, float) else cuda.libdevice.sincosf(angle)


@either_width
def sqrt(z):
    x, y = z.real, z.imag
    if math.isinf(y):
        return complex(inf, y)
    if x == 0 and y == 0:
        return complex(0, y)
    real = type(x)
    size = max(abs(x), abs(y))
    scale, unscale = (0.25, 2.0) if size > 1e30 else (2.0**60, 2.0**-30) if size < 1e-30 else (1.0, 1.0)
    across = abs(x) * real(scale)
    large = math.sqrt((across + hypot(across, y * real(scale))) * 0.5) * real(unscale)
    small = abs(y) / (2 * large)
    return complex(large, copysign(small, y)) if x >= 0 else complex(small, copysign(large, y))


@either_width
def grown(x, factor, real, imag):
    """`factor * exp(x)` times each part, for an x whose exponential alone may overflow."""
    root = math.exp(x / 4)
    last = root * factor
    return complex(real * root * root * root * last, imag * root * root * root * last)


@either_width
def exp(z):
    size = math.exp(z.real)
    if math.isinf(size) and isfinite(z) and z.imag != 0:
        sine, cosine = sine_and_cosine(z.imag)
        return grown(z.real, 1, cosine, sine)
    if finite(z.real) and not finite(z.imag):
        return type(z)(nan, nan)
    return rect(size, z.imag)


@either_width
def log_of_size(z):
    large, small = max(abs(z.real), abs(z.imag)), min(abs(z.real), abs(z.imag))
    if large > 1e30:
        return math.log(hypot(z.real / 2, z.imag / 2)) + LOG_2
    if large < 1e-30:
        return math.log(hypot(z.real * 2.0**60, z.imag * 2.0**60)) - 60 * LOG_2
    size = abs(z)
    if 0.7 < size < 1.7:
        return math.log1p((large - 1) * (large + 1) + small * small) / 2
    return math.log(size)


def log(z):
    return complex(log_of_size(z), phase(z))


@either_width
def log10(z):
    return complex(log_of_size(z) / LOG_10, phase(z) / LOG_10)


@either_width
def log2(z):
    return complex(log_of_size(z) / LOG_2, phase(z) / LOG_2)


@either_width
def exp2(z):
    return rect(math.exp2(z.real), z.imag * LOG_2)


@either_width
def expm1(z):
    half = math.sin(z.imag / 2)
    sine, cosine = sine_and_cosine(z.imag)
    return complex(math.expm1(z.real) * cosine - 2 * half * half, math.exp(z.real) * sine)


@either_width
def log1p(z):
    x, y = z.real, z.imag
    if abs(z) < 0.5:
        return complex(math.log1p(x * (2 + x) + y * y) / 2, atan2(y, 1 + x))
    return log(complex(1 + x, y))


@either_width
def sinh(z):
    x, y = z.real, z.imag
    if y == 0:
        return complex(math.sinh(x), y)
    if not finite(y) and (x == 0 or math.isinf(x)):
        return complex(abs(x), nan)
    sine, cosine = sine_and_cosine(y)
    if abs(x) > 80:
        return grown(abs(x), 0.5, cosine if x > 0 else -cosine, sine)
    return complex(math.sinh(x) * cosine, math.cosh(x) * sine)


@either_width
def cosh(z):
    x, y = z.real, z.imag
    if y == 0:
        return complex(math.cosh(x), copysign(0, x) * y)
    if not finite(y) and (x == 0 or math.isinf(x)):
        return complex(nan, abs(x)) if x == 0 else complex(abs(x), nan)
    sine, cosine = sine_and_cosine(y)
    if abs(x) > 80:
        return grown(abs(x), 0.5, cosine, sine if x > 0 else -sine)
    return complex(math.cosh(x) * cosine, math.sinh(x) * sine)


@either_width
def tanh(z):
    x, y = z.real, z.imag
    if y == 0:
        return complex(math.tanh(x), y)
    if math.isinf(x) and not finite(y):
        return complex(copysign(1, x), 0)
    if abs(x) > 20 and finite(y):
        sine, cosine = sine_and_cosine(y)
        return complex(copysign(1, x), 4 * sine * cosine * math.exp(-2 * abs(x)))
    tangent, sine = math.tan(y), math.sinh(x)
    secant_squared = 1 + tangent * tangent
    divisor = 1 + secant_squared * sine * sine
    return complex(secant_squared * math.cosh(x) * sine / divisor, tangent / divisor)


def sin(z):
    return over_i(sinh(times_i(z)))


def cos(z):
    return cosh(times_i(z))


def tan(z):
    return over_i(tanh(times_i(z)))


@either_width
def is_large(z):
    return abs(z.real) > LARGE or abs(z.imag) > LARGE


@either_width
def acos(z):
    x, y = z.real, z.imag
    if is_large(z):
        return complex(atan2(abs(y), x), -copysign(log_of_size(z) + LOG_2, y))
    if x == 0 and y != y:
        return complex(pi / 2, y)
    a, b = sqrt(complex(1 - x, -y)), sqrt(complex(1 + x, y))
    return complex(2 * atan2(a.real, b.real), math.asinh(b.real * a.imag - b.imag * a.real))


@either_width
def acosh(z):
    if is_large(z):
        return complex(log_of_size(z) + LOG_2, phase(z))
    a, b = sqrt(complex(z.real - 1, z.imag)), sqrt(complex(z.real + 1, z.imag))
    return complex(math.asinh(a.real * b.real + a.imag * b.imag), 2 * atan2(a.imag, b.real))


@either_width
def asinh(z):
    x, y = z.real, z.imag
    if is_large(z):
        return complex(copysign(log_of_size(z) + LOG_2, x), atan2(y, abs(x)))
    if y == 0:
        return complex(math.asinh(x), y)
    a, b = sqrt(complex(1 + y, -x)), sqrt(complex(1 - y, x))
    return complex(math.asinh(a.real * b.imag - b.real * a.imag), atan2(y, a.real * b.real - a.imag * b.imag))


@either_width
def atanh(z):
    x, y = abs(z.real), z.imag
    if is_large(z):
        half = hypot(x / 2, y / 2)
        real, short = (0, 0) if isinf(z) else (x / 4 / half / half, abs(y) / 4 / half / half)
        imag = copysign(pi / 2 - short, y) if y == y else y
    elif x == 1 and abs(y) < 1 / LARGE:
        real = (LOG_2 - math.log(abs(y))) / 2
        imag = copysign(pi / 4, y) if y != 0 else y
    else:
        real = math.log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4 if x != 0 else x
        imag = atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2
    return complex(copysign(real, z.real), imag)


def asin(z):
    return over_i(asinh(times_i(z)))


def atan(z):
    return over_i(atanh(times_i(z)))
