"""Times what vjp makes against backward kernels written by hand, and against Warp's if it is installed.

Usage: python backward_kernels.py [SCALE]. KUKRI_TARGET chooses the target. It fails if vjp's result is not the same.
"""

import importlib
import importlib.util
import inspect
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from kukri import cuda, vjp

sys.path.append(str(Path(__file__).resolve().parent.parent / "workloads"))
workloads = importlib.import_module("derivatives")
peers = importlib.import_module("derivative_peers") if importlib.util.find_spec("warp") else None
WARM_SECONDS, ROUNDS, LAUNCHES = 1.5, 7, 4


def milliseconds(launch: Callable[[], object]) -> float:
    cuda.synchronize()
    start = time.perf_counter()
    for _ in range(LAUNCHES):
        launch()
    cuda.synchronize()
    return 1e3 * (time.perf_counter() - start) / LAUNCHES


def measure(name: str, kernel: Any, by_hand: Any, inputs: Any, threads: Any, block: Any, given: Any) -> float:
    parameters = list(inspect.signature(kernel.py_func).parameters)
    arguments = [cuda.to_device(each) if isinstance(each, np.ndarray) else each for each in given]
    adjoints = {parameters[0]: cuda.to_device(given[0])} | {
        each: cuda.device_array_like(given[parameters.index(each)]) for each in inputs
    }
    grid = tuple(-(-count // size) for count, size in zip(threads, block, strict=True))
    kernels = {"hand": by_hand, "vjp": vjp(kernel, parameters[0], inputs)}
    ways = {way: partial(each[grid, block], *arguments, *adjoints.values()) for way, each in kernels.items()}
    if peers:  # It zeroes the output's adjoint, so it has its own.
        own = adjoints | {parameters[0]: cuda.to_device(given[0])}
        ways["Warp"] = peers.backward(name, threads, arguments, [own.get(each) for each in parameters])
    results = {}
    for way, launch in ways.items():
        for each in inputs:
            adjoints[each][:] = 0
        launch()
        cuda.synchronize()
        results[way] = np.concatenate([adjoints[each].copy_to_host().ravel() for each in inputs])
    # Rounding decides whether a sample on the image's edge counts, so a few elements may differ.
    near = partial(np.isclose, results["hand"], rtol=1e-3, atol=1e-3 * np.median(abs(results["hand"])))
    wrong = [way for way in ways if near(results[way]).mean() < 0.99]
    if "vjp" in wrong:
        sys.exit(f"{name}: vjp gives another result")
    start = time.perf_counter()
    while time.perf_counter() < start + WARM_SECONDS:
        for launch in ways.values():
            milliseconds(launch)
    rounds = [{way: milliseconds(launch) for way, launch in ways.items()} for _ in range(ROUNDS)]
    times = {way: statistics.median(each[way] for each in rounds) for way in ways}
    ratios = "".join(f"{'wrong':>8}" if way in wrong else f"{times[way] / times['hand']:8.2f}" for way in [*ways][1:])
    print(f"{name:10}{times['hand']:12.3f}{ratios}", flush=True)
    return times["vjp"] / times["hand"]


def main() -> None:
    print(f"{'':10}{'by hand, ms':>12}{'vjp':>8}{'Warp' if peers else '':>8}")
    ratios = [measure(name, *case) for name, case in workloads.cases(*map(float, sys.argv[1:])).items()]
    print(f"{'geometric mean':22}{statistics.geometric_mean(ratios):8.2f}")


if __name__ == "__main__":
    main()
