"""Augmented assignment to an array changes its elements."""

# rules: arrays.update

from kukri import cuda


# run: -k rows --grid 1 --block 1 'm=np.arange(6).reshape(2, 3)' 'v=np.array([10, 20, 30])' --print m --print v
# prints: m = [[23, 45, 67], [29, 51, 73]]
# prints: v = [5, 10, 15]
@cuda.jit
def rows(m, v):
    m += v
    m[:] *= 2
    m[0] += 3
    m[1:, :] += 3
    alias = v
    alias //= 2


# run: -k with_own_row --grid 1 --block 1 'm=np.ones((2, 3))'
# fails: must lie outside the target
@cuda.jit
def with_own_row(m):
    m -= m[0]


# run: -k misfit --grid 1 --block 1 'a=np.ones(3)' 'b=np.ones(2)'
# fails: cannot assign 2 values to an axis of 3
@cuda.jit
def misfit(a, b):
    a += b
