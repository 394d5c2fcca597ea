"""A recursion with no end raises, and the process lives on."""

# rules: call.recursion-depth
# only: cpu
# run: -k count --grid 1 --block 2 'out=np.zeros(1, np.int64)' n=1000 --print out
# prints: out = [500500]
# run: -k count --grid 4 --block 2 'out=np.zeros(1, np.int64)' n=-1
# fails: RecursionError: 'triangle' has called itself
from numba import cuda


@cuda.jit(device=True)
def triangle(n):
    return 0 if n == 0 else n + triangle(n - 1)


@cuda.jit
def count(out, n):
    out[0] = triangle(n)
