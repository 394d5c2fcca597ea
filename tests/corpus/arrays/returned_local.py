"""Returned local arrays that are never in use at two runs of one call."""

# rules: arrays.returned
# run: -k kernel --grid 1 --block 1 'out=np.zeros(5)' --print out
# prints: out = [1.0, 2.0, 3.0, 12.0, 3.0]
from numba import cuda, float64


@cuda.jit(device=True)
def boxed(x):
    box = cuda.local.array(1, float64)
    box[0] = x
    return box


@cuda.jit(device=True)
def both(x):
    return boxed(x), boxed(x + 1)


@cuda.jit
def kernel(out):
    first, second = both(1.0)
    third, _ = both(3.0)
    last = boxed(0.0)
    for i in range(4):
        out[3] += last[0]
        last = boxed(float64(i))
        out[3] += boxed(1.5)[0] + first[0] - 0.25
    out[0], out[1], out[2], out[4] = first[0], second[0], third[0], last[0]
