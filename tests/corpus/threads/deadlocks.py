"""What would hang a GPU is an error on the CPU."""

# rules: threads.deadlock
# only: cpu
# run: -k crossed --grid 1 --block 32
# fails: RuntimeError: deadlock in block (0, 0, 0) of 'crossed'
# fails: 8 threads wait for lanes of the warp at tests/corpus/threads/deadlocks.py:23
# fails: 24 threads wait for the block at tests/corpus/threads/deadlocks.py:24
# run: -k unequal_masks --grid 1 --block 32
# fails: 32 threads wait for lanes of the warp
# run: -k leaves_early --grid 4 --block 8 first=0 last=24
# fails: 1 of its 4 blocks ended, and the rest wait for the whole grid
# run: -k leaves_early --grid 4 --block 8 first=1 last=32
# fails: 7 threads wait for the grid
# run: -k recursive --grid 1 --block 2 depth=2
# fails: the CPU target cannot synchronise threads inside the recursion of 'descend'
from numba import cuda


@cuda.jit
def crossed():
    if cuda.laneid < 8:
        cuda.syncwarp()
    cuda.syncthreads()


@cuda.jit
def unequal_masks():
    cuda.syncwarp(0x1FFFF if cuda.laneid < 16 else 0xFFFF8000)


@cuda.jit
def leaves_early(first, last):
    if first <= cuda.grid(1) < last:
        cuda.cg.this_grid().sync()


@cuda.jit(device=True)
def descend(depth):
    if depth == 0:
        return 0
    cuda.syncthreads()
    return descend(depth - 1)


@cuda.jit
def recursive(depth):
    descend(depth)
