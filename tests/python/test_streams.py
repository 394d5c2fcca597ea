"""Work that waits: for a callback, for a later launch, or for the host."""

import gc
import threading
import time

import numpy as np
import pytest
from kukri import cuda, errors
from numpy.testing import assert_array_equal
from support import GIVE_UP_SECONDS


@cuda.jit
def consume(flag, out):
    while cuda.atomic.add(flag, 0, 0) == 0:
        pass
    cuda.atomic.add(out, 0, 1)


@cuda.jit
def consume_as_a_block(flag, out):
    seen = cuda.shared.array(1, np.int32)
    while True:
        if cuda.threadIdx.x == 0:
            seen[0] = cuda.atomic.max(flag, 0, 0)
        cuda.syncthreads()
        if seen[0] != 0:
            break
        cuda.syncthreads()
    cuda.atomic.add(out, 0, 1)


@cuda.jit
def produce(flag):
    cuda.atomic.exch(flag, 0, 1)


@cuda.jit
def double(values):
    values[cuda.grid(1)] *= 2


def zeros():
    return cuda.to_device(np.zeros(1, np.int32))


def load(consumer, blocks, threads):
    """A kernel's first launch on a GPU waits for the others."""
    flag, out = zeros(), zeros()
    produce[1, 1](flag)
    consumer[blocks, threads](flag, out)
    double[1, 1](out)
    cuda.synchronize()


def test_later_work_waits_for_a_callback(target):
    stream, host, seen = cuda.stream(), cuda.pinned_array(1), []

    def look(stream, status, argument):
        time.sleep(0.02)
        seen.append(host[0])

    for number in range(4):
        batch = cuda.to_device(np.full(1, float(number)), stream=stream)
        double[1, 1, stream](batch)
        batch.copy_to_host(host, stream=stream)
        stream.add_callback(look)
    cuda.synchronize()
    assert seen == [0, 2, 4, 6]


def test_a_callback_holds_up_its_followers_and_nothing_else(target):
    held, follower, free = cuda.stream(), cuda.stream(), cuda.stream()
    values, others, release, event = cuda.mapped_array(1), cuda.mapped_array(1), threading.Event(), cuda.event()
    values[0], others[0] = 1, 0.5
    double[1, 1](others)
    cuda.synchronize()

    def fill(stream, status, argument):
        release.wait(GIVE_UP_SECONDS)
        values[0] = 5

    held.add_callback(fill)
    try:
        double[1, 1, held](values)
        event.record(held)
        event.wait(follower)
        double[1, 1, follower](values)
        double[1, 1, free](others)
        free.synchronize()
        assert (values[0], others[0], event.query()) == (1, 2, False)
    finally:
        release.set()
    follower.synchronize()
    assert values[0] == 20 and event.query()


def test_a_callback_may_drop_an_array(target):
    stream, kept = cuda.stream(), [zeros(), cuda.stream(), cuda.pinned_array(1)]
    stream.add_callback(lambda stream, status, argument: kept.clear(), zeros())
    stream.synchronize()
    assert kept == []


def test_a_callback_that_raises_warns_and_the_stream_goes_on(target):
    stream, called = cuda.stream(), []
    with pytest.warns(UserWarning, match="Exception in stream callback: division by zero"):
        stream.add_callback(lambda stream, status, argument: 1 / 0)
        stream.add_callback(lambda stream, status, argument: called.append(argument), 3)
        stream.synchronize()
    assert called == [3]


def test_a_callback_that_waits_for_its_stream_does_not_hang(target):
    stream, values, outcomes = cuda.stream(), zeros(), []

    def fetch(stream, status, argument):
        try:
            stream.synchronize()
            outcomes.append(values.copy_to_host().tolist())
        except errors.CudaDriverError as error:
            outcomes.append("cannot use the GPU" in str(error))

    stream.add_callback(fetch)
    stream.synchronize()
    assert outcomes == ([[0]] if target == "cpu" else [True])


@pytest.mark.parametrize(
    ("consumer", "blocks", "threads"), [(consume, 1, 1), (consume, 9, 32), (consume_as_a_block, 3, 8)]
)
def test_a_consumer_waits_for_a_later_launch(target, consumer, blocks, threads):
    load(consumer, blocks, threads)
    flag, out, host, first, second = zeros(), zeros(), cuda.pinned_array(1, np.int32), cuda.stream(), cuda.stream()
    dropped = zeros()
    consumer[blocks, threads, first](flag, out)
    double[1, 1, first](out)
    out.copy_to_host(host, stream=first)
    del dropped
    produce[1, 1, second](flag)
    first.synchronize()
    assert host[0] == 2 * blocks * threads


def test_a_consumer_waits_for_the_host(target):
    load(consume, 1, 1)
    flag, out = cuda.mapped_array(1, np.int32), zeros()
    flag[0] = 0
    consume[1, 1](flag, out)
    flag[0] = 1
    assert out[0] == 1


def test_a_consumer_waits_for_a_copy(target):
    load(consume, 1, 1)
    flag, out, first, second = zeros(), zeros(), cuda.stream(), cuda.stream()
    consume[1, 1, first](flag, out)
    flag.copy_to_device(np.ones(1, np.int32), stream=second)
    assert out[0] == 1


def test_a_callbacks_own_launch_has_ended_when_it_returns():
    stream, flag, out, seen = cuda.stream(), np.zeros(1, np.int32), np.zeros(1, np.int32), []

    def launch(stream, status, argument):
        consume[1, 1](np.ones(1, np.int32), out)  # So that it is compiled.
        threading.Timer(0.2, flag.fill, [1]).start()
        consume[1, 1](flag, out)
        seen.append(out[0])

    stream.add_callback(launch)
    stream.synchronize()
    assert seen == [2]


def test_work_that_is_put_off_keeps_what_it_needs():
    stream, release, out = cuda.stream(), threading.Event(), cuda.device_array(1 << 16)
    stream.add_callback(lambda stream, status, argument: release.wait(GIVE_UP_SECONDS))
    source, kernel = np.arange(out.size, dtype=float), cuda.jit(double.py_func)
    passing = cuda.to_device(source, stream=stream)
    kernel[256, 256, stream](passing)
    out.copy_to_device(passing, stream=stream)
    source[:] = -1
    del passing, kernel, stream
    gc.collect()
    release.set()
    assert_array_equal(np.from_dlpack(out), 2 * np.arange(out.size))


def test_the_exit_runs_callbacks_and_leaves_a_consumer_that_nothing_will_release(python):
    script = """
    import time
    import numpy as np
    from kukri import cuda

    @cuda.jit
    def consume(flag):
        while cuda.atomic.add(flag, 0, 0) == 0:
            pass

    consume[1, 1, cuda.stream()](cuda.to_device(np.zeros(1, np.int32)))
    cuda.stream().add_callback(lambda *_: (time.sleep(0.2), print("called")))
    """
    done = python("main.py", script=script)
    assert (done.stdout, done.stderr) == ("called\n", "")
