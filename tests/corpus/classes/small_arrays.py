"""Rows of an argument take part in arithmetic, and the launch gives sizes."""

# rules: small.making, small.arithmetic, small.promotion, small.indexing, small.algebra, small.extents, small.windows
# run: -k kernel --grid 1 --block 2 'out=np.zeros((2, 3))' 'places=np.array([[1, 2, 0], [4, 6, 0]])' 'shorts=np.array([1, 3], np.uint8)' --print out
# prints: out = [[104.0, 98.5, 101.25], [40.0, 48.0, 44.0]]
# run: -k stated --grid 1 --block 1 'out=np.zeros((1, 3))' 'places=np.full((2, 3), 1.5)' --print out
# prints: out = [[2.25, 2.25, 2.25]]
# run: -k stated --grid 1 --block 1 'out=np.zeros((1, 4))' 'places=np.ones((2, 4))'
# fails: No matching definition
import numpy as np
from numba import cuda


@cuda.jit
def kernel(out, places, shorts):
    i = cuda.grid(1)
    gaps = cuda.shared.array((cuda.blockDim.x, places.shape[1]), np.float64)
    gaps[i] = places[i] - places[1 - i]
    cuda.syncthreads()
    turned = np.cross(gaps[1 - i], (0, 0, 1))
    turned[2 - i] += np.linalg.norm(gaps[i])
    out[i] = np.linalg.solve(np.diag((1, 2, 4)), turned) + (shorts[i : i + 1] * 100)


@cuda.jit("(f8[:, 3], f8[:, :3:1])")
def stated(out, places):
    out[0] = places[0] * places[1]
