"""A device array's methods give NumPy's values and layouts, and share memory exactly where NumPy's do."""

import copy
import itertools
import math
import random

import numpy as np
import pytest
from kukri import cuda
from numpy.testing import assert_array_equal


def random_view(rng):
    """A host array, and a function that takes the same view of it or of a device array."""
    shape = [rng.choice([1, 2, 3, 4, 6]) for _ in range(rng.randrange(5))]
    slices = [slice(None)] * 4 + [slice(None, None, 2), slice(None, None, -1), slice(1, None), slice(None, 2)]
    key = (*(rng.choice(slices) for _ in shape), ...)
    order = rng.sample(range(len(shape)), len(shape)) if rng.random() < 0.5 else list(range(len(shape)))
    return np.arange(math.prod(shape), dtype=np.int32).reshape(shape), lambda array: array[key].transpose(order)


def random_shape(rng, size):
    shape = []
    for _ in range(rng.randrange(3)):
        shape.append(rng.choice([each for each in range(1, size + 1) if size % each == 0] or [2]))
        size //= shape[-1]
    shape.insert(rng.randint(0, len(shape)), rng.choice([size, -1]))
    return shape


def assert_same_result(whole, view, method):
    host, device = whole.copy(), cuda.to_device(whole)
    expected, got = method(view(host)), method(view(device))
    assert_array_equal(got.copy_to_host(), expected, strict=True)
    if expected.size > 0:
        long_axes = [axis for axis, extent in enumerate(expected.shape) if extent > 1]
        assert [got.strides[axis] for axis in long_axes] == [expected.strides[axis] for axis in long_axes]
    expected.fill(-1)
    got.fill(-1)
    assert_array_equal(device.copy_to_host(), host)


def test_reshape(target):
    rng = random.Random(1)
    for _ in range(400):
        whole, view = random_view(rng)
        shape, order = random_shape(rng, view(whole).size), rng.choice("CFA")
        assert_same_result(whole, view, lambda array, shape=shape, order=order: array.reshape(*shape, order=order))


@pytest.mark.parametrize("method", ["copy", "ravel", "flatten"])
def test_copies_and_vectors_in_every_order(target, method):
    rng = random.Random(2)
    for order in "CFAK" * 30:
        assert_same_result(*random_view(rng), lambda array, order=order: getattr(array, method)(order))


@pytest.mark.parametrize(
    "method",
    [
        copy.copy,
        copy.deepcopy,
        lambda a: a.copy(),
        lambda a: a.transpose(1, 2, 0),
        lambda a: a.swapaxes(0, -1),
        lambda a: a[:1].squeeze(0),
        lambda a: a.view(),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.int32),
        lambda a: a.astype(np.int32, copy=False),
        lambda a: a.astype(np.int32, order="C", copy=False),
        lambda a: a.astype("m8[s]", order="F"),
    ],
)
def test_other_methods(target, method):
    whole = np.arange(48, dtype=np.int32).reshape(2, 4, 6)
    assert_same_result(whole, lambda array: array, method)
    assert_same_result(whole, lambda array: array[:, ::-2].transpose(2, 0, 1), method)


def test_reshape_can_be_told_whether_to_copy(target):
    device = cuda.to_device(np.arange(6).reshape(2, 3))
    device.reshape(6, copy=True).fill(0)
    device.reshape(6, copy=False)[0] = 9
    assert device.mT.tolist() == [[9, 3], [1, 4], [2, 5]]
    with pytest.raises(ValueError, match="Unable to avoid creating a copy"):
        device.T.reshape(6, copy=False)


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Casting complex values")
def test_astype_between_numbers(target):
    values = np.array([0, 1, -1, 2.75, -100.5, 2049, 70000, 2**31 + 65, 2**53 + 1])
    for old, new in itertools.permutations(["?", "i1", "u2", "i8", "u8", "f2", "f4", "f8", "c8"], 2):
        host = values.astype(old)
        assert_array_equal(cuda.to_device(host).astype(new).copy_to_host(), host.astype(new), strict=True)
    with pytest.raises(TypeError, match="according to the rule 'safe'"):
        cuda.to_device(values).astype(np.int8, casting="safe")


def test_item_and_tolist(target):
    host = np.arange(12.0).reshape(3, 4).T
    device = cuda.to_device(host)
    for index in (5,), (-2,), (1, 2), ((-1, 0),):
        assert device.item(*index) == host.item(*index)
    assert type(device[2:3, 1:2].item()) is float and device[2, 1, ...].item() == host[2, 1]
    assert device.tolist() == host.tolist()
    with pytest.raises(ValueError, match="size 1"):
        device.item()
    with pytest.raises(IndexError, match="out of bounds"):
        device.item(12)


def test_a_copy_keeps_the_stream_and_the_records(target):
    stream = cuda.stream()
    host = np.array([(1, 2.5), (3, 4.5)], [("a", "i2"), ("b", "f8")])
    twin = cuda.to_device(host, stream)[::-1].copy()
    assert twin.stream is stream and twin.tolist() == host[::-1].tolist()


@pytest.mark.parametrize("name", ["device_array", "pinned_array", "mapped_array", "managed_array"])
@pytest.mark.parametrize("dtype", ["3f4", np.dtype(("i2", (2, 3))), np.dtype((np.dtype(("f8", (2,))), (3,)))])
def test_a_dtype_with_a_shape_adds_axes(target, name, dtype):
    def layout(array):
        return array.shape, array.strides, array.dtype

    for shape, order in itertools.product([5, (), (4, 2)], "CF"):
        assert layout(getattr(cuda, name)(shape, dtype, order=order)) == layout(np.empty(shape, dtype, order))
    step = 2 * np.dtype(dtype).itemsize
    spaced = np.ndarray(4, dtype, bytes(4 * step), strides=(step,))
    assert layout(getattr(cuda, name)(4, dtype, strides=(step,))) == layout(spaced)


def test_a_view_as_a_dtype_with_a_shape(target):
    host, pair = np.arange(4.0), np.dtype((np.uint32, (2,)))
    assert_array_equal(cuda.to_device(host).view(pair).copy_to_host(), host.view(pair), strict=True)
