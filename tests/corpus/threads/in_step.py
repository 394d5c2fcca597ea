"""Every lane reads the first element before any of them changes it."""

# rules: warp.in-step
from numba import cuda


# run: -k subtract_first --grid 1 --block 6 'a=np.arange(6) + 100' --print a
# prints: a = [0, 1, 2, 3, 4, 5]
@cuda.jit
def subtract_first(a):
    first = a[0]
    cuda.atomic.sub(a, cuda.threadIdx.x, first)
