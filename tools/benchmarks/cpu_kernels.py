"""Times the CPU target: kernels without barriers beside numba.njit(parallel=True), and those with them beside PoCL.

Usage: python cpu_kernels.py. The first needs Numba, and the second PyOpenCL; each is left out without it.
"""

import importlib
import importlib.util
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
# The name, the grid, the block, and the arguments with the output first.
Case = tuple[str, tuple[int, ...], tuple[int, ...], list[Any]]
# A case, and what runs the peer and gives its output.
Contest = tuple[Case, Callable[[], Any]]


def uniform(*shape: int, low: float = 0, dtype: Any = f32) -> Any:
    return (np.random.default_rng(len(shape)).random(shape) + low).astype(dtype)


def without_barriers() -> Iterator[Case]:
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


def with_barriers() -> Iterator[tuple[Case, list[int]]]:
    """Each with the sizes that its OpenCL twin takes as well."""
    yield ("matmul_tiled", (32, 32), (16, 16), [uniform(512, 512) for _ in range(3)]), [512, 512]
    yield ("transpose", (64, 64), (32, 8), [uniform(2048, 2048), uniform(2048, 2048, low=1)]), [2048, 2048]
    data = (uniform(1 << 22) * 255).astype(np.uint8)
    yield ("histogram", (256,), (256,), [np.zeros(256, np.uint32), data]), [data.size]
    yield ("warp_distance", (64,), (256,), [uniform(64), uniform(64, 256), uniform(64, 256, low=0.1)]), [256]


def against_numba() -> Iterator[Contest]:
    def run(function: Any, output: Any, *inputs: Any) -> Any:
        function(output, *inputs)
        return output

    for case in without_barriers():
        name, _, _, (output, *inputs) = case
        yield case, partial(run, getattr(importlib.import_module("loops"), name), output.copy(), *inputs)


def against_pocl() -> Iterator[Contest]:
    cl = importlib.import_module("pyopencl")
    context = cl.Context(next(each for each in cl.get_platforms() if "Portable" in each.name).get_devices()[:1])
    queue, program = cl.CommandQueue(context), cl.Program(context, (WORKLOADS / "barriers.cl").read_text()).build()

    def run(output: Any, kernel: Any, *arguments: Any) -> Any:
        kernel(queue, *arguments).wait()
        return output

    for case, sizes in with_barriers():
        name, grid, block, (output, *inputs) = case
        arrays = [output.copy(), *inputs]
        buffers = [cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=each) for each in arrays]
        threads = tuple(np.multiply(grid, block).tolist())
        yield case, partial(run, arrays[0], getattr(program, name), threads, block, *buffers, *map(np.int32, sizes))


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


def compare(peer: str, contests: Iterator[Contest]) -> None:
    kernels = vars(importlib.import_module("kernels")) | vars(importlib.import_module("patterns"))
    ratios = []
    print(f"{'':16}{peer + ' ms':>10}{'kukri ms':>10}{'ratio':>8}")
    for (name, grid, block, arguments), theirs in contests:
        ours = partial(kernels[name][grid, block], *arguments)
        ours()
        expected = theirs().astype(float)
        if not np.linalg.norm(arguments[0] - expected) < 1e-3 * np.linalg.norm(expected):
            sys.exit(f"{name}: the results differ")
        their_ms, our_ms = milliseconds(theirs), milliseconds(ours)
        ratios.append(our_ms / their_ms)
        print(f"{name:16}{their_ms:10.2f}{our_ms:10.2f}{ratios[-1]:8.2f}")
    print(f"{'geometric mean':36}{statistics.geometric_mean(ratios):8.2f}")


def main() -> None:
    os.environ["KUKRI_TARGET"] = "cpu"
    has_numba = importlib.util.find_spec("numba") is not None
    importlib.import_module("kukri").install()
    sys.path.insert(0, str(WORKLOADS))
    if has_numba:
        compare("Numba", against_numba())
    if importlib.util.find_spec("pyopencl"):
        compare("PoCL", against_pocl())


if __name__ == "__main__":
    main()
