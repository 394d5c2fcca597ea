"""More kernels with the habits of plain.py, in other spellings, types and sizes. The cost model was tuned on both."""

import math

import numpy as np
from numba import cuda, float32


@cuda.jit(device=True)
def laplacian(u, i, j):
    return u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4.0 * u[i, j]


@cuda.jit
def diffuse(new, old, rate):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    j = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    n, m = old.shape
    if i >= n or j >= m:
        return
    if i == 0 or j == 0 or i == n - 1 or j == m - 1:
        new[i, j] = old[i, j]
    else:
        new[i, j] = old[i, j] + rate * laplacian(old, i, j)


@cuda.jit
def nested_strides(out, a, b):
    x, y = cuda.grid(2)
    step_x, step_y = cuda.gridsize(2)
    for i in range(x, out.shape[0], step_x):
        for j in range(y, out.shape[1], step_y):
            out[i, j] = a[i, j] - b[i, j]


@cuda.jit
def normalise(out, a):
    i = cuda.grid(1)
    if i < a.shape[0]:
        row = a[i]
        total = float32(0)
        for value in row:
            total += value * value
        scale = float32(1) / math.sqrt(total)
        for j in range(row.size):
            out[i, j] = row[j] * scale


@cuda.jit
def largest(result, a):
    i, j = cuda.grid(2)
    if i < a.shape[0] and j < a.shape[1]:
        cuda.atomic.max(result, 0, abs(a[i, j]))


@cuda.jit
def byte_counts(counts, data):
    i = cuda.grid(1)
    if i < data.size:
        cuda.atomic.add(counts, data[i], 1)


@cuda.jit
def weighted_bins(grid, x, y, weight):
    i = cuda.grid(1)
    if i < x.size:
        cuda.atomic.add(grid, (int(x[i] * float32(32)), int(y[i] * float32(32))), weight[i])


@cuda.jit
def row_sums(sums, a):
    i, j = cuda.grid(2)
    if i < a.shape[0] and j < a.shape[1]:
        cuda.atomic.add(sums, i, a[i, j])


@cuda.jit
def luminance(out, image):
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        red, green, blue = image[row, column]
        out[row, column] = (77 * red + 150 * green + 29 * blue) >> 8


@cuda.jit
def life(new, old):
    i, j = cuda.grid(2)
    n, m = old.shape
    if i < n and j < m:
        count = 0
        for di in range(-1, 2):
            for dj in range(-1, 2):
                count += old[(i + di) % n, (j + dj) % m] & 1
        new[i, j] = 1 if count == 3 or (count == 4 and old[i, j] & 1) else 0


@cuda.jit
def flat_columns(out, a):
    t = cuda.grid(1)
    n, m = a.shape
    if t < n * m:
        i, j = t % n, t // n
        out[i, j] = a[i, j] * float32(2)


@cuda.jit
def permute(out, a):
    i, j, k = cuda.grid(3)
    if i < a.shape[0] and j < a.shape[1] and k < a.shape[2]:
        out[k, i, j] = a[i, j, k]


@cuda.jit
def chunks(out, x, size):
    start = cuda.grid(1) * size
    for i in range(start, min(start + size, x.size)):
        out[i] = x[i] + float32(1)


@cuda.jit
def whole_rows(out, a, bias):
    row = cuda.blockIdx.x
    source, target = a[row], out[row]
    for j in range(source.size):
        target[j] = max(source[j] + bias[j], float32(0))


@cuda.jit
def every_other(out, a):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] = a[i, j] * 0.5


@cuda.jit
def gram(c, a, b):
    i, j = cuda.grid(2)
    if i < c.shape[0] and j < c.shape[1]:
        c[i, j] = 0
        for k in range(a.shape[1]):
            c[i, j] += a[i, k] * b[j, k]


@cuda.jit
def row_means(out, a):
    i = cuda.grid(1)
    if i >= out.size:
        return
    total = 0.0
    for j in range(a.shape[1]):
        total += a[i, j]
    out[i] = total / a.shape[1]


@cuda.jit
def separations(out, places):
    i, j = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        total = 0.0
        for k in range(3):
            total += (places[i, k] - places[j, k]) ** 2
        out[i, j] = total


def cases(rand):
    """Yield the kernel, grid, block, arguments (the output first), bytes and float32 operations."""
    f8, u1, n, m, big = np.float64, np.uint8, 6001, 7000, 60_000_000
    square, wide = (376, 376), (438, 438)
    yield diffuse, square, (16, 16), [rand(n, n, dtype=f8), rand(n, n, dtype=f8), 0.1], 16 * n * n, 0
    yield nested_strides, (16, 16), (16, 16), [rand(m, m) for _ in range(3)], 12 * m * m, 0
    yield normalise, 1954, 128, [rand(250_000, 200), rand(250_000, 200)], 400_000_000, 0
    yield largest, wide, (16, 16), [rand(1), rand(m, m)], 4 * m * m, 0
    yield byte_counts, big * 4 // 512, 512, [rand(256, dtype=np.int64), rand(big * 4, dtype=u1)], 4 * big, 0
    yield weighted_bins, big // 512 + 1, 256, [rand(33, 33), *(rand(big // 2) for _ in range(3))], 6 * big, 0
    yield row_sums, wide, (16, 16), [rand(m, dtype=f8), rand(m, m, dtype=f8)], 8 * m * m, 0
    yield luminance, (375, 500), (24, 24), [rand(9000, 12000, dtype=u1), rand(9000, 12000, 3, dtype=u1)], 432_000_000, 0
    yield life, (750, 750), (16, 16), [rand(12000, 12000, dtype=u1) for _ in range(2)], 288_000_000, 0
    yield flat_columns, m * m // 256 + 1, 256, [rand(m, m), rand(m, m)], 8 * m * m, 0
    yield permute, (38, 50, 63), (8, 8, 8), [rand(500, 300, 400), rand(300, 400, 500)], 8 * big, 0
    yield chunks, 235, 256, [rand(big), rand(big), 1000], 8 * big, 0
    yield whole_rows, 50_000, 1, [rand(50_000, 1000), rand(50_000, 1000), rand(1000)], 400_000_000, 0
    yield every_other, wide, (16, 16), [rand(m, m), rand(2 * m, m + 8)[::2, 3 : m + 3]], 8 * m * m, 0
    yield gram, (125, 125), (16, 16), [rand(2000, 2000), rand(2000, 1500), rand(2000, 1500)], 0, 12e9
    yield row_means, 391, 256, [rand(100_000, dtype=f8), rand(100_000, 501, dtype=f8)], 400_800_000, 0
    yield separations, wide, (16, 16), [rand(m, m, dtype=f8), rand(m, 3, dtype=f8)], 8 * m * m, 0
