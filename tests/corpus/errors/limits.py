"""Programs that grow without end stop at a limit. test_limits.py has those that take a long file."""

# rules: syntax.limits
# check: -s '(int64,)'
from numba import cuda, literal_unroll


def wrap(x, n):
    return n if n == 0 else wrap((x,), n - 1)
#                           ^ error: tuples are nested deeper than the limit of 64 [limit]


@cuda.jit
def growing(n):
    wrap(n, n)
    for i in literal_unroll(range(5000)):
#            ^ error: this loop is unrolled, and is past the limit of 4096 items [limit]
        pass
    print(*range(33))
#   ^ error: this prints 33 numbers, past the limit of 32 [limit]
