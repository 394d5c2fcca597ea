"""The cases in ordinary/ give in a kernel what they give in Python, through the package and through the command."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from support import kukri

FOLDER = Path(__file__).parent / "ordinary"
sys.path.append(str(FOLDER))
recording = importlib.import_module("recording")
CASES = [
    pytest.param(each, id=f"{module}.{name.removeprefix('case_')}")
    for module in ("classes", "small_arrays", "library")
    for name, each in vars(importlib.import_module(module)).items()
    if name.startswith("case_")
]


def start(seed):
    return np.full(400, -99, complex), np.random.default_rng(seed).random((4, 3))


def compare(got, case, seed):
    expected, x = start(seed)
    recording.record(expected, 0, case(x))
    np.testing.assert_allclose(got, expected, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("case", CASES)
def test_in_the_package(case, target):
    for seed in range(4):
        out, x = start(seed)
        recording.run[1, 1](out, x, case)
        compare(out, case, seed)


@pytest.mark.parametrize("case", CASES)
def test_in_the_command(case, target, tmp_path):
    for name, array in zip(("out", "x"), start(0), strict=True):
        np.save(tmp_path / name, array)
    launch = "-k", "run", "--target", target, "--grid", 1, "--block", 1, "--save", "out=got.npy"
    arguments = "out=out.npy", "x=x.npy", f"case={case.__name__}"
    kukri("run", FOLDER / f"{case.__module__}.py", *launch, *arguments, cwd=tmp_path)
    compare(np.load(tmp_path / "got.npy"), case, 0)
