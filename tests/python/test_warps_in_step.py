"""A converged warp acts in step wherever its lanes meet in memory, and nothing is spent where they cannot."""

import os

import numpy as np
import pytest
import warp_programs
from kukri import cuda

# WARP_PROGRAMS=5000 makes a longer run.
SEEDS = int(os.environ.get("WARP_PROGRAMS", "160"))
SHARES = 4


@pytest.mark.parametrize("share", range(SHARES))
def test_random_programs_agree_with_lanes_in_step(target, share):
    check_random_programs(share)


@pytest.mark.parametrize("share", range(SHARES))
def test_a_gpus_masks_alone_keep_lanes_in_step(monkeypatch, share):
    monkeypatch.setenv("KUKRI_GPU_PASSES_ON_CPU", "1")
    check_random_programs(share)


def check_random_programs(share):
    for seed in range(share, SEEDS, SHARES):
        source, block, aliased, expected = warp_programs.make(seed)
        scope = {"cuda": cuda, "np": np}
        exec(source, scope)
        given = warp_programs.fresh_arrays()
        arrays = [cuda.to_device(each) for each in (np.zeros(192, np.int64), *(given[name] for name in "abmn"))]
        if aliased:
            arrays[2] = arrays[1]
        cuda.jit(scope["kernel"], opt=seed % 5 != 0)[1, block](*arrays)
        for array, wanted in zip(arrays, expected, strict=True):
            assert np.array_equal(array.copy_to_host(), wanted), f"seed {seed}, block {block}:\n{source}"


