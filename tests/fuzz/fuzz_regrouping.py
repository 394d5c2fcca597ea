"""Runs random kernels with their threads regrouped and as they are launched, and reports where those differ."""

import argparse
import faulthandler
import multiprocessing
import os
import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from shapes import PARAMETERS, Shape

GIVE_UP_SECONDS = 120
LAUNCHES_UNTIL_HOT = 8
DONE = {
    "regrouped": "are regrouped",
    "spread": "are spread",
    "patched": "a thread takes",
    "staged reads": "read goes through",
    "staged writes": "write goes through",
    "in registers": "gathered in registers",
    "in shared memory": "gathered in shared",
    "proved": "Every index",
    "in a copy": "in a private copy",
    "in loops": "runs loops",
}


def on_device(array, cuda):
    """The same view, of a copy of all that it was cut from."""
    if array.base is None:
        return cuda.to_device(array)
    steps = [stride // whole for stride, whole in zip(array.strides, array.base.strides, strict=True)]
    cuts = (slice(0, extent * step, step) for extent, step in zip(array.shape, steps, strict=True))
    return cuda.to_device(array.base)[tuple(cuts)]


def arguments_of(launch, cuda):
    moved = {id(each): each for each in launch.arguments.values()}
    if os.environ["KUKRI_TARGET"] == "cuda":
        moved = {key: on_device(each, cuda) if isinstance(each, np.ndarray) else each for key, each in moved.items()}
    return {name: moved[id(launch.arguments[name])] for name in PARAMETERS}


def outcome(kernel, shape, number, cuda):
    launch = shape.launch(number)
    arguments = arguments_of(launch, cuda)
    results = {"error": ""}
    try:
        kernel[launch.grid, launch.block](*arguments.values())
        cuda.synchronize()
    except (IndexError, ValueError) as error:
        results["error"] = f"{type(error).__name__}: {error}"
    # The later passes of a spread loop are run although an earlier one has an index out of bounds.
    if not (results["error"].startswith("IndexError") and shape.has_loops):
        for name in launch.written:
            array = arguments[name]
            results[name] = (array if isinstance(array, np.ndarray) else array.copy_to_host()).tobytes()
    return results


def make_hot(kernel, shape, cuda):
    launch = shape.launch(2)
    arguments = arguments_of(launch, cuda).values()
    for _ in range(LAUNCHES_UNTIL_HOT + 1):
        kernel[launch.grid, launch.block](*arguments)
    if not kernel._is_hot(kernel._signature_for(tuple(arguments))):
        raise RuntimeError("no hot variant was made")


def check(seed):
    """What differs, or None, and what was done to the kernel."""
    from kukri import cuda, int32

    faulthandler.dump_traceback_later(GIVE_UP_SECONDS, exit=True)
    shape, scope = Shape(seed), {"cuda": cuda, "int32": int32}
    exec(str(shape), scope)
    os.environ["KUKRI_REGROUP"] = f"candidate:{seed // 32 % 4}" if seed % 32 == 0 else f"random:{seed}"
    os.environ["KUKRI_GPU_PASSES_ON_CPU"] = str(int(seed % 8 != 4))
    plain, regrouped = cuda.jit(opt=False)(scope["kernel"]), cuda.jit(scope["kernel"])
    done = set()
    try:
        if seed % 3 == 0:
            make_hot(regrouped, shape, cuda)
        for number in (0, 2, 1) if seed % 3 == 1 else (0, 2):
            expected, got = (outcome(kernel, shape, number, cuda) for kernel in (plain, regrouped))
            done |= {name for name, words in DONE.items() if words in regrouped.explain()}
            for name in expected:
                if expected[name] != got.get(name):
                    errors = f"{expected['error']!r} became {got['error']!r}"
                    return (
                        f"launch {number}: {errors if name == 'error' else name + ' differs'}\n{regrouped.explain()}",
                        done,
                    )
    except Exception as error:
        return f"{type(error).__name__}: {error}", done
    finally:
        faulthandler.cancel_dump_traceback_later()
    return None, done


def run(seeds, target="cpu", jobs=1):
    """The findings by seed, and how many kernels had each thing done to them."""
    settings = {
        "KUKRI_TARGET": target,
        "KUKRI_CACHE": "off",
        "OPENBLAS_NUM_THREADS": "1",
    }
    findings, counts = {}, Counter()
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), prepare, (settings,)) as pool:
        for seed, (found, done) in zip(seeds, pool.map(check, seeds), strict=True):
            counts.update(done)
            if found:
                findings[seed] = found
                print(f"seed {seed}: {found.splitlines()[0]}", flush=True)
    return findings, counts


def prepare(settings):
    os.environ.update(settings)
    warnings.simplefilter("ignore")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", help="how many programs; without it, the one is shown")
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes")
    options = parser.parse_args()
    seeds = range(options.first, options.first + (options.count or 1))
    if options.count is None:
        launch = Shape(options.first).launch(0)
        print(Shape(options.first), launch.grid, launch.block, launch.arguments["a"].shape, flush=True)
    findings, counts = run(seeds, options.target, options.jobs)
    print(*findings.values() if options.count is None else [], end="")
    print(f"{len(seeds)} programs, {len(findings)} findings; {dict(counts)}")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
