"""Each declared signature is a specialization, and other array types are refused."""

# rules: functions.signatures
# run: -k triple_less_one --grid 1 --block 2 'out=np.zeros(2, np.int32)' 'x=np.array([1, 2], np.int32)' --print out
# prints: out = [2, 5]
# run: -k triple_less_one --grid 1 --block 2 'out=np.zeros(2, "f4")' 'x=np.array([0.5, 2], "f4")' --print out
# prints: out = [0.5, 5.0]
# run: -k triple_less_one --grid 1 --block 2 'out=np.zeros(2, np.int64)' 'x=np.ones(2, np.int64)'
# fails: No matching definition for argument type(s) int64[::1], int64[::1]
# fails: triple_less_one(float32[::1], float32[::1])
# run: -k triple_less_one --grid 1 --block 2 'out=np.zeros(2)' 'x=np.ones(2)'
# fails: No matching definition for argument type(s) float64[::1], float64[::1]
from numba import cuda


@cuda.jit(["i4(i4)", "f4(f4)"], device=True)
def triple(x):
    return 3 * x


@cuda.jit(["void(int32[::1], int32[::1])", "void(float32[::1], float32[::1])"])
def triple_less_one(out, x):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = triple(x[i]) - 1
