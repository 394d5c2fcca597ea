from numba import njit

from .. import gpu
from ..settings import WIDTH


@gpu.jit(device=True)
def spring(x):
    return -WIDTH * x


@njit(cache=True)
def drag(v):
    return -v * abs(v)
