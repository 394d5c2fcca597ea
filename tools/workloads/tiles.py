"""Kernels over tiles, as a user would write them."""

import math
from typing import Any

import numpy as np
from kukri import block, cuda, float32, tile

BAND = 8  # Blocks that follow each other share rows and columns, which then stay in the cache.


def product_kernel(rows: int, columns: int, depth: int) -> Any:
    @cuda.jit
    def product(c: Any, a: Any, b: Any) -> None:
        down, across = (c.shape[0] + rows - 1) // rows, (c.shape[1] + columns - 1) // columns
        band, within = divmod(cuda.blockIdx.x, BAND * across)
        j, i = divmod(within, min(BAND, down - BAND * band))
        i += BAND * band
        total = tile.zeros((rows, columns), float32)
        for k in range((a.shape[1] + depth - 1) // depth):
            total = tile.mma(tile.load(a, (i, k), (rows, depth)), tile.load(b, (k, j), (depth, columns)), total)
        tile.store(c, (i, j), total.astype(c.dtype))

    return product


def attention_kernel(rows: int, keys: int, size: int, fastmath: bool = False, base_two: bool = False) -> Any:
    exp, scale = (np.exp2, size**-0.5 / math.log(2)) if base_two else (np.exp, size**-0.5)

    @cuda.jit(fastmath=fastmath)
    def attention(out: Any, q: Any, k: Any, v: Any) -> None:
        i, head = cuda.blockIdx.x, cuda.blockIdx.y
        queries = tile.load(q[head], (i, 0), (rows, size))
        peak, weight = tile.full((rows, 1), -math.inf, float32), tile.zeros((rows, 1), float32)
        total = tile.zeros((rows, size), float32)
        for j in range((k.shape[1] + keys - 1) // keys):
            scores = tile.mma(queries, tile.load(k[head], (j, 0), (keys, size)).T) * scale
            scores = np.where((j * keys + tile.arange(keys))[None, :] < k.shape[1], scores, -math.inf)
            higher = np.maximum(peak, scores.max(axis=1, keepdims=True))
            shares, fade = exp(scores - higher), exp(peak - higher)
            weight, peak = weight * fade + shares.sum(axis=1, keepdims=True), higher
            total = tile.mma(shares.astype(v.dtype), tile.load(v[head], (j, 0), (keys, size)), total * fade)
        tile.store(out[head], (i, 0), (total / weight).astype(out.dtype))

    return attention


def softmax_kernel(width: int) -> Any:
    @cuda.jit
    def softmax(out: Any, x: Any) -> None:
        row = cuda.blockIdx.x
        values = tile.load(x[row], (0,), (width,), padding=-math.inf)
        shares = np.exp(values - values.max())
        tile.store(out[row], (0,), shares / shares.sum())

    return softmax


def layer_norm_kernel(width: int) -> Any:
    @cuda.jit
    def layer_norm(out: Any, x: Any, gain: Any, bias: Any) -> None:
        row, count = cuda.blockIdx.x, float32(x.shape[1])
        values = tile.load(x[row], (0,), (width,))
        centred = np.where(tile.arange(width) < x.shape[1], values - values.sum() / count, 0)
        scale = float32(1) / math.sqrt((centred * centred).sum() / count + float32(1e-5))
        tile.store(out[row], (0,), centred * scale * tile.load(gain, (0,), (width,)) + tile.load(bias, (0,), (width,)))

    return layer_norm


def collective_kernel(name: str, rounds: int) -> Any:
    """Each round waits for the last, so that the collective is what takes the time."""
    function = getattr(block, name)

    @cuda.jit
    def collective(out: Any, x: Any) -> None:
        i = cuda.grid(1)
        value = x[i]
        for _ in range(rounds):
            value = function(value) * float32(2**-8) - x[i]
        out[i] = value

    return collective
