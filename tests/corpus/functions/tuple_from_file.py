"""A tuple of device functions is indexed at run time, and looped over."""

# rules: functions.tuple-index, functions.tuple-loop
# run: -k pick --grid 1 --block 32 'out=np.zeros(5)' 'x=np.array([2.0, 3, 4, 5, 6])' 'which=np.array([0, 1, 2, -1, -3])' --print out
# prints: out = [1.0, 9.0, -4.0, -5.0, 3.0]
# run: -k chain --grid 1 --block 32 'out=np.zeros(5)' 'x=np.array([2.0, 3, 4, 5, 6])' --print out
# prints: out = [-1.0, -2.25, -4.0, -6.25, -9.0]
# run: -k pick --grid 1 --block 32 'out=np.zeros(5)' 'x=np.array([2.0, 3, 4, 5, 6])' 'which=np.array([0, 1, 3, 0, 0])' --print out
# fails: IndexError: tuple index 3 is out of range
# fails: block (0, 0, 0), thread (2, 0, 0)
# run: -k pick --grid 1 --block 32 'out=np.zeros(5)' 'x=np.array([2.0, 3, 4, 5, 6])' 'which=np.array([0, -4, 0, 0, 0])'
# fails: IndexError
from numba import cuda


@cuda.jit("f8(f8)", device=True, inline=True)
def halve(x):
    return x / 2


@cuda.jit("f8(f8)", device=True, inline=True)
def square(x):
    return x * x


@cuda.jit(device=True)
def negate(x):
    return -x


STEPS = (halve, square, negate)


@cuda.jit
def pick(out, x, which):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = STEPS[which[i]](x[i])


@cuda.jit
def chain(out, x):
    i = cuda.grid(1)
    if i < out.size:
        value = x[i]
        for step in STEPS:
            value = step(value)
        out[i] = value
