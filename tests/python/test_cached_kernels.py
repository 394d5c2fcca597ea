"""The disk cache, from Python. tests/command/test_cache.py covers the cache itself."""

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


def test_it_is_on_unless_turned_off(target, entries, monkeypatch):
    assert (result_of(applying(increment)), entries()) == ([2, 3, 4], 1)
    monkeypatch.setenv("KUKRI_CACHE", "off")
    assert (result_of(applying(lambda x: -x, cache=True)), entries()) == ([-1, -2, -3], 1)


def test_a_second_run_starts_hot(target, entries):
    def launch(kernel, size):
        values = cuda.to_device(np.arange(size))
        kernel[size // 64, 64](values)
        assert values.copy_to_host().tolist() == list(range(1, size + 1))
        return kernel._is_hot([each._type for each in kernel.signatures[0]])

    first, second, third = (applying(increment) for _ in range(3))
    assert not launch(first, 1 << 16)
    assert [launch(first, 1 << 16) for _ in range(9)][-1]
    assert launch(second, 1 << 16)
    assert not +second.stats.cache_misses
    launch(third, 1 << 17)  # What is remembered does not fit it.


def test_a_kernel_that_captures_a_device_array_is_not_kept(target, entries):
    table = cuda.to_device(np.array([0, 10, 20, 30]))
    assert (result_of(applying(lambda x: table[x], cache=True)), entries()) == ([10, 20, 30], 0)
