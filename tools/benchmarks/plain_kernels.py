"""Times kernels as scientists write them against a GPU's floor: kukri's three kinds of variant, and numba-cuda.

Usage: python plain_kernels.py [--chart SVG] [--sets NAME,...] [COLUMN...]. It needs CuPy. The floor is the larger of a
kernel's bytes over a copy's bandwidth, and its operations over the rate of cuBLAS in float32. Each column is measured
in a process of its own. The column `as_launched` is kukri's first launch with regrouping off.
"""

import argparse
import importlib
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
COLUMNS = ["hot", "facts", "general", "as_launched", "numba"]
# They add floats atomically, in any order.
UNORDERED = {"atomic_total", "weighted_bins", "row_sums", "column_sums", "dot"}
MOST_WARM_SECONDS = 2.0
Rows = dict[str, dict[str, Any]]


def rand(*shape: int, dtype: Any = "f4") -> Any:
    import cupy as cp

    is_whole = cp.dtype(dtype).kind in "iu"
    return cp.random.randint(0, 200, shape, dtype=dtype) if is_whole else cp.random.random(shape, dtype=dtype)


def microseconds(launch: Callable[[], object]) -> float:
    import cupy as cp

    def sample(repeats: int) -> float:
        start, stop = cp.cuda.Event(), cp.cuda.Event()
        launch()  # Keeps the GPU busy, so that the host's share of a launch stays out of the sample.
        start.record()
        for _ in range(repeats):
            launch()
        stop.record()
        stop.synchronize()
        return float(cp.cuda.get_elapsed_time(start, stop)) * 1e3 / repeats

    first = sample(1)
    return first if first > 5000 else statistics.median(sample(10) for _ in range(5))


def checksum(array: Any) -> int:
    import cupy as cp

    data = cp.ascontiguousarray(array).reshape(-1).view("u1")
    return int((data * (cp.arange(data.size, dtype="u4") * cp.uint32(2654435761) | 1)).sum(dtype="u8"))


def measure(kernel: Any, grid: Any, block: Any, arguments: list[Any], warms_up: bool) -> dict[str, Any]:
    import cupy as cp
    from numba import cuda

    output, initial = arguments[0], arguments[0].copy()
    given = [cuda.as_cuda_array(each) if isinstance(each, cp.ndarray) else each for each in arguments]

    def launch() -> None:
        kernel[grid, block](*given)

    started = time.perf_counter()
    launch()
    first_ms, launches = (time.perf_counter() - started) * 1e3, 0
    while warms_up and time.perf_counter() - started < MOST_WARM_SECONDS:
        launch()
        cp.cuda.Device().synchronize()
        if (launches := launches + 1) % 50 == 0 and "Timed on" in kernel.explain():
            break
    output[...] = initial
    launch()
    row = {"first_ms": first_ms, "bits": checksum(output), "sum": float(output.sum(dtype="f8"))}
    return row | {"us": microseconds(launch), "explanation": getattr(kernel, "explain", str)()}


def measure_column(column: str, sets: list[str]) -> dict[str, Rows]:
    import cupy as cp
    import numpy as np

    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 lacks.
    if column != "numba":
        importlib.import_module("kukri").install()
    sys.path.insert(0, str(WORKLOADS))
    x, y, matrix = rand(1 << 27), rand(1 << 27), rand(4096, 4096)
    bytes_in_us = 2 * x.nbytes / microseconds(lambda: cp.copyto(y, x))
    operations_in_us = 2 * 4096**3 / microseconds(lambda: matrix @ matrix)
    results: dict[str, Rows] = {}
    for name in sets:
        cp.random.seed(1)
        for kernel, grid, block, arguments, size, operations in importlib.import_module(name).cases(rand):
            row = measure(kernel, grid, block, arguments, column == "hot")
            row["floor"] = max(size / bytes_in_us, operations / operations_in_us)
            results.setdefault(name, {})[kernel.py_func.__name__] = row | {"ratio": row["us"] / row["floor"]}
    return results


