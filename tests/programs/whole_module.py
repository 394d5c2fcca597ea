"""jit_module makes device functions by default and kernels on request, here or in another module."""

import numpy as np
from numba import cuda
from shared import plain_formulas

cuda.jit_module(plain_formulas)


def rounded_speed(height):
    return round(plain_formulas.impact_speed(height))


cuda.jit_module()


def speeds(out, heights):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = rounded_speed(heights[i])


cuda.jit_module(device=False)


def main():
    out = np.zeros(3, np.int64)
    speeds[1, 32](out, np.array([5.0, 20.0, 45.0]))
    assert out.tolist() == [10, 20, 30]
    assert plain_formulas.fall_time.py_func(20.0) == 2.0
    assert speeds.py_func.__name__ == "speeds"


if __name__ == "__main__":
    main()
