"""The derivatives of builtins, under the names of their functions in libdevice or in the prelude.

A rule takes the result's adjoint `g`, the result `y` and the arguments, and gives the arguments' adjoints. It is None
for a step function. A prelude function without one is differentiated as it is written, so one that has a short cut at
some value needs one.
"""

import math

import numpy as np
from kukri import _primitive, block, cuda, float64, int64, uint32, warp
from kukri.cuda import libdevice

any_width = cuda.jit(device=True, literals="weak")

LOG_2, LOG_10, ROOT_PI = math.log(2), math.log(10), math.sqrt(math.pi)
NO_THREAD = 1024


def pull_back(rule, g, y, arguments):
    return _primitive.changes_like(rule(g, y, *arguments), arguments)


def custom(g, y, forward, backward, *arguments):
    return (None, None) + _primitive.adjoints_of(backward(forward(*arguments)[1], g), arguments)


def add_to_first(total, amount):
    if amount != 0:
        cuda.atomic.add(total, 0 if total.ndim else (), amount)


def unary(slope):
    """For a function of a real or a complex number, from its slope at `x`, where its value is `y`."""
    slope = any_width(slope)

    def rule(g, y, x):
        return (g * np.conj(slope(x, y)),)

    return rule


@any_width
def moved(x, step):
    """x + step, but a zero imaginary part keeps its sign, which tells the side of a branch cut."""
    if isinstance(x, np.complexfloating):
        return complex(x.real + type(x.real)(step), x.imag)
    return x + type(x)(step)


@any_width
def root_below_one(x):
    """sqrt(1 - x**2), with the branch cuts of asin."""
    return np.sqrt(moved(-x, 1)) * np.sqrt(moved(x, 1))


@any_width
def root_above_one(x):
    if isinstance(x, np.complexfloating):
        return np.sqrt(complex(1 + x.imag, -x.real)) * np.sqrt(complex(1 - x.imag, x.real))
    return np.hypot(x, 1)


def digamma(given):
    x = float64(1 - given if given < 0.5 else given)
    total = 0.0
    for step in range(10):
        total -= 1 / (x + step)
    x += 10
    small = 1 / (x * x)
    series = 1 / 12 - small * (
        1 / 120 - small * (1 / 252 - small * (1 / 240 - small * (1 / 132 - small * 691 / 32760)))
    )
    total += math.log(x) - 0.5 / x - small * series
    if given < 0.5:
        total -= math.pi * libdevice.cospi(float64(given)) / libdevice.sinpi(float64(given))
    return type(given)(total)


@any_width
def sinc_slope(x, y):
    angle = math.pi * x
    if abs(x) > 0.05:
        return (np.cos(angle) - y) / x
    square = angle * angle
    return math.pi * angle * (-1 / 3 + square * (1 / 30 - square * (1 / 840 - square * (1 / 45360 - square / 3991680))))


def erfcx_slope(x):
    if x < 100:
        return 2 * x * libdevice.erfcx(x) - 2 / ROOT_PI
    small = 1 / (x * x)
    return -small / ROOT_PI * (1 - small * (3 / 2 - small * (15 / 4 - small * 105 / 8)))


