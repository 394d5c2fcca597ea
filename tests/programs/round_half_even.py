"""round sends ties to the even integer and keeps results wider than 32 bits."""

import numpy as np
from numba import cuda


@cuda.jit
def k(x, whole, cents):
    i = cuda.grid(1)
    whole[i] = round(x[i])
    cents[i] = round(x[i], 2)


def main():
    x = [0.5, 1.5, 2.5, -2.5, 0.49999999999999994, 0.125, -0.375, 6000000000.5]
    whole = np.zeros(8, np.int64)
    cents = np.zeros(8, np.float64)
    k[1, 8](np.array(x), whole, cents)
    assert whole.tolist() == [0, 2, 2, -2, 0, 0, 0, 6000000000], whole
    np.testing.assert_allclose(cents, [round(v, 2) for v in x], rtol=1e-14)


if __name__ == "__main__":
    main()
