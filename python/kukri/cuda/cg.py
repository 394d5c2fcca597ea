"""Lets `cuda.cg` be imported from. Its members are for use in kernels."""

from functools import partial

from kukri.cuda._names import member

__getattr__ = partial(member, "cuda.cg")
