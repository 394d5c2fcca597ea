"""An angle's sine and cosine have the same bits whether they are taken together or apart."""

import math

import numpy as np
from numba import cuda


@cuda.jit
def together(out, x):
    i = cuda.grid(1)
    out[0, i], out[1, i] = math.sin(x[i]), math.cos(x[i])


@cuda.jit
def apart(out, x, y):
    i = cuda.grid(1)
    out[0, i], out[1, i] = math.sin(x[i]), math.cos(y[i])


def main():
    random = np.random.default_rng(0)
    for dtype in (np.float32, np.float64):
        x = (random.uniform(-1, 1, 1 << 18) * 2.0 ** random.integers(-30, 70, 1 << 18)).astype(dtype)
        x[:4] = 0.0, -0.0, np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max
        one, two = np.zeros((2, 2, x.size), dtype)
        together[x.size // 256, 256](one, x)
        apart[x.size // 256, 256](two, x, x.copy())
        assert one.tobytes() == two.tobytes(), (dtype, np.count_nonzero(one != two))
        np.testing.assert_allclose(one, [np.sin(x), np.cos(x)], rtol=8 * np.finfo(dtype).eps)


if __name__ == "__main__":
    main()
