"""What a kernel cannot use is refused by name."""

# rules: syntax.subset, expr.generators, assign.starred, flow.raise, flow.match
# check: -s '(float64[::1],)'
import numpy as np
from numba import cuda


def numbers():
    yield 1
#   ^ error: a kernel cannot use 'yield' [unsupported]


async def later():
#< error: a kernel cannot use 'async def' [unsupported]
    pass


def options(**given):
    return given["scale"]
#          ^ error: no keyword 'scale' is given here [index]


@cuda.jit
def statements(a):
    import math
#   ^ error: a kernel cannot use 'import' [unsupported]
#   note: move the import to the top of the file
    try:
#   ^ error: a kernel cannot use 'try' [unsupported]
        x = math.sqrt(a[0])
    except ValueError:
        x = 0
    with a as b:
#   ^ error: a kernel cannot use 'with' [unsupported]
        pass
    class Point:
#   ^ error: a kernel cannot use 'class' [unsupported]
        pass
    del x
#   ^ error: a kernel cannot use 'del' [unsupported]
    @cuda.jit
#    ^ error: a function inside a kernel cannot be decorated [unsupported]
    def helper():
        pass
    match a[0]:
        case {"key": 1}:
#            ^ error: a kernel cannot use a mapping pattern [unsupported]
            pass
    numbers()
    later()
    options(x=1)
    if a[0] > 0:
        raise
#       ^ error: a kernel cannot use a bare 'raise' [unsupported]
    raise "text"
#   ^ error: only an exception can be raised [arguments]


@cuda.jit
def expressions(a):
    items = [1, 2]
#           ^ error: a list allocates memory, which a kernel cannot [needs-heap]
#   note: cuda.local.array
    items.append(3)
    table = {1: 2}
#           ^ error: a dict allocates memory [needs-heap]
    squares = [x * x for x in a]
#             ^ error: a list comprehension allocates memory [needs-heap]
#   note: pass it straight to np.array
    first, *rest = a
#          ^ error: a starred target needs a length that is known at compile time [needs-heap]
    lazy = (x for x in a)
#          ^ error: a kernel cannot use a generator expression [unsupported]
#   note: pass it straight to sum
    print(f"{a[0]:,}")
#         ^ error: a kernel cannot format float64 as ',' [unsupported]
    a[1] = max((x for x in a), default=0)
#          ^ error: max() takes a generator alone [arguments]
    copy = tuple(x for x in a)
#                           ^ error: a tuple needs a length that is known at compile time [not-constant]