sin = unary(lambda x, y: np.cos(x))
cos = unary(lambda x, y: -np.sin(x))
tan = unary(lambda x, y: 1 + y * y)
fast_sinf = unary(lambda x, y: libdevice.fast_cosf(x))
fast_cosf = unary(lambda x, y: -libdevice.fast_sinf(x))
sinpi = unary(lambda x, y: math.pi * np.cos(math.pi * x))
cospi = unary(lambda x, y: -math.pi * np.sin(math.pi * x))
asin = unary(lambda x, y: 1 / root_below_one(x))
acos = unary(lambda x, y: -1 / root_below_one(x))
atan = unary(lambda x, y: 1 / (1 + x * x))
sinh = unary(lambda x, y: np.cosh(x))
cosh = unary(lambda x, y: np.sinh(x))
tanh = unary(lambda x, y: (1 - y) * (1 + y))
asinh = unary(lambda x, y: 1 / root_above_one(x))
acosh = unary(lambda x, y: 1 / (np.sqrt(moved(x, -1)) * np.sqrt(moved(x, 1))))
atanh = unary(lambda x, y: 1 / ((1 - x) * (1 + x)))
exp = unary(lambda x, y: y)
exp2 = unary(lambda x, y: LOG_2 * y)
exp10 = unary(lambda x, y: LOG_10 * y)
expm1 = unary(lambda x, y: np.exp(x))
log = unary(lambda x, y: 1 / x)
log2 = unary(lambda x, y: 1 / (LOG_2 * x))
log10 = unary(lambda x, y: 1 / (LOG_10 * x))
log1p = unary(lambda x, y: 1 / (1 + x))
sqrt = dsqrt = fsqrt = float_half_power = unary(lambda x, y: 0.5 / y)
rsqrt = frsqrt = unary(lambda x, y: -0.5 * y / x)
cbrt = unary(lambda x, y: 1 / (3 * y * y))
rcbrt = unary(lambda x, y: -y / (3 * x))
drcp = frcp = unary(lambda x, y: -y * y)
erf = unary(lambda x, y: 2 / ROOT_PI * math.exp(-x * x))
erfc = unary(lambda x, y: -2 / ROOT_PI * math.exp(-x * x))
erfcx = unary(lambda x, y: type(x)(erfcx_slope(float64(x))))
erfinv = unary(lambda x, y: ROOT_PI / 2 * math.exp(y * y))
erfcinv = unary(lambda x, y: -ROOT_PI / 2 * math.exp(y * y))
normcdf = unary(lambda x, y: math.exp(-x * x / 2) / (math.sqrt(2) * ROOT_PI))
normcdfinv = unary(lambda x, y: math.sqrt(2) * ROOT_PI * math.exp(y * y / 2))
lgamma = unary(lambda x, y: digamma(x))
tgamma = unary(lambda x, y: y * digamma(x))
j0 = unary(lambda x, y: -libdevice.j1(x))
y0 = unary(lambda x, y: -libdevice.y1(x))
j1 = unary(lambda x, y: (libdevice.j0(x) - libdevice.jn(2, x)) / 2)
y1 = unary(lambda x, y: (libdevice.y0(x) - libdevice.yn(2, x)) / 2)
sinc = unary(sinc_slope)
fabs = unary(lambda x, y: np.sign(x))
double2float = unary(lambda x, y: 1)
floor = ceil = trunc = round = rint = nearbyint = logb = float_floor_divide = float_to_digits = None


def saturate(g, y, x):
    return (g if x == y else None,)


def jn(g, y, n, x):
    below = libdevice.jn(n - 1, x) if n > 0 else -libdevice.j1(x)
    return None, g * (below - libdevice.jn(n + 1, x)) / 2


def yn(g, y, n, x):
    below = libdevice.yn(n - 1, x) if n > 0 else -libdevice.y1(x)
    return None, g * (below - libdevice.yn(n + 1, x)) / 2


def sincos(g, y, x):
    return (g[0] * y[1] - g[1] * y[0],)


@any_width
def sincospi(g, y, x):
    return (math.pi * (g[0] * y[1] - g[1] * y[0]),)


def frexp(g, y, x):
    return (math.ldexp(g[0], -y[1]),)


def modf(g, y, x):
    return (g[0],)


def ldexp(g, y, x, exponent):
    return math.ldexp(g, exponent), None


def nextafter(g, y, x, toward):
    return g, None


def dadd(g, y, a, b):
    return g, g


def fsub(g, y, a, b):
    return g, -g


def dmul(g, y, a, b):
    return g * b, g * a


def ddiv(g, y, a, b):
    return g / b, -g / b * y


def fma(g, y, a, b, c):
    return g * b, g * a, g


def fmax(g, y, a, b):
    return g if y == a else None, None if y == a else g


def fdim(g, y, a, b):
    return g if a > b else None, -g if a > b else None


def copysign(g, y, a, b):
    return g * np.sign(a) * math.copysign(type(b)(1), b), None


def fmod(g, y, a, b):
    return g, -g * np.rint((a - y) / b)


def remquo(g, y, a, b):
    return fmod(g[0], y[0], a, b)


def atan2(g, y, up, across):
    length = math.hypot(up, across)
    return g * (across / length) / length, -g * (up / length) / length


def hypot(g, y, a, b):
    return g * (a / y) if y != 0 else None, g * (b / y) if y != 0 else None


