"""What a signature can name in a file's scope, and what is compiled without one."""

import json

import pytest
from support import kukri

SOURCE = """
import enum
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from kukri import cuda, float32, int64, vectorize
from kukri.cuda.random import xoroshiro128p_type, xoroshiro128p_uniform_float32

CELL = np.dtype([("x", "f4"), ("n", "i2", 2)], align=True)

@dataclass
class Vec:
    x: float32

class Pair(NamedTuple):
    x: float32
    y: int64

class Colour(enum.IntEnum):
    RED = 1

def half(x):
    return x / 2

STEPS = (half, lambda x: x + 1)

def first(out, a):
    out[0] = a[0].x

def sole(out, a):
    out[0] = a.x

def number(out, a):
    out[0] = a + 1

def draw(out, states):
    out[0] = xoroshiro128p_uniform_float32(states, 0)

def steps(out, functions):
    for f in functions:
        out[0] = f(out[0])

@cuda.jit
def annotated(out: float32[::1], a: Vec, cells: "CELL[:, :]"):
    out[0] = a.x + cells[0, 0].n[1]

@cuda.jit
def hinted(out: np.ndarray):
    out[0] = 1

@vectorize(["float32(float32)"], target="cuda")
def twice(x):
    return 2 * x
"""


@pytest.fixture
def compiled(tmp_path):
    (tmp_path / "k.py").write_text(SOURCE)

    def run(*flags):
        kukri("compile", "k.py", *flags, "--manifest", "m.json", cwd=tmp_path)
        return json.loads((tmp_path / "m.json").read_text())["kernels"]

    return run


@pytest.mark.parametrize(
    ("kernel", "written", "types"),
    [
        ("first", "CELL[::1]", "pointer int64"),
        ("first", "Vec[:]", "pointer int64 int64"),
        ("first", "Pair[::1]", "pointer int64"),
        ("sole", "CELL", "pointer"),
        ("sole", "Vec", "float32"),
        ("sole", "Vec(x=int8)", "int8"),
        ("sole", "Pair", "float32 int64"),
        ("number", "Colour", "int64"),
        ("draw", "xoroshiro128p_type[::1]", "pointer int64"),
        ("steps", "STEPS", ""),
    ],
)
def test_a_signature_names_the_files_types(compiled, kernel, written, types):
    (described,) = compiled("-s", f"{kernel}: (float64[::1], {written})")
    assert [each["type"] for each in described["parameters"][2:]] == types.split()
    if kernel != "steps":
        assert compiled("-k", kernel, "-s", described["signature"]) == [described]


def test_annotations_and_ufuncs_are_compiled_unasked(compiled):
    annotated, twice = compiled()
    assert (annotated["entry"], twice["entry"]) == ("annotated", "twice")
    cells = next(each for each in annotated["parameters"] if each["name"] == "cells")
    assert cells["item_size"] == 8
    assert [(each["name"], each["offset"], each["shape"]) for each in cells["fields"]] == [("x", 0, []), ("n", 4, [2])]


def test_each_kernel_has_its_own_signatures(compiled):
    kernels = compiled(
        "-k", "number", "-s", "(f4[::1], i4)", "-s", "sole: (f8[::1], Vec)", "-s", "sole: (i8[::1], Pair)"
    )
    assert [each["entry"] for each in kernels] == ["number", "sole", "sole_2"]


def test_check_fails_where_a_decorator_is_unknown(tmp_path):
    (tmp_path / "k.py").write_text("from elsewhere import jit\n\n@jit\ndef k(x):\n    x[0] = 1\n")
    assert "elsewhere" in kukri("check", tmp_path / "k.py", status=1).stderr


def test_a_kernel_with_inline_ptx_ships_without_cpu_code(tmp_path):
    (tmp_path / "k.py").write_text(
        "from kukri import cuda, int32\n@cuda.jit('(i4[::1],)')\ndef k(x):\n    x[0] = cuda.inline_ptx('mov.u32 %0, %smid;', int32)\n"
    )
    assert "runs only on a GPU" in kukri("compile", "k.py", "--emit", "library", "-o", "lib", cwd=tmp_path).stderr
    assert b"%smid" in (tmp_path / "lib.o").read_bytes()


def test_python_314s_syntax_is_host_code(tmp_path):
    (tmp_path / "k.py").write_text(
        "N = 3\nnote = t'{N!r:>{N}}'\ntry:\n    pass\nexcept KeyError, TypeError:\n    pass\n"
        "def k[T = int](x: Later):\n    x[0] = N\ndef refused(x):\n    print(t'{x}')\n"
    )
    shown = kukri("run", "k.py", "-k", "k", "--grid", 1, "--block", 1, "x=np.zeros(1)", "--print", "x", cwd=tmp_path)
    assert shown.stdout == "x = [3.0]\n"
    assert "template string" in kukri("check", "k.py", "-k", "refused", "-s", "(i8,)", cwd=tmp_path, status=1).stderr
