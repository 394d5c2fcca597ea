"""Dropped memory is used again, but never while anything may still reach it.

PYTEST_DONT_REWRITE
"""

import random

import numpy as np
import pytest
from kukri import cuda, vectorize

pytestmark = pytest.mark.xdist_group("mock driver")

BUSY = """
    kernel, first, second = cuda.jit(add_one), cuda.stream(), cuda.stream()
    kernel[1, 1](cuda.device_array(1))
    for _ in range(9):  # So that nothing is loaded later.
        kernel[1, 1](cuda.device_array(1000))
    assert is_hot(kernel)

    def dropped_after(use):
        '''The address of an array whose use is still queued.'''
        setting("is_busy").value = 0
        cuda.current_context().reset()
        array = cuda.device_array(1000)
        setting("is_busy").value = 1
        use(array)
        return array._address

    def is_next(address, stream=0):
        return cuda.device_array(1000, stream=stream)._address == address
"""


def test_a_stream_has_its_memory_back_at_once_and_another_only_later(on_mock):
    on_mock(
        BUSY
        + """
    assert is_next(dropped_after(kernel[1, 1]))
    assert is_next(dropped_after(kernel[1, 1, first]), first)
    for use in (kernel[1, 1, first], lambda array: array[3:].copy_to_device(np.zeros(997), first)):
        address, kept = dropped_after(use), []
        for stream in (0, second):
            kept.append(cuda.device_array(1000, stream=stream))
            assert kept[-1]._address != address
        setting("is_busy").value = 0
        assert is_next(address, second)
    """
    )


def test_other_work_on_such_memory_waits_for_its_last_owner(on_mock):
    on_mock(
        BUSY
        + """
    for own, other in [(0, second), (first, second), (first, 0)]:
        dropped_after(kernel[1, 1, own])
        array = cuda.device_array(1000, stream=own)
        assert calls(lambda: kernel[1, 1, own](array)) == ["launch0"]
        assert calls(lambda: kernel[1, 1, other](array)) == ["follow0", "launch0"]
        assert calls(lambda: array.__cuda_array_interface__) == ["event0"]
        setting("is_busy").value = 0
        assert calls(lambda: kernel[1, 1, other](array)) == ["launch0"]
        del array
    """
    )


def test_the_legacy_stream_needs_an_event_only_once_another_is_used(on_mock):
    on_mock(
        BUSY
        + """
    dropped_after(kernel[1, 1])
    array, before = cuda.device_array(1000), setting("records").value
    for _ in range(10):
        kernel[1, 1](cuda.device_array(1000))
    assert setting("records").value == before
    assert calls(lambda: kernel[1, 1, first](array)) == ["follow0", "launch0"]
    assert setting("records").value == before + 2
    """
    )


def test_memory_that_others_have_seen_waits_for_the_whole_device(on_mock):
    on_mock(
        BUSY
        + """
    for use in [
        lambda array: array.__cuda_array_interface__,
        lambda array: array[5:].__dlpack__(),
        lambda array: array.gpu_data,
        lambda array: array.device_ctypes_pointer,
    ]:
        address = dropped_after(use)
        setting("is_busy").value = 0
        cuda.default_stream().synchronize()
        kept = cuda.device_array(1000)
        assert kept._address != address
        cuda.synchronize()
        assert is_next(address)
        del kept
    """
    )


def test_a_graph_keeps_its_memory(on_mock):
    on_mock(
        BUSY
        + """
    def capture(array):
        setting("is_capturing").value = 1
        kernel[1, 1, first](array)
        setting("is_capturing").value = 0

    address = dropped_after(capture)
    setting("is_busy").value = 0
    cuda.current_context().reset()
    kept = cuda.device_array(1000)
    assert kept._address != address
    driver.mock_destroy_graphs()
    cuda.synchronize()
    assert is_next(address)
    """
    )


def test_memory_with_an_ipc_handle_goes_back_to_the_driver(on_mock):
    on_mock(
        BUSY
        + """
    dropped_after(lambda array: array.get_ipc_handle())
    setting("is_busy").value = 0
    cuda.synchronize()
    before = setting("allocations").value
    cuda.device_array(1000)
    assert setting("allocations").value == before + 1 and setting("stalls").value == 0
    """
    )


@pytest.mark.parametrize("is_busy", [0, 1])
def test_it_is_bounded_and_gives_memory_back(on_mock, is_busy):
    on_mock(f"""
    import random

    free, total = ctypes.c_size_t.in_dll(driver, "mock_free_bytes"), 1 << 28
    chooser, live = random.Random(1), [cuda.device_array(1) for _ in range(4)]
    setting("is_busy").value = {is_busy}
    for _ in range(20_000):
        live[chooser.randrange(4)] = cuda.device_array(int(2 ** chooser.uniform(0, 22)), np.uint8)
        assert total - free.value <= total // 8 + 6 * (5 << 20)
    assert setting("allocations").value < 5000
    live.clear()
    assert cuda.current_context().get_memory_info().free == total
    cuda.device_array(total, np.uint8)
    setting("is_busy").value = 0
    cuda.synchronize()
    assert free.value == total
    cuda.device_array(1000)
    assert free.value < total
    cuda.current_context().deallocations.clear()
    assert free.value == total
    """)


