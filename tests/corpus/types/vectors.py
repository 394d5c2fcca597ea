"""CUDA's vector types. The values follow from the lanes' types alone."""

# rules: vectors.make, vectors.lanes
# run: -k lanes --grid 1 --block 1 'out=np.zeros(8)' x=2.75 --print out
# prints: out = [2.0, -1.0, 255.0, 2.0, 0.5, 2.75, 7.0, 1.0]
# run: -k swizzle --grid 1 --block 2 'a=np.arange(8, dtype="f4")' --print a
# prints: a = [7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0, 0.0]
from numba import cuda


@cuda.jit(device=True)
def widen(pair, x):
    return cuda.double4(0.5, cuda.float32x1(x), pair)


@cuda.jit
def lanes(out, x):
    whole = cuda.int32x2(x, -1)
    small = cuda.uchar3(whole.y, whole)
    wide = widen(cuda.short2(7, 1) if x > 0 else cuda.int16x2(0, 0), x)
    out[:] = whole.x, whole.y, small.x, small.y, wide.x, wide.y, wide.z, wide.w


@cuda.jit
def swizzle(a):
    t = cuda.threadIdx.x
    stage = cuda.shared.array(2, cuda.float4)
    quads = a.view(cuda.float4)
    stage[t] = quads[t]
    cuda.syncthreads()
    v = stage[1 - t]
    quads[t] = cuda.float4(v.w, v.z, v.y, v.x)
