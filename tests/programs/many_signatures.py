"""A list of signatures gives one specialization each; other argument types are refused, never reinterpreted."""

import numpy as np
from numba import cuda, guvectorize, vectorize


@cuda.jit(["i4(i4)", "f4(f4)"], device=True)
def triple(x):
    return 3 * x


@cuda.jit(["void(int32[::1], int32[::1])", "void(float32[::1], float32[::1])"])
def triple_less_one(out, x):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = triple(x[i]) - 1


@cuda.jit("void(float32[:])")
def clear(out):
    out[cuda.grid(1)] = 0


@vectorize(["f4(f4, f4)", "f8(f8, f8)"], target="cuda")
def gap(a, b):
    return abs(a - b)


@guvectorize(["void(f4[:], f4[:])", "void(i8[:], i8[:])"], "(n)->()", target="cuda")
def row_total(row, out):
    out[0] = 0
    for value in row:
        out[0] += value


def refusal(action):
    try:
        action()
    except TypeError as error:
        return str(error)
    raise AssertionError("accepted")


def main():
    for dtype, values, want in ((np.int32, [1, 2], [2, 5]), (np.float32, [0.5, 2], [0.5, 5])):
        out = np.zeros(2, dtype)
        triple_less_one[1, 2](out, np.array(values, dtype))
        assert out.tolist() == want
    assert len(triple_less_one.signatures) == 2
    for dtype in (np.int64, np.float64):
        message = refusal(lambda: triple_less_one[1, 2](np.zeros(2, dtype), np.ones(2, dtype)))  # noqa: B023
        assert "No matching definition" in message and np.dtype(dtype).name in message
    refusal(lambda: clear[1, 2](np.ones(2, np.float64)))
    assert "void" in refusal(lambda: cuda.jit(["f4(f4, f4)", "f8(f8, f8)"])(lambda a, b: a + b))
    assert gap(np.arange(3, dtype=np.float32), np.float32(1)).dtype == np.float32
    assert gap(np.arange(3.0)[:, None], np.arange(2.0)).tolist() == [[0, 1], [1, 0], [2, 1]]
    assert row_total(np.arange(6).reshape(2, 3)).tolist() == [3, 12]


if __name__ == "__main__":
    main()
