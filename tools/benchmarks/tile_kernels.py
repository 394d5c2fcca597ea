"""Times tile kernels and collectives against Triton, cuBLAS, CUB and a copy. It needs a GPU, PyTorch, Triton and CuPy.

Usage: python tile_kernels.py [product | attention | rows | collectives]... It fails if a result is wrong.
"""

import importlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from triton.testing import do_bench

sys.path.append(str(Path(__file__).resolve().parent.parent / "workloads"))
os.environ |= {"KUKRI_CACHE": "off", "CUDA_CACHE_DISABLE": "1", "TRITON_CACHE_DIR": tempfile.mkdtemp()}
tiles, peers = importlib.import_module("tiles"), importlib.import_module("tile_peers")
Launches = dict[Any, Callable[[], object]]
WARM_SECONDS = 1.0
ROUNDS = 5


def microseconds(launch: Callable[[], object]) -> float:
    return 1e3 * float(do_bench(launch, warmup=5, rep=20, return_mode="median"))


def compare(title: str, out: Any, want: Any, **ways: Launches) -> None:
    """Prints each way's best setting, with its time over the first way's, and how long its first launch took."""
    firsts = {}
    for name, launches in ways.items():
        for setting, launch in launches.items():
            out.fill_(torch.nan)
            torch.cuda.synchronize()
            start = time.perf_counter()
            launch()
            firsts[name, setting] = 1e3 * (time.perf_counter() - start)
            if name != "copy" and not (out.float() - want.float()).norm() < 1e-2 * want.float().norm():
                sys.exit(f"{title}: {name} {setting} gives another result")
    for _ in range(12):  # Hot code is compiled meanwhile.
        for launches in ways.values():
            for launch in launches.values():
                launch()
        torch.cuda.synchronize()
        time.sleep(WARM_SECONDS / 4)
    # They take turns, since a GPU slows as it warms.
    rounds = [
        {(name, setting): microseconds(launch) for name in ways for setting, launch in ways[name].items()}
        for _ in range(ROUNDS)
    ]
    baseline = 0.0
    for name, launches in ways.items():
        times = {setting: statistics.median(each[name, setting] for each in rounds) for setting in launches}
        best = min(times, key=times.__getitem__)
        baseline = baseline or times[best]
        others = " ".join(f"{each:.0f}" for each in times.values())
        figures = f"{times[best]:8.1f}{times[best] / baseline:7.3f}{firsts[name, best]:8.0f}"
        print(f"{title:18}{name:10}{figures}  {best}  {others}", flush=True)


def product() -> None:
    for size in (4096, 8192, 4000):
        a, b, c = (torch.randn(size, size, device="cuda", dtype=torch.bfloat16) for _ in range(3))
        triton: Launches = {}
        own: Launches = {}
        for rows, columns, warps in ((128, 256, 8), (256, 128, 8), (128, 128, 4)):
            blocks = -(-size // rows) * -(-size // columns)
            own[rows, columns] = partial(tiles.product_kernel(rows, columns, 64)[blocks, 32 * warps], c, a, b)
            for stages in (3, 4) if (rows, columns) == (128, 256) else (4,) if warps == 4 else ():
                triton[rows, columns, stages] = partial(
                    peers.product[(blocks,)],
                    c,
                    a,
                    b,
                    size,
                    rows,
                    columns,
                    64,
                    size % 256 == 0,
                    num_warps=warps,
                    num_stages=stages,
                )
        compare(f"product {size}", c, a @ b, cuBLAS={"": partial(torch.matmul, a, b, out=c)}, Triton=triton, kukri=own)


def attention() -> None:
    heads, length, size = 64, 4096, 128
    q, k, v, out = (torch.randn(heads, length, size, device="cuda", dtype=torch.bfloat16) for _ in range(4))
    options = {"kukri": {}, "exp2": {"base_two": True}, "fastmath": {"fastmath": True}}
    ways: dict[str, Launches] = {name: {} for name in ("Triton", *options)}
    for rows, keys, warps in ((128, 64, 8), (128, 128, 8), (64, 64, 4)):
        grid = length // rows, heads
        ways["Triton"][rows, keys] = partial(
            peers.attention[grid], out, q, k, v, length, size, rows, keys, num_warps=warps, num_stages=3
        )
        for name, each in options.items():
            ways[name][rows, keys] = partial(
                tiles.attention_kernel(rows, keys, size, **each)[grid, 32 * warps], out, q, k, v
            )
    compare("attention", out, torch.nn.functional.scaled_dot_product_attention(q[None], k[None], v[None])[0], **ways)


def rows() -> None:
    x = torch.randn(16384, 4096, device="cuda")
    gain, bias = torch.randn(2, 4096, device="cuda")
    out = torch.empty_like(x)
    copy: Launches = {"": partial(out.copy_, x)}
    own: Launches = {each: partial(tiles.softmax_kernel(4096)[len(x), each], out, x) for each in (128, 256, 512)}
    compare("softmax", out, x.softmax(1), copy=copy, kukri=own)
    own = {each: partial(tiles.layer_norm_kernel(4096)[len(x), each], out, x, gain, bias) for each in (128, 256, 512)}
    compare("layer norm", out, torch.nn.functional.layer_norm(x, (4096,), gain, bias), copy=copy, kukri=own)


def collectives() -> None:
    threads, blocks = 256, 16384
    x = torch.randn(blocks * threads, device="cuda")
    out = torch.empty_like(x)
    for name, rounds in (("sum", 16), ("cumsum", 16), ("sort", 2)):
        cub = partial(
            peers.collective_kernel(name, rounds, threads), (blocks,), (threads,), (out.data_ptr(), x.data_ptr())
        )
        cub()
        own = partial(tiles.collective_kernel(name, rounds)[blocks, threads], out, x)
        compare(f"block.{name}", out, out.clone(), CUB={"": cub}, kukri={"": own})


def main() -> None:
    parts = {each.__name__: each for each in (product, attention, rows, collectives)}
    print(f"{'':28}{'us':>8}{'ratio':>7}{'1st, ms':>8}  best setting, and each one's time")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
