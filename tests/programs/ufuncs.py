"""vectorize, guvectorize and the reductions give NumPy's results on every target."""

import functools
import pickle

import numpy as np
from kukri import cuda, float32, float64, guvectorize, vectorize
from numpy.testing import assert_array_equal

rng = np.random.default_rng(5)


def same(got, want):
    assert_array_equal(got.copy_to_host() if hasattr(got, "copy_to_host") else got, want, strict=True)


def refused(kind, text, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__} for {text!r}")


def numbers(shape, dtype=np.float32):
    """Small whole numbers, so that no order of operations rounds."""
    return rng.integers(-50, 50, shape).astype(dtype)


def less_twice(a, b):
    return a - b - b


def elementwise(target):
    f = vectorize(["i2(i2, i2)", float32(float32, float32), float64(float64, float64)], target=target)(less_twice)
    a, b = numbers(1027), numbers(1027)
    for part in (slice(None), slice(3), slice(0), slice(1, None), slice(None, None, -3)):
        same(f(a[part], b[part]), less_twice(a[part], b[part]))
    cube, row = numbers((3, 4, 5)), numbers((4, 1))
    same(f(cube, row), less_twice(cube, row))
    assert f(cube.T, cube.T).flags.f_contiguous
    same(f(cube.T, cube.T), -cube.T)
    assert type(f(3.0, 1)) is np.float64 and f(3.0, 1) == 1

    # The first loop that every input casts to safely, with Python's numbers adapting.
    small = np.array([1, 2], np.int8)
    for x, y, dtype in ((small, 3, "i2"), (small, 3.0, "f8"), (a, 3.0, "f4"), (a, np.float64(3), "f8"), ([1], a, "f8")):
        same(f(x, y), less_twice(np.asarray(x, dtype), np.asarray(y, dtype)))
    refused(TypeError, "no loop that complex64", f, a.astype("c8"), b)
    refused(ValueError, "out of range for int16", f, small, 10**6)
    refused(ValueError, "could not be broadcast", f, a, b[:5])
    refused(TypeError, "takes 2 inputs", f, a)

    out = np.zeros((2, 1027))
    assert f(a, b, out=out) is out
    same(out, np.stack([less_twice(a, b)] * 2, dtype="f8"))
    refused(TypeError, "cannot cast the result from float32", f, a, b, out=np.zeros(1027, int))
    refused(ValueError, "the output has the shape (1,)", f, a, b, out=np.zeros(1))
    refused(ValueError, "read-only", f, a, b, out=np.broadcast_to(a, a.shape))
    refused(TypeError, "an output must be", f, 1.0, 2.0, out=[0.0])
    want = np.concatenate([a[:1], less_twice(a[:-1], b[1:])])
    f(a[:-1], b[1:], a[1:])
    same(a, want)
    same(f(b, 1, out=b.copy()), f(b, 1, out=b))


def without_signatures():
    @vectorize(target="cuda")
    def exceeds(a, b):
        return abs(a) > b

    for dtype in ("u1", "c8"):
        x = numbers(77).astype(int).astype(dtype)
        same(exceeds(x, 20), abs(x) > 20)
    same(pickle.loads(pickle.dumps(exceeds))(np.arange(3.0), 1), np.arange(3) > 1)
    days = np.array(["2024-02-28", "2025-02-28"], "M8[D]")
    same(vectorize(lambda day, wait: day + wait)(days, np.timedelta64(2, "D")), days + 2)


