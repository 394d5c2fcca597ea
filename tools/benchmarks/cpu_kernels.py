"""Times workloads without barriers on the CPU target, beside the same loops under numba.njit(parallel=True).

Usage: python cpu_kernels.py. It needs Numba.
"""

import importlib
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
f32 = np.float32


def uniform(*shape: int, low: float = 0, dtype: Any = f32) -> Any:
    return (np.random.default_rng(len(shape)).random(shape) + low).astype(dtype)


def cases() -> Iterator[tuple[str, tuple[int, ...], tuple[int, ...], list[Any]]]:
    """The name, the grid, the block, and the arguments with the output first."""
    n = 1 << 22
    line = (n // 256,), (256,)
    yield "saxpy", *line, [uniform(n), uniform(n), f32(1.5)]
    yield "heat3d", (5, 40, 80), (32, 4, 2), [uniform(160, 160, 160), uniform(160, 160, 160, low=1)]
    yield "convolve", (32, 128), (32, 8), [uniform(1024, 1024), uniform(1024, 1024), uniform(7, 7)]
    yield "matmul_naive", (24, 24), (16, 16), [uniform(384, 384) for _ in range(3)]
    starts = np.cumsum(np.random.default_rng(0).integers(1, 16, n // 8 + 1)).astype(np.int32)
    columns = np.random.default_rng(0).integers(0, n // 8, starts[-1], dtype=np.int32)
    yield "spmv", (n // 2048,), (256,), [uniform(n // 8), starts, columns, uniform(columns.size), uniform(n // 8)]
    yield "nbody", (24,), (128,), [uniform(3072, 3), uniform(3072, 4)]
    options = [uniform(n // 4, low=0.5 + each / 10) for each in range(4)]
    yield "black_scholes", (n // 1024,), (256,), [*options, f32(0.02), f32(0.3)]
    yield "kepler", (1024,), (256,), [uniform(1 << 18, dtype=float) * span for span in (1, 6, 0.7)]
    yield "mandelbrot", (16, 64), (32, 8), [np.zeros((512, 512), np.int32), np.int32(256)]
    yield "unravel", (16000,), (256,), [uniform(160**3), uniform(160, 160, 160), np.int32(160)]


def milliseconds(action: Callable[[], object]) -> float:
    warm_until = time.perf_counter() + 1  # Long enough for a hot variant to be compiled.
    while time.perf_counter() < warm_until:
        action()
    samples = []
    for _ in range(15):
        started = time.perf_counter()
        action()
        samples.append((time.perf_counter() - started) * 1e3)
    return statistics.median(samples)


def main() -> None:
    os.environ["KUKRI_TARGET"] = "cpu"
    importlib.import_module("kukri").install()
    sys.path.insert(0, str(WORKLOADS))
    kernels, loops = importlib.import_module("kernels"), importlib.import_module("loops")
    ratios = []
    print(f"{'':16}{'Numba ms':>10}{'kukri ms':>10}{'ratio':>8}")
    for name, grid, block, (output, *inputs) in cases():
        expected = output.copy()
        ours, theirs = (
            partial(getattr(kernels, name)[grid, block], output, *inputs),
            partial(getattr(loops, name), expected, *inputs),
        )
        ours()
        theirs()
        if not np.linalg.norm(output - expected) < 1e-3 * np.linalg.norm(expected):
            sys.exit(f"{name}: the results differ")
        their_ms, our_ms = milliseconds(theirs), milliseconds(ours)
        ratios.append(our_ms / their_ms)
        print(f"{name:16}{their_ms:10.2f}{our_ms:10.2f}{ratios[-1]:8.2f}")
    print(f"{'geometric mean':36}{math.prod(ratios) ** (1 / len(ratios)):8.2f}")


if __name__ == "__main__":
    main()
