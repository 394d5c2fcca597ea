"""Differentiates random functions and kernels, and compares both modes and CPython's differences."""

import argparse
import faulthandler
import multiprocessing
import re
import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

import numpy as np
from derivative_programs import SIZE, THREADS, Program
from fuzz_regrouping import prepare

GIVE_UP_SECONDS = 200
STEP = 1e-6

BOTH_MODES = """
@cuda.jit(opt=OPTIMISES)
def both(out, at, along, count):
    point, direction = (at[0], at[1], at[2], count), (along[0], along[1], along[2], None)
    value, (out[0], out[1], out[2]) = value_and_grad(f, (0, 1, 2))(*point)
    out[3], out[4] = jvp(f, point, direction)
    out[5], out[6] = value, f(*point)
    if NESTS:
        out[7] = jvp(grad(f, 1), point, direction)[1]
        out[8] = np.dot(np.array(grad(grad(f, 1), (0, 1, 2))(*point)), along[:3])
"""
# A kernel has no forward mode, so one thread's work is made a function of small arrays.
ONE_THREAD = """
@cuda.jit(opt=OPTIMISES)
def forward(slopes, d_out, x, w, scale, places, count, t_x, t_w, t_scale):
    i = cuda.grid(1)
    point = x[:5], w[:5, :2], scale, places, count, i
    change = jvp(thread, point, (t_x[:5], t_w[:5, :2], t_scale, None, None, None))[1]
    slopes[i] = (change * d_out[:5, :2]).sum()
"""


def in_python(program):
    """The program's scope under CPython, where `cuda.position` is the thread's."""
    cuda = SimpleNamespace(local=SimpleNamespace(array=np.zeros), atomic=SimpleNamespace(add=np.add.at))
    cuda.grid = lambda _: cuda.position
    scope = {"cuda": cuda, "np": np}
    exec(str(program), scope)
    return scope


def in_kukri(source, seed):
    import kukri

    scope = {"np": np, "OPTIMISES": seed % 8 < 2, "NESTS": seed % 10 == 0}
    scope |= {name: getattr(kukri, name) for name in ("cuda", "grad", "jvp", "value_and_grad", "vjp")}
    exec(source, scope)
    return scope


def difference(function):
    """The slope at 0, or None at a kink or a jump."""
    (below, here, above), wide = (
        map(function, (-STEP, 0, STEP)),
        (function(3 * STEP) - function(-3 * STEP)) / (6 * STEP),
    )
    slope = (above - below) / (2 * STEP)
    is_smooth = abs(above - 2 * here + below) / STEP < 1e-3 * (1 + abs(slope)) and agree(slope, wide, 1e-6)
    return slope if is_smooth else None


def agree(a, b, tolerance):
    return abs(a - b) <= tolerance * (1 + abs(a) + abs(b))


def slopes_of_function(program, seed):
    at, along = program.numbers.uniform(-1, 1, (2, 3))
    in_kukri(str(program) + BOTH_MODES, seed)["both"][1, 1](out := np.zeros(9), at, along, program.count)
    assert out[3] == out[5] == out[6], f"the values are {out[[3, 5, 6]]}"
    assert agree(out[7], out[8], 1e-9), f"the second derivatives are {out[7:]}"
    f = in_python(program)["f"]
    return out[:3] @ along, out[4], difference(lambda step: f(*(at + step * along), program.count))


def as_function(program):
    lines = "\n".join(["def thread(x, w, scale, places, count, i):", "    out = np.zeros((5, 2))", *program.lines[2:]])
    lines = re.sub(r"cuda\.atomic\.add\(out, \((.*?, 0)\), (.*)\)$", r"out[\1] += \2", lines, flags=re.M)
    return re.sub(r"return$", "return out", lines, flags=re.M) + "\n    return out\n"


def slopes_of_kernel(program, seed):
    numbers, count = program.numbers, program.count
    x, t_x = numbers.uniform(-1, 1, (2, 2 * SIZE))[:, :: 2 if seed % 3 == 0 else 1][:, :SIZE]
    w, t_w, d_out = numbers.uniform(-1, 1, (3, SIZE, 2))
    w = np.asfortranarray(w) if seed % 5 == 0 else w
    (scale, t_scale), places = numbers.uniform(-1, 1, 2), numbers.integers(0, SIZE, SIZE)
    scope = in_kukri(str(program) + as_function(program) + ONE_THREAD, seed)
    backward = scope["vjp"](scope["cuda"].jit(scope["kernel"], opt=scope["OPTIMISES"]), ["out"], ["x", "w", "scale"])
    given = np.zeros((SIZE, 2)), x, w, scale, places, count, d_out
    before = [np.copy(each) for each in given]
    backward[2, THREADS // 2](*given, d_x := np.ones(SIZE), d_w := np.ones((SIZE, 2)), d_scale := np.ones(1))
    assert all(map(np.array_equal, given, before)), "an argument has changed"
    scope["forward"][1, SIZE](slopes := np.zeros(SIZE), d_out, x, w, scale, places, count, t_x, t_w, t_scale)
    python = in_python(program)

    def loss(step):
        out = np.zeros((SIZE, 2))
        for python["cuda"].position in range(THREADS):
            python["kernel"](out, x + step * t_x, w + step * t_w, scale + step * t_scale, places, count)
        return (out * d_out).sum()

    return (d_x - 1) @ t_x + ((d_w - 1) * t_w).sum() + (d_scale[0] - 1) * t_scale, slopes.sum(), difference(loss)


def check(seed):
    """What came of it, and what differs if anything does."""
    from kukri import errors

    faulthandler.dump_traceback_later(GIVE_UP_SECONDS, exit=True)
    warnings.simplefilter("ignore")
    program = Program(seed)
    try:
        reverse, forward, expected = (slopes_of_kernel if program.is_kernel else slopes_of_function)(program, seed)
        assert agree(reverse, forward, 1e-9), f"reverse mode gives {reverse}, and forward mode {forward}"
        assert expected is None or agree(reverse, expected, 1e-5), f"both give {reverse}, and differences {expected}"
    except Exception as error:
        if isinstance(error, errors.TypingError) and "[derivative]" in str(error):
            return "refused", None
        return "findings", f"{type(error).__name__}: {error}"
    finally:
        faulthandler.cancel_dump_traceback_later()
    return "at a kink" if expected is None else "right", None


def run(seeds, target="cpu", jobs=1):
    """The findings by seed, and how many programs came to each end."""
    settings = {"KUKRI_TARGET": target, "KUKRI_CACHE": "off", "OPENBLAS_NUM_THREADS": "1"}
    findings, counts = {}, Counter()
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), prepare, (settings,)) as pool:
        for seed, (outcome, found) in zip(seeds, pool.map(check, seeds), strict=True):
            counts[outcome] += 1
            if found:
                findings[seed] = found
                print(f"seed {seed}: {found.splitlines()[0]}", flush=True)
    return findings, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", help="how many programs; without it, the one is shown")
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes")
    options = parser.parse_args()
    if options.count is None:
        print(*Program(options.first).lines, sep="\n", flush=True)
    findings, counts = run(range(options.first, options.first + (options.count or 1)), options.target, options.jobs)
    print(*findings.values() if options.count is None else [], dict(counts))
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
