"""Kernels with the habits of plain.py that were written after the tuning, and have led to no change in kukri."""

import math

import numpy as np
from numba import cuda, float32


@cuda.jit
def wave(following, now, before, speed):
    x = cuda.threadIdx.x + cuda.blockDim.x * cuda.blockIdx.x + 1
    y = cuda.threadIdx.y + cuda.blockDim.y * cuda.blockIdx.y + 1
    z = cuda.threadIdx.z + cuda.blockDim.z * cuda.blockIdx.z + 1
    nx, ny, nz = now.shape
    if x > nx - 2 or y > ny - 2 or z > nz - 2:
        return
    around = now[x + 1, y, z] + now[x - 1, y, z] + now[x, y + 1, z] + now[x, y - 1, z]
    around += now[x, y, z + 1] + now[x, y, z - 1]
    following[x, y, z] = 2 * now[x, y, z] - before[x, y, z] + speed * (around - 6 * now[x, y, z])


@cuda.jit(device=True)
def clamp(value, low, high):
    if value < low:
        return low
    return high if value > high else value


@cuda.jit
def threshold(out, image, level):
    rows, columns = cuda.gridsize(2)
    row, first = cuda.grid(2)
    while row < image.shape[0]:
        column = first
        while column < image.shape[1]:
            out[row, column] = clamp(2 * (image[row, column] - level), 0, 255)
            column += columns
        row += rows


@cuda.jit
def outer(out, u, v):
    i = cuda.grid(1)
    if i < len(u):
        for j, value in enumerate(v):
            out[i, j] = u[i] * value


@cuda.jit
def dot(result, x, y):
    start, stride = cuda.grid(1), cuda.gridsize(1)
    for i in range(start, len(x), stride):
        cuda.atomic.add(result, 0, x[i] * y[i])


@cuda.jit
def column_sums(sums, a):
    row = cuda.grid(1)
    if row < a.shape[0]:
        for column in range(a.shape[1]):
            cuda.atomic.add(sums, column, a[row, column])


@cuda.jit
def row_argmax(where, scores):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < scores.shape[0]:
        best, place = scores[i, 0], 0
        for j in range(1, scores.shape[1]):
            if scores[i, j] > best:
                best, place = scores[i, j], j
        where[i] = place


@cuda.jit
def angles(counts, x, y):
    i = cuda.grid(1)
    if i < x.shape[0]:
        share = math.atan2(y[i], x[i]) * float32(2 / math.pi)
        cuda.atomic.add(counts, min(int(share * counts.shape[0]), counts.shape[0] - 1), 1)


@cuda.jit
def pool(out, a):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        window = a[2 * i : 2 * i + 2, 2 * j : 2 * j + 2]
        out[i, j] = max(window[0, 0], window[0, 1], window[1, 0], window[1, 1])


@cuda.jit
def batched(c, a, b):
    i, j, batch = cuda.grid(3)
    if batch < c.shape[0] and i < c.shape[1] and j < c.shape[2]:
        left, right = a[batch], b[batch]
        total = float32(0)
        for k in range(left.shape[1]):
            total += left[i, k] * right[k, j]
        c[batch, i, j] = total


@cuda.jit
def rotate(out, image):
    row, column = cuda.blockIdx.x, cuda.threadIdx.x
    for j in range(column, image.shape[1], cuda.blockDim.x):
        out[image.shape[1] - 1 - j, row] = image[row, j]


@cuda.jit
def manhattan(out, x, y):
    i, j = cuda.grid(2)
    if i >= x.shape[0] or j >= y.shape[0]:
        return
    out[i, j] = 0.0
    for a, b in zip(x[i], y[j]):  # noqa: B905
        out[i, j] += abs(a - b)


@cuda.jit
def smooth(out, signal, taps):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        total = 0.0
        for k in range(taps.size):
            total += signal[i + k] * taps[k]
        out[i] = total


def cases(rand):
    """Yield the kernel, grid, block, arguments (the output first), bytes and float32 operations."""
    f8, u1, side, n, big = np.float64, np.uint8, 301, 6500, 40_000_000
    yield wave, (38, 38, 75), (8, 8, 4), [*(rand(side, side, side, dtype=f8) for _ in range(3)), 0.1], 24 * side**3, 0
    yield threshold, (32, 32), (8, 8), [rand(10_000, 14_000, dtype=u1) for _ in range(2)] + [60], 280_000_000, 0
    yield outer, 79, 128, [rand(10_000, n), rand(10_000), rand(n)], 40_000 * n, 0
    yield dot, 100, 100, [rand(1, dtype=f8), rand(big // 2, dtype=f8), rand(big // 2, dtype=f8)], 8 * big, 0
    yield column_sums, 1563, 128, [rand(250, dtype=f8), rand(200_000, 250, dtype=f8)], 400_000_000, 0
    yield row_argmax, 2344, 64, [rand(150_000, dtype=np.int32), rand(150_000, 600)], 360_000_000, 0
    yield angles, big // 1024 + 1, 1024, [rand(90, dtype=np.int64), rand(big), rand(big)], 8 * big, 0
    yield pool, (157, 157), (32, 32), [rand(5000, 5000), rand(10_000, 10_000)], 500_000_000, 0
    yield batched, (32, 32, 40), (16, 16, 1), [rand(40, 500, 500) for _ in range(3)], 0, 80 * 500**3
    yield rotate, n, 32, [rand(5000, n, dtype=f8), rand(n, 5000, dtype=f8)], 80_000 * n, 0
    # An operation in float64 counts as two.
    yield (
        manhattan,
        (250, 250),
        (16, 16),
        [rand(4000, 4000, dtype=f8), *(rand(4000, 50, dtype=f8) for _ in "xy")],
        0,
        64e8,
    )
    yield smooth, 256, 32, [rand(big // 2, dtype=f8), rand(big // 2 + 10, dtype=f8), rand(11, dtype=f8)], 8 * big, 0
