"""Padded records with a nested array use NumPy's offsets in global and shared memory."""

import numpy as np
from numba import cuda, from_dtype

ITEM = np.dtype(
    [("tag", np.int8), ("mass", np.float64), ("id", np.int16), ("pos", np.float32, (3,)), ("end", np.uint8)], align=True
)
ITEM_T = from_dtype(ITEM)


@cuda.jit
def k(src, dst):
    stage = cuda.shared.array(4, ITEM_T)
    t = cuda.threadIdx.x
    stage[t] = src[t]
    cuda.syncthreads()
    dst[t] = stage[3 - t]
    dst[t]["mass"] += dst[t]["tag"]
    dst[t]["pos"][2] = dst[t]["id"]


def main():
    src = np.zeros(4, ITEM)
    src["tag"] = [-1, 2, -3, 4]
    src["mass"] = [0.5, 1.5, 2.5, 3.5]
    src["id"] = [300, -301, 302, -303]
    src["pos"] = np.arange(12).reshape(4, 3)
    src["end"] = [250, 251, 252, 253]
    dst = np.zeros(4, ITEM)
    k[1, 4](src, dst)
    assert dst["mass"].tolist() == [7.5, -0.5, 3.5, -0.5], dst
    assert dst["pos"].tolist() == [[9, 10, -303], [6, 7, 302], [3, 4, -301], [0, 1, 300]], dst
    assert dst["end"].tolist() == [253, 252, 251, 250], dst


if __name__ == "__main__":
    main()
