"""Ufuncs beside containers that have __array_ufunc__, and inputs that a gufunc changes."""

import numpy as np
import pytest
from kukri import cuda, guvectorize, vectorize
from kukri._numba.vectorizers import CUDAGUFuncVectorize


@vectorize(["f8(f8, f8)"], target="cuda")
def minus(a, b):
    return a - b


@vectorize(["f8(f8, f8)"], target="cuda")
def add(a, b):
    return a + 2 * b


def test_pandas_aligns_and_keeps_its_index(target):
    pd = pytest.importorskip("pandas")
    a, b = pd.Series([1.0, 2.0, 3.0], list("xyz")), pd.Series([30.0, 20.0, 10.0], list("zyw"))
    pd.testing.assert_series_equal(minus(a, b), a - b)
    pd.testing.assert_series_equal(minus(np.ones(3), a, stream=cuda.stream()), 1 - a)
    frame = pd.DataFrame({"p": a, "q": b})
    pd.testing.assert_frame_equal(minus(frame, frame[["q", "p"]] * 2), -frame)
    pd.testing.assert_series_equal(minus(a.astype("Float64").shift(), 1.0), a.astype("Float64").shift() - 1)


def test_a_ufunc_is_not_taken_for_numpys_of_that_name():
    pd = pytest.importorskip("pandas")
    a = pd.Series([1.0, 2.0])
    pd.testing.assert_series_equal(add(a, a), 3 * a)
    assert add.reduce(a) == 5


def test_a_gufunc_that_changes_the_shape_takes_a_frame_as_an_array():
    pd = pytest.importorskip("pandas")

    @guvectorize(["void(f8[:], f8[:])"], "(n)->()", target="cuda")
    def total(row, out):
        out[0] = row.sum()

    @guvectorize(["void(f8[:], f8[:], f8[:])"], "(n),(n)->()", target="cuda")
    def dot(a, b, out):
        out[0] = np.dot(a, b)

    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [30.0, 40.0]})
    assert total(frame).tolist() == frame.sum(axis=1).tolist()
    assert dot(frame.a, frame.b[::-1]) == frame.a.dot(frame.b[::-1])


def test_polars_keeps_its_nulls():
    pl = pytest.importorskip("polars")
    assert minus(pl.Series([1, None, 3]), 0.5).to_list() == [0.5, None, 2.5]


class Declines:
    def __array_ufunc__(self, *arguments, **keywords):
        return NotImplemented


class Echo:
    def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
        return type(self), method, inputs, keywords


class LaterEcho(Echo):
    pass


class OptsOut:
    __array_ufunc__ = None


def test_operands_are_asked_as_numpy_asks_them():
    echo, later, out = Echo(), LaterEcho(), np.zeros(1)
    for inputs in [(1.0, echo), (Declines(), echo), (echo, later), (1.0, 2.0, echo), (echo, 1.0, out)]:
        assert minus(*inputs) == np.subtract(*inputs)
    assert minus.reduce(echo, axis=None, initial=1) == np.subtract.reduce(echo, axis=None, initial=1)
    for inputs in [(Declines(), 1.0), (echo, OptsOut())]:
        with pytest.raises(TypeError, match="Declines|OptsOut"):
            minus(*inputs)


def cap(row, most):
    for j in range(row.size):
        row[j] = min(row[j], most)


def capper(writable_args):
    return guvectorize(["void(f8[:], f8)"], "(n),()", target="cuda", writable_args=writable_args)(cap)


def built_for_numba():
    builder = CUDAGUFuncVectorize(cap, "(n),()", writable_args=(0,))
    builder.add("void(f8[:], f8)")
    return builder.build_ufunc()


@pytest.mark.parametrize("make", [lambda: capper((0,)), lambda: capper(("row",)), built_for_numba])
@pytest.mark.parametrize("place", [np.array, cuda.to_device])
def test_a_writable_input_gets_its_changes(target, make, place):
    values, limits = np.arange(6, dtype=np.float32).reshape(2, 3), np.array([1.5, 3.5])
    rows = place(values)
    make()(rows[:, ::-1], limits)
    assert np.asarray(rows).tolist() == np.minimum(values, limits[:, None]).tolist()


def test_an_input_that_cannot_take_its_changes_is_refused():
    ufunc = capper((0,))
    for rows, limit, error, message in [
        ([1.0, 2.0], 1.5, TypeError, "a writable input must be an array"),
        (np.arange(2), 0.5, TypeError, "cannot cast"),
        (np.broadcast_to(1.0, 2), 0.5, ValueError, "read-only"),
        (np.ones(2), np.ones(3), ValueError, "cannot be broadcast"),
    ]:
        with pytest.raises(error, match=message):
            ufunc(rows, limit)
    for given in (2, "rwo"):
        with pytest.raises(ValueError, match="no parameter of 'cap'"):
            capper((given,))
