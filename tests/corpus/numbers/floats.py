"""Floats give the same bits on each target, and Python's answers where Python has one."""

# rules: numbers.mixed, numbers.conversion, numbers.ieee, numbers.fusion, numbers.float-remainder, numbers.extremes
# rules: numbers.round, numbers.power
# run: -k mixed --grid 1 --block 1 'out=np.zeros(4)' 'x=np.float32(0.1)' --print out
# prints: out = [0.30000000447034836, 0.30000001192092896, 0.30000000447034836, 0.010000000707805157]
# run: -k narrow --grid 1 --block 4 'out=np.zeros((4, 4), np.int64)' 'x=np.array([-1.9, 3e10, 300.5, np.nan])' --print out
# prints: out = [[-1, 0, -1, 0], [2147483647, 4294967295, 30000000000, 255], [300, 300, 300, 44], [0, 0, 0, 0]]
# run: -k edges --grid 1 --block 1 'out=np.zeros(5)' zero=0.0 'tiny=np.float32(2.0**-149)' --print out
# prints: out = [inf, -inf, nan, nan, 2.802596928649634e-45]
# run: -k fused --grid 1 --block 1 'out=np.zeros(3)' 'a=1 + 2.0**-30' 'b=1 + 2.0**-30' --print out
# prints: out = [1.8626451500983188e-09, 1.862645149230957e-09, 8.673617379884035e-19]
# run: -k remainder --grid 1 --block 7 'out=np.zeros((7, 2))' 'a=np.array([1e17, -7.5, 6.0, 1.0, -1e-30, -1.0, 1.0])' 'b=np.array([3.0, 2.0, -3.0, 0.1, 1.0, np.inf, 0.0])' --print out
# prints: out = [[3.3333333333333332e+16, 1.0], [-4.0, 0.5], [-2.0, -0.0], [9.0, 0.09999999999999995], [-1.0, 1.0], [-1.0, inf], [inf, nan]]
# run: -k extremes --grid 1 --block 3 'out=np.zeros((3, 2))' 'a=np.array([np.nan, 1.0, 0.0])' 'b=np.array([2.0, np.nan, -0.0])' --print out
# prints: out = [[2.0, 2.0], [1.0, 1.0], [-0.0, 0.0]]
# run: -k rounded --grid 1 --block 6 'out=np.zeros(6)' 'x=np.array([2.675, 0.125, -0.4, 1250.0, 1.2345e-30, 0.1])' 'digits=np.array([2, 2, 0, -2, 32, 30])' --print out
# prints: out = [2.67, 0.12, -0.0, 1200.0, 1.23e-30, 0.1]
# run: -k powers --grid 1 --block 1 'out=np.zeros(5)' ten=10.0 three=3.0 low=-1074 --print out
# prints: out = [1000.0, 59049.0, 5e-324, 3.1622776601683795, 0.01]
import math

from numba import cuda, float32, int16, int32, uint8, uint16, uint32


@cuda.jit
def mixed(out, x):
    out[:] = x * 3, x * int16(3), x * uint16(3), x**2


@cuda.jit
def narrow(out, x):
    i = cuda.grid(1)
    out[i] = int32(x[i]), uint32(x[i]), int(x[i]), uint8(x[i])


@cuda.jit
def edges(out, zero, tiny):
    out[:] = 1 / zero, 1 / -zero, zero / zero, math.sqrt(zero - 1), tiny * float32(2)


@cuda.jit(device=True)
def product(a, b):
    return a * b


@cuda.jit
def fused(out, a, b):
    out[:] = a * b - 1, product(a, b) - 1, a * b - b * a


@cuda.jit
def remainder(out, a, b):
    i = cuda.grid(1)
    out[i] = divmod(a[i], b[i])


@cuda.jit
def extremes(out, a, b):
    i = cuda.grid(1)
    out[i] = min(a[i], b[i]), max(a[i], b[i])


@cuda.jit
def rounded(out, x, digits):
    i = cuda.grid(1)
    out[i] = round(x[i], digits[i])


@cuda.jit
def powers(out, ten, three, low):
    out[:] = math.pow(ten, three), three**ten, 2.0**low, ten**0.5, ten**-2
