"""A ufunc's methods and keywords do what those of NumPy's ufuncs do."""

import math
import operator
import pickle

import numpy as np
import pytest
from kukri import cuda, errors, guvectorize, vectorize
from numpy.testing import assert_array_equal

LOOPS = ["i4(i4, i4)", "i8(i8, i8)", "f8(f8, f8)"]
CUBE = np.random.default_rng(0).integers(-50, 50, (3, 4, 5))


@vectorize(LOOPS, target="cuda", identity=0)
def plus(a, b):
    return a + b


@vectorize(LOOPS, target="cuda")
def larger(a, b):
    return max(a, b)


@vectorize(LOOPS)
def minus(a, b):
    return a - b


@pytest.fixture(params=[np.array, cuda.to_device], ids=["host", "device"])
def place(request, target):
    """Copies an array to where the test keeps its operands."""
    return request.param


def assert_same(got, expected):
    assert_array_equal(np.asarray(got), expected, strict=True)


def test_outer(place):
    for a, b in (CUBE[0], CUBE[1, 2]), (CUBE[0, 0], CUBE[1].T * 0.5), (CUBE[0, 0, :0], CUBE[0, 0]):
        assert_same(larger.outer(place(a), place(b)), np.maximum.outer(a, b))
    assert isinstance(larger.outer(place(CUBE), [1, 2]), type(place(CUBE)))
    assert_same(minus.outer(3, [1, 2]), np.subtract.outer(3, [1, 2]))
    out, expected, mask = place(np.ones((5, 5))), np.ones((5, 5)), np.eye(5, dtype=bool)
    assert plus.outer(CUBE[0, 0], CUBE[0, 1], out=out, where=mask) is out
    assert_same(out, np.add.outer(CUBE[0, 0], CUBE[0, 1], out=expected, where=mask))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_accumulate(place, axis):
    assert_same(larger.accumulate(place(CUBE), axis), np.maximum.accumulate(CUBE, axis))
    assert_same(minus.accumulate(CUBE[::-1, ::2], axis), np.subtract.accumulate(CUBE[::-1, ::2], axis))
    assert_same(plus.accumulate(place(CUBE[:, :0]), axis), np.add.accumulate(CUBE[:, :0], axis))
    assert_same(plus.accumulate(place(CUBE), axis, "f8"), np.add.accumulate(CUBE, axis, "f8"))


def test_accumulate_rounds_in_order_and_works_in_place(place):
    values = np.random.default_rng(1).normal(size=3000)
    array = place(values)
    plus.accumulate(array, out=array[::-1])
    assert_same(array, np.add.accumulate(values)[::-1])


@pytest.mark.parametrize("axis", [0, -1, (0, 2), (2, 1), (), None])
@pytest.mark.parametrize("keepdims", [False, True])
def test_reduce(place, axis, keepdims):
    keywords = {"axis": axis, "keepdims": keepdims}
    assert_same(larger.reduce(place(CUBE), **keywords), np.maximum.reduce(CUBE, **keywords))
    assert_same(plus.reduce(place(CUBE).T, initial=7, **keywords), np.add.reduce(CUBE.T, initial=7, **keywords))
    for mask in CUBE > 0, CUBE[0, 0] > 0, np.array(False):
        assert_same(
            plus.reduce(place(CUBE), where=place(mask), **keywords), np.add.reduce(CUBE, where=mask, **keywords)
        )
    expected = np.maximum.reduce(CUBE, where=CUBE < 0, initial=-20, **keywords)
    out = place(np.zeros_like(expected))
    assert larger.reduce(place(CUBE), axis, None, out, keepdims, -20, CUBE < 0) is out
    assert_same(out, expected)


def test_dtype_or_the_output_chooses_the_total(place):
    large = np.full((4, 2), 2**30, np.int32)
    assert_same(plus.reduce(place(large), dtype=np.int64), np.add.reduce(large, dtype=np.int64))
    assert_same(plus.reduce(place(large), out=place(np.zeros(2))), np.add.reduce(large, out=np.zeros(2)))
    assert_same(plus.reduce(place(CUBE / 4), dtype="i4"), np.add.reduce(CUBE / 4, dtype="i4"))
    assert_same(plus(place(large), place(large), dtype="i8"), np.add(large, large, dtype="i8"))
    assert_same(plus(place(CUBE), 1, dtype="i4"), np.add(CUBE, 1, dtype="i4"))
    untyped = vectorize(target="cuda")(lambda a, b: a + b)
    assert_same(untyped.reduce(place(CUBE / 4), dtype="i2"), np.add.reduce(CUBE / 4, dtype="i2"))


def test_where(place):
    for mask in CUBE > 0, CUBE[0, :, :1] > 0, np.array(False):
        out = place(np.ones(CUBE.shape))
        plus(place(CUBE), CUBE[0, 0], out=out, where=place(mask))
        assert_same(out, np.add(CUBE, CUBE[0, 0], out=np.ones(CUBE.shape), where=mask))
    assert plus(place(CUBE[0, 0]), 1, where=[[True], [False]]).shape == (2, 5)


