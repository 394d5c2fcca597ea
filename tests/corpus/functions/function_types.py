"""A signature may declare a function type. Calls through it convert to its parameters and its result."""

# rules: functions.function-type
# run: -k apply --grid 1 --block 2 'out=np.zeros(2)' f=third --print out
# prints: out = [0.0, 0.3333333432674408]
# run: -k apply --grid 1 --block 2 'out=np.zeros(2)' 'f=lambda x: x + 4' --print out
# prints: out = [4.0, 5.0]
# run: -k apply --grid 1 --block 2 'out=np.zeros(2)' f=2.5
# fails: No matching definition
# fails: FunctionType(float32(int32))
# run: -k pick --grid 1 --block 2 'out=np.zeros(2)' 'pair=(third, negate)' --print out
# prints: out = [1.3333333730697632, -3.0]
# run: -k inside --grid 1 --block 2 'out=np.zeros(2)' --print out
# prints: out = [1.0, -3.0]
from numba import cuda, float32, float64, int32, types, void

Step = types.FunctionType(float32(int32))


@cuda.jit(device=True)
def third(x):
    return x / 3


@cuda.jit(device=True)
def negate(x):
    return -x


@cuda.jit(void(float64[:], Step))
def apply(out, f):
    i = cuda.grid(1)
    out[i] = f(i + 0.5)


@cuda.jit(void(float64[:], types.UniTuple(Step, 2)))
def pick(out, pair):
    i = cuda.grid(1)
    out[i] = pair[i](4 - i)


@cuda.jit("f8(FunctionType(f4(i4)), f8)", device=True)
def at(f, x):
    return f(x)


@cuda.jit
def inside(out):
    i = cuda.grid(1)
    out[i] = at((third, negate)[i], 3.9)
