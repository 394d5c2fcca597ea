"""A library holds code for large launches beside the general code, and `--explain` says what that does."""

import os
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import BUILD, GIVE_UP_SECONDS, ROOT, kukri

KERNELS = """
from kukri import cuda


@cuda.jit("void(f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def product(c, a, b):
    i, j = cuda.grid(2)
    if i < c.shape[0] and j < c.shape[1]:
        for k in range(a.shape[1]):
            c[i, j] += a[i, k] * b[k, j]


@cuda.jit("void(f4[::1])")
def shift(a):
    i = cuda.grid(1)
    a[i] = a[i + 1]
"""
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>

#include "lib.h"

static void check(kukri_error* error) {
  if (error == NULL) return;
  fputs(error->message, stderr);
  exit(1);
}

static float* numbers(kukri_device* device, long count) {
  float* const host = malloc(4 * count);
  void* address = NULL;
  for (long i = 0; i < count; ++i) host[i] = i % 7;
  check(kukri_memory_allocate(device, 4 * count, &address));
  check(kukri_memory_copy(device, address, host, 4 * count, NULL));
  return address;
}

/* The arguments are c's rows and columns, a's columns, and b's rows. */
int main(int count, char** words) {
  const long n = atol(words[1]), m = atol(words[2]), k = atol(words[3]), rows = atol(words[4]);
  kukri_device* device = NULL;
  check(kukri_device_open(KUKRI_TARGET_AUTO, 0, &device));
  float *const c = numbers(device, n * m), *const host = malloc(4 * n * m);
  const kukri_launch launch = {{(n + 15) / 16, (m + 15) / 16, 1}, {16, 16, 1}, 0, NULL};
  check(lib_product(device, &launch, c, n, m, numbers(device, n * k), n, k, numbers(device, rows * m), rows, m));
  check(kukri_device_synchronize(device));
  check(kukri_memory_copy(device, host, c, 4 * n * m, NULL));
  return fwrite(host, 4 * n * m, 1, stdout) != 1;
}
"""

pytestmark = pytest.mark.xdist_group("tailored")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("tailored")
    (path / "k.py").write_text(KERNELS)
    (path / "main.c").write_text(PROGRAM)
    kukri("compile", "k.py", "--emit", "library", "-o", "lib", cwd=path)
    libraries = ["lib.o", BUILD / "lib" / "libkukri_runtime.a", "-lstdc++", "-lm", "-ldl", "-pthread"]
    subprocess.run(["cc", "-I", ROOT / "runtime" / "include", "main.c", *libraries, "-o", "main"], cwd=path, check=True)
    return path


def run(folder, target, *sizes):
    command, settings = [folder / "main", *map(str, sizes)], os.environ | {"KUKRI_TARGET": target}
    return subprocess.run(command, capture_output=True, env=settings, timeout=GIVE_UP_SECONDS)


@pytest.mark.parametrize(("n", "m", "k"), [(700, 650, 45), (700, 650, 3), (90_000, 3, 3), (5, 20_000, 9), (9, 9, 9)])
def test_each_kind_of_launch_gives_the_product(folder, target, n, m, k):
    c, a, b = (np.arange(rows * columns).reshape(rows, columns) % 7 for rows, columns in [(n, m), (n, k), (k, m)])
    assert_array_equal(np.frombuffer(run(folder, target, n, m, k, k).stdout, np.float32), (c + a @ b).ravel())


def test_a_launch_that_breaks_a_premise_is_checked(folder, target):
    assert b"is out of bounds for shape (44, 650)" in run(folder, target, 700, 650, 45, 44).stderr


def test_explain_says_what_is_done_and_what_prevents_it(folder):
    text = kukri("compile", "k.py", "--explain", cwd=folder).stdout
    assert "k.py:10: a read goes through shared memory" in text
    assert "as they are launched.\n  k.py:16: another thread may read or write" in text
    assert ".entry" not in text
    assert (
        "--explain is for kernels" in kukri("compile", "k.py", "--explain", "--emit", "ir", cwd=folder, status=1).stderr
    )
