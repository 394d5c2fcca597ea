"""Augmented assignment between views of one array gives what NumPy gives."""

import itertools

import numpy as np
from numba import cuda


@cuda.jit
def between_slices(a, first, step, other, other_step):
    a[first::step][:4] -= a[other::other_step][:4]


@cuda.jit
def in_matrix(m):
    m += m.T
    m[:, 1] *= m[2]
    m[1:] -= m[0]
    m[:2, :2] ^= m[1:3, 1:3]
    m[::-1] -= m


def check(kernel, array, *numbers):
    expected = array.copy()
    kernel.py_func(expected, *numbers)
    kernel[1, 1](array, *numbers)
    np.testing.assert_array_equal(array, expected, err_msg=str(numbers))


def main():
    slices = [(0, 1), (1, 1), (0, 2), (1, 3), (3, -1), (4, -1), (7, -2)]
    for target, source in itertools.product(slices, repeat=2):
        check(between_slices, np.arange(12) ** 2, *target, *source)
    check(in_matrix, np.arange(16).reshape(4, 4) ** 2)


if __name__ == "__main__":
    main()
