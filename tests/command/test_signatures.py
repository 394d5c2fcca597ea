"""What a signature can name in a file's scope, and what is compiled without one."""

import json

import pytest
from support import kukri

SOURCE = """
import enum
from collections import namedtuple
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

@dataclass
class Body:
    x: float32
    colour: Colour
    trail: float32[::1]

@dataclass
class Loose:
    x: object

Bare = namedtuple("Bare", "x y")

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
        ("sole", "Body", "int64 pointer int64 float32"),
        ("sole", "Loose(x=f4)", "float32"),
        ("sole", "Bare(f8, i8)", "float64 int64"),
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


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("Bare", "the field 'x' of 'Bare'"),
        ("Loose", "Loose(x=float32"),
        ("+Vec", "expected a type"),
        ("Vex", "not a type"),
    ],
)
def test_what_gives_no_type_is_refused(tmp_path, written, message):
    (tmp_path / "k.py").write_text(SOURCE)
    assert message in kukri("check", "k.py", "-s", f"sole: (f4[::1], {written})", cwd=tmp_path, status=1).stderr


def test_an_instance_without_a_layout_is_passed_member_by_member(tmp_path):
    (tmp_path / "k.py").write_text(SOURCE)
    kukri("compile", "k.py", "-s", "sole: (f4[::1], Body)", "--emit", "library", "-o", "lib", cwd=tmp_path)
    assert "int64_t a_colour" in (tmp_path / "lib.h").read_text()


def test_an_annotation_means_what_it_did_at_its_definition(tmp_path):
    source = """
from dataclasses import dataclass
from kukri import cuda, float32, float64
T = float32
@dataclass
class Gain:
    Value: T
@cuda.jit
def k(x: T[::1], gain: Gain):
    x[0] = gain.Value
@cuda.jit
def typo(x: "Gian[::1]"):
    pass
T = float64
"""
    (tmp_path / "k.py").write_text(source)
    said = kukri("compile", "k.py", "--emit", "library", "-o", "lib", cwd=tmp_path).stderr
    assert "the annotation of 'x' in 'typo' gives no type: 'Gian' is not a type" in said
    header = (tmp_path / "lib.h").read_text()
    assert "float* x" in header and "  float Value;" in header and "double" not in header


@pytest.mark.parametrize(
    "definition",
    [
        "@jit\ndef k(x):\n    pass",
        "try:\n    @jit\n    def k(x):\n        pass\nfinally:\n    pass",
        "for _ in range(2):\n    @jit\n    def k(x):\n        pass",
        "class Holder:\n    @jit\n    def k(x):\n        pass",
        "def make():\n    @jit(fastmath=True)\n    def k(x):\n        pass\n    return k\nk = make()",
        "def f(x):\n    pass\nk = jit(f)",
    ],
)
def test_check_fails_where_a_decorator_is_unknown(tmp_path, definition):
    (tmp_path / "k.py").write_text(f"from elsewhere import jit\n{definition}\n")
    assert "elsewhere" in kukri("check", tmp_path / "k.py", status=1).stderr


def test_a_kernel_with_inline_ptx_ships_without_cpu_code(tmp_path):
    (tmp_path / "k.py").write_text(
        "from kukri import cuda, int32\n@cuda.jit('(i4[::1],)')\ndef k(x):\n"
        "    x[0] = cuda.inline_ptx('mov.u32 %0, %smid;', int32)\n"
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
