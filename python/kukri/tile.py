"""Arrays that a whole block holds, and multiplies on tensor cores. Its members are for use in kernels."""

from functools import partial

from kukri.cuda._names import module_member

__getattr__ = partial(module_member, "tile", [])
