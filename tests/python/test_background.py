"""Hot variants that arrive during a capture into a CUDA graph, or while the GPU is busy. Most of this needs a GPU.

PYTEST_DONT_REWRITE
"""

import contextlib
import gc
import threading
import time

import numpy as np
import pytest
from kukri import cuda

LAUNCHES_UNTIL_HOT = 9  # The first does not count.


def add_one(values):
    assert values.size > 0  # So that loading it also connects the channel for exceptions.
    values[cuda.grid(1)] += 1


def is_hot(kernel):
    """Waits for the background thread."""
    return kernel._is_hot([each._type for each in kernel.signatures[0]])


class Torch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        self.values = self.torch.zeros(64, device="cuda")

    def capture(self):
        graph = self.torch.cuda.CUDAGraph()
        self.replay = graph.replay
        return self.torch.cuda.graph(graph, capture_error_mode="global")


class Cupy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.values = self.cupy.zeros(64)

    @contextlib.contextmanager
    def capture(self):
        cuda.synchronize()
        with self.cupy.cuda.Stream() as stream:
            stream.begin_capture(self.cupy.cuda.runtime.streamCaptureModeGlobal)
            try:
                yield
            finally:
                self.replay = stream.end_capture().launch


@pytest.fixture(params=[Torch, Cupy])
def library(request, gpu):
    return request.param()


@pytest.mark.parametrize("cache", ["off", "on"])
def test_a_hot_variant_is_loaded_during_a_capture(library, cache, monkeypatch, tmp_path):
    monkeypatch.setenv("KUKRI_CACHE", cache)  # For the cache, ptxas runs too.
    monkeypatch.setenv("KUKRI_CACHE_DIR", str(tmp_path))
    kernel = cuda.jit(add_one)
    with library.capture():
        for _ in range(LAUNCHES_UNTIL_HOT):
            kernel[2, 32](library.values)
        assert is_hot(kernel)
        kernel[2, 32](library.values)
    library.replay()
    assert library.values.tolist() == [LAUNCHES_UNTIL_HOT + 1] * 64


