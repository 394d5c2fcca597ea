"""On the CPU, `exp`, `log`, `sin` and `cos` have the same bits at every width, within an ulp of the true value."""

import math

import numpy as np
import pytest
from kukri import cuda
from numpy.testing import assert_array_equal

EDGES = [0.0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 1e-320, 1e-42, 87.5, -103, 709.7, -745, 1e5, 1e22, 3e38]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos"])
def test_vectors_and_single_values_agree(name, dtype):
    function = getattr(math, name)

    def apply(out, x):
        i = cuda.grid(1)
        if i < x.size and i % 7 != 3:
            out[i] = function(x[i])

    random = np.random.default_rng(1)
    parts = [random.uniform(-90, 90, 40_000), 10 ** random.uniform(-30, 30, 40_000), np.arange(9000) * (np.pi / 2)]
    x = random.permutation(np.concatenate([*parts, random.uniform(0.5, 2, 20_000), EDGES * 9])).astype(dtype)
    vectors, singles = np.zeros_like(x), np.zeros_like(x)
    cuda.jit(apply).forall(x.size)(vectors, x)
    cuda.jit(apply, opt=False).forall(x.size)(singles, x)
    assert_array_equal(vectors, singles)

    is_computed = np.arange(x.size) % 7 != 3
    with np.errstate(all="ignore"):
        true = getattr(np, name)(x.astype(np.longdouble))[is_computed]
        rounded, got = true.astype(dtype), vectors[is_computed]
    is_ordinary = np.isfinite(rounded) & (rounded != 0)
    assert (abs(got[is_ordinary] - true[is_ordinary]) < np.spacing(abs(rounded[is_ordinary]))).all()
    assert_array_equal(got[~is_ordinary], rounded[~is_ordinary])
    assert_array_equal(np.signbit(got[rounded == 0]), np.signbit(rounded[rounded == 0]))
