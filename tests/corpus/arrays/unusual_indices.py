"""An array of no dimensions is an index, and so is a float for an atomic."""

# rules: arrays.index

from kukri import cuda


# run: -k pick --grid 1 --block 1 'a=np.arange(4)' 'i=np.array(-2)' --print a
# prints: a = [2, 1, 2, 3]
@cuda.jit
def pick(a, i):
    a[0] = a[i]


# run: -k histogram --grid 1 --block 5 'x=np.array([0.2, 1.9, 1.0, 2.5, -1.5])' 'counts=np.zeros((2, 3), np.int32)' --print counts
# prints: counts = [[1, 2, 2], [1, 2, 2]]
@cuda.jit
def histogram(x, counts):
    value = x[cuda.threadIdx.x]
    cuda.atomic.add(counts[0], value, 1)
    cuda.atomic.add(counts, (1, value), 1)
