"""Measures how memory grows over many launches, arrays, and cycles of compiling, launching and dropping a kernel.

Usage: python memory.py build/bin/memory_benchmark [--launches N] [--cycles N]. KUKRI_TARGET chooses the target.
Each case runs in a process of its own, from Python and from C++, after a tenth as much again to warm up. The device's
figure is the process's own, from nvidia-smi, which counts whole MiB.
"""

import argparse
import ctypes
import gc
import math
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from kukri import cuda

# Its names and its types are new for each number, as a program that generates kernels would have them.
SOURCE = """
from collections import namedtuple
from kukri import cuda

Pair# = namedtuple("Pair#", "low# high#")

def helper#(pair#):
    return pair#.high# - pair#.low#

@cuda.jit
def add#(values#, step#):
    index# = cuda.grid(1)
    assert step# >= 0, "message #"
    cuda.syncthreads()
    if index# < values#.size:
        values#[index#] += helper#(Pair#(#, # + step#))
"""
CASES = {"launch": "launches", "same": "cycles of one source", "new": "cycles of new sources"}
ARRAYS = {"arrays": "arrays of mixed sizes"}


class Mallinfo2(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_size_t)
        for name in "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost".split()
    ]


def kernel_for(number: int) -> Any:
    names: dict[str, Any] = {}
    exec(SOURCE.replace("#", str(number)), names)
    return names[f"add{number}"]


def serve() -> None:
    """As memory.cpp does."""
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Mallinfo2
    values, kept = cuda.to_device(np.zeros(64, np.int64)), kernel_for(0)
    expected = serial = 0
    chooser, live, streams = random.Random(0), [values] * 16, [0, cuda.stream(), cuda.stream()]
    for name, count in map(str.split, sys.stdin):
        for _ in range(int(count) if name == "arrays" else 0):
            stream, size = chooser.choice(streams), int(2 ** chooser.uniform(6, 23))
            array = live[chooser.randrange(len(live))] = cuda.device_array(size, np.int64, stream=stream)
            kept[2, 32, stream](array[:64], 1)
        cuda.synchronize()
        for i in range(0 if name == "arrays" else int(count)):
            serial += name == "new"
            (kept if name == "launch" else kernel_for(serial))[2, 32](values, i % 3)
            expected += i % 3
            if name != "launch" and i % 10 == 0:
                gc.collect()  # A function and its globals form a cycle.
        if values[-1] != expected:
            sys.exit("the result is wrong")
        gc.collect()
        heap = mallinfo2()
        print(heap.uordblks + heap.hblkhd, flush=True)


def device_bytes(process: int) -> float:
    """NaN on the CPU target, and where the driver numbers processes otherwise, as in some containers."""
    if cuda.runtime.get_version() == (0, 0):
        return math.nan
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    used = dict(line.split(", ") for line in subprocess.check_output(query, text=True).splitlines())
    return float(used.get(str(process), "nan")) * 2**20


def growth(command: list[str], case: str, count: int) -> list[float]:
    """In bytes: of malloc's, of the resident set, and of the device's memory."""
    # With its own cache, the driver would load its compiler only at a miss, which may come after the warm-up.
    env = os.environ | {"PYTHONMALLOC": "malloc", "KUKRI_CACHE": "off", "CUDA_CACHE_DISABLE": "1"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env) as process:

        def after(rounds: int) -> list[float]:
            assert process.stdin and process.stdout
            print(case, rounds, file=process.stdin, flush=True)
            heap = int(process.stdout.readline())
            resident = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
            return [heap, resident, device_bytes(process.pid)]

        if case in ("launch", "arrays"):
            after(count)  # By then the hot variants have arrived, and the pool has grown.
        before = after(count // 10)
        return [end - start for start, end in zip(before, after(count), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--launches", type=int, default=100_000)
    parser.add_argument("--cycles", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1, help="cases at a time")
    parser.add_argument("--only", choices=[*CASES, *ARRAYS], help="one kind of case")
    flags = parser.parse_args()
    print(f"{'Growth in KiB on ' + cuda.get_current_device().name:48}{'heap':>9}{'resident':>9}{'device':>9}")

    def show(language: str, command: list[str], case: str) -> None:
        count = flags.launches if case in ("launch", "arrays") else flags.cycles
        figures = "".join(f"{each / 1024:9.0f}" for each in growth(command, case, count))
        print(f"{f'{language}, {count:,} {(CASES | ARRAYS)[case]}':48}{figures}", flush=True)

    commands = {"C++": [flags.program, SOURCE], "Python": [sys.executable, __file__, "--serve"]}
    with ThreadPoolExecutor(flags.jobs) as pool:
        cases = [(*item, case) for item in commands.items() for case in CASES] + [
            ("Python", commands["Python"], "arrays")
        ]
        for each in [pool.submit(show, *case) for case in cases if flags.only in (None, case[-1])]:
            each.result()


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
