"""A second set of benchmark kernels, in the patterns of real projects. patterns.cu holds their twins."""

import math

from numba import cuda, float32, uint8, uint32

SPAN = 256
PADDED = SPAN + 1


@cuda.jit(device=True)
def nan_mean(window):
    total, count = float32(0), 0
    for y in range(window.shape[0]):
        for x in range(window.shape[1]):
            if not math.isnan(window[y, x]):
                total += window[y, x]
                count += 1
    return total / float32(max(count, 1))


@cuda.jit
def focal_mean(out, raster, radius):
    x, y = cuda.grid(2)
    h, w = raster.shape
    if radius <= y < h - radius and radius <= x < w - radius:
        out[y, x] = nan_mean(raster[y - radius : y + radius + 1, x - radius : x + radius + 1])


@cuda.jit
def scatter(canvas, xs, ys, weights):
    i = cuda.grid(1)
    if i < xs.size:
        h, w = canvas.shape
        col, row = int(xs[i] * float32(w)), int(ys[i] * float32(h))
        if 0 <= row < h and 0 <= col < w:
            cuda.atomic.add(canvas, (row, col), weights[i])


@cuda.jit
def warp_distance(out, a, b):
    """Dynamic time warping: a block for each pair of series, and a wavefront over its table."""
    waves = cuda.shared.array((3, PADDED), float32)
    pair, i = cuda.blockIdx.x, cuda.threadIdx.x
    for wave in range(3):
        waves[wave, i + 1] = math.inf
        waves[wave, 0] = math.inf
    cuda.syncthreads()
    for diagonal in range(2 * SPAN - 1):
        now, last, before = diagonal % 3, (diagonal + 2) % 3, (diagonal + 1) % 3
        j = diagonal - i
        if 0 <= j < SPAN:
            best = min(waves[last, i], waves[last, i + 1], waves[before, i]) if diagonal > 0 else float32(0)
            waves[now, i + 1] = abs(a[pair, i] - b[pair, j]) + best
        cuda.syncthreads()
    if i == 0:
        out[pair] = waves[(2 * SPAN - 2) % 3, SPAN]


@cuda.jit
def neighbours(force, position, lists, counts):
    i = cuda.grid(1)
    if i >= counts.size:
        return
    total = cuda.local.array(3, float32)
    apart = cuda.local.array(3, float32)
    total[:] = 0
    for n in range(counts[i]):
        j = lists[n, i]
        d2 = float32(0.1)
        for axis in range(3):
            apart[axis] = position[j, axis] - position[i, axis]
            d2 += apart[axis] * apart[axis]
        inverse = float32(1) / d2
        for axis in range(3):
            total[axis] += apart[axis] * inverse * inverse
    for axis in range(3):
        force[i, axis] = total[axis]


@cuda.jit(device=True)
def advance(state):
    return uint32(state * uint32(1664525) + uint32(1013904223))


@cuda.jit
def monte_carlo(out, steps):
    i = cuda.grid(1)
    if i < out.size:
        state, price, total = uint32(i * 2654435761), float32(1), float32(0)
        for _ in range(steps):
            state = advance(state)
            price *= math.exp(float32(0.02) * (float32(state >> 8) * float32(2**-24) - float32(0.5)))
            total += price
        out[i] = max(total / float32(steps) - float32(1), float32(0))


@cuda.jit
def bisect(out, target, tolerance):
    i = cuda.grid(1)
    if i < out.size:
        low, high = 0.0, 1.0 + target[i]
        while high - low > tolerance[i]:
            middle = 0.5 * (low + high)
            if middle * middle * middle + middle > target[i]:
                high = middle
            else:
                low = middle
        out[i] = low


@cuda.jit
def grey(out, image):
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        red, green, blue = image[y, x]
        out[y, x] = uint8((77 * red + 150 * green + 29 * blue) >> 8)


@cuda.jit
def search(out, table, keys):
    for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
        low, high = 0, table.size
        while low < high:
            middle = (low + high) // 2
            if table[middle] < keys[i]:
                low = middle + 1
            else:
                high = middle
        out[i] = low