def test_the_function_does_not_run_where_the_mask_is_false(place):
    inverse = vectorize(["f8(f8)"], target="cuda", error_model="python")(lambda x: 1 / x)
    x = np.array([2.0, 0.0, 4.0])
    assert_same(inverse(place(x), out=place(-x), where=x != 0), np.divide(1, x, out=-x, where=x != 0))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_reduceat(place, axis):
    for indices in [0, 2], [2, 0, 0, 1, 2, 1], np.array([1], np.uint8), []:
        assert_same(plus.reduceat(place(CUBE), indices, axis), np.add.reduceat(CUBE, indices, axis))
    assert_same(minus.reduceat(CUBE, [0, 2], axis), np.subtract.reduceat(CUBE, [0, 2], axis))
    assert_same(plus.reduceat(CUBE, place([0, 2]), axis), np.add.reduceat(CUBE, [0, 2], axis))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ([0, 0, -1], 3),
        (1, CUBE[2]),
        ([[0, 1], [1, 1]], CUBE[0, 0]),
        (([0, 0, 2], [1, 1, 3]), CUBE[0, :3]),
        (([[0], [2]], [1, 1, 0], 4), [7, 8, 9]),
        (CUBE > 0, 1),
        ([], 1),
    ],
)
def test_at(place, key, value):
    array, expected = place(CUBE), CUBE.copy()
    assert plus.at(array, key, value) is None
    np.add.at(expected, key, value)
    assert_same(array, expected)


def test_at_of_one_input_and_of_overlapping_operands(place):
    array, expected = place(np.arange(5)), np.arange(5)
    vectorize(["i8(i8)"], target="cuda")(operator.neg).at(array, place([1, 2, 2]))
    np.negative.at(expected, [1, 2, 2])
    plus.at(array, [1, 2, 3], array[:3])
    np.add.at(expected, [1, 2, 3], expected[:3])
    assert_same(array, expected)


def test_wrong_indices(target):
    array = np.arange(4)
    for indices in [0, 4], [-5]:
        with pytest.raises(IndexError, match=r"at\(\) is out of bounds, at .*test_ufunc_methods.py"):
            plus.at(array, indices, 1)
        with pytest.raises(IndexError, match=r"reduceat\(\) is out of bounds"):
            plus.reduceat(array, indices)
    assert array.tolist() == [0, 1, 2, 3]


@guvectorize(["void(i8[:], i8[:])"], "(n)->()", target="cuda")
def total(row, out):
    out[0] = row.sum()


@guvectorize(["void(i8[:], i8[:])"], "(n)->(n)", target="cuda")
def running(row, out):
    for i in range(row.size):
        out[i] = row[: i + 1].sum()


@guvectorize(["void(i8[:, :], i8[:, :], i8[:, :])"], "(m,k),(k,n)->(m,n)", target="cuda")
def product(a, b, out):
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = np.dot(a[i], b[:, j])


