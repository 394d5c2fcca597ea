"""How the time to compile grows: each shape of kernel at two sizes, one ten times the other. It needs no GPU.

Usage: python growth.py [SHAPE]... [--scale N]. Each figure is the CPU time of a process's first such compilation.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

Lines = Iterator[str]
GOAL = 15


def stores(count: int) -> Lines:
    for j in range(count):
        yield f"a[i + {j}] = a[i + {j + 1}] * {j}.5"


def copies(count: int) -> Lines:
    """No lanes meet here, so nothing stands between the accesses."""
    for j in range(count):
        yield f"a[{j}] = a[{j + 1}] * {j}.5"


def lines(count: int) -> Lines:
    yield "x = a[i]"
    for j in range(count // 4):
        yield from (f"y = x * a[{j % 7}] + {j}", "if y > x:", "    x = y / 3", f"x -= a[{j}]")
    yield "a[i] = x"


def variables(count: int) -> Lines:
    yield from (f"v{j} = a[i + {j}]" for j in range(count))
    yield "for k in range(int(a[0])):"
    yield from (f"    v{j} = v{j} * k + v{(j + 1) % count}" for j in range(count))
    yield "a[i] = 0"
    yield from (f"a[i] += v{j}" for j in range(count))


def loops(count: int) -> Lines:
    yield "x = a[i]"
    for j in range(count):
        yield from (f"for k in range(i, a.size - {j}):", f"    x += a[k] * {j}")
    yield "a[i] = x"


def asserts(count: int) -> Lines:
    for j in range(count):
        yield f"assert a[i + {j}] < {j}.5, 'too large'"


def slices(count: int) -> Lines:
    for j in range(count):
        yield f"a[{j}:{j + 3}] += a[{j + 5}:{j + 8}]"


def calls(count: int) -> Lines:
    yield "x = a[i]"
    for j in range(count):
        yield from (f"def f{j}(x):", f"    return x * {j + 2}.0 if x < {j} else x + 1 / (x + {j})", f"x = f{j}(x)")
    yield "a[i] = x"


# Each with its smaller size.
SHAPES: dict[str, tuple[Callable[[int], Lines], int]] = {
    shape.__name__: (shape, size)
    for shape, size in [
        (stores, 200),
        (copies, 200),
        (lines, 400),
        (variables, 100),
        (loops, 50),
        (asserts, 200),
        (slices, 20),
        (calls, 100),
    ]
}


def compile_once(body: Lines, target: str) -> float:
    import numpy as np
    from kukri import cuda

    def seconds(statements: list[str]) -> float:
        scope: dict[str, Callable[..., None]] = {}
        exec("def kernel(a):\n    " + "\n    ".join(["i = cuda.grid(1)", *statements]), {"cuda": cuda}, scope)
        started = time.process_time()
        if target == "ptx":
            cuda.compile_ptx(scope["kernel"], "void(f8[::1])", cc=(9, 0))
        else:
            cuda.jit(scope["kernel"])[1, 1](np.zeros(100_000))
        return time.process_time() - started

    seconds(["a[i] = 1"])
    return seconds(list(body))


def measure(shape: str, size: int, target: str) -> float:
    command = [sys.executable, __file__, shape, "--worker", target, str(size)]
    settings = os.environ | {"KUKRI_TARGET": "cpu", "KUKRI_CACHE": "off", "OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.run(command, env=settings, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--scale", type=float, default=1, help="multiplies both sizes")
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.worker:
        target, count = flags.worker
        print(compile_once(SHAPES[flags.shapes[0]][0](int(count)), target))
        return
    for shape in flags.shapes:
        size = round(SHAPES[shape][1] * flags.scale)
        for target in ("ptx", "cpu"):
            small, large = measure(shape, size, target), measure(shape, 10 * size, target)
            remark = f", which is over {GOAL}" if large > GOAL * small else ""
            print(
                f"{size:5} {shape:10} {target}: {small:6.3f} s, then {large:6.3f} s: {large / small:4.1f} times{remark}"
            )


if __name__ == "__main__":
    main()
