"""Each run of a call returns the same local array, so the one before must be out of use by then."""

# rules: arrays.returned
# check: -s '(float64[::1],)'
from numba import cuda, float64


def boxed(x):
    box = cuda.local.array(2, float64)
    box[:] = x
    return box


def tail(x):
    return 1, boxed(x)[1:]


def swapped(old):
    new = cuda.local.array(2, float64)
    new[0] = old[1]
    new[1] = old[0]
    return new


def nested(depth):
#   ^ error: a function that calls itself returns a local array, which would need a heap [needs-heap]
    box = cuda.local.array(1, float64)
    box[0] = depth
    return nested(depth - 1) if depth > 0 else box


def keep_best(out):
    best = boxed(0.0)
    for x in out:
        _, now = tail(x)
#                ^ error: this call returns a local array while the one that it returned before is still in use, which would need a heap [needs-heap]
        if now[0] > best[0]:
            best = now
    return best[0]


def feed_back(out):
    pair = boxed(0.0)
    for _ in out:
        pair = swapped(pair)
#              ^ error: this call returns a local array while the one that it returned before is still in use, which would need a heap [needs-heap]
    return pair[0]


def inlined(out):
    def fresh(x):
        box = cuda.local.array(1, float64)
        box[0] = x
        return box

    before = fresh(0.0)
    for i in range(len(out)):
        now = fresh(out[i])
#             ^ error: this call returns a local array while the one that it returned before is still in use, which would need a heap [needs-heap]
        out[i] = now[0] - before[0]
        before = now


@cuda.jit
def kernel(out):
    out[0] = keep_best(out)
    out[1] = feed_back(out)
    inlined(out)
    out[2] = nested(3)[0]
