"""No launch waits for a compilation or for a load. On a mock driver, which counts the calls that would have stalled."""

import pytest
from support import build_mock

pytestmark = pytest.mark.xdist_group("mock driver")


@pytest.mark.parametrize("version", [11, 12])
def test_variants_are_libraries_where_the_driver_has_them(version, tmp_path, on_mock):
    """A driver makes every launch wait while it compiles a module's PTX."""
    newer = ["cuCtxGetId", "cuStreamGetId", "cuLibraryLoadData", "cuLibraryGetModule", "cuLibraryUnload"]
    on_mock(
        f"""
    kernel, values = cuda.jit(add_one), cuda.device_array(1)
    for _ in range(9):
        kernel[1, 1, cuda.stream()](values)
    assert is_hot(kernel)
    assert [setting("modules").value, setting("libraries").value] == {[2, 0] if version == 11 else [0, 2]}
    del kernel
    gc.collect()
    cuda.synchronize()
    assert loads() == 0
    """,
        env=build_mock(tmp_path, without=newer) if version == 11 else None,
    )


@pytest.mark.parametrize("size", [64, 1 << 18])
@pytest.mark.parametrize("whose", ["is_busy", "is_busy_elsewhere"])
def test_nothing_waits_for_a_busy_gpu(on_mock, whose, size):
    on_mock(f"""
    kernel, doomed, values = cuda.jit(add_one), cuda.jit(add_one), cuda.device_array({size}, np.int32)
    garbage = [cuda.device_array(1 << 23), cuda.pinned_array(8), cuda.managed_array(8), doomed]
    doomed[1, 1](values)
    kernel[{size} // 64, 64](values)
    setting("{whose}").value = 1
    del doomed, garbage
    gc.collect()
    for _ in range(40):
        kernel[{size} // 64, 64](values)
        kernel[1, 3](values[1:])  # It breaks the facts of the other launch.
    assert not is_hot(kernel) and setting("stalls").value == 0
    setting("{whose}").value = 0
    for _ in range(2000):  # No wait of kukri's is needed.
        kernel[{size} // 64, 64](values)
        if is_hot(kernel):
            break
        time.sleep(0.005)
    assert is_hot(kernel) and setting("stalls").value == 0
    """)


def test_a_gpu_that_is_always_busy_elsewhere_loads_at_a_wait_for_the_device(on_mock):
    on_mock("""
    kernel, values = cuda.jit(add_one), cuda.device_array(1)
    kernel[1, 1](values)
    setting("is_busy_elsewhere").value = 1
    for _ in range(20):
        kernel[1, 1](values)
        values.copy_to_host()
    assert not is_hot(kernel)
    cuda.synchronize()
    assert is_hot(kernel)
    """)


def test_a_launch_with_new_facts_runs_the_code_that_there_is(on_mock):
    on_mock("""
    kernel, values = cuda.jit(add_one), cuda.device_array(1 << 18, np.int32)
    kernel[1, 64](values[:64])
    setting("load_error").value = 1  # Whoever waited for a load would hear of this.
    for level in range(1, 12):
        kernel[4096 >> level, level](values[level:])
        assert "serves any launch" in kernel.explain()
    """)


def test_shapes_that_take_turns_get_code_that_serves_them_all(on_mock):
    on_mock("""
    @cuda.jit
    def halve(coarse, fine):
        i, j = cuda.grid(2)
        if i < coarse.shape[0] and j < coarse.shape[1]:
            coarse[i, j] = fine[2 * i, 2 * j]

    levels = [cuda.device_array((n, n), np.float32) for n in range(1300, 250, -50)]
    fine = cuda.device_array((2600, 2600), np.float32)
    for cycle in range(4):
        for coarse in levels:
            halve[(coarse.shape[0] // 16 + 1,) * 2, (16, 16)](coarse, fine)
            assert cycle < 3 or "regrouped" in halve.explain(), halve.explain()
        assert not is_hot(halve)
    """)


