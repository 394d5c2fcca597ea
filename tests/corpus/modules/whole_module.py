"""jit_module makes device functions by default and kernels on request, here or in another module."""

# rules: modules.jit-module
# run: -k speeds --grid 1 --block 32 'out=np.zeros(3, np.int64)' 'heights=np.array([5.0, 20.0, 45.0])' --print out
# prints: out = [10, 20, 30]
# run: -k rounded_speed --grid 1 --block 1 height=5.0
# fails: 'rounded_speed' is a device function
# run: -k fall_time --grid 1 --block 1 height=5.0
# fails: 'fall_time' is a device function
from numba import cuda

import _plain_formulas

cuda.jit_module(_plain_formulas)

from _plain_formulas import fall_time


def rounded_speed(height):
    return round(_plain_formulas.impact_speed(height))


cuda.jit_module()


def speeds(out, heights):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = rounded_speed(heights[i])


def report(out):
    with open("speeds.txt", "w") as file:
        file.write(str({height for height in out}))


cuda.jit_module(device=False, lineinfo=True)