def run_column(column: str, sets: str) -> Any:
    settings = {"CUDA_CACHE_DISABLE": "1", "KUKRI_CACHE": "off", "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0"}
    settings |= {"KUKRI_TARGET": "cuda", "KUKRI_VARIANTS": column, "PYTHONWARNINGS": "ignore"}
    if column == "as_launched":
        settings |= {"KUKRI_VARIANTS": "facts", "KUKRI_REGROUP": "off"}
    command = [sys.executable, __file__, "--worker", column, "--sets", sets]
    return json.loads(subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=True).stdout)


def report(columns: dict[str, Rows]) -> list[str]:
    """Prints one set's table, and gives what is wrong with its results."""
    first = next(iter(columns.values()))
    print(f"\n{'':16}{'floor us':>9}", *(f"{column:>11}" for column in columns))
    for name, row in first.items():
        print(f"{name:16}{row['floor']:9.0f}", *(f"{rows[name]['ratio']:11.2f}" for rows in columns.values()))
    for title, summary, key in [
        ("geometric mean", statistics.geometric_mean, "ratio"),
        ("first launch, median ms", statistics.median, "first_ms"),
    ]:
        print(f"{title:25}", *(f"{summary([row[key] for row in rows.values()]):11.2f}" for rows in columns.values()))
    faults = []
    for name, row in first.items():
        for column, rows in columns.items():
            is_exact = column != "numba" and name not in UNORDERED
            if (
                rows[name]["bits"] != row["bits"]
                if is_exact
                else not math.isclose(rows[name]["sum"], row["sum"], rel_tol=1e-3)
            ):
                faults.append(f"{name} gives another result in the column {column}")
    return faults


def chart(columns: dict[str, Rows]) -> str:
    """An SVG with two bars for each kernel, on a logarithmic scale: the first column's ratio, and the last's."""
    shown = [(name, columns[name]) for name in (next(iter(columns)), next(reversed(columns)))]
    titles = {"hot": "kukri", "numba": "numba-cuda"}
    left, decade, pitch, top = 110, 150, 26, 40
    height = top + pitch * len(shown[0][1]) + 10

    def place_of(ratio: float) -> int:
        return left + round(decade * math.log10(2 * ratio))

    parts = [f'<rect width="680" height="{height}" fill="white"/>']
    for side, ((title, rows), colour) in enumerate(zip(shown, ("#1f6fb2", "#a0a0a0"), strict=True)):
        parts.append(
            f'<text x="{left + 340 + 70 * side}" y="20" fill="{colour}">&#9632; {titles.get(title, title)}</text>'
        )
        for place, (name, row) in enumerate(rows.items()):
            y, end = top + pitch * place + 11 * side, place_of(row["ratio"])
            label = f"{row['ratio']:.2f}" if row["ratio"] < 10 else f"{row['ratio']:.0f}"
            parts.append(f'<rect x="{left}" y="{y}" width="{end - left}" height="10" fill="{colour}"/>')
            parts.append(f'<text x="{end + 4}" y="{y + 9}" font-size="10">{label}</text>')
            parts += [f'<text x="{left - 6}" y="{y + 14}" text-anchor="end">{name}</text>'] * (side == 0)
    parts.append(f'<path d="M{place_of(1)} {top - 12}V{height}" stroke="black" stroke-dasharray="3"/>')
    parts.append(f'<text x="{place_of(1) - 20}" y="20">Time over the GPU\'s floor, on a logarithmic scale</text>')
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" style="font: 12px sans-serif">'
    return "\n".join([frame, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("columns", nargs="*", default=COLUMNS, help=", ".join(COLUMNS))
    parser.add_argument("--sets", default="plain,habits,unseen")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    sets = flags.sets.split(",")
    if flags.worker:
        print(json.dumps(measure_column(flags.worker, sets)))
        return
    results = {column: run_column(column, flags.sets) for column in flags.columns}
    tables = [{column: results[column][name] for column in results} for name in sets]
    if flags.json:
        flags.json.write_text(json.dumps(results, indent=1))
    if flags.chart:
        flags.chart.write_text(chart(tables[0]))
    if faults := [fault for table in tables for fault in report(table)]:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
