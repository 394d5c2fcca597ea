"""Drivers that are absent, old or broken, and devices that fail. A mock driver stands in where there is no GPU."""

import ctypes.util
import textwrap

import pytest
from mock_scripts import PRELUDE
from support import ROOT, build_mock, has_gpu, kukri, seen_first

pytestmark = pytest.mark.xdist_group("mock driver")

SAXPY = ["run", ROOT / "examples" / "saxpy.py", "-k", "saxpy", "--grid", 1, "--block", 2]
SAXPY += ["y=np.ones(2)", "x=np.arange(2.0)", "a=2", "--print", "y"]


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    return build_mock(tmp_path_factory.mktemp("mock"))


@pytest.fixture(params=["mock", "cuda"])
def on_gpu(request, mock, python):
    """Runs a script after PRELUDE, which has to end without a word on standard error."""
    if request.param == "cuda" and not has_gpu():
        pytest.skip("no GPU")
    env = mock if request.param == "mock" else {"KUKRI_TARGET": "cuda"}

    def run(script, **more):
        script = textwrap.dedent(PRELUDE) + textwrap.dedent(script)
        assert python("-W", "ignore::DeprecationWarning", "main.py", script=script, env=env | more).stderr == ""

    return run


def check_falls_back(env, reason):
    done = kukri(*SAXPY, env=env)
    assert done.stdout == "y = [1.0, 3.0]\n" and f"running on the CPU: {reason}" in done.stderr
    assert f"there is no GPU: {reason}" in kukri(*SAXPY, "--target", "cuda", env=env, status=1).stderr


def check_is_an_error(env, reason, python):
    assert reason in kukri(*SAXPY, env=env, status=1).stderr
    assert kukri(*SAXPY, env=env | {"KUKRI_TARGET": "cpu"}).stdout == "y = [1.0, 3.0]\n"
    script = "from kukri import cuda\nassert not cuda.is_available()\ncuda.device_array(1)"
    last_line = python("-c", script, env=env, status=1).stderr.splitlines()[-1]
    assert "CudaSupportError" in last_line and reason in last_line and "KUKRI_TARGET=cpu" in last_line


@pytest.mark.skipif(ctypes.util.find_library("cuda") is not None or has_gpu(), reason="there is a driver")
def test_no_driver():
    check_falls_back({"KUKRI_TARGET": "auto"}, "no NVIDIA driver is installed")


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ({"MOCK_INIT_ERROR": "34"}, "no NVIDIA driver is installed (libcuda.so.1 is the toolkit's stub)"),
        ({"MOCK_INIT_ERROR": "100"}, "the NVIDIA driver finds no device"),
        ({"MOCK_DEVICES": "0"}, "the NVIDIA driver finds no device"),
    ],
)
def test_no_device(mock, setting, reason):
    check_falls_back(mock | setting, reason)


def test_an_old_driver(tmp_path, python):
    env = build_mock(tmp_path, without=["cuDeviceGetUuid_v2", "cuCtxGetId"])
    check_is_an_error(env, "older than CUDA 11.4 (libcuda.so.1 has no cuDeviceGetUuid_v2)", python)


def test_a_broken_driver(mock, tmp_path, python):
    check_is_an_error(mock | {"MOCK_INIT_ERROR": "803"}, "cannot be used: the mock refuses (MOCK_ERROR)", python)
    (tmp_path / "libcuda.so.1").write_text("cut short")
    check_is_an_error(seen_first(tmp_path), "libcuda.so.1: file too short", python)


def test_an_old_gpu(mock):
    failed = kukri(*SAXPY, env=mock | {"MOCK_ARCHITECTURE": "61"}, status=1)
    assert "this GPU is sm_61, and kukri needs sm_70 or later" in failed.stderr


def test_a_refused_load_may_be_tried_again(mock, python):
    script = """
    kernel, values = cuda.jit(add_one), cuda.device_array(1)
    refusal, free = ctypes.c_int.in_dll(driver, "mock_load_error"), ctypes.c_size_t.in_dll(driver, "mock_free_bytes")
    modules = ctypes.c_int.in_dll(driver, "mock_modules")
    refusal.value = 222
    with pytest.raises(errors.CudaDriverError, match="(?s)cannot load 'add_one'.*too old for this code"):
        kernel[1, 1](values)
    refusal.value, free.value = 0, 20_000  # Room for a part of the channel.
    for _ in range(5):
        with pytest.raises(errors.CudaDriverError, match="cuMemHostAlloc"):
            kernel[1, 1](values)
    assert (modules.value, free.value) == (0, 20_000 - 12 * 1024)
    free.value = 200_000
    kernel[1, 1](values)
    del kernel
    gc.collect()
    cuda.synchronize()
    assert modules.value == ctypes.c_int.in_dll(driver, "mock_libraries").value == 0
    """
    python("main.py", script=PRELUDE + script, env=mock)


