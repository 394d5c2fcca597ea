"""saxpy in Triton, for timing its launch."""

import triton
import triton.language as tl


@triton.jit
def saxpy(y, x, a, size, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, a * tl.load(x + i, i < size) + tl.load(y + i, i < size), i < size)
