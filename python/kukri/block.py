"""What the threads of a block work out together, such as `block.sum(x)`. Its members are for use in kernels."""

from functools import partial

from kukri.cuda._names import module_member

__getattr__ = partial(module_member, "block", [])
