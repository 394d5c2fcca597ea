"""Each pass of a loop makes its local array in the same memory, so the one before must be out of use by then."""

# rules: arrays.local
# check: -s '(float64[::1],)'
from numba import cuda, float64


def second(first, other):
    return other[1:]


def carried(out):
    prev = out
    for x in out:
        cur = cuda.local.array(1, float64)
#             ^ error: this is made anew while the one from an earlier pass of the loop is still in use, which would need a heap [needs-heap]
#   note: make two before the loop and swap them
        cur[0] = x
        out[0] = cur[0] - prev[0]
        prev = cur


def kept_for_later(out):
    best = out
    for x in out:
        for y in out:
            pair = cuda.local.array(2, float64)
#                  ^ error: this is made anew while the one from an earlier pass [needs-heap]
            pair[:] = x, y
            if x > y:
                best = second(out, pair)
    return best[0]


def iterators(out):
    before = iter(out)
    for _ in out:
        now = iter(out)
#             ^ error: this is made anew while the one from an earlier pass [needs-heap]
        out[0] = next(before) + next(now)
        before = now


@cuda.jit
def kernel(out):
    carried(out)
    out[1] = kept_for_later(out)
    iterators(out)
