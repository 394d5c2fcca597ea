"""Times the host's share of a launch from Python, on a GPU. launch_cost.cpp gives the floor, a bare cuLaunchKernel.

Usage: python launch_cost.py [numba]. It needs CuPy and PyTorch; with `numba` it times numba-cuda instead of kukri.
"""

import importlib
import importlib.util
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


def show(name: str, launch: Callable[[], object]) -> None:
    samples = []
    for _ in range(41):
        cp.cuda.Device().synchronize()
        started = time.perf_counter()
        for _ in range(LAUNCHES):
            launch()
        samples.append((time.perf_counter() - started) * 1e6 / LAUNCHES)
    print(f"{name:36}{statistics.median(samples):7.2f} us")


def main() -> None:
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.
    compiler = "numba-cuda" if sys.argv[1:] == ["numba"] else "kukri"
    if compiler == "kukri":
        importlib.import_module("kukri").install()
    sys.path.insert(0, str(WORKLOADS))
    cuda, saxpy = importlib.import_module("numba.cuda"), importlib.import_module("kernels").saxpy
    a, size = np.float32(2), np.int32(256)
    y, x = cp.zeros(256, np.float32), cp.zeros(256, np.float32)
    own_y, own_x = cuda.to_device(y.get()), cuda.to_device(x.get())
    torch_y, torch_x = torch.zeros(256, device="cuda"), torch.zeros(256, device="cuda")
    show(f"{compiler}, its own arrays", lambda: saxpy[1, 256](own_y, own_x, a))
    show(f"{compiler}, CuPy arrays", lambda: saxpy[1, 256](y, x, a))
    show(f"{compiler}, PyTorch tensors", lambda: saxpy[1, 256](torch_y, torch_x, a))
    twin = cp.RawModule(code=(WORKLOADS / "kernels.cu").read_text()).get_function("saxpy")
    show("CuPy's RawKernel", lambda: twin((1,), (256,), (y, x, a, size)))
    if importlib.util.find_spec("triton"):
        in_triton = importlib.import_module("triton_saxpy").saxpy
        show("Triton", lambda: in_triton[(1,)](torch_y, torch_x, 2.0, 256, BLOCK=256))


if __name__ == "__main__":
    main()
