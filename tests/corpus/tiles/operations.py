"""Tiles are padded and clipped, follow NumPy, and mix with the threads' own code."""

# rules: tiles.values, tiles.block, tiles.access, tiles.arithmetic, tiles.map, tiles.reductions, tiles.products
# rules: tiles.threads, together.memory, together.exceptions
# run: -k product --grid 1 --block 32 'out=np.zeros((2, 2), np.float32)' 'a=np.arange(6).reshape(2, 3).astype(np.float16)' which=1 --print out
# prints: out = [[25.0, 196.0], [196.0, 2500.0]]
# run: -k rows --grid 1 --block 32 'a=np.arange(6).reshape(2, 3)' --print a
# prints: a = [[6, 6, 9], [4, 8, 14]]
# run: -k mixed --grid 1 --block 32 'a=np.zeros(3, np.int64)' 'places=np.arange(32)' --print a
# prints: a = [31, 61, 90]
# run: -k mixed --grid 1 --block 32 'a=np.zeros(3, np.int64)' 'places=np.arange(31)'
# fails: IndexError
# run: -k mixed --grid 1 --block 16 'a=np.zeros(3, np.int64)' 'places=np.arange(32)'
# fails: this kernel's tiles need blocks of 32 threads
import numpy as np
from kukri import cuda, tile

FUNCTIONS = (abs, lambda x: x * x)


@cuda.jit(launch_bounds=32)
def product(out, a, which):
    part = tile.load(a, (0, 0), (16, 16))
    tile.store(out, (0, 0), tile.map(FUNCTIONS[which], part @ part.T))


@cuda.jit(launch_bounds=32)
def rows(a):
    shifted = tile.load(a, shape=(2, 4), offset=(0, -1), padding=1)
    tile.store(
        a, (0, 0), shifted.sum(axis=0)[None] + np.where(tile.arange(2)[:, None] > 0, shifted.cumsum(1) + 1, shifted + 3)
    )


@cuda.jit(launch_bounds=32)
def mixed(a, places):
    own = tile.from_threads(31 - places[cuda.threadIdx.x])
    tile.store(places, 0, own.cumsum())
    if cuda.threadIdx.x < 3:
        a[cuda.threadIdx.x] = places[cuda.threadIdx.x]