def generalized(target):
    @guvectorize(["void(f4[:], f4, f4[:], i8[:])"], "(n),()->(n),()", target=target)
    def running(x, start, totals, peak):
        for i in range(x.size):
            start += x[i]
            totals[i] = start
        peak[0] = totals.argmax()

    @guvectorize([(float64[:], float64[:], float64[:])], "(3),(3)->(3)", target=target)
    def cross(a, b, out):
        for i in range(3):
            out[i] = a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2]

    x, starts = numbers((2, 3, 7)), numbers(3)
    for given in (x, x[:, :, ::-2], x.astype(np.int16)):
        totals, peaks = running(given, starts)
        same(totals, given.cumsum(2, "f4") + starts[:, None])
        same(peaks, given.cumsum(2).argmax(2))
    totals = np.zeros(7)
    assert running(x[0, 0], 0.0, out=(totals, None))[1] == x[0, 0].cumsum().argmax()
    same(totals, x[0, 0].cumsum(dtype="f8"))

    a, b = numbers((5, 3), "f8"), numbers(3, "f8")
    want = np.cross(a, b)
    same(cross(a, b), want)
    same(cross(a, b, out=a), want)
    refused(ValueError, "core dimension 3: 4 is different from 3", cross, np.ones(4), b)
    refused(ValueError, "needs at least 1 dimension", cross, 1.0, b)


def generalized_without_signatures():
    @guvectorize("(n)->(m)", target="cuda")
    def histogram(x, counts):
        for value in x:
            counts[value] += 1

    x, counts = rng.integers(0, 4, (3, 20)), np.zeros((3, 4), int)
    histogram(x, counts)
    same(counts, np.array([np.bincount(row, minlength=4) for row in x]))
    refused(TypeError, "needs its output arrays", histogram, x)


def declarations():
    refused(TypeError, "single elements", vectorize(["f8(f8[:], f8)"]), less_twice)
    refused(ValueError, "the target must be", vectorize(target="tpu"), less_twice)
    refused(TypeError, "is not a layout", guvectorize("(n)->(n"), less_twice)
    refused(TypeError, "has 3 operands", guvectorize("(n),(n)->(n)"), less_twice)
    refused(TypeError, "makes 'b' an array of 1 dimension", guvectorize(["f8[:], f8"], "(n)->()"), less_twice)


def on_the_device():
    f = vectorize(["f4(f4, f4)"], target="cuda")(less_twice)
    a, b, stream = numbers((6, 40)), numbers(40), cuda.stream()
    there = cuda.to_device(a, stream)
    result = f(there, b, stream=stream)
    assert cuda.is_cuda_array(result)
    assert f(result, there, out=there, stream=stream) is there
    stream.synchronize()
    same(there, less_twice(less_twice(a, b), a))
    same(f(result[::2, 1:], 1), less_twice(less_twice(a, b)[::2, 1:], 1))


def reductions():
    add = vectorize(["f4(f4, f4)"], target="cuda")(lambda a, b: a + b)
    for size in (1, 5, 1024, 1025, 70_001, 5_300_003):
        x = rng.integers(-1, 2, size).astype(np.float32)
        assert add.reduce(x) == x.sum(), size
    # The order of the additions does not depend on where the elements lie.
    rounded = rng.random(9001, np.float32)
    assert add.reduce(rounded[1:]) == add.reduce(rounded[1:].copy())
    cube = numbers((3, 4, 5))
    for axis in (0, -1, None):
        same(add.reduce(cube[:, ::2], axis, initial=2), cube[:, ::2].sum(axis, initial=2))
    refused(ValueError, "empty array", add.reduce, x[:0])
    refused(ValueError, "out of bounds", add.reduce, cube, 3)

    in_order = vectorize(["i8(i8, i8)"])(less_twice)
    x = numbers(3000, int)
    assert in_order.reduce(x) == functools.reduce(less_twice, x.tolist())
    assert vectorize(identity=1)(lambda a, b: a * b).reduce(x[:0]) == 1

    largest = cuda.reduce(lambda a, b: max(a, b))
    x = -abs(numbers(3000, np.int32)) - 1
    assert largest(x) == 0 and largest(x[:0], init=-4) == -4
    assert type(largest(x, init=-99)) is np.int32 and largest(x, size=3, init=-99) == x[:3].max()
    result = cuda.to_device(np.array([7, 8], np.int32))
    assert largest(cuda.to_device(x), res=result, init=-99) is None
    same(result, np.array([x.max(), 8], np.int32))


def main():
    for target in ("cuda", "parallel"):
        elementwise(target)
    for target in ("cuda", "cpu"):
        generalized(target)
    without_signatures()
    generalized_without_signatures()
    declarations()
    on_the_device()
    reductions()


if __name__ == "__main__":
    main()
