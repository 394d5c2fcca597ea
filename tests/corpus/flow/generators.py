"""Generator expressions under a reduction, and displays that stand for tuples."""

# rules: expr.generators, expr.displays
# run: -k reduce --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' 'm=np.arange(6).reshape(2, 3)'
# prints: 52 100 14.000000 0
# prints: saw 3 100
# prints: saw 1 100
# prints: saw 0 100
# prints: saw 2 100
# prints: saw 3 100
# prints: True False
# prints: -1 1.500000 12
# prints: (3, 2, 6) (2, 5.000000) 14
# prints: True 4 16
# prints: 106
# run: -k displays --grid 1 --block 1 n=2
# prints: -1 False True
# prints: 2 True True
# prints: 1 True False
# prints: 2 0.500000 2 2 9 2 4 True
# prints: 0 1
# prints: 0 3
# prints: 1 2
# run: -k least_above --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' floor=3
# prints: 4
# run: -k least_above --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' floor=5
# fails: ValueError: min() of an empty sequence
from numba import cuda

STEPS = [[1, 3], [2]]


@cuda.jit
def reduce(a, m):
    x = 100

    def noisy(value):
        print("saw", value, x)
        return value

    print(sum(x * x for x in a), x, sum((x / 2 for x in a if x > 1 if x != 4), 10), sum(x for x in ()))
    print(any(noisy(x) == 1 for x in a), all(noisy(x) < 3 for row in m for x in row if x != 1))
    print(max(-x for x in a), min(x + 0.5 for x in a), max(sum(row[j] for j in range(3)) for row in m))
    print(tuple(a[i] + i for i in range(3)), tuple(x * 2 for x in (1, 2.5)), sum(a for a in a))
    print(any((found := x) > 3 for x in a), found, sum(p * q for p, q in zip(a, a[1:])))
    for i in range(2):
        x += sum((lambda: i * k)() for k in range(4))
    print(x)


@cuda.jit
def displays(n):
    for d in [-1, n, 1]:
        print(d, d in [1, n], d not in {1, 5})
    p, q = [n, 0.5]
    print(p, q, *[n, n], [7, 8, 9][n], max([1, n]), sum(STEPS[0]), n in STEPS[1])
    for i, step in enumerate(STEPS):
        for k in step:
            print(i, k)


@cuda.jit
def least_above(a, floor):
    print(min(x for x in a if x > floor))
