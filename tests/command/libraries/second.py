"""Shares a kernel's name with first.py."""

from kukri import cuda


@cuda.jit("void(f4[::1], f4)")
def fill(out, value):
    out[cuda.grid(1)] = -value
