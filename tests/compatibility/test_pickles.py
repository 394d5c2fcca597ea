"""What release 0.3 pickled must go on loading. Never regenerate release_0_3/pickles/."""

import importlib
import pickle
import sys
from collections import namedtuple
from pathlib import Path

import kukri
import numpy as np
import pytest
from kukri import cuda, errors, float32, float64, int32, int64, types
from numpy.testing import assert_array_equal

STORED = Path(__file__).parent / "release_0_3" / "pickles"
POINT = np.dtype([("tag", "i1"), ("xy", "f8", (2,)), ("name", "S3")], align=True)
WITH_GLOBALS = [10.0 * (i + 1) + 3 * i + 4 + 6 + 200 for i in range(3)]

holds_code = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="code loads only in the Python that pickled it")


@pytest.fixture(autouse=True)
def on_each_target(target, monkeypatch):
    monkeypatch.setenv("KUKRI_TARGET", target)
    cuda.close()
    yield
    cuda.close()


def load(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


def result_of(launch, size, *arguments, dtype=float):
    out = np.zeros(size, dtype)
    launch(out, *arguments)
    return out.tolist()


@holds_code
def test_a_kernel_with_globals_and_helpers():
    assert result_of(load("kernel_with_globals")[1, 3], 3) == WITH_GLOBALS
    assert [result_of(launch, 3) for launch in load("launches")] == [WITH_GLOBALS] * 2


@holds_code
def test_a_kernel_with_a_closure_and_options():
    kernel = load("kernel_with_closure")
    assert result_of(kernel[1, 2], 2) == [202, 204]
    with pytest.raises(ValueError, match="launch_bounds"):
        kernel[1, 128](np.zeros(128))


@holds_code
def test_a_kernel_with_signatures():
    kernel = load("kernel_with_signatures")
    assert kernel.signatures == [(float32[:], float32), (int64[:], int64)]
    assert result_of(kernel[1, 2], 2, 0.5, dtype=np.float32) == [10.5, 10.5]
    assert result_of(kernel[1, 2], 2, 7, dtype=np.int64) == [17, 17]


@holds_code
def test_kernels_that_name_the_library():
    values = cuda.to_device([0.0, -4.0])
    assert result_of(load("kernel_with_library_names")[1, 1], 2, values.gpu_data.device_pointer) == [3.5, 4]
    assert result_of(load("kernel_with_overload")[1, 1], 2) == [2, -1]
    kernel, states = load("kernel_with_states")
    first_of_splitmix64 = 0x910A2DEC89025CC1
    assert result_of(kernel[1, 1], 1, states, dtype=np.uint64) == [2 * first_of_splitmix64 % 2**64]


@holds_code
def test_functions_that_kernels_call():
    triangle, root = load("device_function"), load("host_function")

    @cuda.jit
    def kernel(out):
        out[0] = triangle(4) + root(9.0)

    assert result_of(kernel[1, 1], 1) == [13] and root(4.0) == 2


@holds_code
@pytest.mark.filterwarnings("ignore::kukri.errors.NumbaPerformanceWarning")
def test_ufuncs():
    x = np.arange(6.0).reshape(2, 3)
    assert_array_equal(load("ufunc")(x, x), 4 * x, strict=True)
    assert_array_equal(load("ufunc")(*[x.astype("f4")] * 2), 4 * x.astype("f4"), strict=True)
    assert_array_equal(load("lazy_ufunc")(x), x * x + 20)
    assert_array_equal(load("gufunc")(x, x), (x * x).sum(axis=1))
    assert load("reduction")(np.array([3.0, 9.0, 4.0])) == 9


def test_types():
    names = "boolean int32 uint64 float16 bfloat16 complex64 none"
    assert load("numbers") == tuple(getattr(types, name) for name in names.split())
    assert [types.as_dtype(each) for each in load("times_and_text")] == ["M8[ms]", "m8[D]", "S3", "U2"]
    assert load("record_type").dtype == POINT
    assert load("array_types") == (float32[:], float64[:, ::1], int32[::1, :], types.Array(int64, 3, "A", True))
    same, mixed, named = load("tuple_types")
    assert (same, mixed) == (types.UniTuple(int64, 2), types.Tuple([int32, float32[:]]))
    assert named is types.NamedTuple([int64, float64], namedtuple("Pair", "first second"))
    assert load("other_types") == (types.CPointer(float32), types.Optional(int64), types.FunctionType("f8(f8)"))
    assert load("signature") == float64(int32, float32[::1])


def test_arrays_and_records():
    transposed, strided, mapped = load("arrays")
    assert_array_equal(transposed.copy_to_host(), np.arange(6.0).reshape(2, 3).T, strict=True)
    assert_array_equal(strided.copy_to_host(), np.arange(9)[::-2], strict=True)
    assert transposed.is_f_contiguous() and mapped.tolist() == [7, 8, 9]
    points = np.array([(1, (2.0, 3.0), b"ab"), (4, (5.0, 6.0), b"cde")], POINT)
    array, record = load("records")
    assert_array_equal(array.copy_to_host(), points, strict=True)
    assert record.copy_to_host() == points[1]


def test_other_objects():
    function = load("linked_code")
    assert (function.name, function.sig) == ("twice", float32(float32))
    assert load("null") is kukri.NA
    error = load("error")
    assert isinstance(error, errors.TypingError) and error.diagnostics[0]["code"] == "attribute"
    handle = load("ipc_handle")._ipc_handle
    assert (handle.handle.reserved, handle.size, handle.offset) == (bytes(range(64)), 24, 8)


def test_public_functions_and_classes():
    for module, members in load("names").items():
        assert members == {name: getattr(importlib.import_module(module), name) for name in members}