def test_running_out_of_device_memory(on_gpu):
    on_gpu("""
    kept = cuda.to_device(np.arange(3))
    total = cuda.current_context().get_memory_info().total
    with pytest.raises(errors.CudaDriverError, match=f"out of memory on .*: {2 * total} bytes were asked for and"):
        cuda.device_array(2 * total, np.uint8)
    # It spans more than the device has, so its copy does not fit.
    sparse = np.lib.stride_tricks.as_strided(np.zeros(1), (2,), (2 * total,))
    with pytest.raises(errors.CudaDriverError, match="out of memory"):
        cuda.jit(add_one)[1, 1](sparse)
    if is_mock:
        with pytest.raises(errors.CudaDriverError, match="out of memory on the host: 2097152 bytes cannot be pinned"):
            cuda.pinned_array(2 * total, np.uint8)
    works()
    assert kept.copy_to_host().tolist() == [0, 1, 2]
    """)


def test_a_sticky_error_is_explained_by_every_call(on_gpu):
    on_gpu("""
    kernel, values, stream, host = cuda.jit(add_one), cuda.to_device(np.zeros(1)), cuda.stream(), np.ones(1)
    kernel[1, 1](values)
    kernel[1, 1](cuda.from_cuda_array_interface(values.__cuda_array_interface__ | {"data": (4096, False)}))
    if is_mock:
        ctypes.c_int.in_dll(driver, "mock_sticky_error").value = 700
    uses = [cuda.synchronize, stream.synchronize, values.copy_to_host, lambda: cuda.device_array(1), works]
    for use in [*uses, lambda: kernel[1, 1](values), lambda: kernel[1, 1](host)]:
        with pytest.raises(errors.CudaDriverError, match="has faulted, and this process cannot use the GPU again"):
            use()
    assert host[0] == 1
    """)


def test_a_forked_child_is_told_and_exits_cleanly(on_gpu):
    on_gpu("""
    kernel, values = cuda.jit(add_one), cuda.to_device(np.zeros(1))
    for _ in range(9):  # The last starts a compilation in the background.
        kernel[1, 1](values)
    if os.fork() == 0:
        for use in [lambda: kernel[1, 1](values), values.copy_to_host, cuda.synchronize, works]:
            with pytest.raises(errors.CudaDriverError, match="after a fork .* spawn"):
                use()
        assert not cuda.is_available()
        del kernel, values
        gc.collect()
        sys.exit(7)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
    works()
    assert is_mock or values[0] == 9
    """)


def test_another_library_may_reset_the_device(on_gpu):
    """As a program does that ends with cudaDeviceReset(), and only then drops what it has."""
    on_gpu("""
    kernel, old = cuda.jit(add_one), cuda.to_device(np.zeros(2))
    for _ in range(9):
        kernel[1, 1](old)
    assert kernel._is_hot([each._type for each in kernel.signatures[0]])
    cuda.synchronize()
    assert driver.cuDevicePrimaryCtxReset_v2(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0) == 0
    cuda.synchronize()
    new = cuda.to_device(np.array([3.0, 4.0]))  # It is likely to have the old one's address.
    del kernel, old
    gc.collect()
    works()
    assert new.copy_to_host().tolist() == [3, 4]
    """)


def test_a_new_thread_may_start_on_its_own_default_stream(on_gpu):
    on_gpu("""
    from concurrent.futures import ThreadPoolExecutor

    kernel, values = cuda.jit(add_one), cuda.to_device(np.zeros(1))
    class Theirs:
        __cuda_array_interface__ = values.__cuda_array_interface__ | {"stream": 2}
    ThreadPoolExecutor().submit(kernel[1, 1], Theirs()).result()
    assert is_mock or values[0] == 1
    """)


def test_linked_code_may_be_for_sm_90a(mock, python):
    script = """
        import numpy as np
        from kukri import cuda

        PTX = '''.version 8.0
        .target {}
        .address_size 64
        .visible .func (.param .b32 r) f() {{ st.param.b32 [r], 0; ret; }}
        '''
        CPP = 'extern "C" __device__ int f() { asm volatile("wgmma.fence.sync.aligned;"); return 1; }'
        lto_ir = cuda.compile(lambda: np.int32(1), (), cc=(9, 0), abi_info={"abi_name": "f"}, output="ltoir")[0]
        sources = [cuda.PTXSource(PTX.format(name)) for name in ("sm_80", "sm_90a")]
        for link in (*sources, cuda.CUSource(CPP), cuda.LTOIR(lto_ir)):
            f = cuda.declare_device("f", "int32()", link=link, abi="c")
            cuda.jit(lambda out: out.fill(f()))[1, 128](cuda.device_array(1, np.int32))
    """
    assert (
        python("main.py", script=script, env=mock | {"MOCK_ARCHITECTURE": "90", "MOCK_VERSION": "13000"}).stderr == ""
    )


def test_a_linked_file_is_read_once_for_all_variants(on_gpu):
    on_gpu(
        """
        open("f.cu", "w").write('extern "C" __device__ int f() { return 7; }')
        f = cuda.declare_device("f", "int32()", link="f.cu", abi="c")
        kernel, out = cuda.jit(lambda out: out.fill(f())), cuda.device_array(4, np.int32)
        kernel[1, 1](out)
        os.remove("f.cu")
        kernel[1, 2](out[1:])
        assert is_mock or out.copy_to_host().tolist() == [7] * 4
    """,
        MOCK_VERSION="13000",
    )
