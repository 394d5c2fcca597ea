"""Each signature becomes a launcher in kernels.h."""

from kukri import cuda, float64
from shapes import BLOCK, bell


@cuda.jit(["void(float32[::1], float32[::1], float32)", "void(float64[::1], float64[::1], float64)"])
def saxpy(y, x, a):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]


@cuda.jit("void(float64[::1], float64[::1])")
def sum_of_bells(total, x):
    assert cuda.blockDim.x == BLOCK, "the block has the wrong size"
    partial = cuda.shared.array(BLOCK, float64)
    i, thread = cuda.grid(1), cuda.threadIdx.x
    partial[thread] = bell(x[i]) if i < x.size else 0.0
    step = BLOCK // 2
    while step > 0:
        cuda.syncthreads()
        if thread < step:
            partial[thread] += partial[thread + step]
        step //= 2
    if thread == 0:
        cuda.atomic.add(total, 0, partial[0])
