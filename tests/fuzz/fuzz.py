"""Runs random kernels in several ways, and reports each seed on which they disagree. See README.md."""

import argparse
import contextlib
import re
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from generator import generate
from inputs import launches_for
from reducer import reduce
from ways import Worker, environment_for, parameters_of

# "refitted" is a variant for the first launch's facts, and then one for a launch that breaks them.
VARIANTS = ("general", "facts") * 4 + ("facts", "hot", "refitted")


def is_large(program, options):
    return options.target == "cuda" and "stream" in program.tags and program.dialect != "python"


def ways_for(program, options):
    """The first is the one that the others are compared with."""
    seed, target = program.seed, options.target
    variant = "hot" if is_large(program, options) else VARIANTS[seed % len(VARIANTS)]
    ways = ["python" if program.dialect == "python" else f"{target} unoptimized", f"{target} {variant}"]
    if target == "cpu" and ("stream" in program.tags or seed % 3 == 0):
        ways.append(f"gpu-passes {'hot' if 'stream' in program.tags else 'general'}")
    if target == "cuda" and program.dialect != "math":
        ways.append("cpu facts" if is_large(program, options) else "cpu unoptimized")
    if program.dialect == "numba" and options.numba and seed // 4 % options.numba == 0:
        if target == "cuda":
            ways.append("numba-cuda")
        elif not re.search("sync|atomic", str(program)):
            ways.append("njit")
    return ways


def fault(reference, result):
    if isinstance(result, str):
        return result
    agree = isinstance(reference, str) or all(a == b for a, b in zip(reference, result, strict=False))
    return None if agree else "the results differ"


def run_all(programs, options):
    """The results by seed and way. One kind of worker runs at a time, so there are never more than `jobs`."""
    tasks, results = defaultdict(list), {}
    for program in programs:
        for way in ways_for(program, options):
            tasks[environment_for(way), "numba" in way].append((way, program))

    def work(environment, queue):
        with contextlib.closing(Worker(environment)) as worker:
            for way, program in queue:
                results[program.seed, way] = worker.run(way, program, is_large(program, options))

    for (environment, _), waiting in tasks.items():
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(work, [environment] * options.jobs, [iter(waiting)] * options.jobs))
    return results


def run(options):
    seeds = range(options.first, options.first + options.count)
    counts, findings = Counter(), 0
    for start in range(0, len(seeds), options.batch):
        programs = [generate(seed, options.size) for seed in seeds[start : start + options.batch]]
        results = run_all(programs, options)
        for program in programs:
            ways = ways_for(program, options)
            counts.update(ways)
            for way in ways:
                if found := fault(results[program.seed, ways[0]], results[program.seed, way]):
                    findings += 1
                    print(f"seed {program.seed}, {way}: {found.splitlines()[0]}", flush=True)
                    break
        print(f"up to seed {programs[-1].seed}: {dict(sorted(counts.items()))}", flush=True)
    print(f"{len(seeds)} programs, {findings} findings")
    return 1 if findings else 0


def show_difference(program, large, results):
    (first, expected), (second, got) = results.items()
    for launch, ours, theirs in zip(launches_for(program.seed, program.tags, large), expected, got, strict=False):
        for name in ours:
            bits = f"u{ours[name].itemsize}"
            places = np.argwhere(ours[name].view(bits) != theirs[name].view(bits))
            if len(places):
                place = tuple(places[0].tolist())
                print(launch.describe(parameters_of(str(program))))
                print(f"{name}{list(place)} is {ours[name][place]} by {first}, and {theirs[name][place]} by {second}")
                return


def reduce_seed(options):
    program = generate(options.first, options.size)
    large, ways = is_large(program, options), ways_for(program, options)
    workers = {environment_for(way): Worker(environment_for(way)) for way in ways}

    def result(way, candidate, whole=False):
        return workers[environment_for(way)].run(way, candidate, large, whole)

    def kind_of_fault(way, candidate):
        found = fault(result(ways[0], candidate), result(way, candidate))
        return found and re.sub(r"\d+", "", found.splitlines()[0])

    for way in ways:
        if kind := kind_of_fault(way, program):
            small = reduce(program, lambda candidate, way=way, kind=kind: kind_of_fault(way, candidate) == kind)
            print(small)
            results = {each: result(each, small, whole=True) for each in (ways[0], way)}
            if isinstance(results[way], str):
                print(f"{way}: {results[way]}")
            else:
                show_difference(small, large, results)
            return 1
    print(f"{program}\n{', '.join(ways)} agree")
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", help="how many programs; without it, the one is reduced")
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--numba", type=int, metavar="N", help="Numba also runs one in N of the programs that it can")
    parser.add_argument("--size", type=int, default=2, help="how deeply statements nest")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes")
    parser.add_argument("--batch", type=int, default=1000, help="how many programs between reports")
    options = parser.parse_args()
    return reduce_seed(options) if options.count is None else run(options)


if __name__ == "__main__":
    sys.exit(main())
