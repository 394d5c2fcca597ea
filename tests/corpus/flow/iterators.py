"""iter() and next()."""

# rules: flow.iterators

from kukri import cuda


@cuda.jit(device=True)
def skip_one(items):
    next(items)


# run: -k shared_position --grid 1 --block 1 'a=np.arange(10, 17)' 'out=np.zeros(6, np.int64)' --print out
# prints: out = [10, 12, 1314, 15, 16, -1]
@cuda.jit
def shared_position(a, out):
    items = iter(a)
    alias = iter(items)
    out[0] = next(items)
    skip_one(alias)
    out[1] = next(items)
    for item in items:
        out[2] = item * 100 + next(alias)
        break
    out[3] = next(items)
    out[4] = sum(items)
    out[5] = next(items, -1)


# run: -k each_kind --grid 1 --block 2 'out=np.zeros((2, 4), np.int64)' --print out
# prints: out = [[9, 6, 8, 1], [9, 6, 8, 2]]
@cuda.jit
def each_kind(out):
    row = out[cuda.threadIdx.x]
    numbers = iter(range(9, 0, -3))
    row[0] = next(numbers)
    cuda.syncthreads()
    row[1] = next(numbers)
    pairs = iter(enumerate((5, 7)))
    next(pairs)
    position, value = next(pairs)
    row[2] = position + value
    for _ in range(2):
        row[3] = next(iter(range(cuda.threadIdx.x + 1, 5)))


# run: -k exhausted --grid 1 --block 1 'a=np.zeros(0)'
# fails: StopIteration
@cuda.jit
def exhausted(a):
    print(next(iter(a)))
