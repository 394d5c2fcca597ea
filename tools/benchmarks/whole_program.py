"""Times a multigrid solver from its first copy to its last, with all that it compiles meanwhile.

Usage: python whole_program.py [--levels N] [--cycles N] [RUN...]. Each run is a process of its own: kukri's `first`,
with nothing cached, its `second`, and `numba`.
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"


def measure(run: str, levels: int, cycles: int) -> None:
    warnings.simplefilter("ignore")
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.
    if run != "numba":
        importlib.import_module("kukri").install()
    sys.path.insert(0, str(WORKLOADS))
    multigrid = importlib.import_module("multigrid")
    right_side, expected = multigrid.problem(levels)
    multigrid.cuda.device_array(1)  # Making a context is no part of it.
    times = [time.perf_counter()]
    found = multigrid.solve(right_side, cycles, lambda _: times.append(time.perf_counter()))
    whole = time.perf_counter() - times[0]
    if not np.allclose(found, expected, rtol=0, atol=1e-7):
        sys.exit("the solution is wrong")
    first, *later = np.diff(times) * 1e3
    print(f"{run:8}{whole * 1e3:10.0f}{first:14.1f}{max(later):16.2f}{statistics.median(later[-20:]):16.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=["first", "second", "numba"])
    parser.add_argument("--levels", type=int, default=12, help="the finest grid has 2^N + 1 points a side")
    parser.add_argument("--cycles", type=int, default=200)
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.worker:
        return measure(flags.runs[0], flags.levels, flags.cycles)
    print(f"{'ms':8}{'in all':>10}{'first cycle':>14}{'slowest later':>16}{'last cycles':>16}", flush=True)
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"KUKRI_CACHE": "on", "KUKRI_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        for run in flags.runs:
            sizes = f"--levels={flags.levels}", f"--cycles={flags.cycles}"
            subprocess.run([sys.executable, __file__, "--worker", *sizes, run], env=settings, check=True)
    return None


if __name__ == "__main__":
    main()
