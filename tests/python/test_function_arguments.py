"""A function that is made anew for each launch is compiled once, unless it would compute something else."""

import gc
import math
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from kukri import cuda

SCALE = 1


@pytest.fixture
def kernel():
    @cuda.jit
    def apply(out, function):
        out[0] = function(out[0])

    return apply


def check(kernel, function, dtype=float):
    out = np.full(1, 3, dtype)
    kernel[1, 1](out, function)
    assert out.tobytes() == np.array(function(dtype(3)), dtype).tobytes()


def adding(offset):
    return lambda x: x + offset


def scaled(x):
    return x * SCALE


@cuda.jit(device=True)
def doubled(x):
    return 2 * x


def test_the_same_expression_is_compiled_once(kernel):
    table = np.arange(3.0)
    for _ in range(5):
        check(kernel, lambda x: x + 1)
        check(kernel, adding(float("2.5")))
        check(kernel, lambda x, by=(1, 2): math.sqrt(x + by[0]) + scaled(x) + table[1])
    assert len(kernel.overloads) == 3


def test_closures_and_defaults_are_told_apart(kernel):
    factors = [1, 2, 2.0, 0.0, -0.0, True, np.float32(0.5), 0.5]
    for factor in factors * 2:
        check(kernel, lambda x: x * factor)  # noqa: B023
        check(kernel, lambda x, by=factor: x * by)
        check(kernel, lambda x, *, by=factor: x * by)
    assert len(kernel.overloads) == 3 * len(factors)


def test_whatever_has_changed_is_seen(kernel, monkeypatch):
    table, items, settings = np.zeros(1), [0], SimpleNamespace(by=0)
    for step in range(3):
        table[0] = items[0] = settings.by = step
        monkeypatch.setitem(globals(), "SCALE", step)
        check(kernel, lambda x: x + SCALE)
        check(kernel, lambda x: scaled(x))
        check(kernel, lambda x: x + table[0])
        check(kernel, lambda x, own=table: x + own[0])
        check(kernel, lambda x: x + items[0])
        check(kernel, lambda x: x + settings.by)
        check(kernel, (lambda held: lambda x: x + held[0].by)([settings]))


def test_a_device_functions_globals_count(kernel, monkeypatch):
    helper = cuda.jit(scaled, device=True)
    for scale in (1, 2, 1, 2):
        monkeypatch.setitem(globals(), "SCALE", scale)
        out = np.ones(1)
        kernel[1, 1](out, lambda x: doubled(helper(x)))
        assert out[0] == 2 * scale
    assert len(kernel.overloads) == 2


def test_code_compiled_after_a_change_is_not_passed_on(kernel, monkeypatch):
    def make():
        return lambda x: x * SCALE

    function = make()
    check(kernel, function)
    monkeypatch.setitem(globals(), "SCALE", 2)
    check(kernel, function, int)
    del function
    monkeypatch.setitem(globals(), "SCALE", 1)
    check(kernel, make(), int)


def test_a_twin_is_compiled_with_its_own_cells(kernel):
    first = adding(1)
    check(kernel, first)
    cell = first.__closure__[0]
    del first
    cell.cell_contents = 100
    check(kernel, adding(1), int)


def test_functions_that_exist_together_stay_distinct():
    named = adding(1)

    @cuda.jit
    def compare(out, first, second):
        out[0] = first is second
        out[1] = first is named

    def compared(*functions):
        out = np.zeros(2, bool)
        compare[1, 1](out, *functions)
        return out.tolist()

    for _ in range(2):
        assert compared(named, named) == [True, True]
        assert compared(adding(1), adding(1)) == [False, False]
        assert compared(*[adding(1)] * 2) == [True, False]


def test_a_recursive_closure(kernel):
    def make(step):
        def count(x):
            return 0.0 if x <= 0 else step + count(x - 1)

        return count

    for step in (1.0, 2.0, 1.0):
        check(kernel, make(step))


def test_the_kernel_frees_what_its_functions_held():
    kernel, table = cuda.jit(lambda function: None), np.zeros(1)
    kernel[1, 1](adding(table))
    held = weakref.ref(table)
    del kernel, table
    gc.collect()
    assert held() is None