def test_the_limit_is_a_setting(on_mock):
    script = """
    cuda.device_array(1000)
    assert ctypes.c_size_t.in_dll(driver, "mock_free_bytes").value == 1 << 28
    """
    on_mock(script, KUKRI_POOL_BYTES="0")
    script = """
    with pytest.raises(ValueError, match="KUKRI_POOL_BYTES is '1G', but must be a number of bytes"):
        cuda.device_array(1)
    """
    on_mock(script, KUKRI_POOL_BYTES="1G")


def test_large_copies_go_in_pieces(on_mock):
    on_mock("""
    host = np.random.default_rng(0).integers(0, 256, (20 << 20) + 5, np.uint8)
    device = cuda.device_array_like(host)
    assert calls(lambda: device.copy_to_device(host)).count("copy0") > 1
    assert np.array_equal(np.ctypeslib.as_array((ctypes.c_uint8 * host.size).from_address(device._address)), host)
    assert np.array_equal(device.copy_to_host(), host)
    pinned = cuda.pinned_array_like(host)
    assert calls(lambda: device.copy_to_host(pinned)).count("copy0") == 1
    """)


@cuda.jit("void(int32[::1], int32)")
def stamp(cells, mark):
    for i in range(cuda.threadIdx.x, cells.size, cuda.blockDim.x):
        cells[i] = mark


@cuda.jit("void(float64[::1], int64)")
def dawdle(sink, steps):
    x = 0.5
    for _ in range(steps):
        x = 3.9 * x * (1 - x)
    sink[0] = x


@cuda.jit("void(int32[::1], int32, int32[::1])")
def inspect(cells, mark, tally):
    for i in range(cuda.threadIdx.x, cells.size, cuda.blockDim.x):
        cuda.atomic.add(tally, int(cells[i] != mark), 1)


@pytest.mark.parametrize("seed", range(3))
def test_reuse_across_streams(gpu, seed):
    """Each array is stamped, left for a while and inspected in one stream, and dropped before that has run."""
    cupy = pytest.importorskip("cupy")
    chooser, sink, tally = random.Random(seed), cuda.device_array(1), cuda.to_device(np.zeros(2, np.int32))
    foreign = [cupy.cuda.Stream(non_blocking=True) for _ in range(3)]
    streams = [0, cuda.per_thread_default_stream(), cuda.stream(), cuda.stream(), *foreign]
    addresses, cells_in_all, steps = set(), 0, 3000
    for mark in range(steps):
        meant, stream = chooser.choice(streams), chooser.choice(streams)
        stream = meant if chooser.random() < 0.5 else stream
        cells = cuda.device_array(chooser.choice([1000, 1050, 4096]), np.int32, stream=meant)
        addresses.add(cells._address)
        cells_in_all += cells.size
        if stream in foreign and chooser.random() < 0.1:
            # Only the other library uses it, so kukri does not see its last use.
            with stream:
                theirs = cupy.asarray(cuda.as_cuda_array(cells).bind(0))
                theirs.fill(mark)
                dawdle[1, 1, stream](sink, 20_000)
                theirs = theirs.copy()
                inspect[1, 128, stream](theirs, mark, tally)
            continue
        stamp[1, 128, stream](cells, mark)
        dawdle[1, 1, stream](sink, chooser.choice([0, 1000, 20_000]))
        inspect[1, 128, stream](cells, mark, tally)
        if chooser.random() < 0.01:
            cuda.synchronize()
    cuda.synchronize()
    assert tally.copy_to_host().tolist() == [cells_in_all, 0]
    assert len(addresses) < steps // 4


def test_temporaries_in_a_graph_stay_its_own(gpu):
    cupy = pytest.importorskip("cupy")
    add = vectorize(["f4(f4, f4)"], target="cuda")(lambda a, b: a + b)
    ones, out = cuda.to_device(np.ones(999, "f4")), cuda.device_array(999, "f4")
    stream = cupy.cuda.Stream(non_blocking=True)
    add(ones, ones)
    stream.begin_capture()
    inner = add(ones, ones, stream=stream)
    add(inner, ones, out=out, stream=stream)
    graph, address = stream.end_capture(), inner._address
    del inner
    cuda.current_context().reset()
    bystanders = [cuda.to_device(np.full(999, 7, "f4")) for _ in range(8)]
    graph.launch(stream)
    stream.synchronize()
    assert out.copy_to_host().tolist() == [3] * 999
    assert all(each.copy_to_host().tolist() == [7] * 999 for each in bystanders)
    assert address not in [each._address for each in bystanders]


def test_another_library_gets_the_memory_that_has_been_dropped(gpu):
    cupy = pytest.importorskip("cupy")
    size = cuda.current_context().get_memory_info().free * 6 // 10
    cuda.device_array(size, np.uint8)
    cuda.synchronize()
    assert cupy.cuda.Memory(size).size == size
