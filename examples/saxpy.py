"""y = a * x + y, on the GPU where there is one and otherwise on the CPU."""

import numpy as np
from kukri import cuda


@cuda.jit
def saxpy(y, x, a):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]


def main():
    x = np.arange(1000, dtype=np.float32)
    y = cuda.to_device(np.ones_like(x))
    saxpy[4, 256](y, x, np.float32(2))
    np.testing.assert_array_equal(y.copy_to_host(), 2 * x + 1)
    print(f"saxpy on {cuda.get_current_device().name}: {y[:4].copy_to_host()} ...")


if __name__ == "__main__":
    main()