def long_hypot(g, y, sides):
    return (_primitive.by_members(lambda side, _: g * (side / y) if y != 0 else None, sides, sides),)


def cofactors(a):
    if len(a) == 2:
        return np.array(((a[1, 1], -a[1, 0]), (-a[0, 1], a[0, 0])))
    if len(a) == 3:
        return np.array((np.cross(a[1], a[2]), np.cross(a[2], a[0]), np.cross(a[0], a[1])))
    found = np.zeros_like(a)
    for at in range(a.size):
        row, column = divmod(at, len(a))
        changed = a.copy()
        changed[row] = 0
        changed[row, column] = 1
        found[row, column] = np.linalg.det(changed)
    return found


def det(g, y, a):
    return (g * np.conj(cofactors(a)),)


@any_width
def logaddexp(g, y, a, b):
    if math.isinf(y):
        return (g / 2, g / 2) if a == b else (g, 0 * g) if a > b else (0 * g, g)
    first, second = np.exp(a - max(a, b)), np.exp(b - max(a, b))
    return g * first / (first + second), g * second / (first + second)


@any_width
def powi(g, y, x, n):
    return g * type(x)(n) * x ** (n - 1) if n != 0 else None, None


@any_width
def pow(g, y, x, power):
    by_base = g * np.conj(power * x ** (power - 1)) if x != 0 or power != 0 else None
    return by_base, g * np.conj(y * np.log(x)) if x != 0 else None


def rect(g, y, r, angle):
    return g.real * math.cos(angle) + g.imag * math.sin(angle), g.imag * y.real - g.real * y.imag


scalbn, fadd, fmul, fdiv, fdivide, fmin = ldexp, dadd, dmul, ddiv, ddiv, fmax
remainder = float_modulo = fmod
float_power = complex_power = pow
float_whole_power = powi


def thread_number():
    return cuda.threadIdx.x + cuda.blockDim.x * (cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z)


def by_floats(function, g):
    floats = _primitive.changes_like(g, g)
    return _primitive.with_floats(g, _primitive.by_members(lambda each, _: type(each)(function(each)), floats, floats))


def to_sources(group, own, g, source):
    """Each thread gets the sum over those that name it. It takes a round for each source."""
    waiting, total = source, by_floats(lambda each: 0, g)
    while (named := group.min(waiting)) < NO_THREAD:
        part = by_floats(lambda each: group.sum(each if waiting == named else type(each)(0)), g)  # noqa: B023
        total, waiting = part if own == named else total, NO_THREAD if waiting == named else waiting
    return total


def to_extreme(group, own, g, y, value):
    """The first thread that has the extreme gets it all."""
    total = by_floats(group.sum, g)
    if isinstance(value, np.ndarray):
        return np.where(group.min(np.where(value == y, own, NO_THREAD)) == own, total, 0)
    return total if group.min(own if _primitive.is_same(value, y) else NO_THREAD) == own else None


def block_sum(g, y, value):
    _primitive.require_plain_sum(value)
    return (block.sum(g),)


def block_cumsum(g, y, value):
    _primitive.require_plain_sum(value)
    mirror = cuda.blockDim.x * cuda.blockDim.y * cuda.blockDim.z - 1 - thread_number()
    return (block.broadcast(block.cumsum(block.broadcast(g, mirror)), mirror),)


def block_broadcast(g, y, value, source):
    return to_sources(block, thread_number(), g, int64(source)), None


def block_max(g, y, value):
    return (to_extreme(block, thread_number(), g, y, value),)


def warp_sum(g, y, value, lanes):
    _primitive.require_plain_sum(value)
    return warp.sum(g), None


def warp_cumsum(g, y, value, lanes):
    _primitive.require_plain_sum(value)
    later = uint32(cuda.ballot_sync(0xFFFFFFFF, True))
    for _ in range(cuda.popc(later >> cuda.laneid) - 1):
        later &= later - 1
    mirror = cuda.ffs(later) - 1  # It has as many lanes before it as this one has after it.
    return warp.broadcast(warp.cumsum(warp.broadcast(g, mirror)), mirror), None


def warp_broadcast(g, y, value, source, lanes):
    return to_sources(warp, cuda.laneid, g, int64(source)), None, None


def warp_max(g, y, value, lanes):
    return to_extreme(warp, cuda.laneid, g, y, value), None


block_min, warp_min = block_max, warp_max
