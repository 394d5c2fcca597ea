"""Lets `cuda.fp16` be imported from. Its members are for use in kernels."""

from functools import partial

from kukri.cuda._names import module_member

__getattr__ = partial(module_member, "cuda.fp16", [])
