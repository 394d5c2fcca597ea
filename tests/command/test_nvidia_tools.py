"""Line information takes Python's lines into NVIDIA's tools. These tests need a GPU, and the tools on the PATH."""

import csv
import os
import shutil
import subprocess
import sys

import pytest
from support import BUILD, GIVE_UP_SECONDS, has_gpu

HELPER = """\
def fetch(array, i):
    return array[i]
"""
KERNELS = """\
import sys

import numpy as np
from helper import fetch
from kukri import cuda


def gather(out, far):
    t = cuda.threadIdx.x
    cells = cuda.shared.array(64, np.float32)
    cells[t] = fetch(out, t + far)
    out[t] = cells[63 - t]


if __name__ == "__main__":
    kernel = cuda.jit(gather, boundscheck=False, **{sys.argv[1]: True})
    kernel[1, 64](cuda.to_device(np.ones(64, np.float32)), int(sys.argv[2]))
    cuda.synchronize()
"""
WAYS = ["--lineinfo", "lineinfo", "debug"]


@pytest.fixture
def under(tmp_path):
    """Launches the kernel under a tool, by the command with a flag or from Python with an option. Gives the output."""
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(tool, way, far=0):
        if not has_gpu() or not shutil.which(tool[0]):
            pytest.skip(f"it needs a GPU and {tool[0]}")
        launch = [sys.executable, "kernels.py", way, str(far)]
        if way.startswith("--"):
            launch = [BUILD / "bin" / "kukri", "run", "kernels.py", "-k", "gather", "--grid=1", "--block=64", way]
            launch += ["out=np.ones(64, np.float32)", f"far={far}", "--no-boundscheck"]
        env = {**os.environ, "KUKRI_TARGET": "cuda"}
        done = subprocess.run(
            [*tool, *launch], capture_output=True, text=True, cwd=tmp_path, env=env, timeout=GIVE_UP_SECONDS
        )
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize("way", WAYS)
def test_memcheck_names_the_line_in_a_callee(under, way):
    report = under(["compute-sanitizer", "--tool=memcheck", "--print-limit=1"], way, far=1 << 26)
    assert "Invalid __global__ read of size 4" in report and "helper.py:2" in report, report


def test_racecheck_names_both_lines(under):
    report = under(["compute-sanitizer", "--tool=racecheck"], "--lineinfo")
    assert "kernels.py:11" in report and "kernels.py:12" in report, report


def test_no_line_is_named_without_asking(under):
    report = under(["compute-sanitizer", "--tool=memcheck", "--print-limit=1"], "--fastmath", far=1 << 26)
    assert "Invalid __global__ read of size 4" in report and "helper.py" not in report, report


@pytest.mark.parametrize("way", WAYS)
def test_nsight_compute_puts_instructions_under_their_lines(under, way):
    profiler = ["ncu", "--clock-control=none", "--section=SourceCounters", "--page=source", "--print-source=cuda,sass"]
    report = under([*profiler, "--csv"], way)
    if "ERR_NVGPUCTRPERM" in report:
        pytest.skip("this user may not read the GPU's performance counters")
    # A row with a number has a line of source, and the rows after it have that line's instructions.
    code, line = {}, ""
    for row in csv.reader(report.splitlines()):
        if len(row) > 3 and row[0].isdigit():
            line = row[1].strip()
        elif len(row) > 3:
            code[line] = code.get(line, "") + row[3]
    assert "LDG" in code.get("return array[i]", ""), report
    assert "STG" in code.get("out[t] = cells[63 - t]", ""), report
