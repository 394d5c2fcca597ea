"""What the first release compiled ahead of time must go on working with today's runtime.

Never regenerate version_1/. It holds that release's <kukri/runtime.h>, and what its command made there:

    kukri compile kernels.py --emit library -o stored --manifest stored.json

release_0_3/ holds the object and the header that the same command made at commit b875340, the last with this ABI. That
release's manifest and <kukri/runtime.h> are the same as the first's.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import BUILD, GIVE_UP_SECONDS, ROOT, build_mock, kukri

HERE = Path(__file__).parent
STORED = HERE / "version_1"
HEADERS = {"stored headers": STORED, "today's headers": ROOT / "runtime" / "include"}

pytestmark = pytest.mark.xdist_group("compatibility")


@pytest.fixture(scope="module", params=["version_1", "release_0_3"])
def release(request):
    return HERE / request.param


@pytest.fixture(scope="module", params=HEADERS)
def program(request, release, tmp_path_factory):
    path = tmp_path_factory.mktemp("compatibility") / "program"
    flags = ["-std=c11", "-Wall", "-Werror", "-I", HEADERS[request.param], "-iquote", release]
    libraries = [release / "stored.o", BUILD / "lib" / "libkukri_runtime.a", "-lstdc++", "-lm", "-ldl", "-pthread"]
    subprocess.run(["cc", *flags, HERE / "program.c", *libraries, "-o", path], check=True)
    return path


def check_results(program, **env):
    output = subprocess.check_output([program], env=os.environ | env, text=True, timeout=GIVE_UP_SECONDS)
    *lines, said = output.splitlines()
    shown = dict(line.split(": ", 1) for line in lines)
    assert said == f"said -5 {2**64 - 1} 0.250000 100%"

    def numbers(name, dtype=np.int64):
        return np.array(shown[name].split(), dtype)

    reals = (np.arange(256) - 70) / 64
    blocks = reals[::2].reshape(2, 64)
    assert_array_equal(numbers("sums", float), blocks.sum(axis=1) + 63 * blocks[:, 63])
    assert_array_equal(numbers("positives"), (blocks > 0).sum(axis=1))

    i = np.arange(128)
    own, lane, first = i * -(2**33), i % 32, i - i % 32
    warps = [
        own[first + 5],
        own[np.where(lane >= 1, i - 1, i)],
        own[np.where(lane < 30, i + 2, i)],
        own[i ^ 3],
        np.repeat(((i % 3 == 0) << lane).reshape(4, 32).sum(axis=1), 32).astype(np.int32),
        (0xFF << lane // 8 * 8).astype(np.int32),
        (first + 31 < 40) + 2 * (first + 31 > 40),
    ]
    assert_array_equal(numbers("warps").reshape(7, 128), warps)

    v, narrow = reals[:128], reals[:128].astype(np.float32)
    *maths, single = numbers("maths", float).reshape(6, 128)
    expected = [
        np.sin(v) + np.cos(v) * np.tan(v),
        np.exp(v) + np.expm1(v) + np.tanh(v),
        np.log(abs(v) + 2) + np.log1p(v * v) + np.log10(v * v + 1),
        np.arctan2(v, 2) + np.hypot(v, 2) + 1.5**v,
        np.floor(v * 3) + v % 0.75 + np.sqrt(abs(v)),
    ]
    assert_allclose(maths, expected, rtol=1e-14, atol=1e-14)
    assert_allclose(single, np.exp(narrow) * np.sin(narrow), rtol=1e-6)

    threads = np.arange(50 * 32)
    assert_array_equal(numbers("bins"), np.bincount(threads**2 % 7, minlength=7))
    assert_array_equal(numbers("total"), threads[::32].sum())
    assert_array_equal(numbers("reversed"), i[::-1] ** 2)

    place = "in block (0, 1, 0), thread (2, 0, 0)"
    assert shown["raised"] == f"4 ValueError: far too low, at kernels.py:84 {place}"
    assert shown["outside"].startswith("4 IndexError: ") and shown["outside"].endswith(f"kernels.py:85 {place}")
    assert_array_equal(numbers("picked"), 30)


def test_the_stored_library_runs(program, target):
    check_results(program, KUKRI_TARGET=target)


def test_its_baseline_code_runs(program):
    check_results(program, KUKRI_TARGET="cpu", KUKRI_CPU_BASELINE="1")


def test_its_gpu_code_still_has_a_channel_for_exceptions(program, tmp_path):
    """On the mock driver, where every launch of `pick` raises."""
    env = os.environ | build_mock(tmp_path) | {"MOCK_VERSION_1": "1"}
    done = subprocess.run([program], env=env, capture_output=True, text=True, timeout=GIVE_UP_SECONDS)
    for name in ("raised", "outside"):
        assert f"{name}: 4 ValueError: far too low, at kernels.py:84" in done.stdout


def is_within(old, new):
    """A manifest may gain fields."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


def test_the_same_source_gives_the_same_manifest_and_launchers(tmp_path):
    flags = ["--emit", "library", "-o", tmp_path / "stored", "--manifest", tmp_path / "stored.json"]
    kukri("compile", "kernels.py", *flags, cwd=STORED)
    assert is_within(*(json.loads((folder / "stored.json").read_text()) for folder in (STORED, tmp_path)))
    flags = ["-std=c11", "-Wall", "-Werror", "-I", HEADERS["today's headers"], "-iquote", tmp_path]
    subprocess.run(["cc", "-fsyntax-only", *flags, HERE / "program.c"], check=True)
