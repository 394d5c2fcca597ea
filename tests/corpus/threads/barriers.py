"""Barriers in loops, in callees, in blocks of three dimensions, and after some threads have ended."""

# rules: threads.indices, threads.barrier, threads.counting
# run: -k places --grid 2,3,2 --block 5,3,4 'passed=np.zeros(1, np.int32)' 'seen=np.zeros((8, 9, 10), np.int32)' --print passed
# prints: passed = [720]
# run: -k scan --grid 3 --block 100 'out=np.zeros(3, np.int64)' --print out
# prints: out = [4950, 14950, 24950]
# run: -k survivors --grid 2 --block 96 'out=np.zeros((2, 5), np.int32)' --print out
# prints: out = [[64, 22, 1, 0, 1], [64, 22, 1, 0, 1]]
# run: -k settle --grid 1 --block 40 'out=np.zeros(2, np.int64)' --print out
# prints: out = [111, 709]
# run: -k private --grid 2 --block 33 'passed=np.zeros(1, np.int32)' --print passed
# prints: passed = [66]
from numba import cuda, float32, int8, int64


@cuda.jit
def places(passed, seen):
    order = cuda.shared.array(60, int64)
    x, y, z = cuda.grid(3)
    number = cuda.threadIdx.x + 5 * (cuda.threadIdx.y + 3 * cuda.threadIdx.z)
    assert cuda.gridsize(3) == (10, 9, 8)
    assert cuda.laneid == number % cuda.warpsize
    assert cuda.atomic.add(seen, (z, y, x), 1) == 0
    order[number] = x + 100 * y
    cuda.syncthreads()
    assert order[59] == cuda.blockIdx.x * 5 + 4 + 100 * (cuda.blockIdx.y * 3 + 2)
    cuda.atomic.add(passed, 0, 1)


@cuda.jit(device=True)
def prefix_sum(cells, t):
    step = 1
    while step < len(cells):
        below = cells[t - step] if t >= step else 0
        cuda.syncthreads()
        cells[t] += below
        cuda.syncthreads()
        step *= 2


@cuda.jit
def scan(out):
    cells = cuda.shared.array(100, int64)
    t = cuda.threadIdx.x
    cells[t] = cuda.grid(1)
    cuda.syncthreads()
    prefix_sum(cells, t)
    if t == 0:
        out[cuda.blockIdx.x] = cells[-1]


@cuda.jit
def survivors(out):
    t = cuda.threadIdx.x
    if t >= 64:
        return
    counts = cuda.syncthreads_count(1), cuda.syncthreads_count(t % 3 == 0)
    truths = cuda.syncthreads_and(t < 64), cuda.syncthreads_and(t), cuda.syncthreads_or(t == 63)
    if t == 5:
        out[cuda.blockIdx.x] = counts + truths


@cuda.jit
def settle(out):
    """Collatz's steps from 1 to 40, until no thread has any left."""
    n = cuda.threadIdx.x + 1
    rounds = 0
    steps = 0
    while busy := cuda.syncthreads_count(n != 1):
        if n != 1:
            n = 3 * n + 1 if n % 2 else n // 2
        rounds += 1
        steps += busy
    if cuda.threadIdx.x == 39:
        out[:] = rounds, steps


@cuda.jit
def private(passed):
    """Local arrays, and values of each size, stay a thread's own across barriers."""
    t = cuda.threadIdx.x
    scratch = cuda.local.array(3, int8)
    odd, z, a, b = t % 2 == 1, complex(float32(t), float32(1)), t + 1, t + 2
    for i in range(3):
        scratch[i] = t + i
        cuda.syncthreads()
        a, b = b, a
        z += 1
    cuda.syncthreads()
    assert scratch[0] + scratch[1] + scratch[2] == 3 * t + 3
    assert (odd, z, a, b) == (t % 2 == 1, complex(t + 3, 1), t + 2, t + 1)
    cuda.atomic.add(passed, 0, 1)
