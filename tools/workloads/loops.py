"""The kernels of kernels.py that have no barriers, as loops for Numba's CPU compiler."""

import math

from numba import float32, njit, prange

parallel = njit(parallel=True, error_model="numpy")


@parallel
def saxpy(y, x, a):
    for i in prange(y.size):
        y[i] = a * x[i] + y[i]


@parallel
def heat3d(out, u):
    for i in prange(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            for k in range(1, u.shape[2] - 1):
                around = (
                    u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k] + u[i, j, k - 1] + u[i, j, k + 1]
                )
                out[i, j, k] = float32(0.4) * u[i, j, k] + float32(0.1) * around


@parallel
def convolve(out, image, mask):
    h, w = image.shape
    r = mask.shape[0] // 2
    for y in prange(h):
        for x in range(w):
            total = float32(0)
            for dy in range(-r, r + 1):
                for dx in range(-r, r + 1):
                    total += image[min(max(y + dy, 0), h - 1), min(max(x + dx, 0), w - 1)] * mask[dy + r, dx + r]
            out[y, x] = total


@parallel
def matmul_naive(c, a, b):
    for row in prange(c.shape[0]):
        for col in range(c.shape[1]):
            c[row, col] = 0
            for k in range(a.shape[1]):
                c[row, col] += a[row, k] * b[k, col]


@parallel
def spmv(y, starts, columns, values, x):
    for row in prange(y.size):
        total = float32(0)
        for p in range(starts[row], starts[row + 1]):
            total += values[p] * x[columns[p]]
        y[row] = total


@parallel
def nbody(force, body):
    for i in prange(body.shape[0]):
        fx = fy = fz = float32(0)
        for j in range(body.shape[0]):
            dx = body[j, 0] - body[i, 0]
            dy = body[j, 1] - body[i, 1]
            dz = body[j, 2] - body[i, 2]
            d2 = dx * dx + dy * dy + dz * dz + float32(0.01)
            pull = body[j, 3] / (d2 * math.sqrt(d2))
            fx += dx * pull
            fy += dy * pull
            fz += dz * pull
        force[i, 0], force[i, 1], force[i, 2] = fx, fy, fz


@njit
def normal_cdf(d):
    return float32(0.5) * (float32(1) + math.erf(d * float32(0.70710678)))


@parallel
def black_scholes(call, spot, strike, years, rate, vol):
    for i in prange(call.size):
        spread = vol * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + float32(0.5) * vol * vol) * years[i]) / spread
        call[i] = spot[i] * normal_cdf(d1) - strike[i] * math.exp(-rate * years[i]) * normal_cdf(d1 - spread)


@parallel
def kepler(anomaly, mean, ecc):
    for i in prange(anomaly.size):
        e = mean[i]
        for _ in range(20):
            step = (e - ecc[i] * math.sin(e) - mean[i]) / (1.0 - ecc[i] * math.cos(e))
            e -= step
            if abs(step) < 1e-12:
                break
        anomaly[i] = e


@parallel
def mandelbrot(image, limit):
    h, w = image.shape
    for y in prange(h):
        for x in range(w):
            c = complex(-2.0 + 3.0 * x / w, -1.0 + 2.0 * y / h)
            z = 0j
            n = 0
            while n < limit and z.real * z.real + z.imag * z.imag < 4.0:
                z = z * z + c
                n += 1
            image[y, x] = n


@parallel
def unravel(out, a, side):
    for i in prange(out.size):
        plane, rest = i // (side * side), i % (side * side)
        row, col = rest // side, rest % side
        out[i] = a[(plane + 1) % side, (row + 1) % side, col]
