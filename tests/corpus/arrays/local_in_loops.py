"""A loop may make a local array in each pass, if the one before is out of use by then."""

# rules: arrays.local
# run: -k last --grid 1 --block 1 n=4
# prints: 3 9
# run: -k found --grid 1 --block 1 n=4
# prints: 2
# run: -k read_first --grid 1 --block 1 n=4
# prints: 16
# run: -k scratch --grid 1 --block 1 n=4
# prints: 14
# run: -k swapped --grid 1 --block 1 n=10
# prints: 55 89
from numba import cuda, int64


@cuda.jit
def last(n):
    for i in range(n):
        pair = cuda.local.array(2, int64)
        pair[:] = i, i * i
    print(pair[0], pair[1])


@cuda.jit
def found(n):
    result = cuda.local.array(1, int64)
    result[0] = -1
    for i in range(n):
        box = cuda.local.array(1, int64)
        box[0] = i
        if i * i == n:
            result = box
            break
    print(result[0])


@cuda.jit
def read_first(n):
    box = cuda.local.array(1, int64)
    box[0] = 1
    for _ in range(n):
        doubled = 2 * box[0]
        box = cuda.local.array(1, int64)
        box[0] = doubled
    print(box[0])


def add_square(state, work, x):
    work[0] = x * x
    state[0] += work[0]
    return state


@cuda.jit
def scratch(n):
    state = cuda.local.array(1, int64)
    state[0] = 0
    for i in range(n):
        state = add_square(state, cuda.local.array(1, int64), i)
    print(state[0])


@cuda.jit
def swapped(n):
    old, new = cuda.local.array(2, int64), cuda.local.array(2, int64)
    old[:] = 0, 1
    for _ in range(n):
        new[:] = old[1], old[0] + old[1]
        old, new = new, old
    print(old[0], old[1])
