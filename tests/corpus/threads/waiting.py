"""Threads that wait for one another through memory. Each grid is small enough to be on any GPU at once."""

# rules: sync.fence, sync.spin
# run: -k locked --grid 6 --block 40 'lock=np.zeros(1, np.int32)' 'total=np.zeros(1, np.int64)' --print total
# prints: total = [28680]
# run: -k backwards --grid 1 --block 48 'turn=np.array([47], np.int32)' 'digest=np.zeros(1, np.int64)' --print digest
# prints: digest = [929409]
# run: -k last_block --grid 12 --block 32 'done=np.zeros(1, np.uint32)' 'sums=np.zeros(12, np.int64)' 'out=np.zeros(1, np.int64)' --print out
# prints: out = [73536]
# run: -k chain --grid 6 --block 32 'ready=np.zeros(6, np.int32)' 'sums=np.zeros(6, np.int64)' --print sums
# prints: sums = [15, 15, 14, 12, 9, 5]
# run: -k relayed --grid 4 --block 2 'arrived=np.zeros(1, np.int32)' 'out=np.zeros(4, np.int32)' --print out
# prints: out = [4, 4, 4, 4]
from numba import cuda, int32


@cuda.jit(device=True)
def acquire(lock):
    while cuda.atomic.compare_and_swap(lock, 0, 1) != 0:
        pass
    cuda.threadfence()


@cuda.jit
def locked(lock, total):
    acquire(lock)
    total[0] += cuda.grid(1)
    cuda.threadfence()
    cuda.atomic.exch(lock, 0, 0)


@cuda.jit
def backwards(turn, digest):
    """Each thread waits for the one after it, within a warp and across two."""
    t = cuda.threadIdx.x
    while cuda.ldcv(turn, 0) != t:
        cuda.nanosleep(20)
    cuda.threadfence_block()
    digest[0] = (digest[0] * 31 + t) % 1000003
    cuda.threadfence_block()
    cuda.atomic.sub(turn, 0, 1)


@cuda.jit
def last_block(done, sums, out):
    total = cuda.grid(1)
    for distance in (1, 2, 4, 8, 16):
        total += cuda.shfl_xor_sync(0xFFFFFFFF, total, distance)
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = total
        cuda.threadfence()
        if cuda.atomic.inc(done, 0, 100) == cuda.gridDim.x - 1:
            cuda.threadfence_system()
            out[0] = sum(sums)


@cuda.jit
def chain(ready, sums):
    """Each block waits for the next, with its other threads at a barrier."""
    b = cuda.blockIdx.x
    if cuda.threadIdx.x == 0 and b + 1 < len(sums):
        while cuda.atomic.add(ready, b + 1, 0) == 0:
            pass
        cuda.threadfence()
    cuda.syncthreads()
    if cuda.threadIdx.x == 31:
        sums[b] = b + (sums[b + 1] if b + 1 < len(sums) else 0)
        cuda.threadfence()
        cuda.atomic.exch(ready, b, 1)


@cuda.jit
def relayed(arrived, out):
    """The loop's test reads shared memory, so nothing marks it as waiting for other blocks."""
    seen = cuda.shared.array(1, int32)
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(arrived, 0, 1)
    count = 0
    while count < cuda.gridDim.x:
        if cuda.threadIdx.x == 0:
            seen[0] = cuda.atomic.add(arrived, 0, 0)
        cuda.syncthreads()
        count = seen[0]
        cuda.syncthreads()
    out[cuda.blockIdx.x] = count
