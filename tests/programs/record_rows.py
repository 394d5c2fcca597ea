"""Records are read and written by field, and a row function compiles to PTX with its inferred return type."""

import numpy as np
from numba import cuda, float32, float64, from_dtype, int32

ORDER = np.dtype([("open", "?"), ("price", "f8"), ("count", "i2"), ("size", "f4", (2,))], align=True)


def worth(row):
    return row["price"] * row.count if row.open else 0.0


def margin(price, count):
    return price * count


worth_on_device = cuda.jit(device=True)(worth)


@cuda.jit
def settle(out, orders):
    i = cuda.grid(1)
    if i < orders.size:
        out[i] = worth_on_device(orders[i]) + orders[i].size[1]
        orders[i].open = False


def main():
    orders = np.array([(True, 2.5, 4, (0, 1)), (False, 9.0, 1, (0, 2))], ORDER)
    out = np.zeros(2)
    settle[1, 2](out, orders)
    assert out.tolist() == [11, 2] and not orders["open"].any()
    assert cuda.compile_ptx(worth, (from_dtype(ORDER),), device=True, cc=(9, 0))[1] == float64
    ptx, result = cuda.compile_ptx(margin, (float32, int32), device=True, abi="c", cc=(9, 0))
    assert result == float64 and ".func" in ptx and " margin(" in ptx


if __name__ == "__main__":
    main()
