"""Device arrays behave as NumPy's do, and each kind of memory reaches kernels."""

import asyncio
import gc
import pickle
import random

import numpy as np
import pytest
from kukri import cuda, float32
from kukri.cuda.cudadrv.devicearray import DeviceRecord
from numpy.testing import assert_array_equal

RECORD = np.dtype([("a", "i2"), ("b", "f8", (2,)), ("c", "S3")])
KEYS = np.s_[1, -1, ::-1, 1:1, (0, 1), (..., 2), (None, 1, slice(None, None, -2)), (1, 2, 3), (1, 2, 3, ...)]


@cuda.jit
def double(values):
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        values[i] *= 2


def cube():
    return np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def test_round_trips(target):
    records = np.array([(1, (2, 3), b"ab"), (4, (5, 6), b"cde")], RECORD)
    others = [np.float64(2), np.zeros((0, 3)), np.array(["2020-01"], "M8[D]"), np.array(["é", "xyz"]), records]
    views = [cube(), cube().T, cube()[:, ::-2], cube().transpose(1, 0, 2), np.broadcast_to(np.arange(3), (2, 3))]
    for host in views + others:
        device = cuda.to_device(host)
        assert (device.shape, device.dtype, device.nbytes) == (host.shape, host.dtype, host.nbytes)
        assert_array_equal(device.copy_to_host(), host)
    assert cuda.to_device(cube().T).strides == cube().T.strides
    assert_array_equal(pickle.loads(pickle.dumps(cuda.to_device([1, 2]))), [1, 2])


def test_indexing_reads_and_writes_as_numpy_does(target):
    for key in KEYS:
        host, device = cube(), cuda.to_device(cube())
        assert np.shape(device[key]) == host[key].shape
        assert_array_equal(device[key], host[key])
        fresh = -np.arange(host[key].size).reshape(host[key].shape)
        for value in (7, fresh, cuda.to_device(fresh.astype(np.float32) - 1), cuda.to_device(fresh - 2)):
            device[key] = value
            host[key] = np.asarray(value)
            assert_array_equal(device, host)


def test_overlapping_and_broadcast_assignment(target):
    host, device = cube(), cuda.to_device(cube())
    for to, source in [np.s_[..., ::-1], np.s_[1:, :-1], np.s_[..., (0, 1)], np.s_[(0, 0), (slice(1, 2), 1, None, 0)]]:
        host[to] = host[source].copy()
        device[to] = device[source]
        assert_array_equal(device, host)


def test_views_share_memory(target):
    host, device = cube(), cuda.to_device(cube())
    for view in (
        lambda a: a.T,
        lambda a: a.transpose((1, 0, 2)),
        lambda a: a.reshape(4, -1),
        lambda a: a.T.reshape((6, 4), order="F"),
        lambda a: a.ravel(),
        lambda a: a[:, :1].squeeze(),
        lambda a: a[:, ::2].view(np.uint8),
    ):
        got, want = view(device), view(host)
        assert (got.strides, got.flags["C_CONTIGUOUS"]) == (want.strides, want.flags.c_contiguous)
        assert got.device_ctypes_pointer.value == device.device_ctypes_pointer.value
        assert_array_equal(got, want)
    double[1, 2](device[1, ::-1, 2])
    host[1, ::-1, 2] *= 2
    assert_array_equal(device, host)
    assert [len(part) for part in device.ravel().split(10)] == [10, 10, 4]


def test_copies_between_layouts(target):
    device = cuda.device_array((2, 3, 4), float32, order="F")
    device.copy_to_device(cube())
    landing = np.zeros((2, 6, 4), np.float32)
    device.copy_to_host(landing[:, ::2])
    assert_array_equal(landing[:, ::2], cube())
    assert not landing[:, 1::2].any()
    assert_array_equal(device.copy_to_host(np.empty_like(cube())), cube())
    other = cuda.device_array_like(cube())
    assert cuda.to_device(device, to=other) is other
    assert_array_equal(other, cube())


