"""What tile kernels are measured against: Triton's kernels, and CUB's collectives."""

from typing import Any

import cupy
import triton
import triton.language as tl

COLLECTIVES = """
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

__device__ float sum_of(float value) {
  __shared__ cub::BlockReduce<float, THREADS>::TempStorage room;
  __shared__ float total;
  value = cub::BlockReduce<float, THREADS>(room).Sum(value);
  if (threadIdx.x == 0) total = value;
  __syncthreads();
  return total;
}

__device__ float cumsum_of(float value) {
  using Scan = cub::BlockScan<float, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage room;
  Scan(room).InclusiveSum(value, value);
  __syncthreads();
  return value;
}

__device__ float sort_of(float value) {
  __shared__ cub::BlockRadixSort<float, THREADS, 1>::TempStorage room;
  float keys[1] = {value};
  cub::BlockRadixSort<float, THREADS, 1>(room).Sort(keys);
  __syncthreads();
  return keys[0];
}

extern "C" __global__ void collective(float* out, const float* x) {
  const int i = blockIdx.x * THREADS + threadIdx.x;
  const float own = x[i];
  float value = own;
  for (int round = 0; round < ROUNDS; ++round) value = FUNCTION(value) * 0x1p-8f - own;
  out[i] = value;
}
"""


def collective_kernel(name: str, rounds: int, threads: int) -> Any:
    options = "-std=c++17", f"-DFUNCTION={name}_of", f"-DROUNDS={rounds}", f"-DTHREADS={threads}"
    return cupy.RawKernel(COLLECTIVES, "collective", options, backend="nvcc")


@triton.jit
def product(c, a, b, size, rows: tl.constexpr, columns: tl.constexpr, depth: tl.constexpr, is_even: tl.constexpr):
    across = tl.cdiv(size, columns)
    band, within = tl.program_id(0) // (8 * across), tl.program_id(0) % (8 * across)
    height = min(8, tl.cdiv(size, rows) - 8 * band)
    i = ((8 * band + within % height) * rows + tl.arange(0, rows))[:, None]
    j = (within // height * columns + tl.arange(0, columns))[None, :]
    total = tl.zeros((rows, columns), tl.float32)
    for start in range(0, size, depth):
        k = start + tl.arange(0, depth)
        if is_even:
            total = tl.dot(tl.load(a + i * size + k[None, :]), tl.load(b + k[:, None] * size + j), total)
        else:
            first = tl.load(a + i * size + k[None, :], (i < size) & (k[None, :] < size), 0)
            total = tl.dot(first, tl.load(b + k[:, None] * size + j, (k[:, None] < size) & (j < size), 0), total)
    tl.store(c + i * size + j, total.to(tl.bfloat16), (i < size) & (j < size))


@triton.jit
def attention(out, q, k, v, length, size: tl.constexpr, rows: tl.constexpr, keys: tl.constexpr):
    head = tl.program_id(1) * length * size + tl.arange(0, size)[None, :]
    own = head + (tl.program_id(0) * rows + tl.arange(0, rows))[:, None] * size
    queries, total = tl.load(q + own), tl.zeros((rows, size), tl.float32)
    peak, weight = tl.full((rows,), -1e30, tl.float32), tl.zeros((rows,), tl.float32)
    for start in range(0, length, keys):
        others = head + (start + tl.arange(0, keys))[:, None] * size
        scores = tl.dot(queries, tl.load(k + others).T) * (1.4426950409 / size**0.5)
        higher = tl.maximum(peak, tl.max(scores, 1))
        shares, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        weight, peak = weight * fade + tl.sum(shares, 1), higher
        total = tl.dot(shares.to(tl.bfloat16), tl.load(v + others), total * fade[:, None])
    tl.store(out + own, (total / weight[:, None]).to(tl.bfloat16))