def test_a_graph_outlasts_later_variants(library):
    kernel = cuda.jit(add_one)
    with library.capture():
        kernel[2, 32](library.values)
    assert not is_hot(kernel)
    for blocks in (2, 4, 8):
        for _ in range(40):
            kernel[blocks, 64 // blocks](library.values)
        assert is_hot(kernel)
        library.replay()
    assert library.values.tolist() == [123] * 64


def test_dropping_things_and_polling_events_leave_a_capture_alone(library):
    kernel, doomed = cuda.jit(add_one), [cuda.jit(add_one), cuda.device_array(64), cuda.stream()]
    doomed[0][1, 1](doomed[1])
    event = cuda.event()
    event.record()
    answers = []
    with library.capture():
        kernel[2, 32](library.values)
        poller = threading.Thread(target=lambda: answers.append(event.query()))  # As a stream's callback does.
        poller.start()
        poller.join()
        doomed.clear()
        gc.collect()
        kernel[2, 32](library.values)
    library.replay()
    assert answers == [True] and library.values.tolist() == [2] * 64


@cuda.jit
def wait_for(flag, seen):
    for _ in range(10_000):
        if cuda.atomic.add(flag, 0, 0) != 0:
            seen[0] = 1
            return
        cuda.nanosleep(1_000_000)


@pytest.mark.parametrize("launches", [1, LAUNCHES_UNTIL_HOT])
def test_a_kernel_may_be_dropped_while_it_runs(gpu, launches):
    kernel, stream = cuda.jit(wait_for.py_func), cuda.stream()
    flag, seen = cuda.mapped_array(1, np.int32), cuda.device_array(1, np.int32)
    flag[0] = 1
    for _ in range(launches):
        kernel[1, 1](flag, seen)
    assert is_hot(kernel) == (launches > 1)
    seen[0] = 0
    flag[0] = 0
    kernel[1, 1, stream](flag, seen)
    threading.Timer(0.3, flag.fill, [1]).start()
    del kernel
    gc.collect()
    assert seen[0] == 1


def count_to(counter, values, last):
    values[0] += 1
    if values[0] == last:
        cuda.atomic.exch(counter, 0, 1)


def produce_for_a_waiting_kernel(start, launches):
    """Gives the producer. The consumer gives up after ten seconds, which is what a deadlock looks like here."""
    producer, consumer, streams = cuda.jit(count_to), cuda.jit(wait_for.py_func), [cuda.stream(), cuda.stream()]
    flag, seen, values = (cuda.to_device(np.zeros(size, np.int32)) for size in (1, 1, 4))
    producer[1, 1](flag, values, -1)  # A first launch loads code, as it does in CUDA C++.
    values[0] = 0
    cuda.synchronize()
    start(consumer, streams[0], flag, seen)
    for launch in launches:
        launch(producer[1, 1, streams[1]], flag, values)
    cuda.synchronize()
    assert seen[0] == 1
    return producer


def directly(consumer, stream, *arguments):
    consumer[1, 1, stream](*arguments)


def in_a_graph(consumer, _, *arguments):
    cupy = pytest.importorskip("cupy")
    stream = cupy.cuda.Stream(non_blocking=True)
    stream.begin_capture()
    consumer[1, 1, stream](*arguments)
    consumer.graph = stream.end_capture(), stream
    consumer.graph[0].launch(stream)


@pytest.mark.parametrize("cache", ["off", "on"])
@pytest.mark.parametrize("start", [directly, in_a_graph])
def test_a_kernel_may_wait_for_one_that_grows_hot(gpu, start, cache, monkeypatch, tmp_path):
    monkeypatch.setenv("KUKRI_CACHE", cache)
    monkeypatch.setenv("KUKRI_CACHE_DIR", str(tmp_path))

    def launch(producer, flag, values):
        producer(flag, values, 20)
        is_hot(producer.dispatcher)  # So that the load has its chance.

    producer = produce_for_a_waiting_kernel(start, [launch] * 20)
    gc.collect()
    assert is_hot(producer)


FOREIGN_CONSUMER = """
extern "C" __global__ void wait_for(volatile int* flag, int* seen) {
  for (int i = 0; i < 10000 && !*flag; ++i) __nanosleep(1000000);
  *seen = *flag;
}
"""


@pytest.mark.parametrize("cache", ["off", "on"])
def test_another_librarys_kernel_may_wait_for_one_that_grows_hot(gpu, cache, monkeypatch, tmp_path):
    monkeypatch.setenv("KUKRI_CACHE", cache)
    monkeypatch.setenv("KUKRI_CACHE_DIR", str(tmp_path))
    cupy = pytest.importorskip("cupy")
    consumer, stream = cupy.RawKernel(FOREIGN_CONSUMER, "wait_for"), cupy.cuda.Stream(non_blocking=True)
    consumer.compile()
    garbage = [cuda.device_array(1 << 28), cuda.pinned_array(8), cuda.jit(add_one)]
    garbage[-1][1, 1](garbage[0][:1])

    def start(_, __, flag, seen):
        consumer((1,), (1,), (cupy.asarray(flag), cupy.asarray(seen)), stream=stream)

    def launch(producer, flag, values):
        garbage.clear()
        gc.collect(0)
        producer(flag, values, 40)
        values.copy_to_host()
        is_hot(producer.dispatcher)  # So that the load has its chance.

    assert is_hot(produce_for_a_waiting_kernel(start, [launch] * 40))


def test_a_callback_may_drop_a_kernel_during_another_kernels_first_launch(gpu):
    stream, values, kept = cuda.stream(), cuda.to_device(np.zeros(1)), [cuda.jit(add_one)]
    kept[0][1, 1](values)

    def drop(*_):
        time.sleep(0.5)
        kept.clear()
        gc.collect()

    stream.add_callback(drop)
    cuda.jit(add_one)[1, 1](values)
    assert (values[0], kept) == (2, [])


def test_a_kernel_that_synchronises_the_grid_grows_hot(target):
    @cuda.jit
    def rotate(values):
        i = cuda.grid(1)
        own = values[i]
        cuda.cg.this_grid().sync()
        values[i - 1] = own

    values = cuda.to_device(np.arange(256))
    for _ in range(LAUNCHES_UNTIL_HOT):
        rotate[4, 64](values)
    cuda.synchronize()
    assert is_hot(rotate)
    rotate[4, 64](values)
    assert values.copy_to_host().tolist() == np.roll(np.arange(256), -LAUNCHES_UNTIL_HOT - 1).tolist()
    most = rotate.overloads[rotate.signatures[0]].max_cooperative_grid_blocks(64)
    with pytest.raises(ValueError, match=f"the device's limit is {most}"):
        rotate[most + 1, 64](cuda.device_array(64 * (most + 1), np.int64))


def test_what_a_launch_leaves_of_a_host_array_is_kept(target):
    @cuda.jit
    def double(out, x):
        i = cuda.grid(1)
        if i < min(out.size, x.size):
            out[i] = 2 * x[i]

    size = 1 << 17
    for blocks, given in [(512, size), (511, size), (512, size - 1), (512, size), (512, 5)] * 12:
        out, x = np.full(size, -blocks - given), np.arange(given)
        double[blocks, 256](out, x)
        done = min(256 * blocks, given)
        assert np.array_equal(out[:done], 2 * x[:done]) and (out[done:] == -blocks - given).all()


def test_a_kernel_may_wait_for_a_launch_that_breaks_its_variants_facts(gpu):
    produce_for_a_waiting_kernel(directly, [lambda producer, flag, values: producer(flag, values[1:], 1)])


def test_a_kernel_that_may_wait_grows_hot_without_a_synchronisation_of_ours(library):
    @cuda.jit
    def locked(values):
        while cuda.atomic.cas(values, 0, 0, 1) != 0:
            pass
        values[1] += 1
        cuda.atomic.exch(values, 0, 0)

    values = library.values.int() if isinstance(library, Torch) else library.values.astype("int32")
    for launches in range(1, 40):
        locked[1, 1](values)
        assert values[1].item() == launches
    assert is_hot(locked)


def test_a_hot_variant_reports_its_exceptions(gpu):
    @cuda.jit
    def check(values):
        assert values[0] == 0, "not zero"

    values = cuda.to_device(np.zeros(1))
    for _ in range(LAUNCHES_UNTIL_HOT):
        check[1, 1](values)
    assert is_hot(check)
    values[0] = 1
    check[1, 1](values)
    with pytest.raises(AssertionError, match="not zero"):
        cuda.synchronize()
