"""Each form of assignment, and the order of evaluation."""

# rules: assign.forms, assign.unpack, assign.starred, expr.order, expr.short-circuit, expr.literals
# run: -k forms --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' 'm=np.arange(6).reshape(2, 3)' --print a
# prints: 4 3 4 3 0.500000 4
# prints: 0 (1, 2.500000) 2 () 5
# prints: 7.000000 5 5 18446744073709551615 -9223372036854775808 100 4
# prints: a = [1, 3, 9, -1, -5]
# run: -k order --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' --print a
# prints: 123456 123456 1234567
# prints: False 0 4 12357
# prints: 5 True 1245
# prints: true
# prints: a = [7, 7, 4, 1, 5]
# run: -k unpack_pair --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])'
# fails: ValueError: cannot unpack 5 values into 2 targets
from numba import cuda


@cuda.jit
def forms(a, m):
    x = y = a[0]
    z: float = x + 1
    unused: int  # noqa: F842
    x, y = y + 1, x
    (p, [q, r]), s = (x, (y, 0.5)), z
    print(x, y, p, q, r, s)
    (b, c, d), row = m
    first, *middle, last = (b, c, 2.5, d)
    *nothing, only = (row[2],)
    print(first, middle, last, nothing, only)
    i = 0
    i, a[i] = 2, 9
    a[0], a[1] = a[1], a[0]
    x **= 3
    x //= 2
    x <<= 3
    x %= 77
    x ^= 5
    x /= 4
    while (i := i + 1) < a.size and (value := a[i]) > 0:
        a[i] -= value * 2
    print(x, i, value, 2**64 - 1, -(2**63), 10**30 // 10**28, 1 << 70 >> 68)


@cuda.jit
def order(a):
    trace = 0

    def at(step, value):
        nonlocal trace
        trace = trace * 10 + step
        return value

    a[at(2, 0)] = at(1, 7)
    at(3, a)[at(4, 1)] += at(5, 2) * at(6, 3)
    print(trace, trace + at(7, 0), trace)
    trace = 0
    print(at(1, a[0]) < at(2, 9) < at(3, a[0]) < at(4, 99), at(5, 0) and at(6, 1), at(7, a[2]) or at(8, 1), trace)
    trace = 0
    print(at(2, 5) if at(1, a[0]) else at(3, 6), not (at(4, a[0]) and at(5, 0)), trace)
    if a[0] and (1, 2) and not None:
        print("true")


@cuda.jit
def unpack_pair(a):
    x, y = a
    print(x, y)
