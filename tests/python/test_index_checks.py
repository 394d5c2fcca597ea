"""Indices are checked unless someone says otherwise, in every variant of a kernel."""

import numpy as np
import pytest
from kukri import cuda, guvectorize, vectorize
from kukri.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float64

TABLE = np.arange(4.0)


def fill(a):
    a[cuda.grid(1)] = 7


def gather(out, a, places):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[places[i]]


def launch(kernel, grid, block, *arguments):
    kernel[grid, block](*arguments)
    cuda.synchronize()


def heat(kernel, grid, block, *arguments):
    for _ in range(9):
        launch(kernel, grid, block, *arguments)
    assert kernel._is_hot(kernel._signature_for(arguments))


def test_a_missing_guard_raises_and_spares_the_neighbours(target):
    both = cuda.to_device(np.zeros(200))
    message = (
        r"index 100 is out of bounds for shape \(100,\), at .*test_index_checks.py:12 "
        r"in block \(0, 0, 0\), thread \(100, 0, 0\)\. .*boundscheck=False.*KUKRI_BOUNDSCHECK=0"
    )
    with pytest.raises(IndexError, match=message):
        launch(cuda.jit(fill), 1, 101, both[:100])
    assert both.copy_to_host().tolist() == [7] * 100 + [0] * 100


@pytest.mark.parametrize("way", ["option", "environment"])
def test_checks_can_be_turned_off(target, way, monkeypatch):
    if way == "environment":
        monkeypatch.setenv("KUKRI_BOUNDSCHECK", "0")
    both = cuda.to_device(np.zeros(200))
    launch(cuda.jit(fill, boundscheck=False if way == "option" else None), 1, 128, both[:100])
    assert np.count_nonzero(both.copy_to_host()) == 128


@pytest.mark.parametrize("options", [{"boundscheck": True}, {"boundscheck": False, "sanitize": True}])
def test_a_kernel_that_asks_is_checked_whatever_the_environment(options, monkeypatch):
    monkeypatch.setenv("KUKRI_BOUNDSCHECK", "0")
    with pytest.raises(IndexError):
        launch(cuda.jit(fill, **options), 1, 5, np.zeros(4))


def test_a_setting_that_means_nothing_is_refused(monkeypatch):
    monkeypatch.setenv("KUKRI_BOUNDSCHECK", "off")
    with pytest.raises(ValueError, match="KUKRI_BOUNDSCHECK is 'off', but must be 0 or 1"):
        launch(cuda.jit(fill), 1, 1, np.zeros(1))


@pytest.mark.parametrize(
    ("outer", "inner", "raises"), [(None, None, True), (False, None, False), (False, True, True), (None, False, False)]
)
def test_a_device_function_follows_its_kernel_unless_it_has_the_option(outer, inner, raises):
    callee = cuda.jit(fill, device=True, boundscheck=inner)
    kernel = cuda.jit(lambda a: callee(a), boundscheck=outer)
    both = cuda.to_device(np.zeros(8))
    if raises:
        with pytest.raises(IndexError):
            launch(kernel, 1, 5, both[:4])
    else:
        launch(kernel, 1, 5, both[:4])
    assert both[4] == (0 if raises else 7)


