"""What install() answers besides numba.cuda, and what type checkers see of the kernel-only names."""

import importlib
import subprocess
import sys

import pytest
from support import ROOT, kukri

MLIR = """
import numpy as np
from numba_cuda_mlir import cuda, types
from numba_cuda_mlir.cuda.random import create_xoroshiro128p_states
from numba_cuda_mlir.numba_cuda.types import int32

@cuda.jit(types.void(int32[::1]))
def reverse(x):
    held = cuda.shared_array(4, int32)
    held[cuda.threadIdx.x] = x[cuda.threadIdx.x]
    cuda.syncthreads()
    x[cuda.threadIdx.x] = held[3 - cuda.threadIdx.x]

if __name__ == "__main__":
    x = cuda.to_device(np.arange(4, dtype=np.int32))
    reverse[1, 4](x)
    print(isinstance(x, cuda.DeviceNDArray), x.copy_to_host())
"""


def test_a_program_for_numba_cuda_mlir_runs_and_compiles(python, tmp_path):
    (tmp_path / "k.py").write_text(MLIR)
    assert python("-m", "kukri", "k.py").stdout == "True [3 2 1 0]\n"
    assert ".entry reverse(" in kukri("compile", tmp_path / "k.py").stdout


def test_libraries_find_the_numba_cuda_package(python):
    code = "import importlib.metadata as m, importlib.util as u, numba_cuda as n\n"
    code += "print(u.find_spec('numba_cuda') is not None, m.version('numba-cuda') == n.__version__)"
    assert python("-m", "kukri", "-c", code).stdout == "True True\n"


def test_the_stubs_are_current(monkeypatch):
    pytest.importorskip("ruff")
    monkeypatch.syspath_prepend(ROOT / "tools")
    stubs = importlib.import_module("stubs")
    for group in stubs.MODULES:
        is_current = stubs.path_of(group).read_text(encoding="utf-8") == stubs.stub(group)
        assert is_current, "run: build/venv/bin/python tools/stubs.py"


def test_mypy_knows_the_builtins(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "from kukri import cuda",
        "reveal_type(cuda.threadIdx.x)",
        "cuda.atomic.add(1, 2)",
        "cuda.libdevice.sinf(x=1)",
    ]
    (tmp_path / "user.py").write_text("\n".join([*lines, "cuda.to_device([1]).copy_to_host()", "cuda.shared.aray"]))
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "user.py"]
    said = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env={"MYPYPATH": ROOT / "python"}
    ).stdout
    assert 'Revealed type is "builtins.int"' in said
    assert 'Missing positional argument "val"' in said and 'no attribute "aray"' in said
    assert "Found 2 errors" in said
