"""The host's side of exceptions, callbacks and several GPUs, on a mock driver that keeps the rules for contexts."""

import textwrap

import pytest
from mock_scripts import HELPERS, PRELUDE
from support import build_mock

pytestmark = pytest.mark.xdist_group("mock driver")


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    return build_mock(tmp_path_factory.mktemp("mock")) | {"MOCK_DEVICES": "2"}


@pytest.fixture
def run(mock, python):
    def run(script, status=0):
        script = textwrap.dedent(PRELUDE + HELPERS) + textwrap.dedent(script)
        return python("main.py", script=script, env=mock, status=status).stderr

    return run


def test_only_a_kernel_that_kukri_launches_takes_a_ticket(run):
    run(r"""
    import re

    def parameters(ptx):
        return re.findall(r"\.param \.(\w+)", re.search(r"\.entry add_one\((.*?)\)", ptx, re.DOTALL)[1])

    kernel = cuda.jit(add_one)
    kernel[1, 1](cuda.device_array(1))
    types = [each._type for each in kernel.signatures[0]]
    assert parameters(kernel._loaded_ptx(types)) == ["u64", "u64", "u32"]
    assert parameters(kernel._emit(types, None, True, 0, "", 80, "", 1)[0].decode()) == ["u64", "u64"]
    """)


def test_a_launch_that_can_raise_is_one_call(run):
    run("""
    kernel, values = cuda.jit(add_one), cuda.device_array(1)
    kernel[1, 1](values)
    assert calls(lambda: kernel[1, 1, cuda.stream()](values)) == ["launch0"]
    assert calls(lambda: ThreadPoolExecutor().submit(kernel[1, 1], values).result()) == ["launch0"]
    """)


def test_an_exception_goes_to_its_thread_and_stream(run):
    run("""
    kernel, values, first, second = cuda.jit(add_one), cuda.device_array(1), cuda.stream(), cuda.stream()
    pool = ThreadPoolExecutor(1)

    def hears():
        with pytest.raises(AssertionError, match="main.py"):
            first.synchronize()

    for _ in range(3):
        fail(kernel, values, first)
        assert calls(lambda: pool.submit(kernel[1, 1], values).result()) == ["launch0"]
        pool.submit(cuda.synchronize).result()
        kernel[1, 1, second](values)
        second.synchronize()
        assert "device0" not in calls(hears)  # Another thread's kernel might be waiting for this one.
        cuda.synchronize()
    """)


def test_a_launch_that_is_captured_leaves_the_exception_for_later(run):
    run("""
    kernel, values, stream = cuda.jit(add_one), cuda.device_array(1), cuda.stream()
    fail(kernel, values, stream)
    setting("is_capturing").value = 1
    assert calls(lambda: kernel[1, 1, stream](values)) == ["launch0"]
    setting("is_capturing").value = 0
    with pytest.raises(AssertionError):
        kernel[1, 1, stream](values)
    """)


def test_the_exit_reports_each_gpus_exception(run):
    script = """
    kernel = cuda.jit(add_one)
    for gpu in cuda.gpus:
        with gpu:
            fail(kernel, cuda.device_array(1))
    """
    assert run(script, status=1).count("AssertionError") == 2


def test_the_exit_reports_a_fault_that_nothing_has(run):
    script = """
    values = cuda.device_array(1)
    setting("sticky_error").value = 700
    """
    assert "an earlier kernel has faulted" in run(script, status=1)


def test_callbacks(run):
    run("""
    import asyncio

    kernel, values, stream, seen = cuda.jit(add_one), cuda.device_array(1), cuda.stream(), []
    free, kept = ctypes.c_size_t.in_dll(driver, "mock_free_bytes"), [cuda.device_array(100)]

    def callback(stream, status, argument):
        before = free.value
        kept.clear()
        with pytest.raises(errors.CudaDriverError, match="callback cannot use the GPU"):
            values.copy_to_host()
        seen.append((status, argument, free.value - before))

    before = free.value
    stream.add_callback(callback, "given")
    stream.synchronize()
    cuda.current_context().deallocations.clear()
    assert seen == [(0, "given", 0)] and free.value == before + 800

    async def main():
        fail(kernel, values, stream)
        with pytest.raises(AssertionError):
            await stream.async_done()
        assert await stream.async_done() is stream
        setting("sticky_error").value = 700
        with pytest.raises(errors.CudaDriverError, match="has faulted"):
            await stream.async_done()

    asyncio.run(main())
    """)


