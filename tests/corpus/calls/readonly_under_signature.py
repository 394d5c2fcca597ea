# rules: functions.signatures
# run: -k double --grid 1 --block 2 'a=np.broadcast_to(4.0, 2)' 'out=np.zeros(2)' --print out
# prints: out = [8.0, 8.0]
# run: -k double --grid 1 --block 2 'a=np.zeros(2)' 'out=np.broadcast_to(4.0, 2)'
# fails: 'double' can write to its argument 'out', which is read-only
from kukri import cuda


@cuda.jit("void(f8[:], f8[:])")
def double(a, out):
    i = cuda.grid(1)
    out[i] = 2 * a[i]