def test_declared_signatures_are_compiled_once_a_gpu_is_used(on_mock, tmp_path):
    on_mock(
        """
    early = cuda.jit(["void(int32[::1])", "void(float64[:])"])(add_one)
    assert ctypes.c_size_t.in_dll(driver, "mock_free_bytes").value == 0  # The driver has not been started.
    values = cuda.device_array(1 << 18, np.int32)
    late = cuda.jit("void(int32[::1])")(lambda values: values.fill(3))
    for kernel in (early, late):
        while len(+kernel.stats.cache_misses) < len(kernel.signatures):
            time.sleep(0.01)
        is_hot(kernel)
    setting("load_error").value = 1
    early[1024, 256](values)
    assert "Every index is checked before the launch" in early.explain()
    late[1, 1](values)
    """,
        KUKRI_CACHE="on",
        KUKRI_CACHE_DIR=str(tmp_path / "cache"),
        MOCK_VERSION="13000",
    )


def test_a_second_run_compiles_nothing_and_starts_hot(on_mock, tmp_path):
    script = """
    kernel, values = cuda.jit(SIGNATURE)(add_one), cuda.device_array(1 << 18, np.int32)
    kernel[1024, 256](values)
    was_hot = is_hot(kernel)
    for _ in range(9):
        kernel[1024, 256](values)
    assert is_hot(kernel) and was_hot == IS_SECOND and (compilations(kernel) == 0) == IS_SECOND
    """
    for signature in ("None", "'void(int32[:])'"):
        for is_second in ("False", "True"):
            text = script.replace("SIGNATURE", signature).replace("IS_SECOND", is_second)
            on_mock(text, KUKRI_CACHE="", XDG_CACHE_HOME=str(tmp_path), MOCK_VERSION="13000")


def test_what_is_remembered_does_not_stand_in_the_way_of_better(on_mock, tmp_path):
    script = """
    @cuda.jit
    def double(out, x):
        i, j = cuda.grid(2)
        out[i, j] = 2 * x[i, j]

    cells = cuda.device_array((8192, 2048), np.float32)
    for _ in range(20):
        double[(128, 128), (16, 16)](cells[:2048], cells[START:][:2048])
        is_hot(double)
    assert ("are regrouped" in double.explain()) == (START > 1)
    """
    for start in ("1", "2048", "1"):
        on_mock(script.replace("START", start), KUKRI_CACHE="", XDG_CACHE_HOME=str(tmp_path), MOCK_VERSION="13000")


def test_a_kernel_is_refused_after_a_reset(on_mock):
    on_mock("""
    kernel, values = cuda.jit(add_one), cuda.device_array(1)
    kernel[1, 1](values)
    driver.cuDevicePrimaryCtxReset_v2(0)
    with pytest.raises(errors.CudaDriverError, match="lost when its device was reset"):
        kernel[1, 1](cuda.device_array(1))
    """)


def test_a_declared_producer_is_loaded_before_a_consumer_starts(on_mock):
    on_mock("""
    producer, values = cuda.jit("void(int32[::1])")(add_one), cuda.device_array(1, np.int32)
    wait[1, 1, cuda.stream()](values)
    setting("is_busy").value = 1
    producer[1, 1, cuda.stream()](values)
    assert setting("stalls").value == 0
    setting("is_busy").value = 0
    """)


def test_watching_streams_takes_few_events_and_survives_a_reset(on_mock):
    on_mock("""
    values = cuda.device_array(64, np.int32)
    for _ in range(500):
        wait[1, 1, cuda.stream()](values)
    assert 0 < setting("events").value < 200
    driver.cuDevicePrimaryCtxReset_v2(0)
    kernel, values = cuda.jit(add_one), cuda.device_array(64, np.int32)
    for _ in range(9):
        kernel[1, 1](values)
    assert is_hot(kernel)
    """)


