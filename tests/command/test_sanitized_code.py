"""Checked and sanitized code that outlives its process: in the cache, and in a library compiled ahead of time."""

import os
import subprocess

import pytest
from support import BUILD, GIVE_UP_SECONDS, ROOT, kukri

KERNEL = """\
from kukri import cuda


@cuda.jit("void(i8[::1], i8)")
def count(cells, step):
    cells[:2][cuda.grid(1) * step] += 1
"""
PROGRAM = """\
#include <cstdio>

#include "kernels.h"

int main() {
  const kukri::Device device;
  const kukri::Buffer cells(device, std::vector<std::int64_t>(4));
  for (const int step : {1, 2, 0}) {
    try {
      kernels::count(device, {.grid = 1, .block = 2}, cells, step);
      device.synchronize();
      std::puts("fine");
    } catch (const kukri::Error& error) {
      std::puts(error.what());
    }
  }
}
"""


def test_the_cache_keeps_it_apart(tmp_path, target):
    (tmp_path / "k.py").write_text(KERNEL)

    def run(*flags, step=2, status=0, **env):
        words = ["-k", "count", "--grid=1", "--block=2", f"--target={target}", "cells=np.zeros(4, int)", f"step={step}"]
        env = {"KUKRI_CACHE": "on", "KUKRI_CACHE_DIR": str(tmp_path / "cache"), "KUKRI_SANITIZE": "0", **env}
        return kukri("run", "k.py", *words, *flags, env=env, cwd=tmp_path, status=status).stderr

    run("--no-boundscheck")
    assert "IndexError" in run("--no-boundscheck", status=1, KUKRI_SANITIZE="1")
    assert "IndexError" in run(status=1)
    run(KUKRI_BOUNDSCHECK="0")
    (tmp_path / "k.py").write_text("\n" + KERNEL)
    assert "k.py:7" in run("--sanitize", status=1)
    if target == "cpu":
        assert "a write, `cells[:2][cuda.grid(1) * step]`, at k.py:7" in run("--sanitize", step=0, status=1)
    assert len(list(tmp_path.glob("cache/entries-v1/*/*"))) == 3


def test_bare_ptx_is_checked_only_if_asked(tmp_path):
    (tmp_path / "k.py").write_text(KERNEL)
    assert "kukri_failure_channel" not in kukri("compile", "k.py", cwd=tmp_path).stdout
    assert "kukri_failure_channel" in kukri("compile", "k.py", "--boundscheck", cwd=tmp_path).stdout


@pytest.mark.parametrize("flag", [None, "--sanitize", "--no-boundscheck"])
def test_a_library_reports_with_the_runtime_alone(tmp_path, target, flag):
    (tmp_path / "k.py").write_text(KERNEL)
    (tmp_path / "main.cpp").write_text(PROGRAM)
    kukri("compile", "k.py", "--emit", "library", "-o", "kernels", *filter(None, [flag]), cwd=tmp_path)
    runtime = ["-I", ROOT / "runtime" / "include", BUILD / "lib" / "libkukri_runtime.a", "-ldl", "-pthread"]
    subprocess.run(["c++", "-std=c++20", "main.cpp", "kernels.o", *runtime], cwd=tmp_path, check=True)
    env = {**os.environ, "KUKRI_TARGET": target}
    said = subprocess.check_output(tmp_path / "a.out", env=env, text=True, timeout=GIVE_UP_SECONDS).splitlines()
    assert said[0] == "fine"
    stray = "IndexError: index 2 is out of bounds for shape (2,), at k.py:6 in block (0, 0, 0)"
    assert said[1].startswith("fine" if flag == "--no-boundscheck" else stray)
    finds_races = flag == "--sanitize" and target == "cpu"
    assert said[2] == ("RuntimeError: data race in the global memory of 'count':" if finds_races else "fine")
