"""Times tools/workloads on a GPU, beside their CUDA C++ twins: kukri's three kinds of variant, and numba-cuda.

Usage: python gpu_kernels.py [--json FILE] [--chart SVG] [COLUMN...]. It needs CuPy, for memory, events and NVRTC. Each
column is measured in a process of its own, as kernel time over that of the twin in the same process.
"""

import argparse
import hashlib
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
SETS = ["kernels", "patterns", "held_out"]
COLUMNS = ["hot", "facts", "general", "numba"]
# Their float atomics come in any order, so their bits may differ from run to run.
UNORDERED = {"reduce_sum", "scatter"}
Row = dict[str, Any]


def gpu_microseconds(launch: Callable[[], object]) -> float:
    import cupy as cp

    samples = []
    for _ in range(7):
        start, stop = cp.cuda.Event(), cp.cuda.Event()
        launch()  # Keeps the GPU busy, so that the host's share of a launch stays out of the sample.
        start.record()
        for _ in range(10):
            launch()
        stop.record()
        stop.synchronize()
        samples.append(cp.cuda.get_elapsed_time(start, stop) * 100)
    return float(statistics.median(samples))


def measure(case: Any, kernel: Any, twin: Any, warm_up: bool) -> Row:
    import cupy as cp
    import numpy as np
    from numba import cuda

    output = case.arguments[0]
    initial, expected = output.copy(), output.copy()
    twin_arguments = (expected, *case.arguments[1:], *map(np.int32, case.sizes))
    arguments = [cuda.as_cuda_array(each) if isinstance(each, cp.ndarray) else each for each in case.arguments]

    def launch() -> None:
        kernel[case.grid, case.block](*arguments)

    def launch_twin() -> None:
        twin(case.grid, case.block, twin_arguments)

    launch_twin()
    cp.cuda.Device().synchronize()
    started = time.perf_counter()
    launch()
    first_ms = (time.perf_counter() - started) * 1e3
    # Long enough for a second compilation, and then for timing its rivals.
    while warm_up and (elapsed := time.perf_counter() - started) < 3:
        if elapsed > first_ms / 200 + 0.2 and "may yet be timed" not in getattr(kernel, "explain", str)():
            break
        launch()
        cp.cuda.Device().synchronize()
    output[...] = initial
    launch()
    error = float(cp.linalg.norm(output.astype(float) - expected) / cp.linalg.norm(expected.astype(float)))
    bits = hashlib.sha1(output.get()).hexdigest()
    twin_us = gpu_microseconds(launch_twin)
    return {
        "twin_us": twin_us,
        "ratio": gpu_microseconds(launch) / twin_us,
        "first_ms": first_ms,
        "error": error,
        "bits": bits,
    }


def measure_column(column: str) -> dict[str, dict[str, Row]]:
    import cupy as cp
    import gpu_cases
    import numpy as np

    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.
    if column != "numba":
        importlib.import_module("kukri").install()
    sys.path.insert(0, str(WORKLOADS))
    results = {}
    for name in SETS:
        kernels, twins = importlib.import_module(name), cp.RawModule(code=(WORKLOADS / f"{name}.cu").read_text())
        results[name] = {
            case.name: measure(case, getattr(kernels, case.name), twins.get_function(case.name), column == "hot")
            for case in getattr(gpu_cases, name)()
        }
    return results


def run_column(column: str) -> Any:
    settings = {"CUDA_CACHE_DISABLE": "1", "KUKRI_CACHE": "off", "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0"}
    settings |= {"KUKRI_TARGET": "cuda", "KUKRI_VARIANTS": column}
    command = [sys.executable, __file__, "--worker", column]
    return json.loads(subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=True).stdout)


def report(columns: dict[str, dict[str, Row]]) -> list[str]:
    """Prints one set's table, and gives what is wrong with its results."""
    first = next(iter(columns.values()))
    print(f"\n{'':22}{'C++ us':>8}", *(f"{column:>8}" for column in columns))
    for name, row in first.items():
        print(f"{name:22}{row['twin_us']:8.0f}", *(f"{rows[name]['ratio']:8.2f}" for rows in columns.values()))
    means = (statistics.geometric_mean(row["ratio"] for row in rows.values()) for rows in columns.values())
    print(f"{'geometric mean':30}", *(f"{mean:8.3f}" for mean in means))
    medians = (statistics.median(row["first_ms"] for row in rows.values()) for rows in columns.values())
    print(f"{'first launch, median ms':30}", *(f"{median:8.1f}" for median in medians))
    faults = []
    for name in first:
        faults += [
            f"{name} ({column}) differs from its twin"
            for column, rows in columns.items()
            if not rows[name]["error"] < 1e-3
        ]
        if (
            name not in UNORDERED
            and len({rows[name]["bits"] for column, rows in columns.items() if column != "numba"}) > 1
        ):
            faults.append(f"the variants of {name} give different bits")
    return faults


def chart(results: dict[str, dict[str, dict[str, Row]]]) -> str:
    """An SVG with a bar for each kernel of the first set: the first column's ratio, and the last's."""
    columns = [(name, results[name][SETS[0]]) for name in (next(iter(results)), next(reversed(results)))]
    left, unit, pitch, top = 110, 120, 26, 40
    height = top + pitch * len(columns[0][1]) + 10
    parts = [f'<rect width="680" height="{height}" fill="white"/>']
    for side, ((title, rows), colour) in enumerate(zip(columns, ("#1f6fb2", "#a0a0a0"), strict=True)):
        parts.append(f'<text x="{left + 300 + 90 * side}" y="20" fill="{colour}">&#9632; {title}</text>')
        for place, (name, row) in enumerate(rows.items()):
            y, width = top + pitch * place + 11 * side, round(unit * row["ratio"])
            parts.append(f'<rect x="{left}" y="{y}" width="{width}" height="10" fill="{colour}"/>')
            parts.append(f'<text x="{left + width + 4}" y="{y + 9}" font-size="10">{row["ratio"]:.2f}</text>')
            parts += [f'<text x="{left - 6}" y="{y + 14}" text-anchor="end">{name}</text>'] * (side == 0)
    parts.append(f'<path d="M{left + unit} {top - 12}V{height}" stroke="black" stroke-dasharray="3"/>')
    parts.append(f'<text x="{left + unit}" y="20" text-anchor="middle">the time of CUDA C++</text>')
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" style="font: 12px sans-serif">'
    return "\n".join([frame, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("columns", nargs="*", default=COLUMNS, help=", ".join(COLUMNS))
    parser.add_argument("--json", type=Path)
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.worker:
        print(json.dumps(measure_column(flags.worker)))
        return
    results = {column: run_column(column) for column in flags.columns}
    if flags.json:
        flags.json.write_text(json.dumps(results, indent=1))
    if flags.chart:
        flags.chart.write_text(chart(results))
    faults = [fault for name in SETS for fault in report({column: sets[name] for column, sets in results.items()})]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
