"""grad, jvp and custom_vjp. Expected values are closed forms, or differences of Python's own functions."""

import cmath
import math
import pickle
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from kukri import cuda, custom_vjp, errors, float32, grad, jvp, stop_gradient, value_and_grad, vectorize
from kukri.cuda import libdevice


@cuda.jit
def _apply(out, function, arguments):
    out[:] = function(*arguments)


def applied(function, *arguments, count=1):
    _apply[1, 1](out := np.zeros(count), function, arguments)
    return out[0] if count == 1 else out


def difference(function, x, step=1e-3):
    return (8 * (function(x + step) - function(x - step)) - function(x + 2 * step) + function(x - 2 * step)) / (
        12 * step
    )


EVERYWHERE = "sin cos tan atan sinh cosh tanh asinh exp exp2 expm1 erf erfc degrees radians"
REALS = [
    *((getattr(math, name), (0, 1, -0.6)) for name in EVERYWHERE.split()),
    *((getattr(math, name), (0, 0.5)) for name in "asin acos atanh log1p".split()),
    *((getattr(math, name), (1.5, 2)) for name in "log log2 log10 sqrt acosh".split()),
    *((getattr(math, name), (1, 0.3, -1.5, 12)) for name in "gamma lgamma cbrt fabs".split()),
    (np.sinc, (0, 0.04, 1, 0.3)),
    (np.reciprocal, (2,)),
    (lambda x: x**3 + x**-3 + x**0.5 + math.pow(x, 70), (1, 0.9)),
    (lambda x: x**2.0 + x**0, (0, -2)),
    (lambda x: 2.0**x + x**x, (1, 2, 0.5)),
    (lambda x: math.hypot(x, 3) + math.hypot(1, x, 2 * x) + math.atan2(x, 2) * math.atan2(1, x), (0, 1)),
    (lambda x: math.hypot(x, 0, 1) + math.dist((x, 0.0), (0.0, 2.0)), (0,)),
    (lambda x: np.median(np.array((0, 1 + x, 1 + 3 * x, 2))), (0,)),
    (lambda x: np.logaddexp(x, 1) + math.log(3, x + 2), (1, 0)),
    (lambda x: x % 0.7 + 5 % x + math.fmod(5, x) + math.remainder(5, x) + x // 0.7 + round(x, 1), (1.52,)),
    (lambda x: math.ldexp(x, 3) * math.frexp(x)[0] + math.modf(x)[0] + math.copysign(x, -1), (2.5, -0.7)),
    (lambda x: math.fsum((x, 1e5 * x * x, 0.1)) + math.dist((x, 1), (0, 3)) + math.prod((x, x, 2)), (0, 0.5)),
    (lambda x: np.clip(x, 0, 2) * np.maximum(x, 0.1) * min(x, 3) + np.sign(x), (1, 2.5)),
    (
        lambda x: np.linalg.det(np.array(((x, 1), (2, x * x))))
        + np.linalg.solve(np.array(((x, 1), (2, 5.0))), np.ones(2))[0],
        (1, 3),
    ),
    (lambda x: np.array((x, 2 * x, 1.5)).std() + np.interp(x, np.array((0, 1, 2.0)), np.array((0, 3, 6.0))), (1, 0.3)),
]
COMPLEXES = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp log log10 sqrt"


@pytest.mark.parametrize(("function", "points"), REALS)
def test_each_builtin_has_two_derivatives(target, function, points):
    def both(x):
        return grad(function)(x), jvp(function, (x,), (2.0,))[1] / 2, grad(grad(function))(x)

    for x in map(float, points):
        first, second = difference(function, x, 1e-4), difference(lambda y: difference(function, y, 3e-4), x, 3e-4)
        found = applied(both, x, count=3)
        assert list(found[:2]) == pytest.approx([first, first], rel=1e-7, abs=1e-7)
        assert found[2] == pytest.approx(second, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize(
    "function",
    [
        *(getattr(cmath, name) for name in COMPLEXES.split()),
        lambda z: z**2.0 + 2**z + 1 / z,
        lambda z: cmath.rect(z.real, z.imag),
    ],
)
def test_complex_functions_have_their_slopes_on_the_axes_too(target, function):
    def mixed(x, y):
        value = function(complex(x, y))
        return value.real + 2 * value.imag

    for x, y in (2.0 if function is cmath.acosh else 0.5, 0.0), (0.0, 0.5), (-0.4, 1.3), (0.7, -2.0):
        expected = difference(lambda at, y=y: mixed(at, y), x), difference(lambda at, x=x: mixed(x, at), y)
        assert list(applied(grad(mixed, (0, 1)), x, y, count=2)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("function", [cmath.asin, cmath.acos, cmath.acosh])
def test_slopes_along_a_branch_cut(target, function):
    def mixed(x, y):
        value = function(complex(x, y))
        return value.real + 2 * value.imag

    for x, y in (2.0, 0.0), (2.0, -0.0), (-2.0, 0.0), (-2.0, -0.0):
        assert applied(grad(mixed), x, y) == pytest.approx(difference(lambda at, y=y: mixed(at, y), x))


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_a_singular_determinant(target, size):
    def along(t, start, direction):
        return np.linalg.det(start[:size, :size] + t * direction[:size, :size])

    start, direction = np.diag([0.0, 2, 3, 4]), np.random.default_rng(0).normal(size=(4, 4))
    line = partial(along, start=start, direction=direction)
    found = [applied(each, 0.0, start, direction) for each in (grad(along), grad(grad(along)))]
    assert found == pytest.approx([difference(line, 0), difference(lambda t: difference(line, t), 0)], abs=1e-7)


def test_slopes_far_from_zero(target):
    assert applied(grad(lambda x: np.logaddexp(x, x)), np.float32(-1e9)) == 1
    assert applied(grad(libdevice.erfcxf), np.float32(3000)) == pytest.approx(-(3000**-2) / math.sqrt(math.pi), 1e-6)


def test_each_function_of_libdevice_agrees_with_its_differences(target):
    unary = "cospi erfcinv erfcx erfinv exp10 fabs j0 j1 normcdf normcdfinv rcbrt rsqrt sinpi y0 y1 drcp_rd dsqrt_ru"
    unary += " fast_sinf fast_cosf fast_expf fast_logf fast_tanf frsqrt_rn saturatef erff double2float_rn logb rint"
    functions = [getattr(libdevice, name) for name in unary.split()]
    for name in "dadd_rz ddiv_rd dmul_ru fdim fmax fmin fsub_rn fast_fdividef fast_powf nextafter copysign".split():
        functions.append(partial(lambda f, x: f(x, 0.2) + f(0.9, x), getattr(libdevice, name)))
    functions += [
        lambda x: libdevice.jn(2, x) + libdevice.yn(0, x) + libdevice.powi(x, 3) + libdevice.scalbn(x, 2),
        lambda x: libdevice.sincos(x)[1]
        + libdevice.sincospi(x)[0]
        + libdevice.remquo(1.9, x)[0]
        + libdevice.fma_rd(x, x, x),
    ]
    for function in functions:
        slope = difference(lambda x, function=function: applied(function, x), 0.45, 4e-3)
        assert applied(grad(function), 0.45) == pytest.approx(slope, rel=1e-3, abs=1e-3), function


def test_a_value_that_is_not_used_brings_no_nan(target):
    def guarded(x, y):
        root = math.sqrt(x)
        return np.where(x > 0, root, 0.0) + (math.log(y) if y > 0 else y) + math.sqrt(max(x, 0.0))

    assert list(applied(grad(guarded, (0, 1)), -1.0, 0.0, count=2)) == [0, 1]
    assert applied(lambda x, y: jvp(guarded, (x, y), (1.0, 1.0))[1], -1.0, 0.0) == 1


@pytest.mark.parametrize("steps", [0, 1, 31, 32, 33, 513, 1100, 300_000])
def test_a_loop_of_any_length(target, steps):
    def turn(x, y, angle, steps):
        for _ in range(steps):
            x, y = x * math.cos(angle) - y * math.sin(angle), x * math.sin(angle) + y * math.cos(angle)
        return x

    cosine, sine = math.cos(steps * 0.001), math.sin(steps * 0.001)
    found = applied(grad(turn, (0, 1, 2)), 2.0, 0.5, 0.001, steps, count=3)
    assert list(found) == pytest.approx([cosine, -sine, -steps * (2 * sine + 0.5 * cosine)], rel=1e-8, abs=1e-9)


@dataclass
class Spring:
    stiffness: float
    turns: int

    def __call__(self, x):
        return self.stiffness * self.turns * x * x


class Point(NamedTuple):
    x: float
    y: float


def test_instances_tuples_and_small_arrays(target):
    def energy(spring, point, vector, *, scale=1.0):
        return scale * spring(point.x) * point.y + (vector**2).sum(), point.y

    @cuda.jit
    def kernel(out, rows):
        (value, aux), (spring, point, vector) = value_and_grad(energy, (0, 1, -1), has_aux=True)(
            Spring(2.0, 3), Point(5.0, 7.0), rows[1], scale=2
        )
        out[:7] = value, aux, spring.stiffness, spring.turns, point.x, point.y, grad(Spring(1.0, 2))(4.0)
        out[7:] = vector

    kernel[1, 1](out := np.zeros(9), np.array([[0.0, 0.0], [1.0, -3.0]]))
    assert list(out) == [2110, 7, 1050, 0, 840, 300, 16, 2, -6]


def test_inner_derivatives_are_not_confused_with_outer_ones(target):
    def outer(x):
        return x * grad(lambda y: x + y)(1.0) + grad(lambda y: x * y * y)(x)

    assert applied(grad(outer), 3.0) == 1 + 4 * 3


def test_widths_are_kept_and_prints_are_not_repeated(target, capfd):
    def cube(x, y):
        for k in range(2):
            print("pass", k)
            x = x * y
        return x

    @cuda.jit
    def kernel(out):
        slopes = grad(cube, (0, 1))(float32(2), float32(3))
        out[:] = slopes[0], slopes[1], isinstance(slopes[1], float32)

    kernel[1, 1](out := np.zeros(3))
    cuda.synchronize()
    assert list(out) == [9, 12, 1] and capfd.readouterr().out == "pass 0\npass 1\n"


def factorial(x, n):
    return 1.0 if n == 0 else x * factorial(x, n - 1)


@custom_vjp
def grown(x, n):
    return factorial(math.exp(x), n)


grown.defvjp(lambda x, n: (grown(x, n), (grown(x, n), n)), lambda kept, g: (g * kept[0] * kept[1], None))


def test_the_ways_out(target):
    def slopes(x):
        return (
            grad(grown)(x, 3),
            grad(grad(grown))(x, 3),
            jvp(grown, (x, 3), (1.0, None))[1],
            grad(lambda y: y * stop_gradient(factorial(y, 2)))(x),
        )

    assert list(applied(slopes, 0.5, count=4)) == pytest.approx(
        [3 * math.exp(1.5), 9 * math.exp(1.5), 3 * math.exp(1.5), 0.25]
    )
    assert applied(pickle.loads(pickle.dumps(grad(grown))), 0.0, 2) == 2 and grown(0.0, 2) == 1


def test_a_gradient_is_a_function_like_any_other(target):
    slope = grad(lambda x, power=3: x**power)
    assert list(vectorize(["f8(f8)"], target="cuda")(lambda x: slope(x))(np.array([1.0, 2.0]))) == [3, 12]
    assert applied(lambda x: jvp(math.sin)((x,), (3.0,))[1], 0.0) == 3
    with pytest.raises(NotImplementedError, match="call it in a kernel"):
        slope(1.0)
    with pytest.raises(TypeError, match="argnums"):
        grad(math.sin, "x")


def test_a_function_may_read_shared_memory(target):
    @cuda.jit
    def kernel(out):
        t, room = cuda.threadIdx.x, cuda.shared.array(4, np.float64)
        room[t] = t
        cuda.syncthreads()
        out[t] = grad(lambda x: x * x * room[3 - t])(5.0)

    kernel[1, 4](out := np.zeros(4))
    assert list(out) == [30, 20, 10, 0]


def test_an_exception_is_still_raised(target):
    def picky(x, y):
        for _ in range(3):
            if x < 0:
                raise ValueError("negative")
            y += x
        return y

    with pytest.raises(ValueError, match="negative"):
        applied(grad(picky, (0, 1)), -1.0, 0.0, count=2)


def changes_outside(x):
    total = 0.0

    def add(y):
        nonlocal total
        total += y
        return y

    return grad(add)(x) + total


def through_memory(x):
    many = cuda.local.array(1000, np.float64)
    many[int(x)] = x
    return many[1]


@custom_vjp
def miscounted(x):
    return x


miscounted.defvjp(lambda x: (x, None), lambda _, g: g)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (grad(lambda x: factorial(x, 3)), "through a recursion"),
        (grad(lambda x: libdevice.longlong_as_double(libdevice.double_as_longlong(x) + 1)), "cannot pass through"),
        (grad(lambda x: np.float64(x).view(np.int64) * 1.0), "a float's bits"),
        (grad(lambda x: cuda.shfl_sync(1, x, 0)), "wait for other threads"),
        (grad(lambda x: (x, x)), "returns one float"),
        (grad(lambda x: x, 1), "argnums must name"),
        (lambda x: grad(math.sin)(2), "by floats"),
        (grad(through_memory), "a local array"),
        (grad(miscounted), "must return a tuple"),
        (grad(custom_vjp(lambda x: x)), "no rule yet"),
        (changes_outside, "cannot change a variable outside"),
    ],
)
def test_what_would_be_wrong_is_refused_at_its_line(function, words):
    with pytest.raises(
        errors.TypingError, match=rf"(?s)test_derivatives.py:\d+.*{words}|{words}.*test_derivatives.py:\d+"
    ):
        applied(function, 1.0)
