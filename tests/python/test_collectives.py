"""kukri.block and kukri.warp against NumPy."""

from typing import NamedTuple

import numpy as np
import pytest
from kukri import block, cuda, warp

BLOCKS = [1, 7, 32, (5, 4, 5), 1024]


class Affine(NamedTuple):
    scale: int
    shift: int


def then(first, second):
    return Affine(first.scale * second.scale, first.shift * second.scale + second.shift)


def number():
    return cuda.threadIdx.x + cuda.blockDim.x * (cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z)


@cuda.jit
def combine(out, x, group):
    t = number()
    own = Affine(x[0, t], x[1, t])
    out[0, t], out[1, t] = group[0](own)
    out[2, t], out[3, t] = group[1](then, own).shift, group[2](then, own).shift
    out[4, t] = group[3]((x[1, t], t))[1]


@pytest.mark.parametrize("shape", BLOCKS)
@pytest.mark.parametrize("group", [block, warp])
def test_functions_need_not_commute(target, shape, group):
    count = int(np.prod(shape))
    x = np.stack([np.random.default_rng(0).choice([-1, 1], count), np.random.default_rng(1).integers(-9, 9, count)])
    combine[1, shape](out := np.zeros((5, count), np.int64), x, (group.sum, group.scan, group.reduce, group.max))
    for first in range(0, count, size := 32 if group is warp else count):
        own, got, running = x[:, first : first + size], out[:, first : first + size], [0]
        for scale, shift in own.T:
            running.append(running[-1] * scale + shift)
        assert (got[:2] == own.sum(1, keepdims=True)).all()
        assert (got[2] == running[1:]).all() and (got[3] == running[-1]).all()
        assert (got[4] == max(zip(own[1], range(first, count), strict=False))[1]).all()


@cuda.jit
def sort(keys, places):
    t = number()
    keys[t], places[t] = block.sort(keys[t], t)


@pytest.mark.parametrize("shape", BLOCKS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.uint32])
def test_a_sort_is_stable(target, shape, dtype):
    choices = (
        [np.nan, -np.nan, -np.inf, -0.0, 0.0, -2, 1.5, 3] if np.dtype(dtype).kind == "f" else [-128, -1, 0, 5, 127]
    )
    keys = np.random.default_rng(0).choice(choices, np.prod(shape)).astype(dtype)
    sort[1, shape](got := keys.copy(), places := np.zeros(keys.size, int))
    np.testing.assert_array_equal(places, np.argsort(keys, kind="stable"))
    assert got.tobytes() == keys[places].tobytes()


def test_a_broadcast_checks_its_source(target):
    @cuda.jit
    def kernel(out, source):
        out[cuda.threadIdx.x] = block.broadcast(np.array([cuda.threadIdx.x, 1.5]), source).sum()

    kernel[1, 40](out := np.zeros(40), 39)
    assert (out == 40.5).all()
    with pytest.raises(IndexError, match="no thread 40"):
        kernel[1, 40](out, 40)


@pytest.mark.parametrize("name", ["max", "sum", "cumsum", "sort", "broadcast"])
@pytest.mark.parametrize("failing", [0, 31, 40])
def test_no_thread_goes_on_without_one_that_has_raised(target, name, failing):
    collective = getattr(block, name)

    @cuda.jit
    def kernel(out, x, failing):
        t = cuda.threadIdx.x
        out[t] = collective(x[1000 if t == failing else t])

    out = cuda.to_device(np.full(64, -1.0))
    with pytest.raises(IndexError, match="1000"):
        kernel[1, 64](out, cuda.to_device(np.ones(64)), failing)
        cuda.synchronize()
    assert (out.copy_to_host() == -1).all()


def test_lanes_at_different_collectives_raise(target):
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        if t < 8:
            out[0, t] = warp.sum(1)
        out[1, t] = warp.max(100)

    with pytest.raises(RuntimeError, match="some are at another"):
        kernel[1, 32](np.zeros((2, 32)))


@pytest.mark.parametrize("missing", [0, 32, 63])
def test_a_nan_in_a_tuple_spoils_no_other(target, missing):
    @cuda.jit
    def kernel(ends, order, x):
        t = cuda.threadIdx.x
        least, greatest, order[t] = block.min((x[t], t))[1], block.max((x[t], t))[1], block.sort((x[t], t))[1]
        if t == 0:
            ends[:] = least, greatest

    x = np.random.default_rng(0).normal(size=64)
    x[missing] = np.nan
    kernel[1, 64](ends := np.zeros(2, int), order := np.zeros(64, int), x)
    assert list(ends) == [np.nanargmin(x), np.nanargmax(x)] and list(order) == list(np.argsort(x))


def test_halves_are_summed_in_float32(target):
    @cuda.jit
    def kernel(out, x):
        out[cuda.threadIdx.x] = block.sum(x[cuda.threadIdx.x])

    kernel[1, 1024](out := np.zeros(1024), x := np.full(1024, 0.1, np.float16))
    assert (out == x.sum()).all()
