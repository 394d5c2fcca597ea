"""What a kernel's free names mean, and when they are read."""

import math
import sys
import types as python_types
from collections import namedtuple
from math import hypot, trunc

import kukri
import numpy as np
import pytest
from kukri import cuda, errors
from kukri.cuda import grid, threadIdx

SCALE = 2


def run(kernel, size=1, dtype=np.float64):
    out = np.zeros(size, dtype)
    kernel[1, 1](out)
    return out.tolist()


def test_globals_are_read_when_a_signature_is_first_compiled(target, monkeypatch):
    def scale(out):
        out[0] = SCALE

    lazy, declared = cuda.jit(scale), cuda.jit("void(f8[:])")(scale)
    monkeypatch.setitem(globals(), "SCALE", 3)
    assert (run(lazy), run(declared)) == ([3], [2])
    monkeypatch.setitem(globals(), "SCALE", 4)
    assert (run(lazy), run(lazy, dtype=np.float32)) == ([3], [4])
    lazy.recompile()
    assert run(lazy) == [4]


def test_a_declared_function_may_name_what_comes_later(target):
    @cuda.jit("void(f8[:])")
    def first(out):
        out[0] = factorial(5)

    @cuda.jit("i8(i8)", device=True)
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    assert run(first) == [120]


def test_every_kind_of_global(target):
    Pair = namedtuple("Pair", "a b", defaults=[9])
    settings = python_types.SimpleNamespace(depth=np.float32(0.1), inner=python_types.SimpleNamespace(n=3))
    table, limits, element = np.arange(6.0).reshape(2, 3)[:, ::-1], (1, (2.5, 3j)), np.dtype("i2")

    class Shapes:
        side = 4

        @staticmethod
        def area(x):
            return x * x

    @kukri.njit(cache=True)
    def twice(x, factor=2):
        return factor * x

    def compute(out):
        out[0] = settings.depth
        out[1] = table[1, 0] + settings.inner.n
        out[2] = limits[1][0] + limits[1][1].imag
        out[3] = Shapes.area(Shapes.side) + twice(1.5)
        out[4] = hypot(3.0, 4.0) + math.pi + np.float32(np.e)
        out[5] = element.type(7.9) + Pair(1).b

    expected = np.zeros(6)
    compute(expected)
    assert run(cuda.jit(compute), 6) == pytest.approx(expected.tolist(), rel=1e-7)


def test_imported_names_are_known_by_value(target):
    gpu = cuda

    @cuda.jit
    def indices(out):
        out[grid(1)] = trunc(threadIdx.x * gpu.blockDim.x + 0.5)

    out = np.zeros(3)
    indices[1, 3](out)
    assert out.tolist() == [0, 3, 6]


def test_a_captured_device_array_stays_live(target):
    table = cuda.to_device(np.array([1.0]))

    @cuda.jit
    def read(out):
        out[0] = table[0]

    assert run(read) == [1]
    table[0] = 5
    assert run(read) == [5]


def test_unusable_names_are_errors_only_where_reached():
    swapped = np.zeros(1, ">f8")

    @cuda.jit
    def dead_branch(out):
        out[0] = swapped[0] if out.ndim == 2 else 1

    assert run(dead_branch) == [1]
    with pytest.raises(errors.TypingError, match="'swapped'.*byte order"):
        dead_branch[1, 1](np.zeros((1, 1)))
    with pytest.raises(errors.TypingError, match="did you mean 'SCALE'"):
        cuda.jit(lambda out: SCAEL)[1, 1](0)  # noqa: F821


def test_an_unusable_default_or_entry_spoils_only_itself():
    swapped = np.zeros(1, ">f8")
    settings = {"table": swapped, "size": 4}

    def scaled(x, factor=swapped):
        return x * factor

    @cuda.jit
    def kernel(out):
        out[0] = scaled(settings["size"], 2)

    assert run(kernel) == [8]


def test_kernel_only_names_come_from_the_table():
    assert {"grid", "atomic", "to_device"} <= set(dir(cuda))
    assert "add" in dir(cuda.atomic)
    exec("from kukri.cuda import *", names := {})
    assert (names["grid"], names["jit"]) == (grid, cuda.jit)
    with pytest.raises(NotImplementedError, match="cuda.atomic.add can only be called in a kernel"):
        cuda.atomic.add(np.zeros(1), 0, 1)
    assert not hasattr(cuda, "gird") and not hasattr(cuda.atomic, "plus")


def test_jit_module(target, monkeypatch):
    module = python_types.ModuleType("formulas")
    monkeypatch.setitem(sys.modules, "formulas", module)
    exec("from os.path import join\ndef half(x): return x / 2\nalias = half\ndef unused(): yield {}", vars(module))
    cuda.jit_module(module, fastmath=True)
    half = module.half
    exec("def kernel(out): out[0] = alias(5)\ncuda.jit_module(device=False)", vars(module).__ior__({"cuda": cuda}))
    assert run(module.kernel) == [2.5]
    assert module.half is half is module.alias
    assert half.targetoptions == {"device": True, "fastmath": True}
    assert isinstance(module.join, python_types.FunctionType)
