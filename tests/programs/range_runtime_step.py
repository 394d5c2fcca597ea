"""range with a run-time step counts down, stops early or runs zero times as in Python."""

import numpy as np
from numba import cuda


@cuda.jit
def k(spec, out):
    i = cuda.grid(1)
    count = 0
    last = -99
    for v in range(spec[i, 0], spec[i, 1], spec[i, 2]):
        count += 1
        last = v
        if count == 50:
            break
    out[i, 0] = count
    out[i, 1] = last


def check(spec, dtype):
    out = np.zeros((len(spec), 2), np.int64)
    k[1, len(spec)](np.array(spec, dtype), out)
    ref = [[len(range(*s)), ([-99] + list(range(*s)))[-1]] for s in spec]
    assert out.tolist() == ref, (out.tolist(), ref)


def main():
    check(
        [
            (9, -1, -1),
            (20, 3, -6),
            (-2, -11, -3),
            (3, 20, -1),
            (20, 3, 1),
            (5, 5, -2),
            (0, 10, 1000),
            (0, -10, -1000),
            (0, 33, 2),
        ],
        np.int64,
    )


if __name__ == "__main__":
    main()
