"""An exception says where it happened, and frees whoever waits for its thread."""

# rules: exception.report, exception.release
# run: -k one_thread --grid 2,2 --block 4,8
# fails: ValueError: not this one, at tests/corpus/threads/exceptions.py:17 in block (1, 0, 0), thread (2, 5, 0)
# run: -k holds_lock --grid 4 --block 32 'lock=np.zeros(1, np.int32)'
# fails: KeyError: lost the key
# run: -k misses_grid --grid 4 --block 32
# fails: AssertionError
from numba import cuda


@cuda.jit
def one_thread():
    cuda.syncthreads()
    if cuda.grid(2) == (6, 5):
        raise ValueError("not this one")
    cuda.syncthreads()


@cuda.jit
def holds_lock(lock):
    while cuda.atomic.cas(lock, 0, 0, 1) != 0:
        pass
    raise KeyError("lost the key")


@cuda.jit
def misses_grid():
    assert cuda.blockIdx.x != 2
    cuda.cg.this_grid().sync()
