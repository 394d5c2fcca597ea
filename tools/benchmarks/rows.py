"""Times kukri.apply: on the CPU beside pandas.DataFrame.apply, and on a GPU beside a copy of as many bytes.

Usage: python tools/benchmarks/rows.py cpu|cuda
Both need pyarrow; only `cpu` needs pandas.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import kukri
import numpy as np
import pyarrow as pa
from arrow_on_gpu import OnGpu
from kukri import cuda

ROWS = 10_000_000
SAMPLE = 50_000
GPU_ROUNDS = 51
COPIES = 100


def revenue(row: Any) -> Any:
    if row["quantity"] > 50:
        return row["price"] * row["quantity"] * (1 - row["discount"])
    return row["price"] * row["quantity"]


def city_score(row: Any) -> Any:
    return len(row["city"]) if row["city"].startswith("S") else row["quantity"]


def make_table(rows: int, nulls: float, with_text: bool = False) -> Any:
    rng = np.random.default_rng(1)
    values = {"price": rng.random(rows) * 100, "quantity": rng.integers(0, 100, rows), "discount": rng.random(rows)}
    columns = {name: pa.array(each, mask=rng.random(rows) < nulls) for name, each in values.items()}
    if with_text:
        columns["city"] = pa.array(["São Paulo", "Zürich", "Seoul", "Oslo"]).take(rng.integers(0, 4, rows))
    return pa.record_batch(columns)


def seconds(work: Callable[[], object], rounds: int) -> float:
    """The median, after one call to warm up."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def time_typing() -> None:
    """Each schema is new, so each question is answered by the checker."""
    fields = list(make_table(1, 0).schema)
    schemas = [pa.schema([*fields, (f"other{i}", pa.int8())]) for i in range(202)]
    median = seconds(lambda: kukri.rows.result_type(revenue, schemas.pop()), 201)
    print(f"result_type for a new schema: {median * 1e6:.0f} us")


def on_cpu() -> None:
    time_typing()
    table = make_table(ROWS, 0.1, with_text=True)
    frame = table.slice(0, SAMPLE).to_pandas()
    for function in (revenue, city_score):
        sampled = pa.array(kukri.apply(function, table.slice(0, SAMPLE))).to_numpy(zero_copy_only=False)
        np.testing.assert_allclose(sampled, frame.apply(function, axis=1))
        ours = seconds(partial(kukri.apply, function, table), 5) / ROWS
        theirs = seconds(partial(frame.apply, function, axis=1), 3) / SAMPLE
        print(
            f"{function.__name__}: {ours * 1e9:.1f} ns a row, pandas {theirs * 1e9:.0f} ns: {theirs / ours:.0f} times"
        )


def copy_and_wait(to: Any, source: Any) -> None:
    """Many copies back to back, so that the host's share does not lower the bandwidth that is compared with."""
    stream = cuda.stream()
    for _ in range(COPIES):
        to.copy_to_device(source, stream)
    stream.synchronize()


def on_gpu() -> None:
    """Each `apply` is a whole call from Python, with its wait."""
    print(cuda.get_current_device().name)
    for rows, nulls in ((ROWS, 0.1), (ROWS, 0.0), (10 * ROWS, 0.1)):
        table = make_table(rows, nulls)
        resident = OnGpu(table, prepared=GPU_ROUNDS + 1)
        moved = table.nbytes + rows * 8 + rows // 8
        ours = seconds(partial(kukri.apply, revenue, resident), GPU_ROUNDS)
        assert pa.array(kukri.apply(revenue, resident).to_host()).equals(pa.array(kukri.apply(revenue, table)))
        halves = [cuda.device_array(moved // 2, np.uint8) for _ in range(2)]
        copy = seconds(partial(copy_and_wait, *halves), 5) / COPIES
        print(
            f"{rows} rows, {nulls:.0%} nulls: {ours * 1e6:.0f} us, {moved / ours / 1e9:.0f} GB/s;"
            f" copy {moved / copy / 1e9:.0f} GB/s: {copy / ours:.0%}"
        )


def main() -> None:
    halves = {"cpu": on_cpu, "cuda": on_gpu}
    if len(sys.argv) != 2 or sys.argv[1] not in halves:
        sys.exit(__doc__)
    os.environ["KUKRI_TARGET"] = sys.argv[1]
    halves[sys.argv[1]]()


if __name__ == "__main__":
    main()
