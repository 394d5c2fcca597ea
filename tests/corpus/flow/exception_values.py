"""An exception shows the numbers that it is given as Python does, and only the type of anything else."""

# rules: flow.raise
from numba import cuda


# run: -k alone --grid 1 --block 1 x=2.0
# fails: ValueError: 2.0, at
# run: -k alone --grid 1 --block 1 x=1e-7
# fails: ValueError: 1e-07, at
# run: -k alone --grid 1 --block 1 'x=np.float32(0.1)'
# fails: ValueError: 0.1, at
# run: -k alone --grid 1 --block 1 'x=np.uint64(2**64 - 1)'
# fails: ValueError: 18446744073709551615, at
# run: -k alone --grid 1 --block 1 'x=(True, (-3,))'
# fails: ValueError: (True, (-3,)), at
# run: -k alone --grid 1 --block 1 'x=np.zeros(2)'
# fails: ValueError: <float64[::1]>, at
@cuda.jit
def alone(x):
    raise ValueError(x)


# run: -k before --grid 1 --block 1 'x=np.uint64(0)'
# fails: ValueError: -1, at
# run: -k before --grid 1 --block 1 'x=np.uint64(2**64 - 1)'
# fails: ValueError: 18446744073709551614, at
@cuda.jit
def before(x):
    raise ValueError(x - 1)


# run: -k several --grid 1 --block 1 now=1.0 before=2.5
# fails: ValueError: ('time went backwards', 1.0, 2.5), at
@cuda.jit
def several(now, before):
    if now < before:
        raise ValueError("time went backwards", now, before)
