"""Regrouping changes no result, at any of its edges. Expected values are NumPy's."""

import inspect
import re
import threading

import numpy as np
import pytest
from kukri import cuda
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(5)


@pytest.fixture(params=["loops", "tiles"])
def regrouped(request, target, monkeypatch):
    """Every launch counts as large. The CPU target runs its own loops, or a GPU's tiles."""
    if target == "cuda" and request.param == "loops":
        pytest.skip("only the CPU target has these")
    monkeypatch.setenv("KUKRI_REGROUP", "always")
    monkeypatch.setenv("KUKRI_GPU_PASSES_ON_CPU", str(int(request.param == "tiles")))
    return request.param


def whole_numbers(*shape, dtype=np.float32):
    """Their sums and products are exact, in any order."""
    return RANDOM.integers(0, 10, shape).astype(dtype)


def heat(kernel, grid, block, *arguments):
    for _ in range(9):
        kernel[grid, block](*arguments)
    assert kernel._is_hot(kernel._signature_for(arguments))


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(number for number, line in enumerate(lines) if text in line)


def double(out, a):
    i, j = cuda.grid(2)
    if i < a.shape[0] and j < a.shape[1]:
        out[i, j] = 2 * a[i, j]


def product(c, a, b):
    i, j = cuda.grid(2)
    if i < c.shape[0] and j < c.shape[1]:
        for k in range(a.shape[1]):
            c[i, j] += a[i, k] * b[k, j]


def gather(out, a, places):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = a[places[i]]


def count(counts, total, data):
    i = cuda.grid(1)
    if i < data.size:
        cuda.atomic.add(counts, data[i], 1)
        cuda.atomic.max(total, 0, data[i])


@pytest.mark.parametrize("grid", [(9, 13), (5, 13), (20, 3), (40, 40)])
def test_a_grid_may_cover_less_or_more_than_the_array(regrouped, grid):
    a, out = whole_numbers(70, 101), np.full((70, 101), -1, np.float32)
    kernel, expected = cuda.jit(double), out.copy()
    kernel[grid, (8, 8)](out, a)
    expected[: 8 * grid[0], : 8 * grid[1]] = 2 * a[: 8 * grid[0], : 8 * grid[1]]
    assert_array_equal(out, expected)
    assert "The threads are regrouped" in kernel.explain()


@pytest.mark.parametrize("candidate", range(6))
def test_each_way_to_multiply_gives_the_product(regrouped, candidate, monkeypatch):
    monkeypatch.setenv("KUKRI_REGROUP", f"candidate:{candidate}")
    a, b, c = whole_numbers(141, 75), whole_numbers(75, 133), whole_numbers(141, 133)
    expected = c + a @ b
    cuda.jit(product)[(9, 9), (16, 16)](c, a, b)
    assert_array_equal(c, expected)


def test_a_large_product_goes_through_shared_memory_by_default(target, monkeypatch):
    monkeypatch.setenv("KUKRI_GPU_PASSES_ON_CPU", "1")
    a, b, c = whole_numbers(530, 130), whole_numbers(130, 520), np.zeros((530, 520), np.float32)
    kernel = cuda.jit(product)
    kernel[(34, 33), (16, 16)](c, a, b)
    assert_array_equal(c, a @ b)
    assert f":{line_of(product, '+=')}: a read goes through shared memory" in kernel.explain()


def test_a_row_that_is_rewritten_goes_through_shared_memory(target, monkeypatch):
    def shares(out, a):
        i = cuda.grid(1)
        if i < a.shape[0]:
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k]
                out[i, k] = total
            for k in range(a.shape[1]):
                out[i, k] /= total

    monkeypatch.setenv("KUKRI_GPU_PASSES_ON_CPU", "1")
    kernel, a = cuda.jit(shares), whole_numbers(20_001, 101, dtype=np.float64) + 1
    out = np.zeros_like(a)
    kernel[157, 128](out, a)
    assert_array_equal(out, a.cumsum(1) / a.sum(1, keepdims=True))
    assert kernel.explain().count("a write goes through shared memory") == 2


def test_overlapping_arguments_keep_each_threads_order(regrouped):
    def running(out, a):
        i = cuda.grid(1)
        for k in range(out.shape[1]):
            out[i, k] = a[i, k] + 1

    kernel, cells = cuda.jit(running), cuda.to_device(np.zeros((64, 41)))
    kernel[2, 32](cuda.device_array((64, 41))[:, 1:], cells[:, :-1])
    assert "The threads are regrouped" in kernel.explain()
    kernel[2, 32](cells[:, 1:], cells[:, :-1])
    assert_array_equal(cells.copy_to_host(), np.tile(np.arange(41), (64, 1)))
    assert "may overlap another argument" in kernel.explain()


