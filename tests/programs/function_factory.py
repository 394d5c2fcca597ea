"""Tuples built by factories keep closures of the same name apart; functions are values and arguments."""

import numpy as np
from numba import cuda


def adders(offsets):
    made = []
    for offset in offsets:

        @cuda.jit("f8(f8)", device=True)
        def add(x):
            return x + offset  # noqa: B023

        made.append(add)
    return made


def kernel_over(functions):
    table = tuple(functions)

    @cuda.jit
    def apply(out, which):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = table[which[i]](out[i])

    return apply


ADDERS = adders((1, 20, 300))
forward = kernel_over(ADDERS)
backward = kernel_over(ADDERS[::-1])


@cuda.jit
def sum_over(out, functions, last):
    state = (last, 0.0)
    for k in range(len(functions)):
        state = (state[0], state[1] + functions[k](0.0))
    out[0] = state[0](state[1])


def main():
    which = np.array([0, 1, 2, 0])
    for kernel, want in ((forward, [1, 20, 300, 1]), (backward, [300, 20, 1, 300])):
        out = np.zeros(4)
        kernel[1, 4](out, which)
        assert out.tolist() == want
    out = np.zeros(1)
    sum_over[1, 1](out, tuple(ADDERS), ADDERS[0])
    assert out[0] == 322
    sum_over[1, 1](out, (), ADDERS[1])
    assert out[0] == 20


if __name__ == "__main__":
    main()