def test_which_kernels_may_wait(on_mock):
    """Memory is not handed on ahead of one."""
    on_mock("""
    def through_shared_memory(flag):
        seen = cuda.shared.array(1, np.int32)
        while True:
            if cuda.threadIdx.x == 0:
                seen[0] = cuda.atomic.max(flag, 0, 0)
            cuda.syncthreads()
            if seen[0] != 0:
                return
            cuda.syncthreads()

    def fenced(flag):
        while flag[0] == 0:
            cuda.threadfence()

    def poll(flag, depth):
        return depth if cuda.atomic.cas(flag, 0, 1, 1) == 1 else poll(flag, depth + 1)

    def by_recursion(flag):
        flag[1] = poll(flag, 0)

    def in_ptx(flag):
        cuda.inline_ptx("{ again: bra again; }", None)

    def histogram(flag):
        for i in range(flag.size):
            cuda.atomic.add(flag, flag[i], 1)

    def ticket(flag):
        for i in range(cuda.atomic.add(flag, 0, 1)):
            flag[i] += 1

    for function in [through_shared_memory, fenced, by_recursion, in_ptx, histogram, ticket]:
        cuda.current_context().reset()
        values, kernel = cuda.device_array(64, np.int32), cuda.jit(function)
        address = values._address
        kernel[1, 1](values)
        setting("is_busy").value = 1
        del values
        assert (cuda.device_array(64, np.int32)._address == address) == (function in [histogram, ticket]), function
        setting("is_busy").value = 0
    """)


def test_a_launch_does_not_upload_what_it_overwrites(on_mock):
    on_mock("""
    def line(out, x):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = x[i]

    def either_way(out, x):
        i = cuda.grid(1)
        if i >= out.size:
            return
        if x[i] > 0:
            out[i] = 1
        else:
            out[i] = x[i - 1]

    def striding(out, x):
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = x[i]

    def rows(out, x):
        i = cuda.grid(1)
        if i < out.shape[0]:
            for j in range(out.shape[1]):
                out[i, j] = x[j]

    def unravelled(out, x):
        i, j = divmod(cuda.grid(1), out.shape[1])
        if i < out.shape[0]:
            out[i, j] = x[j]

    def adds(out, x):
        out[cuda.grid(1)] += x[0]

    def sometimes(out, x):
        if x[cuda.grid(1)] > 0:
            out[cuda.grid(1)] = 1

    def interior(out, x):
        i = cuda.grid(1)
        if 0 < i < out.size:
            out[i] = x[i]

    def may_raise(out, x):
        out[cuda.grid(1)] = x[int(x[cuda.grid(1)])]

    def diagonal(out, x):
        i = cuda.grid(1)
        if i < out.shape[0]:
            out[i, i] = x[i]

    def short_rows(out, x):
        i = cuda.grid(1)
        if i < out.shape[0]:
            for j in range(out.shape[1] - 1):
                out[i, j] = x[j]

    def real_parts(out, x):
        out.real[cuda.grid(1)] = x[0]

    n = 1 << 16
    flat, square, x = np.zeros(n), np.zeros((256, 256)), cuda.device_array(n)

    def uploads(kernel, out, blocks=256):
        log = calls(lambda: kernel[blocks, 256](out, x))
        return log[log.index("launch0") - 1 :][:1] == ["copy0"]

    cases = [(line, flat), (line, np.zeros(2 * n)[::2]), (either_way, flat), (striding, flat), (rows, square)]
    for function, out in [*cases, (rows, square.T), (unravelled, square)]:
        assert not uploads(cuda.jit(function), out), function
    assert not uploads(cuda.jit(striding), flat, 7)
    cases = [(adds, flat), (sometimes, flat), (interior, flat), (may_raise, flat), (diagonal, square)]
    for function, out in [*cases, (short_rows, square), (real_parts, np.zeros(n, complex))]:
        assert uploads(cuda.jit(function), out), function
    kernel = cuda.jit(line)
    assert not uploads(kernel, flat)
    assert uploads(kernel, flat, 255)
    """)
