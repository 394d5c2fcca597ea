"""A kernel's exception reaches whoever launched it, and nobody else."""

import asyncio
import gc
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kukri import cuda


@cuda.jit
def mark(out, fails):
    if fails:
        raise ValueError("bad input", fails)
    out[0] = 1


@cuda.jit
def consume(flag, out):
    while cuda.atomic.add(flag, 0, 0) == 0:
        pass
    out[0] = 1


@pytest.fixture
def other(target):
    """Runs a function on another thread, which stays alive."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda function: pool.submit(function).result()


def zeros():
    return cuda.to_device(np.zeros(1, np.int32))


def raises():
    return pytest.raises(ValueError, match="bad input")


def on_a_thread_that_ends(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


@pytest.mark.parametrize("make_stream", [cuda.stream, cuda.default_stream, cuda.per_thread_default_stream])
def test_another_thread_goes_on_and_hears_nothing(other, make_stream):
    stream, mine, theirs = make_stream(), zeros(), zeros()

    def work():
        cuda.synchronize()  # So that the exception is there to be taken.
        own, host = make_stream(), np.zeros(1, np.int32)
        mark[1, 1, own](theirs, 0)
        own.synchronize()
        mark[1, 1, own](host, 0)
        return theirs.copy_to_host()[0], host[0]

    mark[1, 1, stream](mine, 1)
    assert other(work) == (1, 1)
    with raises():
        stream.synchronize()
    cuda.synchronize()


def test_threads_that_all_raise_each_get_their_own(target):
    def work(number):
        out = zeros()
        for _ in range(20):
            with pytest.raises(ValueError, match=rf"bad input\D+{number}\b"):
                mark[4, 64](out, number)
                out.copy_to_host()
            mark[1, 1](out, 0)
            cuda.synchronize()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 5)))


def test_each_stream_has_its_own(other):
    streams, outs = [cuda.stream() for _ in range(3)], [zeros() for _ in range(3)]
    mark[1, 1, streams[0]](outs[0], 7)
    mark[1, 1, streams[1]](outs[1], 8)
    other(cuda.synchronize)
    mark[1, 1, streams[2]](outs[2], 0)
    streams[2].synchronize()
    for stream, number in [(streams[1], 8), (streams[0], 7)]:
        with pytest.raises(ValueError, match=rf"bad input\D+{number}\b"):
            stream.synchronize()
    assert outs[2][0] == 1


def wait_through_a_second_stream(stream, out):
    second, event = cuda.stream(), cuda.event()
    event.record(stream)
    event.wait(second)
    second.synchronize()


def wait_for_an_event(stream, out):
    event = cuda.event()
    event.record(stream)
    event.synchronize()


def await_it(stream, out):
    async def main():
        await stream.async_done()

    asyncio.run(main())


@pytest.mark.parametrize("make_stream", [cuda.stream, cuda.default_stream, cuda.legacy_default_stream])
@pytest.mark.parametrize(
    "wait",
    [
        lambda stream, out: stream.synchronize(),
        lambda stream, out: cuda.synchronize(),
        lambda stream, out: out.copy_to_host(),
        wait_through_a_second_stream,
        wait_for_an_event,
        await_it,
    ],
)
def test_any_wait_that_covers_it_raises_it_once(target, make_stream, wait):
    stream, out = make_stream(), zeros()
    mark[1, 1, stream](out, 1)
    with raises():
        wait(stream, out)
    mark[1, 1, stream](out, 0)
    wait(stream, out)
    assert out[0] == 1


def test_the_next_launch_in_its_stream_raises_it(other):
    out = zeros()
    mark[1, 1](out, 1)
    other(cuda.synchronize)
    with raises():
        mark[1, 1](out, 0)
    assert out[0] == 0


@pytest.mark.parametrize("wait", [lambda stream, out: stream.synchronize(), wait_for_an_event, await_it])
def test_a_stream_may_be_handed_to_another_thread(other, wait):
    stream, out = cuda.stream(), zeros()
    other(lambda: mark[1, 1, stream](out, 1))
    with raises():
        wait(stream, out)
    other(cuda.synchronize)


def test_a_thread_that_has_ended_leaves_it_to_the_others(target):
    out = zeros()
    for wait in [cuda.synchronize, out.copy_to_host] * 10:
        on_a_thread_that_ends(lambda: mark[1, 1](out, 1))
        with raises():
            wait()


def test_it_outlives_its_stream_and_its_kernel(other):
    kernel, out = cuda.jit(mark.py_func), zeros()
    kernel[1, 1, cuda.stream()](out, 1)
    del kernel
    gc.collect()
    other(lambda: cuda.stream().synchronize())  # It is likely to have the old one's handle.
    with raises():
        cuda.synchronize()


def test_it_is_kept_while_many_streams_and_threads_come_and_go(other):
    stream, out = cuda.stream(), zeros()
    mark[1, 1, stream](out, 1)
    other(cuda.synchronize)
    kept = [cuda.stream() for _ in range(1100)]
    for each in kept:
        mark[1, 1, each](out, 0)
        on_a_thread_that_ends(lambda: mark[1, 1](out, 0))
    with raises():
        stream.synchronize()
    mark[1, 1, kept[0]](out, 1)
    with raises():
        kept[0].synchronize()
    cuda.synchronize()


@cuda.jit
def descend(out, depth):
    if depth == 0:
        raise ValueError("bad input")
    if depth < 0:
        return 1
    return descend(out, depth - 1) + descend(out, depth - 1)


@pytest.mark.parametrize("options", [{}, {"opt": False}, {"opt": False, "debug": True}])
def test_it_is_raised_from_a_function_that_is_not_inlined(other, options):
    def outer(out, depth):
        out[0] = descend(out, depth)

    kernel, stream, out = cuda.jit(outer, **options), cuda.stream(), zeros()
    with raises():
        kernel[1, 1, stream](out, 3)
        other(cuda.synchronize)
        stream.synchronize()


def loaded_consumer():
    """A kernel's first launch on a GPU waits for the others."""
    flag, out, streams = zeros(), zeros(), (cuda.stream(), cuda.stream())
    mark[1, 1](flag, 0)
    consume[1, 1, streams[0]](flag, out)
    streams[0].synchronize()
    flag[0] = out[0] = 0
    cuda.synchronize()
    return flag, out, streams


