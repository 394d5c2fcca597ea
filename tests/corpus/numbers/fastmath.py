"""fastmath stays close for float32, and changes nothing for float64 or for NaN tests."""

# rules: numbers.fastmath
# run: -k rough --grid 1 --block 1 'out=np.zeros(11)' 'x=np.float32(0.75)' wide=3.0 'bad=np.float32(np.nan)' --print out
# prints: out = [0.6816, 0.7317, 0.9316, 0.51, 2.117, -0.2877, 0.866, 1.3333, 0.8059, 0.3333333333333333, 1.0]
import math

from numba import cuda, float32


@cuda.jit(fastmath=True)
def rough(out, x, wide, bad):
    out[:5] = math.sin(x), math.cos(x), math.tan(x), round(math.tanh(x * x), 2), math.exp(x)
    out[5:9] = math.log(x), math.sqrt(x), float32(1) / x, x**x
    for i in range(9):
        out[i] = round(out[i], 4)
    out[9:] = 1 / wide, math.isnan(bad)
