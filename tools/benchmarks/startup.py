"""Times kukri from its import to the end of a first launch on the CPU, beside numba-cuda from import to first PTX.

Each sample is a new process, and the two sides take turns. Both times include importing NumPy.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

GOAL = 0.2

PROGRAM = """\
import time
start = time.perf_counter()
import numpy as np
from {package} import cuda, float32

def saxpy(y, x, a):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]

{work}
print(time.perf_counter() - start)
"""
KUKRI = PROGRAM.format(
    package="kukri",
    work="y = np.ones(256, np.float32)\ncuda.jit(saxpy)[1, 256](y, y.copy(), np.float32(2))\nassert y[-1] == 3",
)
NUMBA = PROGRAM.format(
    package="numba",
    work="np.row_stack = np.vstack  # numba-cuda 0.30 needs this name, which NumPy 2.5 removed.\n"
    "assert '.entry' in cuda.compile_ptx(saxpy, (float32[::1], float32[::1], float32), cc=(9, 0))[0]",
)


def milliseconds(python: str, program: Path) -> float:
    environment = os.environ | {"KUKRI_TARGET": "cpu"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run([python, program], stdout=subprocess.PIPE, text=True, env=environment, check=True)
    return 1000 * float(done.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--numba-python", required=True, help="a Python that has numba-cuda")
    parser.add_argument("--samples", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "with_kukri.py"), Path(folder, "with_numba.py")
        ours.write_text(KUKRI)
        theirs.write_text(NUMBA)
        # The first round fills the page cache and writes the .pyc files.
        rounds = range(options.samples + 1)
        pairs = [(milliseconds(sys.executable, ours), milliseconds(options.numba_python, theirs)) for _ in rounds][1:]
    medians = []
    for name, times in zip(("kukri", "numba-cuda"), zip(*pairs, strict=True), strict=True):
        medians.append(statistics.median(times))
        print(f"{name:11} {medians[-1]:7.0f} ms  (from {min(times):.0f} to {max(times):.0f})")
    ratio = medians[0] / medians[1]
    print(f"ratio       {ratio:7.3f}     (the goal is under {GOAL})")
    return 0 if ratio < GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