def test_the_axes_of_a_generalized_ufunc(place):
    for axis in 0, 1, -1:
        assert_same(total(place(CUBE), axis=axis), CUBE.sum(axis))
        assert_same(total(place(CUBE), axes=[(axis,), axis], keepdims=True), CUBE.sum(axis, keepdims=True))
        assert_same(running(place(CUBE), out=place(CUBE), axis=axis), CUBE.cumsum(axis))
    assert_same(total(place(CUBE), axis=1, keepdims=True, out=place(CUBE[:, :1])), CUBE.sum(1, keepdims=True))
    axes = [(0, 2), (2, 0), (2, 0)]
    assert_same(product(place(CUBE), place(CUBE[:2]), axes=axes), np.matmul(CUBE, CUBE[:2], axes=axes))


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: larger.reduce(CUBE, where=CUBE > 0), ValueError, "needs initial="),
        (lambda: plus.reduce(CUBE, (0, -3)), ValueError, "given twice"),
        (lambda: plus.reduce(CUBE, 3), ValueError, "out of bounds"),
        (lambda: plus.reduce(CUBE, dtype="f4"), TypeError, "no loop for the dtype float32"),
        (lambda: plus.reduce(CUBE, where=np.ones(2, bool)), ValueError, "broadcast"),
        (lambda: plus.accumulate(CUBE, None), ValueError, "one axis"),
        (lambda: plus.accumulate(CUBE, out=CUBE[0].copy()), ValueError, "shape"),
        (lambda: plus(CUBE, 1, where=CUBE), TypeError, "must hold bools"),
        (lambda: plus(CUBE, 1, axis=0), TypeError, "cannot take axis="),
        (lambda: plus(CUBE / 2, 1, dtype="i8"), TypeError, "no loop that gives the dtype int64"),
        (lambda: plus.at(CUBE.copy(), [0.5], 1), TypeError, "must be integers"),
        (lambda: plus.at(CUBE.copy(), slice(2), 1), TypeError, "pass it a view"),
        (lambda: plus.at(CUBE.copy(), [0]), ValueError, "takes a value"),
        (lambda: total.accumulate(CUBE), ValueError, "two inputs"),
        (lambda: total(CUBE, where=False), TypeError, "cannot take where="),
        (lambda: running(CUBE, keepdims=True), TypeError, "cannot take keepdims"),
        (lambda: running(CUBE, axes=[0]), ValueError, "an item for each"),
        (lambda: product(CUBE, CUBE, axis=0), TypeError, "use axes="),
        (lambda: product.outer(CUBE, CUBE), TypeError, "no outer"),
    ],
)
def test_refusals(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_pandas_takes_over_the_methods():
    pd = pytest.importorskip("pandas")
    series = pd.Series([3, 1, 4], list("xyz"))
    pd.testing.assert_series_equal(larger.accumulate(series), series.cummax())


def test_times_need_no_start(place):
    waits = np.array([5, 7, 11], "m8[s]")
    add = cuda.reduce(lambda a, b: a + b)
    assert_same(add(place(waits)), waits.sum())
    assert_same(add(place(waits[:0])), waits[:0].sum())
    assert_same(add(place(waits), init=0), waits.sum())
    assert_same(add(place(waits), init=np.timedelta64(1, "m")), waits.sum() + np.timedelta64(1, "m"))
    assert_same(cuda.reduce(min)(place(waits)), waits.min())
    dates = np.datetime64("1960-01-01") + waits
    assert_same(cuda.reduce(max)(place(dates)), dates.max())
    with pytest.raises(TypeError, match="cannot start from"):
        cuda.reduce(max)(dates, init=0)


def test_builtins_as_functions(place):
    x = np.array([4.0, 0.25, 9.0])
    for function in max, np.maximum, operator.add, np.add, plus:
        assert cuda.reduce(function)(place(x)) == function(function(x[0], x[1]), x[2])
    assert cuda.reduce(min)(place(x), init=math.inf) == x.min()
    assert_same(vectorize(["f8(f8)"], target="cuda")(math.sqrt)(place(x)), np.sqrt(x))
    assert_same(vectorize(["f8(f8, f8, f8)"], target="cuda")(max)(place(x), 1, x[::-1]), np.array([9.0, 1.0, 9.0]))
    assert_same(vectorize(target="cuda")(abs)(place(-x)), x)
    assert_same(vectorize(np.minimum).accumulate(x), np.minimum.accumulate(x))
    assert_same(vectorize(target="cuda")(np.float32)(place(x)), x.astype(np.float32))
    assert_same(pickle.loads(pickle.dumps(vectorize(operator.mul)))(x, 2), x * 2)


def pair(a, b):
    return a, b


def misspelt(a, b):
    return a + b.rael


def single(a):
    return a


@pytest.mark.parametrize(
    ("call", "function", "cause"),
    [
        (lambda: cuda.reduce(pair)(CUBE[0, 0]), pair, r"'pair' returns .*, where its result has to be int64"),
        (lambda: cuda.reduce(single)(CUBE[0, 0]), single, r"single\(\) takes"),
        (lambda: cuda.reduce(misspelt)(CUBE[0, 0]), misspelt, r"(?s)rael.*misspelt\(int64, int64\)"),
        (lambda: vectorize(LOOPS)(misspelt)(CUBE, CUBE), misspelt, "rael"),
        (lambda: vectorize(LOOPS)(pair)(CUBE, CUBE), pair, "cannot be converted to int64"),
        (lambda: guvectorize("(n)->(n)")(misspelt)(CUBE, CUBE.copy()), misspelt, "rael"),
        (lambda: cuda.reduce(math.sqrt)(CUBE[0, 0]), None, "math.sqrt.* is given 2 arguments"),
        (lambda: cuda.reduce(sum)(CUBE[0, 0]), None, r"while applying sum\(\)"),
        (lambda: vectorize(math.sqrt)(CUBE * 1j), None, r"math.sqrt\(\) cannot take \(complex128\)"),
    ],
)
def test_an_error_shows_only_what_the_user_wrote(call, function, cause):
    with pytest.raises(errors.TypingError, match=cause) as caught:
        call()
    (error,) = caught.value.diagnostics
    assert {each.get("file") for each in (error, *error["notes"])} <= {__file__, None}
    assert error.get("line", 0) - (function.__code__.co_firstlineno if function else 0) in (0, 1)
    assert not any(word in str(caught.value) for word in ("combine", "contiguous(", "strided(", "reduction(", "callee"))


def test_an_exception_in_a_builtin_names_it(target):
    with pytest.raises(ValueError, match=r"at pow\(\) in block"):
        vectorize(target="cuda")(operator.pow)(np.array([2]), -1)