def test_the_current_gpu_is_that_of_the_current_context(run):
    run("""
    with cuda.gpus[1]:
        assert runtime_device() == 1
        far = cuda.to_device(np.arange(4))
        with cuda.gpus[0]:
            assert runtime_device() == 0
        assert runtime_device() == 1
    assert (runtime_device(), cuda.get_current_device().id) == (0, 0)
    far.copy_to_host()  # This thread still has no context, and must not be left with that one's.
    del far
    assert (runtime_device(), gpu_of(cuda.device_array(1))) == (0, 0)

    assert cuda.select_device(1) is cuda.gpus[1]._device and runtime_device() == 1
    assert ThreadPoolExecutor().submit(lambda: gpu_of(cuda.device_array(1))).result() == 0
    driver.cuCtxSetCurrent(ctypes.c_void_p(0x100))  # As torch.cuda.set_device(0) does.
    assert cuda.gpus.current.id == 0 and gpu_of(cuda.device_array(1)) == 0
    """)


def test_copies_between_gpus(run):
    run("""
    source, near_stream = cuda.to_device(np.arange(8.0)), cuda.stream()
    with cuda.gpus[1]:
        target, far_stream = cuda.device_array(8), cuda.stream()

    assert calls(lambda: target.copy_to_device(source))[:4] == ["device0", "device1", "copy1", "stream1"]
    assert target.copy_to_host().tolist() == list(range(8))
    assert calls(lambda: target.copy_to_device(source, far_stream)) == ["follow1", "copy1", "follow0"]
    assert calls(lambda: target.copy_to_device(source, near_stream)) == ["follow0", "copy0", "follow1"]

    for stream in (0, near_stream, far_stream):
        made = calls(lambda: target[::2].copy_to_device(source[1::2], stream))
        steps = iter(made)
        assert all(each in steps for each in ["device0", "launch0", "stream0", "copy1", "launch1", "stream1"]), made
    assert runtime_device() == 0
    """)


def test_the_array_interface_finds_the_memorys_gpu(run):
    run("""
    with cuda.gpus[1]:
        far = cuda.to_device(np.arange(4.0))
    assert gpu_of(cuda.from_cuda_array_interface(far[1:].__cuda_array_interface__)) == 1
    theirs = far.__cuda_array_interface__ | {"data": (4096, False), "stream": 1}
    assert gpu_of(cuda.from_cuda_array_interface(theirs)) == 0
    setting("holder").value = 1
    assert gpu_of(cuda.from_cuda_array_interface(theirs)) == 1
    assert calls(lambda: cuda.from_cuda_array_interface(theirs)) == ["stream1"]
    """)


def test_a_strided_copy_takes_a_kernel_on_its_arrays_gpu(run):
    run("""
    with cuda.gpus[1]:
        far, other, stream = cuda.device_array(8), cuda.device_array(8), cuda.stream()
    host = np.arange(8.0)
    assert calls(lambda: far.copy_to_device(host[::-1], stream)) == ["copy1"]
    assert far.copy_to_host().tolist() == host[::-1].tolist()
    assert calls(lambda: far[::2].copy_to_device(other[:4], stream))[-1:] == ["launch1"]
    assert calls(lambda: far[::2].copy_to_device(host[:4], stream)) == ["copy1", "launch1"]
    assert calls(lambda: far[::2].copy_to_host(host[:4], stream)) == ["launch1", "copy1"]
    assert runtime_device() == 0
    """)


def test_work_takes_its_place_in_the_stream_of_another_librarys_array(run):
    run("""
    from types import SimpleNamespace

    memory, theirs, ours = cuda.device_array(4), cuda.stream(), cuda.stream()
    array = SimpleNamespace(__cuda_array_interface__=memory.__cuda_array_interface__ | {"stream": int(theirs)})
    kernel, double = cuda.jit(add_one), cuda.vectorize(["f8(f8)"])(lambda x: 2 * x)
    for work in (lambda stream: kernel[1, 1, stream](array), lambda stream: double(array, out=memory, stream=stream)):
        work(ours)
        assert calls(lambda: work(ours)) == ["follow0", "launch0", "follow0"]
        assert calls(lambda: work(theirs)) == ["launch0"]
    """)
