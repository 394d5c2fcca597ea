"""A whole program: V-cycles for Poisson's equation on a square, with arrays made and dropped at every level."""

import numpy as np
from numba import cuda

BLOCK = (16, 16)


@cuda.jit
def clear(u):
    i, j = cuda.grid(2)
    if i < u.shape[0] and j < u.shape[1]:
        u[i, j] = 0.0


@cuda.jit(device=True)
def residual_at(u, f, h2, i, j):
    return f[i, j] - (4 * u[i, j] - u[i - 1, j] - u[i + 1, j] - u[i, j - 1] - u[i, j + 1]) / h2


@cuda.jit
def relax(out, u, f, h2):
    i, j = cuda.grid(2)
    if i < u.shape[0] and j < u.shape[1]:
        is_inside = 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1
        out[i, j] = u[i, j] + 0.2 * h2 * residual_at(u, f, h2, i, j) if is_inside else 0.0


@cuda.jit
def find_residual(r, u, f, h2):
    i, j = cuda.grid(2)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
        r[i, j] = residual_at(u, f, h2, i, j)


@cuda.jit
def restrict(coarse, fine):
    i, j = cuda.grid(2)
    if 0 < i < coarse.shape[0] - 1 and 0 < j < coarse.shape[1] - 1:
        total = 0.0
        for a in range(-1, 2):
            for b in range(-1, 2):
                total += (2 - abs(a)) * (2 - abs(b)) * fine[2 * i + a, 2 * j + b]
        coarse[i, j] = total / 16


@cuda.jit
def correct(fine, coarse):
    i, j = cuda.grid(2)
    if i < fine.shape[0] and j < fine.shape[1]:
        low, high, left, right = i // 2, (i + 1) // 2, j // 2, (j + 1) // 2
        fine[i, j] += (coarse[low, left] + coarse[low, right] + coarse[high, left] + coarse[high, right]) / 4


@cuda.jit
def add_squares(total, u, f, h2):
    i, j = cuda.grid(2)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
        cuda.atomic.add(total, 0, residual_at(u, f, h2, i, j) ** 2)


def over(kernel, array):
    return kernel[(-(-array.shape[0] // BLOCK[0]), -(-array.shape[1] // BLOCK[1])), BLOCK]


def smooth(u, f, h2):
    for _ in range(3):
        out = cuda.device_array_like(u)
        over(relax, u)(out, u, f, h2)
        u = out
    return u


def cycle(u, f, h2):
    u = smooth(u, f, h2)
    if u.shape[0] > 3:
        r, shape = cuda.device_array_like(u), (u.shape[0] // 2 + 1,) * 2
        over(find_residual, u)(r, u, f, h2)
        coarse, error = cuda.device_array(shape), cuda.device_array(shape)
        over(restrict, coarse)(coarse, r)
        over(clear, error)(error)
        over(correct, u)(u, cycle(error, coarse, 4 * h2))
    return smooth(u, f, h2)


def problem(levels):
    """The right-hand side, and the exact solution of the discrete equations."""
    h = 0.5**levels
    wave = np.sin(np.pi * np.linspace(0, 1, 2**levels + 1))
    solution = np.outer(wave, wave)
    return 8 * (np.sin(np.pi * h / 2) / h) ** 2 * solution, solution


def solve(right_side, cycles, after_cycle):
    h2 = (right_side.shape[0] - 1) ** -2.0
    f = cuda.to_device(right_side)
    u = cuda.device_array_like(f)
    over(clear, u)(u)
    for _ in range(cycles):
        u = cycle(u, f, h2)
        total = cuda.to_device(np.zeros(1))
        over(add_squares, u)(total, u, f, h2)
        after_cycle(total[0])
    return u.copy_to_host()