def test_a_consumer_ends_if_its_producer_raises(target):
    flag, out, streams = loaded_consumer()
    consume[1, 1, streams[0]](flag, out)
    mark[1, 1, streams[1]](flag, 1)
    with raises():
        cuda.synchronize()
    assert out[0] == 0

    consume[1, 1, streams[0]](flag, out)
    mark[1, 1, streams[1]](flag, 1)
    with pytest.raises(RuntimeError, match="gave up waiting"):
        streams[0].synchronize()
    with raises():
        streams[1].synchronize()


def test_another_threads_consumer_goes_on_waiting(other):
    flag, out, streams = loaded_consumer()
    other(lambda: consume[1, 1, streams[0]](flag, out))
    mark[1, 1, streams[1]](flag, 1)
    threading.Event().wait(1.5)  # A consumer of this thread's would have given up.
    with raises():
        streams[1].synchronize()
    mark[1, 1, streams[1]](flag, 0)
    other(streams[0].synchronize)
    assert out[0] == 1


def test_a_graph_raises_at_each_replay(gpu):
    cupy = pytest.importorskip("cupy")
    out, stream = zeros(), cupy.cuda.Stream(non_blocking=True)
    stream.begin_capture()
    mark[1, 1, stream](out, 1)
    graph = stream.end_capture()
    for wait in [cuda.external_stream(stream.ptr).synchronize, cuda.synchronize] * 2:
        graph.launch(stream)
        with raises():
            wait()


FAILING = """
    import atexit, multiprocessing, os, sys, threading
    import numpy as np
    from kukri import cuda

    @cuda.jit
    def check(values):
        assert values[0] > 0, "not positive"

    def fail():
        check[1, 1](cuda.to_device(np.zeros(1)))
"""


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("fail()", 1),
        ("fail(); sys.exit(0)", 1),
        ("fail(); sys.exit(3)", 3),
        ("atexit.register(fail)", 1),
        ("threading.Thread(target=fail).start()", 1),
        ("from concurrent.futures import ThreadPoolExecutor as Pool; pool = Pool(); pool.submit(fail).result()", 1),
    ],
)
def test_the_exit_reports_it(target, python, tmp_path, ending, status):
    script = FAILING + f"    unclosed = open('log', 'w'); unclosed.write('kept'); print('said')\n    {ending}"
    done = python("main.py", script=script, status=status)
    assert len(re.findall(r"AssertionError: not positive, at .*main.py:8 in block", done.stderr)) == 1
    assert done.stdout == "said\n" and (tmp_path / "log").read_text() == "kept"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_workers_exit_reports_it(python, method):
    script = f"""
    if __name__ == "__main__":
        worker = multiprocessing.get_context({method!r}).Process(target=fail)
        worker.start()
        worker.join()
        assert worker.exitcode == 1
    """
    assert python("main.py", script=FAILING + script).stderr.count("not positive") == 1


def test_the_exit_is_quiet_about_one_that_was_heard_or_is_the_parents(python):
    script = """
    fail()
    if os.fork() == 0:
        sys.exit()
    assert os.wait()[1] == 0
    try:
        cuda.synchronize()
    except AssertionError:
        print("heard")
    """
    done = python("-W", "ignore::DeprecationWarning", "main.py", script=FAILING + script)
    assert (done.stdout, done.stderr) == ("heard\n", "")
