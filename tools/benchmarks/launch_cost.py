"""Times the host's share of a launch from Python, on a GPU, in turns with a bare cuLaunchKernel from C++.

Usage: python launch_cost.py LIBRARY [numba], where LIBRARY is the build's libbare_launch.so. It needs CuPy and PyTorch;
with `numba` it times numba-cuda instead of kukri.
"""

import ctypes
import importlib
import importlib.util
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cupy as cp
import numpy as np
import torch

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
LAUNCHES = 500  # Fewer than the driver queues, so that the host never waits for the GPU.


def microseconds_for(batch: Callable[[], object]) -> float:
    cp.cuda.Device().synchronize()
    started = time.perf_counter()
    batch()
    return (time.perf_counter() - started) * 1e6 / LAUNCHES


def show(name: str, launch: Callable[[], object]) -> None:
    def batch() -> None:
        for _ in range(LAUNCHES):
            launch()

    launch_bare = ctypes.CDLL(sys.argv[1]).launch_bare
    pairs = [(microseconds_for(batch), microseconds_for(lambda: launch_bare(LAUNCHES))) for _ in range(61)]
    theirs, bare = map(statistics.median, zip(*pairs, strict=True))
    print(f"{name:30}{theirs:7.2f} us, {statistics.median(a / b for a, b in pairs):5.2f} times the bare {bare:.2f} us")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.
    compiler = "numba-cuda" if sys.argv[2:] == ["numba"] else "kukri"
    if compiler == "kukri":
        importlib.import_module("kukri").install()
    sys.path.insert(0, str(WORKLOADS))
    cuda, saxpy = importlib.import_module("numba.cuda"), importlib.import_module("kernels").saxpy
    a, size = np.float32(2), np.int32(256)
    y, x = cp.zeros(256, np.float32), cp.zeros(256, np.float32)
    own_y, own_x = cuda.to_device(y.get()), cuda.to_device(x.get())
    torch_y, torch_x = torch.zeros(256, device="cuda"), torch.zeros(256, device="cuda")
    show(f"{compiler}, its own arrays", lambda: saxpy[1, 256](own_y, own_x, a))
    # Other addresses and extents each time, so that no launch is like any of the last thousand.
    views = itertools.cycle([(own_y[i % 61 :][: 99 + i % 17], own_x[i % 53 :][: 99 + i % 17], a) for i in range(2000)])
    show(f"{compiler}, changing arguments", lambda: saxpy[1, 256](*next(views)))
    show(f"{compiler}, CuPy arrays", lambda: saxpy[1, 256](y, x, a))
    show(f"{compiler}, PyTorch tensors", lambda: saxpy[1, 256](torch_y, torch_x, a))
    twin = cp.RawModule(code=(WORKLOADS / "kernels.cu").read_text()).get_function("saxpy")
    show("CuPy's RawKernel", lambda: twin((1,), (256,), (y, x, a, size)))
    if importlib.util.find_spec("triton"):
        in_triton = importlib.import_module("triton_saxpy").saxpy
        show("Triton", lambda: in_triton[(1,)](torch_y, torch_x, 2.0, 256, BLOCK=256))


if __name__ == "__main__":
    main()
