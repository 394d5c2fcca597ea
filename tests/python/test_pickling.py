"""Kernels travel to other processes, closures included."""

import math
import pickle

import kukri
import numpy as np
import pytest
from kukri import cuda


def make_kernel(offset):
    table = np.array([10.0, 20.0])

    @kukri.njit
    def root(x):
        return math.sqrt(x)

    @cuda.jit("i8(i8)", device=True)
    def triangle(n):
        return 0 if n == 0 else n + triangle(n - 1)

    steps = (lambda x, by=offset: x + by, cuda.atomic.add)

    @cuda.jit(fastmath=False)
    def kernel(out):
        i = cuda.grid(1)
        steps[1](out, i, steps[0](root(16.0)) + table[i] + triangle(3))

    return kernel


def test_another_process_needs_neither_the_module_nor_its_file(target, python, tmp_path):
    (tmp_path / "kernel.pickle").write_bytes(pickle.dumps(make_kernel(100)))
    script = """
        import pickle, numpy
        data = open("kernel.pickle", "rb").read()
        kernel, out = pickle.loads(data), numpy.zeros(2)
        kernel[1, 2](out)
        print(out.tolist(), kernel.__name__, pickle.loads(data) is kernel)
    """
    assert python("main.py", script=script).stdout == "[120.0, 130.0] kernel True\n"


def test_a_declared_function_takes_its_snapshot_along(python, tmp_path):
    value = 1

    @cuda.jit("void(f8[:])")
    def kernel(out):
        out[0] = value

    value = 2
    assert pickle.loads(pickle.dumps(kernel)) is kernel
    (tmp_path / "kernel.pickle").write_bytes(pickle.dumps(kernel))
    program = "import pickle, numpy; a = numpy.zeros(1); pickle.load(open('kernel.pickle', 'rb'))[1, 1](a); print(a)"
    assert python("-c", program).stdout == "[1.]\n"


def test_dask_workers(python):
    pytest.importorskip("distributed")
    script = """
        import os
        import numpy as np
        from distributed import Client, LocalCluster
        from numba import cuda

        def make_kernel(scale):
            @cuda.jit
            def kernel(values):
                values[cuda.grid(1)] *= scale
            return kernel

        def task(kernel, start):
            values = np.arange(start, start + 4.0)
            kernel[1, 4](values)
            return os.getpid(), values.tolist()

        if __name__ == "__main__":
            options = dict(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
            with LocalCluster(**options) as cluster, Client(cluster) as client:
                kernel = make_kernel(3)
                workers = enumerate(client.scheduler_info()["workers"])
                results = client.gather([client.submit(task, kernel, 4 * n, workers=[name]) for n, name in workers])
            assert len({os.getpid(), *(pid for pid, _ in results)}) == 3
            print([values for _, values in results])
    """
    assert python("-m", "kukri", "main.py", script=script).stdout == f"{(3 * np.arange(8.0)).reshape(2, 4).tolist()}\n"
