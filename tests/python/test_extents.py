"""A kernel is specialized on the extents, integers and block that it needs at compile time, and on no others."""

import numpy as np
import pytest
from kukri import cuda, float32, float64
from kukri.errors import TypingError


def gaps(out, places):
    i = cuda.grid(1)
    if i < len(places):
        out[i] = places[i] - places[0]


def run_gaps(kernel, shape, dtype=np.float64, order="C"):
    places = np.random.default_rng(0).random(shape).astype(dtype, order=order)
    out = np.zeros_like(places)
    kernel.forall(len(places))(out, places)
    np.testing.assert_array_equal(out, places - places[0])


def compilations(kernel):
    return kernel.explain().count(f"{kernel.__name__}(")


def test_only_the_extent_that_is_needed_is_compiled_in(target):
    kernel = cuda.jit(gaps)
    for shape in [(5, 3), (900, 3), (5, 2), (1, 3), (7, 2)]:
        run_gaps(kernel, shape)
    assert compilations(kernel) == 2
    run_gaps(kernel, (5, 4), order="F")
    assert len(kernel.signatures) == 2


def test_an_extent_past_the_limit_is_refused_and_the_kernel_goes_on():
    kernel = cuda.jit(gaps)
    run_gaps(kernel, (2, 3))
    with pytest.raises(TypingError, match="limit of 256 elements"):
        run_gaps(kernel, (2, 257))
    run_gaps(kernel, (2, 256))


def test_an_output_of_another_width_raises():
    with pytest.raises(ValueError, match="3 values to an axis of 4"):
        cuda.jit(gaps)[1, 2](np.zeros((2, 4)), np.zeros((2, 3)))


def test_a_declared_signature_takes_its_extents_from_the_launch():
    kernel = cuda.jit("void(f8[:, :], f8[:, :])")(gaps)
    for shape in [(4, 2), (4, 3)]:
        run_gaps(kernel, shape)


def test_signatures_may_state_extents(target):
    kernel = cuda.jit(["(f8[:, 2], f8[:, 2])", (float64[:, 3], float64[:, 3]), (float32[:, :4:1],) * 2])(gaps)
    for shape, dtype in [((4, 3), "f8"), ((4, 2), "f8"), ((9, 4), "f4")]:
        run_gaps(kernel, shape, dtype)
    with pytest.raises(TypeError, match="No matching definition"):
        run_gaps(kernel, (4, 4))


def test_ptx_needs_the_extent_in_its_signature():
    assert ".local" not in cuda.compile_ptx(gaps, "(f8[:, 3], f8[:, 3])")[0]
    with pytest.raises(TypingError, match=r"f8\[:, 3\]"):
        cuda.compile_ptx(gaps, "(f8[:, :], f8[:, :])")


def test_a_shared_array_as_large_as_the_block(target):
    @cuda.jit
    def mirror(a):
        tile = cuda.shared.array((cuda.blockDim.y, cuda.blockDim.x + 1), a.dtype)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        tile[y, x] = a[y, x]
        cuda.syncthreads()
        a[y, x] = tile[-1 - y, -2 - x]

    for shape in [(2, 3), (8, 32), (3, 2), (2, 3)]:
        a = np.random.default_rng(0).random(shape)
        expected = a[::-1, ::-1].copy()
        mirror[1, shape[::-1]](a)
        np.testing.assert_array_equal(a, expected)
    assert compilations(mirror) == 3
    with pytest.raises(ValueError, match="block"):
        mirror[1, (0, 2)](a)


def window_sum(a, i, width):
    window = cuda.local.array(width, np.float64)
    window[:] = a[i : i + width]
    return window.sum()


def test_a_local_array_sized_by_an_argument(target):
    @cuda.jit
    def kernel(out, a, start, width):
        out[0] = window_sum(a, start, width)

    a, out = np.arange(20.0), np.zeros(1)
    for start, width in [(0, 3), (5, 3), (2, 7), (9, 7), (1, 3)]:
        kernel[1, 1](out, a, start, width)
        assert out[0] == a[start : start + width].sum()
    assert compilations(kernel) == 2
    with pytest.raises(TypingError, match="negative"):
        kernel[1, 1](out, a, 0, -1)


@pytest.mark.parametrize("start", [-1, 5])
@pytest.mark.parametrize("hold", [lambda a: a, lambda a: a.copy()], ids=["in memory", "small"])
def test_a_window_that_an_end_cuts_short_raises(start, hold, target):
    @cuda.jit
    def kernel(out, a, i):
        out[0] = (hold(a)[i : i + 3] * 2).sum()

    out = np.zeros(1)
    for i in range(5):
        kernel[1, 1](out, np.arange(7.0), i)
        assert out[0] == 2 * np.arange(7.0)[i : i + 3].sum()
    assert compilations(kernel) == 1
    with pytest.raises(ValueError, match="past an end"):
        kernel[1, 1](out, np.arange(7.0), start)


def test_a_small_array_suits_a_signature_for_arrays():
    @cuda.jit("f8[:](f8[:], f4)", device=True)
    def scaled(v, factor):
        return v[:2] * factor

    @cuda.jit
    def kernel(a):
        a[0, :2] = scaled(a[0] - a[1], 2)

    a = np.array([[5.0, 6, 7], [1, 1, 1]])
    kernel[1, 1](a)
    assert a[0].tolist() == [8, 10, 7]


def test_a_size_that_is_read_from_memory_is_refused():
    @cuda.jit
    def kernel(a):
        a[0] = np.ones(a[0]).sum()

    with pytest.raises(TypingError, match="known at compile time"):
        kernel[1, 1](np.ones(1, int))


def test_a_singular_matrix_raises(target):
    @cuda.jit
    def invert(m):
        m[:] = np.linalg.inv(m)

    with pytest.raises(np.linalg.LinAlgError, match="Singular matrix"):
        invert[1, 1](np.ones((2, 2)))
