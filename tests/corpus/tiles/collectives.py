"""Five threads sum, scan and sort; the lanes that have ended take no part in a warp's sum."""

# rules: collectives.values, collectives.order, collectives.sort, collectives.warp
# run: -k kernel --grid 1 --block 5 'out=np.zeros((6, 5), np.int64)' 'x=np.array([3, 1, 4, 1, 5])' --print out
# prints: out = [[14, 14, 14, 14, 14], [3, 4, 8, 9, 14], [3, 31, 314, 3141, 31415], [1, 3, 0, 2, 4], [4, 4, 4, 4, 4], [12, 0, 12, 0, 12]]
from kukri import block, cuda, warp


def append(a, b):
    return a[0] * b[1] + b[0], a[1] * b[1]


@cuda.jit
def kernel(out, x):
    t = cuda.threadIdx.x
    out[0, t] = block.sum(x[t])
    out[1, t] = block.cumsum(x[t])
    out[2, t] = block.scan(append, (x[t], 10))[0]
    out[3, t] = block.sort(x[t], t)[1]
    out[4, t] = block.broadcast(x[t], 2)
    if t % 2 == 1:
        return
    out[5, t] = warp.sum(x[t])
