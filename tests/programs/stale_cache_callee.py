"""A disk-cached kernel is rebuilt when the device function it calls has changed."""

import numpy as np
from numba import cuda


@cuda.jit(device=True)
def rule_old(x):
    return x + 1


@cuda.jit(device=True)
def rule_new(x):
    return x * 100


rule = rule_old


def body(x, out):
    i = cuda.grid(1)
    out[i] = rule(x[i])


def main():
    global rule
    x = np.array([1, 2, 3], np.int64)
    for callee, ref in ((rule_old, [2, 3, 4]), (rule_new, [100, 200, 300])):
        rule = callee
        k = cuda.jit(cache=True)(body)
        out = np.zeros(3, np.int64)
        k[1, 3](x, out)
        assert out.tolist() == ref, out


if __name__ == "__main__":
    main()
