"""Runs the cudapy and doc_examples tests of an installed numba-cuda against kukri, on KUKRI_TARGET's target."""

import argparse
import collections
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

import scaffolding
from kukri import cuda
from not_passing import entry_for

HERE = Path(__file__).resolve().parent
OUTCOMES = ("passed", "failed", "apart", "skipped", "excluded")


def modules_matching(patterns):
    """The largest first, so that the last to finish is a short one."""
    folder = scaffolding.suite_folder() / "tests"
    files = [file for part in ("cudapy", "doc_examples") for file in (folder / part).glob("test_*.py")]
    names = [f"{file.parent.name}.{file.stem}" for file in sorted(files, key=lambda file: -file.stat().st_size)]
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def run_worker(module, folder, done, seconds):
    """Says why the process did not finish, if it did not."""
    inherited = [os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    search_path = os.pathsep.join([str(HERE / "startup"), str(HERE), *inherited])
    with open(folder / "output", "w") as output:
        worker = subprocess.Popen(
            [sys.executable, "-X", "faulthandler", HERE / "worker.py", module, folder / "records"],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=os.environ | {"PYTHONPATH": search_path, "XDG_CACHE_HOME": str(folder)},
            start_new_session=True,
        )
    try:
        worker.communicate("\n".join(done).encode(), timeout=seconds)
    except subprocess.TimeoutExpired:
        return "the file ran out of time"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()
    if worker.returncode == 0:
        return None
    return f"{(folder / 'output').read_text(errors='replace')[-1500:]}\nthe process ended with {worker.returncode}"


def run_file(module, seconds):
    """Each test's outcome and detail. After a crash, a new process takes the tests that are left."""
    deadline = time.monotonic() + seconds
    results = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        while True:
            (folder / "records").write_text("")
            done = [name for name, (outcome, _) in results.items() if outcome in OUTCOMES]
            trouble = run_worker(module, folder, done, deadline - time.monotonic())
            for name, outcome, detail in map(json.loads, (folder / "records").read_text().splitlines()):
                results[name] = outcome, detail
            running = [name for name, (outcome, _) in results.items() if outcome == "running"]
            results |= {name: ("failed", trouble or "the process exited") for name in running}
            if not running or time.monotonic() >= deadline:
                break
    if trouble and not running and not any(outcome == "waiting" for outcome, _ in results.values()):
        results[module] = "failed", trouble
    return {name: settled(name, *result) for name, result in results.items()}


def settled(name, outcome, detail):
    """A failure counts apart if the test is listed as not being about Numba's public interface."""
    if outcome not in OUTCOMES:
        return "failed", "it was not reached"
    if outcome == "failed" and entry_for(name, "apart"):
        return "apart", detail
    return outcome, detail


def tally(results):
    counts = collections.Counter(outcome for outcome, _ in results.values())
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES)


def compare_with_list(results, on_gpu):
    """Prints the failures by kind, and says whether not_passing.txt is true of this run."""
    kinds, surprises = collections.Counter(), []
    for name, (outcome, _) in results.items():
        entry = entry_for(name, "apart") or entry_for(name, "failed")
        if entry is not None and on_gpu and entry.kind == "only on the CPU target":
            entry = None
        if outcome in ("failed", "apart"):
            kinds[outcome, entry.kind if entry else "not listed"] += 1
        if outcome == ("passed" if entry else "failed"):
            surprises.append(f"{name} {outcome}, which not_passing.txt does not say")
    for (outcome, kind), count in sorted(kinds.items()):
        print(f"{count:5} {outcome}: {kind}")
    print(*surprises, sep="\n", end="\n" if surprises else "")
    return not surprises


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="the files to run, such as 'cudapy.test_array*'")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many files run at once")
    parser.add_argument("--timeout", type=float, default=300, help="the seconds that each file may take")
    parser.add_argument("--log", type=Path, default=Path("numba-suite.log"), help="gets the failures and the skips")
    options = parser.parse_args()
    modules = modules_matching(options.patterns)
    if not modules:
        parser.error("no file of the suite matches")

    everything = {}
    with open(options.log, "w") as log, ThreadPoolExecutor(options.jobs) as pool:
        for module, results in zip(modules, pool.map(run_file, modules, [options.timeout] * len(modules)), strict=True):
            everything |= results
            print(f"{module}: {tally(results)}", flush=True)
            for name, (outcome, detail) in results.items():
                if outcome in ("failed", "apart", "skipped"):
                    print(f"=== {outcome} {name}\n{detail}", file=log, flush=True)
        summary = f"{tally(everything)}, of {len(everything)} tests"
        print(f"=== {summary}", file=log)
    as_listed = compare_with_list(everything, cuda.runtime.get_version() != (0, 0))
    print(f"{summary}; the details are in {options.log}")
    return int(not as_listed)


if __name__ == "__main__":
    sys.exit(main())
