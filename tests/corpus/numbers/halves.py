"""16-bit floats round once for each operation, in their own type."""

# rules: numbers.half
# run: -k rounds --grid 1 --block 1 'out=np.zeros(6)' 'a=np.array([2048, 1, 3], np.float16)' --print out
# prints: out = [2048.0, 2049.0, 2052.0, 0.333251953125, 1.732421875, 2049.0]
# run: -k brain --grid 1 --block 1 'out=np.zeros(5)' x=256.0 n=16842753 --print out
# prints: out = [256.0, 260.0, 16908288.0, 292.0, 257.0]
# run: -k directed --grid 1 --block 1 'out=np.zeros(8)' 'x=np.float32(-2049.5)' --print out
# prints: out = [-2050.0, -2048.0, -2050.0, -2048.0, 65504.0, inf, -3.0, -128.0]
import math

from numba import cuda, float16, float32
from numba.cuda import fp16
from numba.cuda.bf16 import bfloat16, hfma


@cuda.jit
def rounds(out, a):
    big, one, three = a
    out[:] = big + one, big + 1, big + three, one / three, math.sqrt(three), big + float32(one)


@cuda.jit
def brain(out, x, n):
    big = bfloat16(x)
    # 16842753 is just over a tie, and rounding it to float32 first would land on the tie.
    seventeen = bfloat16(x / 16 + 1)
    out[:4] = big + bfloat16(1), big + bfloat16(3), bfloat16(n), hfma(seventeen, seventeen, bfloat16(2))
    out[4] = big + float16(1)


@cuda.jit
def directed(out, x):
    out[:4] = fp16.__float2half_rn(x), fp16.__float2half_rz(x), fp16.__float2half_rd(x), fp16.__float2half_ru(x)
    out[4:6] = fp16.__int2half_rz(x * -100), fp16.__int2half_ru(x * -100)
    out[6:] = fp16.__half2int_rd(x / 1000), fp16.__half2char_rz(x)
