"""The CPU target cannot suspend a thread inside a recursion."""

# only: cpu
# run: -k descend --grid 1 --block 2 n=3
# fails: target.py:11:5: error: the CPU target cannot synchronise threads inside the recursion of 'level' [target]
from numba import cuda


@cuda.jit(device=True)
def level(n):
    cuda.syncthreads()
    if n > 0:
        level(n - 1)


@cuda.jit
def descend(n):
    level(n)
