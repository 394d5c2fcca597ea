"""kukri.export, which ships live kernels."""

import json
import subprocess
from dataclasses import dataclass

import kukri
import numpy as np
import pytest
from kukri import cuda, float32
from support import BUILD, ROOT
from support import kukri as command


@dataclass
class Gain:
    value: float32


def make_lookup(table, offset):
    @cuda.jit
    def lookup(out, gain, function):
        i = cuda.grid(1)
        out[i] = function(table[i]) * gain.value + offset

    return lookup


@kukri.vectorize(["float64(float64, float64)"], target="cuda", identity=0)
def add(a, b):
    return a + b


def square(x):
    return x * x


PROGRAM = """
#include <cstdio>
#include "shipped.h"
int main() {
  const kukri::Device device;
  const kukri::Buffer<double> out(device, 3);
  shipped::lookup(device, {.block = 3}, out, {2});
  shipped::add(device, {}, out, out, out);
  for (const double each : out.to_host()) std::printf("%.17g ", each);
  std::printf("%.17g", shipped::add_reduce(device, out));
}
"""


def test_a_library_has_closures_and_launched_signatures(tmp_path, target):
    table = np.random.default_rng(0).integers(1, 100, 3).astype(float)
    lookup = make_lookup(table, 7)
    lookup[1, 3](np.zeros(3), Gain(np.float32(1)), square)
    kukri.export(tmp_path / "shipped", [lookup, add, add.reduce], architectures=["sm_75", "sm_90"])
    (tmp_path / "main.cpp").write_text(PROGRAM)
    flags = [f"-I{ROOT}/runtime/include", BUILD / "lib" / "libkukri_runtime.a", "-ldl", "-pthread"]
    subprocess.run(["c++", "-std=c++20", "main.cpp", "shipped.o", *flags], cwd=tmp_path, check=True)
    expected = 2 * (table**2 * 2 + 7)
    assert list(map(float, subprocess.check_output([tmp_path / "a.out"]).split())) == [*expected, expected.sum()]


def test_it_gives_the_commands_files(tmp_path, python):
    (tmp_path / "k.py").write_text(
        "from kukri import cuda\n@cuda.jit('(f4[::1], f4)')\ndef scale(x, a):\n"
        "    assert a > 0\n    x[cuda.grid(1)] *= a\n"
    )
    command("compile", tmp_path / "k.py", "-o", tmp_path / "a.ptx", "--manifest", tmp_path / "a.json")
    python("-c", "import k, kukri; kukri.export('b.ptx', [k.scale], emit='ptx', manifest='b.json')")
    for suffix in ("ptx", "json"):
        assert (tmp_path / f"a.{suffix}").read_text() == (tmp_path / f"b.{suffix}").read_text()


def test_signatures_name_the_kernels_globals_and_annotations_serve(tmp_path):
    @cuda.jit
    def annotated(out: float32[::1], gain: Gain):
        out[0] = gain.value

    kernels = {"named": (make_lookup(np.ones(3), 0), ["(f8[::1], Gain, square)"]), "other": annotated}
    kernels["total"] = cuda.reduce(square_sum), "float32(float32, float32)"
    kukri.export(tmp_path / "k.ptx", kernels, emit="ptx", manifest=tmp_path / "k.json")
    described = json.loads((tmp_path / "k.json").read_text())["kernels"]
    assert [each["entry"] for each in described] == ["named", "other", "total"]
    assert described[1]["parameters"][-1]["type"] == "float32" and described[2]["reduction"]["threads"] == 256


Real = kukri.float64


def test_an_annotation_has_the_value_that_python_gave_it(tmp_path):
    def make(Real):  # noqa: N803
        @cuda.jit
        def k(x: Real[::1]):
            x[0] = 1

        return k

    kukri.export(tmp_path / "lib", [make(float32)])
    assert "float* x" in (tmp_path / "lib.h").read_text()


def square_sum(a, b):
    return a + b


def test_what_cannot_be_shipped_is_refused_and_nothing_is_written(tmp_path):
    signature = "(f8[::1], Gain, square)"
    with pytest.raises(ValueError, match="'lookup' has no signature"):
        kukri.export(tmp_path / "k", [make_lookup(np.ones(3), 0)])
    with pytest.raises(ValueError, match="captured an array"):
        kukri.export(tmp_path / "k", [(make_lookup(cuda.to_device(np.ones(3)), 0), signature)])
    with pytest.raises(TypeError, match="export takes kernels"):
        kukri.export(tmp_path / "k", [square])
    with pytest.raises(ValueError, match="one architecture"):
        kukri.export(tmp_path / "k", [add], emit="ptx", architectures=["sm_75", "sm_90"])
    assert not list(tmp_path.iterdir())