def test_a_hot_kernel_names_the_thread_and_ends_no_other(target):
    """On a GPU one thread then does the work of four, and the CPU runs rows that cross blocks."""
    size, block = (1 << 21) - 5, 256
    values, places = np.arange(size, dtype=np.float32), np.arange(size, dtype=np.int32)[::-1].copy()
    out, a, on_device = map(cuda.to_device, (np.zeros(size, np.float32), values, places))
    kernel = cuda.jit(gather)
    heat(kernel, size // block + 1, block, out, a, on_device)
    for stray in (5 * block + 77, size - 2):
        on_device[stray] = size
        out[:] = -1
        where = rf"block \({stray // block}, 0, 0\), thread \({stray % block}, 0, 0\)"
        with pytest.raises(IndexError, match=rf"index {size} is out of bounds for shape \({size},\).* {where}"):
            launch(kernel, size // block + 1, block, out, a, on_device)
        on_device[stray] = places[stray]
        expected = values[places]
        expected[stray] = -1
        assert np.array_equal(out.copy_to_host(), expected)


def test_an_index_with_its_top_bit_set_does_not_count_from_the_end(target):
    @cuda.jit
    def before(a, n):
        a[n - 1] = 1

    a = np.zeros(4)
    launch(before, 1, 1, a, np.uint64(0))
    assert a.tolist() == [0, 0, 0, 1]
    with pytest.raises(IndexError):
        launch(before, 1, 1, a, np.uint64(2**64 - 1))


def test_the_place_is_right_on_every_axis(target):
    @cuda.jit
    def kernel(a, x0, y0, z0):
        x, y, z = cuda.grid(3)
        a[z, y, x + 100 * (x == x0) * (y == y0) * (z == z0)] = 1

    with pytest.raises(IndexError, match=r"index \(3, 7, 109\).* block \(2, 2, 1\), thread \(1, 1, 1\)"):
        launch(kernel, (3, 3, 2), (4, 3, 2), np.zeros((4, 9, 12)), 9, 7, 3)


def test_threads_that_raise_hold_up_no_barrier(target):
    @cuda.jit
    def kernel(out, a):
        cells = cuda.shared.array(64, np.float64)
        t = cuda.threadIdx.x
        cells[t] = a[t]
        cuda.syncthreads()
        out[t] = cells[t] + cuda.shfl_sync(0xFFFFFFFF, cells[t], 0)

    out = cuda.to_device(np.zeros(64))
    with pytest.raises(IndexError, match=r"shape \(40,\)"):
        launch(kernel, 1, 64, out, np.ones(40))
    assert out.copy_to_host().tolist() == [2] * 40 + [0] * 24


def test_too_few_random_states_are_blamed_on_the_users_line(target):
    @cuda.jit
    def draw(out, states):
        out[cuda.grid(1)] = xoroshiro128p_uniform_float64(states, cuda.grid(1))

    with pytest.raises(IndexError, match=r"index 4 is out of bounds for shape \(4,\), at .*test_index_checks.py"):
        launch(draw, 1, 5, np.zeros(5), create_xoroshiro128p_states(4, seed=1))


def test_ufuncs_are_checked(target):
    look_up = vectorize(["float64(int64)"], target="cuda")(lambda i: TABLE[i])
    with pytest.raises(IndexError, match=r"index 4 is out of bounds for shape \(4,\)"):
        look_up(np.array([3, 4]))

    def differences(x, out):
        for i in range(len(out)):
            out[i] = x[i + 1] - x[i]

    described = ["void(float64[:], float64[:])"], "(n)->(n)"
    rows = cuda.to_device(np.arange(9.0).reshape(3, 3))[:2]
    with pytest.raises(IndexError, match=r"index 3 is out of bounds for shape \(3,\)"):
        guvectorize(*described, target="cuda")(differences)(rows).copy_to_host()
    unchecked = guvectorize(*described, target="cuda", boundscheck=False)(differences)
    assert (unchecked(rows).copy_to_host() == 1).all()


def test_ptx_for_other_programs_is_checked_only_if_asked():
    assert "setp" not in cuda.compile_ptx(fill, "(f8[::1],)")[0]
    assert "setp" in cuda.compile_ptx(fill, "(f8[::1],)", boundscheck=True)[0]


@pytest.mark.parametrize(("stop", "raises"), [(25, False), (32, False), (33, True)])
def test_a_loop_with_a_step_is_checked_up_to_its_last_value(target, stop, raises):
    def spaced(out):
        cells = cuda.local.array(25, np.int64)
        for i in range(0, stop, 8):
            cells[i] = i
        out[0] = cells[24]

    out = np.zeros(1, np.int64)
    if raises:
        with pytest.raises(IndexError, match="index 32 is out of bounds"):
            launch(cuda.jit(spaced), 1, 1, out)
    else:
        launch(cuda.jit(spaced), 1, 1, out)
        assert out[0] == 24


def test_a_guard_is_the_only_test_that_a_guarded_index_needs():
    def guarded(a):
        i = cuda.grid(1)
        if i < a.size:
            a[i] += 1

    plain, checked = (cuda.compile_ptx(guarded, "(f8[::1],)", boundscheck=each)[0] for each in (False, True))
    assert checked.count("setp") == plain.count("setp") > 0
