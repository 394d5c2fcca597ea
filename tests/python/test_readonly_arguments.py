"""A read-only array suits a declared signature, unless the function can write it."""

import numpy as np
import pytest
from kukri import cuda, errors, guvectorize, types, vectorize


def frozen(array):
    array.flags.writeable = False
    return array


@cuda.jit("void(f8[:], f8[::1])")
def double(a, out):
    i = cuda.grid(1)
    out[i] = 2 * a[i]


def test_a_kernel_reads_one_under_the_same_signature(target):
    unaligned = np.frombuffer(b"\0" + np.arange(3.0).tobytes(), offset=1)
    for a in frozen(np.arange(3.0)), frozen(np.arange(6.0))[::-2], np.broadcast_to(4.0, 3), unaligned:
        out = np.zeros(3)
        double[1, 3](a, out)
        assert out.tolist() == (2 * a).tolist()
    assert len(double.signatures) == 1


def test_a_kernel_that_writes_one_is_refused_each_time(target):
    out = frozen(np.zeros(3))
    for _ in range(2):
        with pytest.raises(TypeError, match="'double' can write to its argument 'out', which is read-only"):
            double[1, 3](np.ones(3), out)
    assert not out.any()


def test_tuples_optionals_and_records(target):
    dtype, vector = np.dtype([("x", "f8")]), types.float64[:]

    @cuda.jit((types.Optional(vector), types.UniTuple(vector, 2), types.from_dtype(dtype)))
    def kernel(maybe, pair, record):
        if maybe is not None:
            pair[1][0] = maybe[0] + pair[0][0] + record.x

    one, out, record = frozen(np.ones(1)), np.zeros(1), frozen(np.array([(5.0,)], dtype))[0]
    kernel[1, 1](one, (one, out), record)
    assert out[0] == 7
    with pytest.raises(TypeError, match="its argument 'pair', which is read-only"):
        kernel[1, 1](None, (out, one), record)


def test_a_device_function_with_a_signature(target):
    table = np.arange(3.0)

    @cuda.jit("f8(f8[:])", device=True)
    def last(a):
        return a[-1]

    @cuda.jit("void(f8[:])", device=True)
    def clear(a):
        a[0] = 0

    @cuda.jit
    def kernel(a, out):
        out[0] = last(a) + last(table)

    out = np.zeros(1)
    kernel[1, 1](frozen(np.ones(2)), out)
    assert out[0] == 3
    with pytest.raises(errors.TypingError, match="cannot be written"):
        cuda.jit(lambda a: clear(a))[1, 1](frozen(np.ones(2)))


def test_ufuncs(target):
    @guvectorize(["void(f8[:], f8[:])"], "(n)->()", target="cuda")
    def total(row, out):
        out[0] = row.sum()

    @guvectorize(["void(f8[:], f8[:])"], "(n)->()", target="cuda")
    def spoil(row, out):
        row[0] = out[0] = 0

    a = frozen(np.arange(6.0).reshape(2, 3))
    add = vectorize(["f8(f8, f8)"], target="cuda")(lambda x, y: x + y)
    assert total(a).tolist() == add.reduce(a, 1).tolist() == a.sum(1).tolist()
    assert add(a, a).tolist() == (2 * a).tolist()
    with pytest.raises(errors.TypingError, match=r"(?s)cannot be written.*row\[0\]"):
        spoil(a)
    with pytest.raises(ValueError, match="output array is read-only"):
        add(a, a, out=a)
