"""Storing part of a computed float stores those bytes, and does not convert it."""

# run: -k parts --grid 1 --block 1 'out=np.zeros(2, "u1")' 'words=np.zeros(1, "u4")' 'x=np.array([2.6])' --print out --print words
# prints: out = [205, 102]
# prints: words = [3435973837]
import numpy as np
from numba import cuda


@cuda.jit
def parts(out, words, x):
    wide, narrow = cuda.local.array(1, np.float64), cuda.local.array(1, np.float32)
    wide[0], narrow[0] = x[0] * 2, np.float32(x[0]) * np.float32(2)
    out[0], out[1] = wide.view(np.uint8)[0], narrow.view(np.uint8)[0]
    words[0] = wide.view(np.uint32)[0]
