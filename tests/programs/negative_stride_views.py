"""Reversed, stepped and clamped views of C-order and F-order arrays match NumPy."""

import numpy as np
from numba import cuda


@cuda.jit(device=True)
def digest(v):
    h = len(v)
    for i in range(len(v)):
        h = h * 31 + v[i]
    return h


@cuda.jit
def k(m, step, out):
    out[0] = digest(m[1, ::-1])
    out[1] = digest(m[::step, 2])
    out[2] = digest(m[2, -2:-100:step])
    out[3] = digest(m[0, 4:100])
    out[4] = digest(m[0, 1:4:step])
    out[5] = digest(m[::-1, ::-1][1, 1::2])
    m[3, ::step][1] = -7


def main():
    for order in "CF":
        m = np.array(np.arange(24).reshape(4, 6), np.int64, order=order)
        views = [m[1, ::-1], m[::-2, 2], m[2, -2:-100:-2], m[0, 4:100], m[0, 1:4:-2], m[::-1, ::-1][1, 1::2]]
        ref = [sum(x * 31**p for p, x in enumerate(v.tolist()[::-1] + [len(v)])) for v in views]
        out = np.zeros(6, np.int64)
        k[1, 1](m, -2, out)
        assert out.tolist() == ref, (order, out, ref)
        assert m[3].tolist() == [18, 19, 20, -7, 22, 23], (order, m)


if __name__ == "__main__":
    main()
