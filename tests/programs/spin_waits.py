"""A block waits for another's flag, in each way that a loop can watch memory."""

import numpy as np
from numba import cuda


def on_atomic(flag):
    while cuda.atomic.add(flag, 0, 0) == 0:
        pass


def on_ldcv(flag):
    while cuda.ldcv(flag, 0) == 0:
        pass


def on_ldcg(flag):
    while True:
        if cuda.ldcg(flag, 0) != 0:
            break


def on_plain_load(flag):
    while flag[0] == 0:
        pass


def while_storing(flag):
    while flag[0] == 0:
        cuda.shared.array(1, np.int32)[0] = 1


def with_sleep(flag):
    pause = 100
    while flag[0] == 0:
        cuda.nanosleep(pause)
        pause = min(2 * pause, 100_000)


def make(wait):
    @cuda.jit
    def kernel(flag, data, out):
        if cuda.blockIdx.x == 1:
            for _ in range(20):
                cuda.nanosleep(500_000)
            data[0] = 42
            cuda.threadfence()
            cuda.atomic.exch(flag, 0, 1)
        else:
            wait(flag)
            cuda.threadfence()
            out[0] = data[0]

    return kernel


def main():
    for wait in (on_atomic, on_ldcv, on_ldcg, on_plain_load, while_storing, with_sleep):
        flag, data, out = (np.zeros(1, np.int32) for _ in range(3))
        make(cuda.jit(wait, device=True))[2, 1](flag, data, out)
        assert out[0] == 42, wait.__name__


if __name__ == "__main__":
    main()
