"""The CPU target says that it cannot run PTX."""

# rules: ptx.inline
# only: cpu
# run: -k clock --grid 1 --block 1 'out=np.zeros(1, np.uint32)'
# fails: inline_ptx_on_cpu.py:12:14: error: the CPU target cannot run inline PTX [target]
from numba import cuda, uint32


@cuda.jit
def clock(out):
    out[0] = cuda.inline_ptx("mov.u32 $0, %clock;", uint32)
