"""Every atomic operation, contended by 8 blocks of 32 threads, for each type that has it."""

# rules: atomic.update, atomic.nan
# run: -k arithmetic --grid 8 --block 32 'a=np.full(7, 100, np.int32)' --print a
# prints: a = [32740, -156, 255, 0, 255, 0, 32740]
# run: -k arithmetic --grid 8 --block 32 'a=np.full(7, 100, np.uint64)' --print a
# prints: a = [32740, 18446744073709551460, 255, 0, 255, 0, 32740]
# run: -k arithmetic --grid 8 --block 32 'a=np.full(7, 100, np.float32)' --print a
# prints: a = [32740.0, -156.0, 255.0, 0.0, 255.0, 0.0, 32740.0]
# run: -k arithmetic --grid 8 --block 32 'a=np.full(7, 100, np.float64)' --print a
# prints: a = [32740.0, -156.0, 255.0, 0.0, 255.0, 0.0, 32740.0]
# run: -k signs --grid 1 --block 1 'a=np.ones(2, np.int64)' --print a
# prints: a = [1, -1]
# run: -k signs --grid 1 --block 1 'a=np.ones(2, np.uint32)' --print a
# prints: a = [4294967295, 1]
# run: -k bitwise --grid 8 --block 32 'a=np.array([1023, 0, 1, 0, 0, 0], np.uint32)' --print a
# prints: a = [768, 255, 257, 6, 4, 768]
# run: -k bitwise --grid 8 --block 32 'a=np.array([1023, 0, 1, 0, 0, 0], np.uint64)' --print a
# prints: a = [768, 255, 257, 6, 4, 768]
# run: -k exchange --grid 8 --block 32 'a=np.zeros(2, np.float32)' 'b=np.zeros(2, np.int64)' --print b
# prints: b = [1, 1]
# run: -k halves --grid 8 --block 32 'a=np.zeros(3, np.float16)' --print a
# prints: a = [0.0, 128.0, -256.0]
# run: -k nans --grid 1 --block 2 'a=np.array([[np.nan] * 4, [1.0] * 4])' 'offered=np.array([2.0, np.nan])' --print a
# prints: a = [[nan, nan, 2.0, 2.0], [1.0, 1.0, 1.0, 1.0]]
from numba import cuda


@cuda.jit
def arithmetic(a):
    i = cuda.grid(1)
    cuda.atomic.add(a, 0, i)
    cuda.atomic.sub(a, 1, 1)
    cuda.atomic.max(a, 2, i)
    cuda.atomic.min(a, 3, i)
    cuda.atomic.nanmax(a, 4, i)
    cuda.atomic.nanmin(a, -2, i)
    block = cuda.shared.array((1, 1), a.dtype)
    if cuda.threadIdx.x == 0:
        block[0, 0] = 0
    cuda.syncthreads()
    cuda.atomic.add(block, (0, 0), i)
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(a, 6, block[0, 0])


@cuda.jit
def signs(a):
    cuda.atomic.max(a, 0, -1)
    cuda.atomic.min(a, 1, -1)


@cuda.jit
def bitwise(a):
    i = cuda.grid(1)
    cuda.atomic.and_(a, 0, ~i)
    cuda.atomic.or_(a, 1, i)
    cuda.atomic.xor(a, 2, i + 1)
    cuda.atomic.inc(a, 3, 9)
    cuda.atomic.dec(a, 4, 9)
    expected = a.dtype.type(0)
    while (found := cuda.atomic.cas(a, 5, expected, expected + 3)) != expected:
        expected = found


@cuda.jit
def exchange(a, b):
    """Just one thread finds each cell as it was at first."""
    if cuda.atomic.exch(a, 0, 0.5) == 0:
        cuda.atomic.add(b, 1, 1)
    if cuda.atomic.compare_and_swap(b, 0, 1) == 0:
        assert cuda.atomic.add(a, 1, 1) == 0


@cuda.jit
def halves(a):
    cuda.atomic.add(a, 1, 0.25)
    cuda.fp16.atomicAdd(a[1:], 0.25)
    cuda.atomic.sub(a, 2, 1)


@cuda.jit
def nans(a, offered):
    i = cuda.grid(1)
    cuda.atomic.max(a, (i, 0), offered[i])
    cuda.atomic.min(a, (i, 1), offered[i])
    cuda.atomic.nanmax(a, (i, 2), offered[i])
    cuda.atomic.nanmin(a, (i, 3), offered[i])
