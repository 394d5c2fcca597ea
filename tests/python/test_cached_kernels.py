"""cache=True, from Python. tests/command/test_cache.py covers the cache itself."""

import numpy as np
import pytest
from kukri import cuda


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.delenv("KUKRI_CACHE")
    monkeypatch.delenv("KUKRI_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return lambda: len(list(tmp_path.glob("kukri/*/*/*")))


def applying(rule, **options):
    @cuda.jit(**options)
    def apply(x):
        x[cuda.grid(1)] = rule(x[cuda.grid(1)])

    return apply


def result_of(kernel):
    x = np.array([1, 2, 3])
    kernel[1, 3](x)
    return x.tolist()


def increment(x):
    return x + 1


def test_a_changed_callee_is_compiled_again(target, entries):
    assert result_of(applying(increment, cache=True)) == [2, 3, 4]
    assert result_of(applying(lambda x: x * 100, cache=True)) == [100, 200, 300]
    assert result_of(applying(increment, cache=True)) == [2, 3, 4]
    assert entries() == 2


def test_only_a_kernel_that_asks_is_kept(target, entries):
    kernel = applying(increment)
    assert (result_of(kernel), entries()) == ([2, 3, 4], 0)
    kernel.enable_caching()
    assert (result_of(kernel), entries()) == ([2, 3, 4], 1)


def test_a_kernel_that_captures_a_device_array_is_not_kept(target, entries):
    table = cuda.to_device(np.array([0, 10, 20, 30]))
    assert (result_of(applying(lambda x: table[x], cache=True)), entries()) == ([10, 20, 30], 0)
