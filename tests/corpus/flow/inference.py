"""Types change with assignments, merge where paths meet, and settle in loops."""

# rules: infer.assignment, infer.conflict, infer.loop, infer.optional, infer.dead-code, names.scope
# run: -k change --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])'
# prints: (3, 1.500000)
# prints: 4
# prints: 3.500000 2.250000 3.000000
# run: -k optional --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])'
# prints: 0.500000 True
# prints: 6 2 None False 5 8
# prints: -1 -1 2
# run: -k dead --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' 'm=np.arange(6).reshape(2, 3)'
# prints: 3 1 0 8
# run: -k add_to_none --grid 1 --block 1 n=0
# fails: TypeError: expected int64, got None
from numba import cuda

DEBUG = False
SCALE = 3


@cuda.jit
def change(a):
    global SCALE
    x = a
    x = x[0]
    x = (x, x / 2)
    print(x)
    if a[0] > 0:
        scratch = a
    else:
        scratch = 1.5
    scratch = SCALE
    max = scratch + 1
    print(max)
    p = q = r = 0
    for i in range(a.size):
        if i > 0:
            r = q + previous  # noqa: F821
        q = p
        p = p + a[i] / 4
        previous = a[i]
    print(p, q, r)


def find(a, wanted):
    for i in range(a.size):
        if a[i] == wanted:
            return i


def scaled(x, by=None):
    return x if by is None else x * by


@cuda.jit
def optional(a):
    least = float("inf")
    for x in a:
        least = min(least, x / 2)
    print(least, float("-inf") < least)
    best = None
    for x in a:
        if best is None or x > best:
            best = x
    print(best + 1, find(a, 4), find(a, 7), find(a, 7) is not None, scaled(best), scaled(2, find(a, 5)))
    print(find(a, 7) or -1, find(a, 3) or -1, scaled(2, find(a, 7)))


def first(x):
    if isinstance(x, tuple):
        return x[0] if len(x) > 0 else 0
    elif x.ndim == 2 and not DEBUG:
        return x[0, 1]
    return x[0]


@cuda.jit
def dead(a, m):
    if DEBUG:
        print(f"{[a]}")
    for _ in range(SCALE - 3):
        a.missing()
    print(first(a), first(m), first(()), first((8,)))


@cuda.jit
def add_to_none(n):
    x = n if n > 0 else None
    print(x + 1)