def last_warp_sum(out, a):
    s = cuda.shared.array(64, np.float64)
    t = cuda.threadIdx.x
    s[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    if t < 32:
        s[t] += s[t + 32]
        s[t] += s[t + 16]
        s[t] += s[t + 8]
        s[t] += s[t + 4]
        s[t] += s[t + 2]
        s[t] += s[t + 1]
    if t == 0:
        out[cuda.blockIdx.x] = s[0]


def narrowing_sum(out, a):
    s = cuda.shared.array(64, np.float64)
    t = cuda.threadIdx.x
    s[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    for width in (32, 16, 8, 4, 2, 1):
        if t < width:
            s[t] += s[t + width]
    if t == 0:
        out[cuda.blockIdx.x] = s[0]


@pytest.mark.parametrize("options", [{}, {"boundscheck": False}, {"debug": True, "opt": False}], ids=str)
@pytest.mark.parametrize("function", [last_warp_sum, narrowing_sum])
def test_a_reduction_needs_no_barrier_in_its_last_warp(target, function, options):
    values = np.arange(64.0 * 50) ** 2
    kernel, a = cuda.jit(function, **options), cuda.to_device(values)
    for _ in range(10):  # Until it is hot.
        out = cuda.to_device(np.zeros(50))
        kernel[50, 64](out, a)
        assert out.copy_to_host().tolist() == values.reshape(50, 64).sum(axis=1).tolist()
        kernel._is_hot(kernel._signature_for((out, a)))


def test_the_sanitizer_still_reports_the_race():
    with pytest.raises(RuntimeError, match="data race"):
        cuda.jit(last_warp_sum, sanitize=True)[1, 64](np.zeros(1), np.arange(64.0))


def test_neighbours_can_swap_in_a_kernel_that_is_large_and_hot(target):
    @cuda.jit
    def swap(a):
        i = cuda.grid(1)
        if i < a.size:
            a[i] = a[i ^ 1]

    values = np.arange((1 << 21) - 64, dtype=np.float32)
    a = cuda.to_device(values)
    for _ in range(10):
        swap[1 << 13, 256](a)
    assert swap._is_hot(swap._signature_for((a,)))
    swap[1 << 13, 256](a)
    assert np.array_equal(a.copy_to_host(), values.reshape(-1, 2)[:, ::-1].ravel())


def test_lanes_that_differ_only_in_an_unused_axis_update_an_element_once(target):
    @cuda.jit
    def increment(a):
        a[cuda.threadIdx.x] += 1

    a = np.zeros(8)
    increment[1, (8, 4)](a)
    assert a.tolist() == [1] * 8


def test_a_large_device_function_acts_in_step_at_each_call(target):
    lines = ["def rotate(a, t):", *["    a[t] = a[(t + 1) % 32] + 1"] * 40]
    scope = {}
    exec("\n".join(lines), scope)
    rotate = scope["rotate"]

    @cuda.jit
    def twice(a):
        rotate(a, cuda.threadIdx.x)
        rotate(a, cuda.threadIdx.x)

    a = np.arange(32)
    twice[1, 32](a)
    assert a.tolist() == (np.roll(np.arange(32), -80) + 80).tolist()


def by_element(a, m):
    i = cuda.grid(1)
    a[i] = 1
    a[i] += a[i]


def by_stride(a, m):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        a[i] = 2 * a[i]


def by_row(a, m):
    row = m[cuda.grid(1)]
    for j in range(1, len(row)):
        row[j] += row[j - 1]


def by_quotient(a, m):
    i = cuda.grid(1)
    for _ in range(a.size):
        m[i // m.shape[1], i % m.shape[1]] *= 2


def by_flat_row(a, m):
    width = m.shape[1]
    for j in range(width):
        a[cuda.grid(1) * width + j] += j


def by_flat_pixel(a, m):
    x, y = cuda.grid(2)
    height, width = m.shape
    if x < width and y < height:
        a[y * width + x] *= 2


def by_tickets(a, m):
    cuda.atomic.add(a, 0, 1)
    cuda.atomic.sub(a, 1, m[0, 0])


def by_one_thread(a, m):
    if cuda.grid(1) == 0:
        for j in range(1, a.size):
            a[j] += a[j - 1]


def by_neighbour(a, m):
    i = cuda.grid(1)
    a[i] = 1
    a[i] += a[i + 1]


@pytest.mark.parametrize(
    "function",
    [by_element, by_stride, by_row, by_quotient, by_flat_row, by_flat_pixel, by_tickets, by_one_thread, by_neighbour],
)
def test_only_lanes_that_may_meet_are_kept_in_step(function):
    ptx, _ = cuda.compile_ptx(function, "(f8[::1], f8[:, ::1])")
    assert ("bar.warp.sync" in ptx) == (function is by_neighbour)


PHASED = """
def kernel(a):
    s = cuda.shared.array((3, 96), np.int64)
    t = cuda.threadIdx.x
    for row in range(3):
        for i in range(t, 96, 32):
            s[row, i] = 100 * row + i
    side, other, half = 0, 1, 16
    for k in range(5):
        cuda.syncthreads()
        if {guard}:
            s[{to}] = s[{source}] + 1
        side, other, half = {turn}, half // 2
    cuda.syncthreads()
    for row in range(3):
        a[row, t] = s[row, t]
"""


@pytest.mark.parametrize(
    ("guard", "to", "source", "turn", "meets"),
    [
        ("True", "1 - side, t", "side, t ^ 1", "1 - side, other", False),
        ("True", "other, t", "side, t ^ 1", "other, side", False),
        ("True", "k % 3, t", "(k + 2) % 3, t ^ 1", "side, other", False),
        ("True", "k & 1, t", "(k + 1) & 1, t ^ 1", "side, other", False),
        ("t < half", "0, t", "0, t + half", "side, other", False),
        ("True", "other, t", "side, t ^ 1", "other, 1", True),
        ("True", "2 - side, t", "side, t ^ 1", "(side + 1) % 3, other", True),
        ("True", "k % 3, t", "(k + 3) % 3, t ^ 1", "side, other", True),
        ("True", "side % 2, t", "(side + 1) % 2, t ^ 1", "side + t, other", True),
        ("t <= half", "0, t", "0, t + half", "side, other", True),
        ("t < other", "0, t", "0, t + other", "side, 30 - t", True),
    ],
)
def test_a_barrier_in_each_pass_keeps_two_buffers_apart(target, guard, to, source, turn, meets):
    scope = {"cuda": cuda, "np": np}
    exec(PHASED.format(guard=guard, to=to, source=source, turn=turn), scope)
    s = 100 * np.arange(3)[:, None] + np.arange(96)
    lanes = [{"s": s, "t": t, "side": 0, "other": 1, "half": 16} for t in range(32)]
    for k in range(5):
        values = [(lane, eval(f"s[{source}] + 1", {"k": k}, lane)) for lane in lanes if eval(guard, lane)]
        for lane, value in values:
            exec(f"s[{to}] = {value}", {"k": k}, lane)
        for lane in lanes:
            exec(f"side, other, half = {turn}, half // 2", lane)
    a = np.zeros((3, 32), np.int64)
    cuda.jit(scope["kernel"])[1, 32](a)
    assert np.array_equal(a, s[:, :32])
    loop_alone = PHASED.format(guard=guard, to=to, source=source, turn=turn).replace("for row in range(3)", "if False")
    exec(
        loop_alone.replace("    side, other, half = 0", "    row = 0\n    side, other, half = 0")
        + "    a[0, t] = s[0, t]",
        scope,
    )
    assert ("bar.warp.sync" in cuda.compile_ptx(scope["kernel"], "(i8[:, ::1],)")[0]) == meets


def test_flat_rows_that_overlap_are_in_step(target):
    @cuda.jit
    def spill(a, width):
        t = cuda.threadIdx.x
        for j in range(width + 1):
            a[t * width + j] = 3 * a[t * width + j] + t

    a, expected, lanes = np.arange(129), np.arange(129), np.arange(32)
    spill[1, 32](a, 4)
    for j in range(5):
        expected[lanes * 4 + j] = 3 * expected[lanes * 4 + j] + lanes
    assert np.array_equal(a, expected)


def test_records_are_copied_in_step(target):
    @cuda.jit
    def shift(c):
        i = cuda.threadIdx.x
        if i > 0:
            c[i] = c[i - 1]

    c = np.array([(i, i / 2, (i,) * 9) for i in range(32)], [("a", "i4"), ("b", "f8"), ("c", "i2", 9)])
    expected = np.concatenate([c[:1], c[:-1]])
    shift[1, 32](c)
    assert np.array_equal(c, expected)


def test_atomic_operations_are_in_step(target):
    @cuda.jit
    def count(cells, seen):
        t = cuda.threadIdx.x
        cuda.atomic.add(cells, 0, 1)
        seen[0, t] = cuda.atomic.add(cells, 0, 0)
        cuda.atomic.max(cells, 1, t)
        seen[1, t] = cuda.atomic.cas(cells, 1, t, -1) == t
        cuda.atomic.max(cells, 2, t)
        cuda.atomic.add(cells, 2, 1)

    cells, seen = np.zeros(3, np.int32), np.zeros((2, 32), np.int32)
    count[1, 32](cells, seen)
    assert seen.tolist() == [[32] * 32, [0] * 31 + [1]] and cells.tolist() == [32, -1, 31 + 32]


@pytest.mark.parametrize("shape", [(32, 5), (32, 3, 4)])
@pytest.mark.parametrize("place", ["m[{}]", "m[{}, :]", "m[{}, ::-1]", "m.T[..., {}]"])
@pytest.mark.parametrize("operator", ["=", "+="])
@pytest.mark.parametrize("order", "CF")
def test_lanes_assign_each_others_rows_in_step(target, shape, place, operator, order):
    scope = {"cuda": cuda}
    update = f"{place.format('t')} {operator} {place.format('source[t]')}"
    exec(f"def kernel(m, source):\n    t = cuda.threadIdx.x\n    {update}", scope)
    source = np.array([*range(29, -1, -1), 30, 30])
    m = np.arange(np.prod(shape)).reshape(shape).copy(order)
    expected = m[source] + (m if operator == "+=" else 0)
    cuda.jit(scope["kernel"])[1, 32](m, source)
    assert np.array_equal(m, expected)


def test_lanes_come_together_after_a_loop_that_fences(target):
    @cuda.jit
    def largest(s, out):
        t = cuda.threadIdx.x
        width = 16
        while t < width:
            s[t] += s[t + width]
            cuda.threadfence_block()
            width //= 2
        out[t] = s[0]

    out = np.zeros(32)
    largest[1, 32](np.arange(32.0), out)
    assert out.tolist() == [sum(range(32))] * 32


def test_lanes_come_together_after_probing_a_table(target):
    @cuda.jit
    def insert(table, out):
        t = cuda.threadIdx.x
        slot = 0
        while cuda.atomic.cas(table, slot, 0, t + 1) != 0:
            slot += 1
        out[t] = table[31 - slot]

    out = np.zeros(32, np.int32)
    insert[1, 32](np.zeros(32, np.int32), out)
    assert sorted(out) == list(range(1, 33))


@pytest.mark.parametrize("wait", [cuda.syncthreads, cuda.syncwarp])
def test_no_lane_overtakes_round_a_barrier_in_the_middle_of_a_loop(target, wait):
    @cuda.jit
    def count(out):
        s = cuda.shared.array(32, np.int64)
        t = cuda.threadIdx.x
        s[t] = 0
        cuda.syncthreads()
        for i in range(len(out)):
            out[i, t] = s[31]
            wait()
            if t >= 16:
                s[t] = s[t ^ 1] + 1

    out = np.zeros((3, 32), np.int64)
    count[1, 32](out)
    assert out.tolist() == [[i] * 32 for i in range(3)]


def test_the_passes_of_one_atomic_operation_are_in_step(target):
    @cuda.jit
    def turn(a, counter, tickets, passes):
        t = cuda.threadIdx.x
        for i in range(1, passes + 1):
            cuda.atomic.exch(a, (t + i) % 32, t)
        for _ in range(passes):
            tickets[t] = cuda.atomic.add(counter, 0, 1)

    a, tickets = np.arange(32), np.zeros(32, np.int64)
    turn[1, 32](a, np.zeros(1, np.int64), tickets, 2)
    assert a.tolist() == [(t - 2) % 32 for t in range(32)] and sorted(tickets) == list(range(32, 64))


def test_lanes_wait_for_one_that_makes_many_updates(target):
    @cuda.jit
    def update(a, out):
        t = cuda.threadIdx.x
        if t == 31:
            for _ in range(40_000):
                old = a[0]
                while cuda.atomic.cas(a, 0, old, old + 1) != old:
                    old = a[0]
        out[t] = a[0]

    out = np.zeros(32, np.int64)
    update[1, 32](np.zeros(1, np.int64), out)
    assert out.tolist() == [40_000] * 32


@pytest.mark.parametrize("gpu_passes", "01")
def test_two_ways_out_of_a_loop_do_not_wait_for_each_other(target, monkeypatch, gpu_passes):
    monkeypatch.setenv("KUKRI_GPU_PASSES_ON_CPU", gpu_passes)

    @cuda.jit
    def search(a, passes):
        t = cuda.threadIdx.x
        for k in range(passes):
            if k == 5:
                break
            if t // 2 == k:
                a[t] = a[t ^ 1] + 100
                return
        for _ in range(passes):
            a[t] = a[t ^ 1]

    a = np.arange(32)
    search[1, 32](a, 3)
    assert a.tolist() == [(t ^ 1) + 100 * (t < 6) for t in range(32)]


def test_a_lock_is_released_by_a_lane_that_has_left_the_loop(target):
    @cuda.jit
    def count(lock, total):
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        cuda.threadfence()
        total[0] += 1
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)

    total = np.zeros(1)
    count[4, 96](np.zeros(1, np.int32), total)
    assert total[0] == 4 * 96


def test_a_lock_with_few_tries_serves_a_whole_warp(target):
    @cuda.jit
    def count(locks, counts, gave_up):
        cell = cuda.grid(1) % locks.size
        for _ in range(200_000):
            if cuda.atomic.cas(locks, cell, 0, 1) == 0:
                cuda.threadfence()
                counts[cell] += 1
                cuda.threadfence()
                cuda.atomic.exch(locks, cell, 0)
                return
        cuda.atomic.add(gave_up, 0, 1)

    locks, counts, gave_up = (np.zeros(n, np.int32) for n in (4, 4, 1))
    count[2, 64](locks, counts, gave_up)
    assert gave_up[0] == 0 and counts.tolist() == [32] * 4


def test_a_shuffle_from_a_lane_that_has_ended_adds_nothing(target):
    @cuda.jit
    def total(out, x):
        i = cuda.grid(1)
        if i >= x.size:
            return
        value = x[i]
        for distance in (16, 8, 4, 2, 1):
            value += cuda.shfl_down_sync(0xFFFFFFFF, value, distance)
        if cuda.laneid == 0:
            cuda.atomic.add(out, 0, value)

    out = np.zeros(1)
    total[2, 64](out, np.arange(100.0))
    assert out[0] == sum(range(100))
