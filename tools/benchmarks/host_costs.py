"""Times what surrounds kernels in a program, beside CuPy and PyTorch: allocating, slicing, temporaries and copies.

Usage: python host_costs.py [numba]. It needs a GPU. With `numba` it times numba-cuda instead of kukri. Each figure is
the median of several batches, in which the three libraries take turns, and includes the wait for the GPU.
"""

import importlib
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import cupy as cp
import numpy as np
import torch

BATCHES = 9


def microseconds(action: Callable[[], object], repeats: int) -> float:
    cp.cuda.Device().synchronize()
    started = time.perf_counter()
    for _ in range(repeats):
        action()
    cp.cuda.Device().synchronize()
    return (time.perf_counter() - started) * 1e6 / repeats


def show(name: str, repeats: int, *actions: Callable[[], object]) -> None:
    batches = [[microseconds(action, repeats) for action in actions] for _ in range(BATCHES)]
    ours, *theirs = (statistics.median(column[2:]) for column in zip(*batches, strict=True))
    print(f"{name:44}", *(f"{each:9.1f}" for each in (ours, *theirs)), *(f"{ours / each:12.2f}" for each in theirs))


def measure(cuda: Any, add: Any, double: Any, size: int, repeats: int) -> None:
    host = np.random.default_rng(0).random(size, dtype=np.float32)
    own, theirs, tensor, into = cuda.to_device(host), cp.asarray(host), torch.from_numpy(host).cuda(), host.copy()
    rows: dict[str, list[Callable[[], object]]] = {
        "allocate and drop": [
            lambda: cuda.device_array(size, np.float32),
            lambda: cp.empty(size, np.float32),
            lambda: torch.empty(size, device="cuda"),
        ],
        "slice": [lambda: own[1:-1], lambda: theirs[1:-1], lambda: tensor[1:-1]],
        "three ufuncs with temporaries": [
            lambda: add(add(add(own, own), own), own),
            lambda: theirs + theirs + theirs + theirs,
            lambda: tensor + tensor + tensor + tensor,
        ],
        "to the device": [
            lambda: cuda.to_device(host),
            lambda: cp.asarray(host),
            lambda: torch.from_numpy(host).cuda(),
        ],
        "to a new host array": [own.copy_to_host, theirs.get, tensor.cpu],
        "a launch on NumPy arrays": [
            lambda: double[size // 256, 256](into, host),
            lambda: (cp.asarray(host) * 2).get(out=into),
            lambda: torch.from_numpy(into).copy_(torch.from_numpy(host).cuda() * 2),
        ],
    }
    for name, actions in rows.items():
        is_slow = host.nbytes > 1 << 20 and ("host" in name or "device" in name or "NumPy" in name)
        show(f"{name}, {host.nbytes >> 10:,} KB", 2 if is_slow else repeats, *actions)
    into[:] = 0
    double[size // 256, 256](into, host)
    if not np.array_equal(into, 2 * host) or not np.array_equal(add(own, own).copy_to_host(), into):
        sys.exit("a result is wrong")


def main() -> None:
    warnings.simplefilter("ignore")
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.
    compiler = "numba-cuda" if sys.argv[1:] == ["numba"] else "kukri"
    if compiler == "kukri":
        importlib.import_module("kukri").install()
    cuda, numba = importlib.import_module("numba.cuda"), importlib.import_module("numba")

    def add(a: Any, b: Any) -> Any:
        return a + b

    def double(out: Any, x: Any) -> None:
        i = cuda.grid(1)
        if i < x.size:
            out[i] = x[i] + x[i]

    functions = numba.vectorize(["f4(f4, f4)"], target="cuda")(add), cuda.jit(double)
    print(f"{'microseconds':44} {compiler:>9} {'CuPy':>9} {'PyTorch':>9} {'over CuPy':>12} {'over PyTorch':>12}")
    for size, repeats in ((1 << 10, 200), (1 << 24, 100)):
        measure(cuda, *functions, size, repeats)


if __name__ == "__main__":
    main()
