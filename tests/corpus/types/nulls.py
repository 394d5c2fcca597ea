"""NA and nullable values, in an ordinary kernel."""

# rules: rows.merge, rows.propagate, rows.identity, rows.truth, rows.required
# run: -k nulls --grid 1 --block 1 'out=np.zeros(10)' n=4 --print out
# prints: out = [9.5, 2.0, 1.0, 4.0, 2.0, 0.0, 0.0, 0.0, 4.0, 12.0]
# run: -k nulls --grid 1 --block 1 'out=np.zeros(10)' n=-4 --print out
# prints: out = [-1.0, -1.0, -1.0, -1.0, -2.0, 1.0, 0.0, 1.0, 7.0, -1.0]
# run: -k required --grid 1 --block 1 'out=np.zeros(1)' n=4 --print out
# prints: out = [4.0]
# run: -k required --grid 1 --block 1 'out=np.zeros(1)' n=-4
# fails: TypeError: expected int64, got NA
import math
import operator

from kukri import NA, cuda


def positive(n):
    return n if n > 0 else NA


def shown(x):
    return -1 if x is NA else x


@cuda.jit
def nulls(out, n):
    x = positive(n)
    out[0] = shown(2 * x + 1.5)
    out[1] = shown(math.sqrt(x))
    out[2] = shown(0 < x < 9)
    out[3] = shown(max(-x, x))
    out[4] = shown(x in (3, 4)) + shown(operator.lt(x, 9))
    out[5] = x is NA
    out[6] = x is None
    out[7] = not x
    out[8] = x or 7
    total = 0
    for _ in range(3):
        total += x
    out[9] = shown(total)


@cuda.jit
def required(out, n):
    out[0] = positive(n)
