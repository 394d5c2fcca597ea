"""NumPy's functions, on numbers and into arrays."""

# rules: numbers.ufuncs
# run: -k scalars --grid 1 --block 1 'out=np.zeros(10)' 'small=np.int8(100)' 'x=np.float32(2)' bad=np.nan --print out
# prints: out = [-56.0, 16.0, 1.4142135381698608, nan, 2.0, -1.0, 1.5, 100.0, 1.0, 0.12]
# run: -k arrays --grid 1 --block 1 'out=np.zeros((2, 3), np.int32)' 'column=np.array([[1], [5]])' 'row=np.array([0.5, 2.5, 7.5])' --print out
# prints: out = [[2, 4, 14], [10, 10, 14]]
# run: -k arrays --grid 1 --block 1 'out=np.zeros((2, 3), np.int32)' 'column=np.array([[1], [5]])' 'row=np.zeros(2)'
# fails: ValueError: an axis of 2 elements cannot be broadcast to 3
# run: -k others --grid 1 --block 1 'out=np.zeros(8)' 'x=np.float32(3)' --print out
# prints: out = [3486784401.0, 1.0, 0.0, 1.0, 0.636619772, 5.0, 3.0, 1200.0]
import numpy as np
from numba import cuda


@cuda.jit
def scalars(out, small, x, bad):
    out[:5] = np.add(small, small), np.square(small), np.sqrt(x), np.maximum(x, bad), np.fmax(x, bad)
    out[5:] = np.sign(-x), np.clip(x, 0, 1.5), np.where(x > 1, small, 0), np.signbit(-0.0 * x), np.round(x / 16, 2)


@cuda.jit
def arrays(out, column, row):
    np.left_shift(np.maximum(column, row, out), 1, out=out)


@cuda.jit
def others(out, x):
    out[:4] = np.float_power(x, 20), np.isclose(x, 3.00001), np.isclose(x, 3.00001, rtol=0), np.sinc(x - x)
    longer = np.maximum(np.negative(np.timedelta64(int(x), "s")), np.timedelta64(5, "s"))
    out[4:] = round(np.sinc(x / 6), 9), longer / np.timedelta64(1, "s"), round(np.cbrt(x * 9), 9), np.around(1250, -2)
