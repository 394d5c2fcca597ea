"""Times compilation. It needs no GPU; nvcc and numba-cuda are timed where they are installed.

Usage: python compile_time.py KUKRI, the path of the kukri command.
"""

import importlib
import importlib.util
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
SIGNATURES = dict(line.split("\t") for line in (WORKLOADS / "signatures.tsv").read_text().splitlines())


def process_cost(command: list[str], repeats: int) -> tuple[float, float]:
    """The median milliseconds of a whole process, and its peak megabytes."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
        _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)
        if status != 0:
            sys.exit(f"{command} failed")
        times.append((time.perf_counter() - started) * 1e3)
    return statistics.median(times), usage.ru_maxrss / 1024


def compare_with_nvcc(kukri: str, folder: Path) -> None:
    ours, _ = process_cost(
        [kukri, "compile", str(WORKLOADS / "kernels.py"), "-k", "saxpy", "-s", SIGNATURES["saxpy"]], 21
    )
    print(f"saxpy to PTX, whole process: kukri {ours:.1f} ms")
    if shutil.which("nvcc"):
        twin = folder / "saxpy.cu"
        twin.write_text("\n".join(re.split(r"\n(?=KERNEL )", (WORKLOADS / "kernels.cu").read_text())[:2]))
        theirs, _ = process_cost(["nvcc", "-ptx", "-arch=sm_75", str(twin), "-o", str(folder / "saxpy.ptx")], 7)
        print(f"saxpy to PTX, whole process: nvcc {theirs:.0f} ms, {theirs / ours:.0f} times as long")


def warm_median(compiler: str) -> float:
    """Runs in a process of its own: the median milliseconds from a workload's function to its PTX."""
    numpy = importlib.import_module("numpy")
    vars(numpy).setdefault("row_stack", numpy.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.
    if compiler == "kukri":
        importlib.import_module("kukri").install()
    sys.path.insert(0, str(WORKLOADS))
    cuda, kernels = importlib.import_module("numba.cuda"), importlib.import_module("kernels")
    cuda.compile_ptx(kernels.kepler.py_func, "void(f8[:], f8[:], f8[:])", cc=(9, 0))
    times = []
    for name, signature in SIGNATURES.items():
        started = time.perf_counter()
        cuda.compile_ptx(getattr(kernels, name).py_func, signature, cc=(9, 0))
        times.append((time.perf_counter() - started) * 1e3)
    return statistics.median(times)


def compare_with_numba() -> None:
    for compiler in ("kukri", "numba_cuda"):
        if importlib.util.find_spec(compiler):
            done = subprocess.run([sys.executable, __file__, "--warm", compiler], capture_output=True, text=True)
            if done.returncode != 0 and compiler == "kukri":
                sys.exit(done.stderr)
            # numba-cuda asks for a GPU when a kernel calls a device function.
            result = f"{float(done.stdout):.1f} ms" if done.returncode == 0 else done.stderr.strip().splitlines()[-1]
            print(f"source to PTX in a warm process, median of the workloads: {compiler} {result}")


def many_functions(count: int) -> str:
    functions = (f"def f{n}(x):\n    return x * {n + 2}.0 if x < {n} else x + 1 / (x + {n})\n" for n in range(count))
    calls = (f"    x = f{n}(x)\n" for n in range(count))
    return "".join([*functions, "def kernel(a):\n    x = a[0]\n", *calls, "    a[0] = x\n"])


def many_lines(count: int) -> str:
    steps = (
        f"    y = x * a[{n % 7}] + {n}\n    if y > x:\n        x = y / 3\n    x -= a[{n}]\n" for n in range(count // 4)
    )
    return "".join(["def kernel(a):\n    x = a[0]\n", *steps, "    a[0] = x\n"])


def show_growth(kukri: str, folder: Path) -> None:
    for make, sizes in ((many_functions, (100, 1000)), (many_lines, (500, 5000))):
        for size in sizes:
            path = folder / "large.py"
            path.write_text(make(size))
            milliseconds, megabytes = process_cost([kukri, "compile", str(path), "-k", "kernel", "-s", "(f8[::1],)"], 3)
            print(f"{size} {make.__name__.removeprefix('many_')}: {milliseconds:.0f} ms, {megabytes:.0f} MB")


def main() -> None:
    if sys.argv[1:2] == ["--warm"]:
        print(warm_median(sys.argv[2]))
        return
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        compare_with_nvcc(sys.argv[1], Path(folder))
        compare_with_numba()
        show_growth(sys.argv[1], Path(folder))


if __name__ == "__main__":
    main()
