"""Each kind of pattern."""

# rules: flow.match
# run: -k cases --grid 1 --block 1 n=7
# prints: -1 19 3
# prints: 0 10 2
# prints: 1 21 1
# prints: 2 22 3
# prints: 3 53 2
# prints: 4 60 3
# prints: 5 55 3
# prints: 6 30 2
# prints: 40 40
# prints: 0 7 7 -1 10 99 None
# prints: 0 7
# prints: large
from numba import cuda


class Limits:
    TOP = 6


def classify(x):
    match x:
        case 0:
            return 10
        case 1 | 2 | -1 as small:
            return 20 + small
        case Limits.TOP:
            return 30
        case "text" | (_, _):
            return 40
        case other if other % 2 == 1:
            return 50 + other
    return 60


def shape(t):
    match t:
        case ():
            return 0
        case (0, y) | (y, 0):
            return y
        case [(p, q), *rest] if p < q:
            return p + q + len(rest)
        case (*_, last):
            return -last
        case float():
            return 99


def maybe(x):
    match x:
        case 1:
            return 1
        case None:
            return 2
        case _:
            return 3


@cuda.jit
def cases(n):
    for i in range(-1, n):
        print(i, classify(i), maybe(i if i % 3 else None))
    print(classify("text"), classify((n, n)))
    print(shape(()), shape((0, n)), shape((n, 0)), shape((n, 1)), shape(((1, n), 2, 3)), shape(n / 2), shape(n))
    kept = guarded = 0
    match n, n:
        case (kept, 0):
            pass
        case (guarded, _) if n < 0:
            pass
    print(kept, guarded)
    match n > 3:
        case False:
            print("small")
        case True:
            print("large")