def random_view(random, shape, dtype):
    """A buffer, and what makes a view of it with this shape and any order, direction and spacing of axes."""
    order = random.permutation(len(shape))
    steps = random.choice([1, 1, -1, 2, -3], len(shape))
    extents = [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    count = int(np.prod(extents)) * np.dtype(dtype).itemsize
    whole = random.integers(0, 256, count, np.uint8).view(dtype).reshape(extents)
    key = tuple(slice(None, None, step) for step in steps)
    return whole, lambda array: array[key].transpose(np.argsort(order).tolist())


@pytest.mark.parametrize("dtype", ["u1", "f2", "S3", "f4", "c16", RECORD], ids=str)
def test_copies_between_any_layouts_touch_nothing_else(target, dtype):
    random = np.random.default_rng(5)
    for shape in [(37,), (5, 1), (4, 9), (2, 3, 4)] * 4:
        (source, read), (before, written) = (random_view(random, shape, dtype) for _ in range(2))
        expected = before.copy()
        written(expected)[...] = read(source)
        for given in (read(source), read(cuda.to_device(source))):
            device = cuda.to_device(before)
            written(device).copy_to_device(given)
            assert device.copy_to_host().tobytes() == expected.tobytes()
        read(cuda.to_device(source)).copy_to_host(written(before))
        assert before.tobytes() == expected.tobytes()


def test_a_strided_copy_to_some_fields_leaves_the_others(target):
    host = np.ones(4, RECORD)
    part = host[["a", "c"]][::2]
    cuda.to_device(np.zeros(2, part.dtype)).copy_to_host(part)
    assert host["a"].tolist() == [0, 1, 0, 1] and (host["b"] == 1).all()


def test_mistakes_are_errors_and_change_nothing():
    device = cuda.to_device(cube())
    for mistake, error in [
        (lambda: device[2], IndexError),
        (lambda: device[0, 0, 0, 0], IndexError),
        (lambda: device[[0, 1]], TypeError),
        (lambda: device[0.5], TypeError),
        (lambda: device.setitem(0, np.zeros(5)), ValueError),
        (lambda: device.reshape(5, 5), ValueError),
        (lambda: device[:, ::2].reshape(-1, copy=False), ValueError),
        (lambda: device.copy_to_device(cube().astype("f8")), TypeError),
        (lambda: device.copy_to_host(np.zeros(24, "f4")), ValueError),
        (lambda: cuda.device_array(2.0), TypeError),
        (lambda: cuda.device_array(-1), ValueError),
        (lambda: cuda.device_array((2**40, 2**40)), ValueError),
        (lambda: cuda.to_device(np.array([None])), TypeError),
        (device.get_ipc_handle, NotImplementedError),
    ]:
        with pytest.raises(error):
            mistake()
    assert_array_equal(device, cube())


def test_records(target):
    @cuda.jit
    def bump(record):
        record.b[1] += record.a

    host = np.zeros(3, RECORD)
    device = cuda.to_device(host)
    for array in (host, device):
        array[1] = (3, (1, 2), b"hi")
        array[2]["a"] = 9
        array["b"][0, 1] = 4
    assert isinstance(device[1], DeviceRecord) and device[1]["a"] == device[1][0] == 3
    bump[1, 1](device[1])
    host[1]["b"][1] += 3
    assert_array_equal(device.copy_to_host(), host)
    assert cuda.to_device(host[1]).copy_to_host() == host[1]


@pytest.mark.parametrize("allocate", [cuda.pinned_array, cuda.mapped_array, cuda.managed_array])
def test_shared_memory_kinds(target, allocate):
    array = allocate((2, 4), np.int32, order="F")
    array[:] = np.arange(8).reshape(2, 4)
    copy = array + 0
    double[1, 4](array[1])
    double[1, 4](copy[0])
    cuda.synchronize()
    assert array.flags.f_contiguous and array.tolist() == [[0, 1, 2, 3], [8, 10, 12, 14]]
    assert copy.tolist() == [[0, 2, 4, 6], [4, 5, 6, 7]]
    assert cuda.is_cuda_array(array) == (allocate is not cuda.pinned_array) and not cuda.is_cuda_array(copy)


def test_pinning_and_mapping_in_a_block(target):
    host = np.arange(4096.0)
    with cuda.pinned(host):
        device = cuda.to_device(host)
    with cuda.mapped(host) as view:
        double[4, 64](view)
    with cuda.pinned(host):  # This fails if the last block has left it pinned.
        assert_array_equal(host, 2 * device.copy_to_host())


def test_a_view_keeps_its_memory_and_cleanup_can_wait(target):
    whole = cuda.to_device(np.arange(8.0))
    part, waiting = whole[4:], cuda.current_context().deallocations
    with cuda.defer_cleanup():
        del whole
        gc.collect()
        assert len(waiting) == 0
        assert_array_equal(part, [4, 5, 6, 7])
        description = part.__cuda_array_interface__
        del part
        assert len(waiting) == 1
        cuda.synchronize()
        cuda.to_device(np.zeros(8))
        assert_array_equal(cuda.from_cuda_array_interface(description), [4, 5, 6, 7])


def test_views_are_numpys(target):
    host = np.arange(120).reshape(4, 5, 6)[:, ::-1]
    device, chooser = cuda.to_device(np.arange(120).reshape(4, 5, 6))[:, ::-1], random.Random(3)
    ends = [None, None, -(2**70), -7, -4, -1, 0, 1, 3, 5, 9, 2**70, np.int8(2)]

    def any_item():
        steps = [None, None, 1, 2, -1, -3, 7, 0]
        cut = slice(chooser.choice(ends), chooser.choice(ends), chooser.choice(steps))
        return chooser.choice([cut, cut, cut, chooser.randint(-6, 6), np.uint8(chooser.randrange(5)), None, ...])

    refusals = 0
    for _ in range(1500):
        key = tuple(any_item() for _ in range(chooser.randrange(5)))
        key = key[0] if len(key) == 1 else key
        try:
            expected = host[key]
        except (IndexError, ValueError):
            refusals += 1
            with pytest.raises((IndexError, ValueError)):
                device[key]
            continue
        view = device[key]
        assert (view.shape, view.strides) == (expected.shape, expected.strides), key
        assert isinstance(view, np.generic) == isinstance(expected, np.generic), key
        assert_array_equal(view, expected)
    assert 0 < refusals < 750


@pytest.mark.parametrize("size", [(8 << 20) - 1, 8 << 20, (37 << 20) + 12345])
def test_large_copies(target, size):
    host = np.random.default_rng(size).integers(0, 256, size + 3, np.uint8)[3:]
    stream, landing = cuda.stream(), np.zeros(size + 2, np.uint8)
    device = cuda.to_device(host, stream)
    device.copy_to_host(landing[1:-1], stream)
    stream.synchronize()
    assert np.array_equal(landing[1:-1], host) and landing[0] == landing[-1] == 0
    assert np.array_equal(device[1:].copy_to_host(), host[1:])


def test_streams_and_events(target):
    first, second = cuda.stream(), cuda.stream()
    start, done = cuda.event(), cuda.event()
    result, called = cuda.pinned_array(1 << 16), []
    start.record(first)
    device = cuda.to_device(np.ones(1 << 16), stream=first)
    double[64, 64, first](device)
    done.record(first)
    done.wait(second)
    with second.auto_synchronize():
        double[64, 64, cuda.external_stream(int(second))](device)
        device.copy_to_host(result, stream=second)
        for number in range(3):
            second.add_callback(lambda stream, status, arg: called.append((stream, status, arg, result[-1])), number)
    assert called == [(second, 0, number, 4) for number in range(3)]
    assert done.query() and cuda.event_elapsed_time(start, done) > 0

    async def wait():
        return await first.async_done()

    assert asyncio.run(wait()) is first


def test_devices(target, capsys):
    device = cuda.get_current_device()
    assert cuda.is_available() and cuda.gpus.current is device is cuda.current_context().device
    assert (device.WARP_SIZE, device.MAX_THREADS_PER_BLOCK) == (32, 1024)
    assert device.compute_capability == (device.COMPUTE_CAPABILITY_MAJOR, device.COMPUTE_CAPABILITY_MINOR)
    free, total = cuda.current_context().get_memory_info()
    assert 0 < free <= total
    assert cuda.detect() and device.uuid in capsys.readouterr().out
    for each in cuda.gpus:
        with each:
            values = cuda.to_device(np.ones(2))
            double[1, 1](values)
            assert cuda.get_current_device() is each
        assert_array_equal(values, [2, 2])
    with pytest.raises(ValueError, match="there is no"):
        cuda.select_device(len(cuda.gpus))
    cuda.close()
    assert cuda.gpus.current is None


def test_an_array_of_another_gpu_is_refused(gpu):
    if len(cuda.gpus) < 2:
        pytest.skip("one GPU")
    with cuda.gpus[1]:
        values = cuda.to_device(np.arange(4.0))
    with pytest.raises(ValueError, match="on GPU 1, but the launch is on GPU 0"):
        double[1, 1](values)
    here = cuda.device_array(2)
    here.copy_to_device(values[::2])
    assert_array_equal(here, [0, 2])