def test_an_array_that_overlaps_itself_keeps_its_threads_order(regrouped):
    def add_up(out, a):
        row = cuda.grid(1)
        for k in range(a.shape[1]):
            out[row, k] += a[row, k]

    a, cells = whole_numbers(4, 300), np.zeros(4, np.float32)
    cuda.jit(add_up)[4, 1](np.lib.stride_tricks.as_strided(cells, (4, 300), (4, 0)), a)
    assert_array_equal(cells, a.sum(1))


def test_lanes_that_meet_stay_in_step(regrouped):
    def turn(a):
        i = cuda.grid(1)
        a[i] = a[(i + 1) % 32]

    kernel, a = cuda.jit(turn), np.arange(32)
    kernel[1, 32](a)
    assert_array_equal(a, np.roll(np.arange(32), -1))
    assert f":{line_of(turn, '% 32')}: another thread may read or write" in kernel.explain()


def test_passes_that_depend_on_each_other_are_not_spread(regrouped):
    def running_sum(a):
        i = cuda.grid(1)
        for k in range(1, a.shape[1]):
            a[i, k] += a[i, k - 1]

    kernel, a = cuda.jit(running_sum), whole_numbers(24, 500)
    expected = a.cumsum(1)
    kernel[3, 8](a)
    assert_array_equal(a, expected)
    assert f":{line_of(running_sum, '+=')}: another pass may read or write" in kernel.explain()


