"""Runs random kernels over tiles, and reports where they differ from NumPy."""

import argparse
import faulthandler
import multiprocessing
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from fuzz_regrouping import prepare
from tile_programs import BLOCKS, Program

GIVE_UP_SECONDS = 200
DONE = {
    "wgmma": "by wgmma",
    "mma.sync": "by mma.sync",
    "plain": "not use tensor cores",
    "in a ring": "a ring",
    "staggered": "take turns",
}


def check(paths, seed):
    """What differs, or None, and how its products were made."""
    from kukri import cuda, tile

    faulthandler.dump_traceback_later(GIVE_UP_SECONDS, exit=True)
    program, scope, done = Program(seed), {"cuda": cuda, "tile": tile, "np": np}, set()
    try:
        exec(str(program), scope)
        for path in paths if " @ " in str(program) or "mma" in str(program) else paths[:1]:
            os.environ["KUKRI_TILES"] = path.replace("default", "")
            kernel = cuda.jit(scope["kernel"], opt=seed % 17 != 0)
            wholes = {name: cuda.to_device(whole) for name, (whole, _) in program.arrays.items()}
            kernel[BLOCKS, program.block](*(cut(wholes[name]) for name, (_, cut) in program.arrays.items()))
            for name, (before, _) in program.arrays.items():
                if not np.array_equal(wholes[name].copy_to_host(), program.expected.get(name, before)):
                    return f"{path}: {name} differs", done
            done |= {name for name, words in DONE.items() if words in kernel.explain()}
    except Exception as error:
        return f"{type(error).__name__}: {error}", done
    finally:
        faulthandler.cancel_dump_traceback_later()
    return None, done


def run(seeds, target="cpu", paths=("default",), jobs=1):
    """The findings by seed, and how many kernels had products of each kind."""
    settings = {"KUKRI_TARGET": target, "KUKRI_CACHE": "off", "OPENBLAS_NUM_THREADS": "1"}
    findings, counts = {}, Counter()
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), prepare, (settings,)) as pool:
        for seed, (found, done) in zip(seeds, pool.map(partial(check, paths), seeds), strict=True):
            counts.update(done)
            if found:
                findings[seed] = found
                print(f"seed {seed}: {found.splitlines()[0]}", flush=True)
    return findings, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", help="how many programs; without it, the one is shown")
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--paths", nargs="+", default=["default"], choices=["default", "plain", "mma", "wgmma"])
    parser.add_argument("--jobs", type=int, default=1, help="how many processes")
    options = parser.parse_args()
    seeds = range(options.first, options.first + (options.count or 1))
    if options.count is None:
        print(Program(options.first), "block:", Program(options.first).block, flush=True)
    findings, counts = run(seeds, options.target, options.paths, options.jobs)
    print(*findings.values() if options.count is None else [], end="")
    print(f"{len(seeds)} programs, {len(findings)} findings; {dict(counts)}")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
