"""What Python would show under a second name is refused, as are shapes that do not fit."""

# rules: sharing.sole, sharing.identity
# check: -s '(f8[::1],)'
from dataclasses import dataclass

import numpy as np
from numba import cuda


@dataclass
class Count:
    n: int

    def bump(self):
        self.n += 1
#       ^ error: 'self' cannot be changed in place [shared]


@cuda.jit
def kernel(out):
    v = np.zeros(3)
    w = v
    v += 1
#   ^ error: 'v' cannot be changed in place [shared]
#   note: change a .copy()
    m = np.eye(2)
    row = m[0]
    row[0] = 2
#   ^ error: 'row' cannot be changed in place [shared]
    whole = np.array((1, 2)) if out[0] > 0 else np.ones(2)
    whole[0] = 0.5
#   ^ error: 'whole' cannot be changed in place [shared]
    first = second = Count(0)
    first.bump()
    out[0] = first is second
#            ^ error: cannot tell whether two are one object [shared]
    out[1] = (w + m[1]).sum()
#             ^ error: shapes (3,) and (2,) [shape]
    out[2] = (out * 2).sum()
#             ^ error: the extent of axis 0 of float64[::1] must be known at compile time [not-constant]
    out[3] = np.zeros((16, 17)).sum()
#            ^ error: past the limit of 256 elements [needs-heap]