def test_threads_see_the_launch_as_it_was_given(regrouped):
    def note(out):
        x, y = cuda.grid(2)
        out[x, y, 0], out[x, y, 1] = cuda.threadIdx.x, cuda.blockIdx.y
        out[x, y, 2], out[x, y, 3] = cuda.blockDim.x, cuda.gridDim.y

    kernel, out = cuda.jit(note), np.zeros((35, 33, 4), np.int32)
    kernel[(5, 11), (7, 3)](out)
    x, y = np.indices((35, 33))
    assert_array_equal(out, np.stack([x % 7, y // 3, 0 * x + 7, 0 * x + 11], -1))
    assert "The threads are regrouped" in kernel.explain()


@pytest.mark.parametrize("is_hot", [False, True])
def test_an_exception_names_the_users_block_and_thread(regrouped, is_hot):
    kernel, a, places = cuda.jit(gather), whole_numbers(50), RANDOM.integers(-50, 50, 5000)
    out = np.zeros(5000, np.float32)
    if is_hot:
        heat(kernel, 7, 24, out, a, places)
    kernel[7, 24](out, a, places)
    assert_array_equal(out, a[places])
    places[4321] = 50
    block, thread = divmod(4321 % (7 * 24), 24)
    message = f"index 50 is out of bounds for shape (50,), at {__file__}:{line_of(gather, 'places[i]')} "
    with pytest.raises(IndexError, match=re.escape(f"{message}in block ({block}, 0, 0), thread ({thread}, 0, 0)")):
        kernel[7, 24](out, a, places)
    assert "spread over threads" in kernel.explain()


def test_an_index_that_was_proved_for_one_launch_is_checked_for_the_next(regrouped):
    kernel, a = cuda.jit(double), whole_numbers(64, 64)
    kernel[(8, 8), (8, 8)](np.zeros_like(a), a)
    assert "Every index is checked before the launch" in kernel.explain()
    for _ in range(6):  # More launches than there are variants to be made.
        with pytest.raises(IndexError, match=r"index \(63, \d+\) is out of bounds for shape \(63, 64\)"):
            kernel[(8, 8), (8, 8)](np.zeros((63, 64), np.float32), a)


def test_an_index_in_a_loop_may_be_negative_or_too_large(regrouped):
    def sums(out, starts, places, a):
        i = cuda.grid(1)
        total = 0.0
        for k in range(starts[i], starts[i + 1]):
            total += a[places[k]]
        out[i] = total

    kernel, a, out = cuda.jit(sums), whole_numbers(40), np.zeros(64)
    starts, places = np.arange(0, 65 * 12, 12, np.int32), RANDOM.integers(-2, 40, 64 * 12, np.int32)
    kernel[2, 32](out, starts, places, a)
    assert_array_equal(out, a[places].reshape(64, 12).sum(1))
    with pytest.raises(IndexError, match=r"index 767 is out of bounds for shape \(767,\).* thread \(31, 0, 0\)"):
        kernel[2, 32](out, starts, places[:-1], a)
    places[100] = -41
    with pytest.raises(IndexError, match=r"index -41 is out of bounds for shape \(40,\).* thread \(8, 0, 0\)"):
        kernel[2, 32](out, starts, places, a)


def test_a_binary_search_needs_no_check(regrouped):
    def search(out, table, keys):
        i = cuda.grid(1)
        low, high = 0, table.size
        while low < high:
            middle = (low + high) // 2
            if table[middle] < keys[i]:
                low = middle + 1
            else:
                high = middle
        out[i] = low

    kernel, table, keys, out = cuda.jit(search), np.arange(0, 200, 2), np.arange(-28, 228), np.zeros(256, int)
    kernel[4, 64](out, table, keys)
    assert_array_equal(out, np.searchsorted(table, keys))
    assert "Every index is checked before the launch" in kernel.explain()


def test_a_shape_may_change_once_hot(regrouped):
    kernel, first = cuda.jit(double), whole_numbers(64, 128)
    heat(kernel, (8, 16), (8, 8), np.zeros_like(first), first)
    for shape in [(64, 128), (64, 127), (1, 128), (63, 5), (0, 7), (64, 128)]:
        a, out = whole_numbers(*shape), np.zeros(shape, np.float32)
        kernel[(8, 16), (8, 8)](out, a)
        assert_array_equal(out, 2 * a)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float32, np.float64])
def test_gathered_atomics_give_the_counts(regrouped, dtype):
    kernel, data = cuda.jit(count), RANDOM.integers(0, 90, 30_001)
    counts, total = np.full(100, -0.0, dtype), np.array([5], dtype)
    kernel[118, 256](counts, total, data)
    assert_array_equal(counts, np.bincount(data, minlength=100))
    assert total[0] == data.max()
    assert np.signbit(counts[90:]).all() == (counts.dtype.kind == "f")  # What nothing updates is left alone.
    assert ("gathered in shared memory" if regrouped == "tiles" else "in a private copy") in kernel.explain()


def test_gathered_extremes_treat_nans_as_single_updates_do(regrouped):
    def extremes(plain, careful, a):
        i, j = cuda.grid(2)
        cuda.atomic.max(plain, j, a[i, j])
        cuda.atomic.nanmax(careful, j, a[i, j])

    a = RANDOM.normal(size=(4096, 4))
    a[::3, 1] = a[:, 2] = np.nan
    plain, careful = np.array([np.nan, -9, -9, -9]), np.array([np.nan, np.nan, np.nan, 9])
    cuda.jit(extremes)[(64, 1), (64, 4)](plain, careful, a)
    assert_array_equal(plain, [np.nan, np.nanmax(a[:, 1]), -9, a[:, 3].max()])
    assert_array_equal(careful, [a[:, 0].max(), np.nanmax(a[:, 1]), np.nan, 9])


def test_an_atomic_whose_result_is_used_gives_each_thread_its_own(regrouped):
    def keep_large(out, size, a):
        i = cuda.grid(1)
        if a[i] > 4:
            out[cuda.atomic.add(size, 0, 1)] = i

    a, out, size = whole_numbers(4096), np.zeros(4096, int), np.zeros(1, np.int32)
    cuda.jit(keep_large)[64, 64](out, size, a)
    assert_array_equal(np.sort(out[: size[0]]), np.flatnonzero(a > 4))


def test_one_array_may_be_passed_in_and_out(regrouped):
    kernel, a = cuda.jit(double), whole_numbers(64, 48)
    on_device, other = cuda.to_device(a), cuda.to_device(a)
    kernel[(8, 6), (8, 8)](on_device, on_device)
    assert "The threads are regrouped" in kernel.explain()
    kernel[(8, 6), (8, 8)](other, on_device)
    assert_array_equal(on_device.copy_to_host(), 2 * a)
    assert_array_equal(other.copy_to_host(), 4 * a)


def test_a_poor_first_launch_does_not_decide_for_the_rest(regrouped):
    def fill(out, a, n):
        i = cuda.grid(1)
        if i < n:
            out[i] = a[i]

    cells = cuda.to_device(np.arange(8193.0))
    for first in [(cells[1:], cells[:-1], 1), (cells[:4096], cells[4097:], 0)]:
        kernel = cuda.jit(fill)
        kernel[64, 64](*first)
        kernel[64, 64](cells[:4096], cells[4097:], 4096)
        assert "The threads are regrouped" in kernel.explain()


def test_parts_of_one_array_may_be_used_in_different_ways(regrouped):
    def step(planes, ends, t):
        i = cuda.grid(1)
        planes[t + 1, i] = planes[t, i - 1 if i > 0 else 0] + 1
        cuda.atomic.min(ends, 0, planes[t, i])
        cuda.atomic.max(ends, 1, planes[t, i])

    kernel, planes, ends = cuda.jit(step), RANDOM.normal(size=(3, 4096)), np.zeros(2)
    kernel[64, 64](planes, ends, 1)
    assert_array_equal(planes[2], planes[1, np.maximum(np.arange(4096) - 1, 0)] + 1)
    assert_array_equal(ends, [planes[1].min(), planes[1].max()])
    assert kernel.explain().count("gathered in registers") == 2


def test_a_hot_variant_tests_the_premises_on_its_last_arguments(regrouped):
    def fill(many, out, n):
        i = cuda.grid(1)
        if i < n:
            out[i] = many[0][0, 0]

    kernel, many, out = cuda.jit(fill), (cuda.to_device(np.ones((2, 2))),) * 22, cuda.to_device(np.zeros(256))
    heat(kernel, 4, 64, many, out[:100], 100)
    kernel[4, 64](many, out[:100], 100)
    with pytest.raises(IndexError, match="index 100 is out of bounds"):
        kernel[4, 64](many, out[:100], 101)
        cuda.synchronize()
    assert not out.copy_to_host()[100:].any()


def test_a_check_before_a_loops_test_is_kept(regrouped):
    def fill(out, n):
        i, j = cuda.grid(1), 0
        while True:
            out[i, j] = 7
            if j < n:
                j += 1
            else:
                break

    with pytest.raises(IndexError, match=r"index \(\d+, 40\) is out of bounds"):
        cuda.jit(fill)[2, 32](np.zeros((64, 40)), 40)


def test_a_second_divisor_may_become_zero_or_negative(regrouped):
    def divide(out, width, a, b):
        t = cuda.grid(1)
        out[t // width, t % width] = t // (a - b) + t % (a - b)

    kernel, out, t = cuda.jit(divide), np.zeros((64, 64), int), np.arange(4096).reshape(64, 64)
    for a, b, expected in [(128, 0, t // 128 + t % 128), (9, 9, 0 * t), (0, 128, t // -128 + t % -128)]:
        kernel[64, 64](out, 64, a, b)
        assert_array_equal(out, expected)


def test_a_start_in_32_bits_may_stride_past_them(regrouped):
    def last(out, n):
        for i in range(np.int32(cuda.grid(1) * 4096), n, cuda.gridsize(1) * 4096):
            cuda.atomic.max(out, 0, i)

    out = np.zeros(1, np.int64)
    cuda.jit(last)[4, 64](out, 3 << 30)
    assert out[0] == (3 << 30) - 4096


def test_a_row_that_may_be_a_local_array_stays_in_memory(regrouped):
    def either(out, sums):
        i = cuda.grid(1)
        own = cuda.local.array(2, np.float64)
        own[0] = 0
        row, total = own if i % 2 else out[i], 0.0
        for _ in range(20):
            row[0] = 1.0
            total += own[0]
        sums[i] = total

    sums = np.zeros(128)
    cuda.jit(either)[2, 64](np.zeros((128, 2)), sums)
    assert_array_equal(sums, np.arange(128) % 2 * 20)


def test_a_transposed_column_is_not_taken_for_the_column(regrouped):
    @cuda.jit("void(f8[:, :])")
    def running_sum(a):
        for j in range(a.shape[0] - 1):
            view = a[j:].T
            view[0, 1] += view[0, 0]

    a = np.ones((5000, 1))
    running_sum[1, 1](a)
    assert_array_equal(a[:, 0], np.arange(1, 5001))


def settle(kernel, launch):
    """Launches until the candidates have been timed, and gives how often."""
    for launches in range(1, 400):
        launch()
        cuda.synchronize()
        kernel._is_hot(kernel._signature_for(launch.arguments))
        if "Timed on this program's launches" in kernel.explain():
            return launches
    pytest.fail(kernel.explain())


def adding(kernel):
    def launch():
        kernel[(16, 16), (16, 16)](*launch.arguments)

    launch.arguments = (cuda.to_device(np.zeros((256, 256), np.float32)),)
    return launch


def add_one(a):
    i, j = cuda.grid(2)
    a[i, j] += 1


@pytest.fixture
def contests(target, monkeypatch):
    monkeypatch.setenv("KUKRI_REGROUP", "always")
    monkeypatch.setenv("KUKRI_GPU_PASSES_ON_CPU", "1")


def test_timing_the_candidates_runs_each_launch_once(contests):
    kernel = cuda.jit(add_one)
    launch = adding(kernel)
    launches = settle(kernel, launch)
    assert_array_equal(launch.arguments[0].copy_to_host(), np.full((256, 256), launches))


def test_threads_may_launch_while_candidates_are_timed(contests):
    kernel = cuda.jit(add_one)
    launches = [adding(kernel) for _ in range(3)]
    threads = [threading.Thread(target=lambda each=each: [each() for _ in range(300)]) for each in launches]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    for each in launches:
        assert_array_equal(each.arguments[0].copy_to_host(), np.full((256, 256), 300))


def test_the_winner_is_kept_in_the_cache(contests, tmp_path, monkeypatch):
    monkeypatch.setenv("KUKRI_CACHE", "on")
    monkeypatch.setenv("KUKRI_CACHE_DIR", str(tmp_path))
    first, second = cuda.jit(add_one), cuda.jit(add_one)
    launch = adding(first)
    settle(first, launch)
    first._is_hot(first._signature_for(launch.arguments))
    heat(second, (16, 16), (16, 16), *launch.arguments)
    adding(second)()
    assert "regrouped" in second.explain()
    assert "imed" not in second.explain()


def test_a_captured_launch_is_no_experiment(gpu, monkeypatch):
    cupy = pytest.importorskip("cupy")
    monkeypatch.setenv("KUKRI_REGROUP", "always")
    kernel, values = cuda.jit(add_one), cupy.zeros((256, 256), "f4")
    heat(kernel, (16, 16), (16, 16), values)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        for _ in range(100):
            kernel[(16, 16), (16, 16), stream](values)
        graph = stream.end_capture()
        graph.launch(stream)
        graph.launch(stream)
        stream.synchronize()
    assert_allclose(values.get(), 209)
    assert "may yet be timed" in kernel.explain()


def gather_after_meeting(out, cells, picks, limit):
    i = cuda.grid(1)
    if i < limit:
        scale = cells[i]
    shared = cuda.shared.array(32, np.int64)
    shared[i] = i
    total = shared[31 - i]
    for k in range(picks[i, 0]):
        total += scale * cells[picks[i, k]]
    out[i] = total


def test_checks_that_leave_a_loop_still_raise(regrouped):
    kernel, cells, out = cuda.jit(gather_after_meeting), np.arange(50) + 3, np.zeros(32, np.int64)
    picks = np.random.default_rng(0).integers(-50, 50, (32, 20))
    picks[:, 0] = np.arange(32) % 19
    picks[30:, 0] = 0
    kernel[1, 32](out, cells, picks, 30)
    assert out.tolist() == [31 - i + cells[i] * cells[row[: row[0]]].sum() for i, row in enumerate(picks)]
    with pytest.raises(UnboundLocalError, match="scale"):
        kernel[1, 32](out, cells, picks, 29)
    picks[7, 6] = 50
    with pytest.raises(IndexError, match="50"):
        kernel[1, 32](out, cells, picks, 30)


def test_explain_names_what_keeps_threads_together(regrouped):
    def reverse(a):
        cells = cuda.shared.array(32, np.int64)
        cells[cuda.threadIdx.x] = a[cuda.grid(1)]
        cuda.syncthreads()
        a[cuda.grid(1)] = cells[31 - cuda.threadIdx.x]

    kernel = cuda.jit(reverse)
    assert kernel.explain() == "reverse has not been launched yet.\n"
    kernel[2, 32](np.arange(64))
    assert (
        f"as they are launched.\n  {__file__}:{line_of(reverse, '] = a[')}: it uses shared memory" in kernel.explain()
    )


def test_a_small_launch_and_a_switched_off_one_are_left_alone(target, monkeypatch):
    a = whole_numbers(300, 300)
    kernel = cuda.jit(double)
    kernel[(2, 2), (8, 8)](np.zeros((16, 16), np.float32), a[:16, :16].copy())
    assert "too small" in kernel.explain()
    monkeypatch.setenv("KUKRI_REGROUP", "off")
    for _ in range(2):  # The first does not wait for its variant.
        kernel[(38, 38), (8, 8)](np.zeros_like(a), a)
        assert not kernel._is_hot(kernel._signature_for((a, a)))
    assert "KUKRI_REGROUP is off" in kernel.explain()
    monkeypatch.setenv("KUKRI_REGROUP", "random:x")
    with pytest.raises(ValueError, match="KUKRI_REGROUP is 'random:x', but must be"):
        cuda.jit(double)[1, 1](a, a)
