"""Inner functions and lambdas see, and may assign, the variables around them."""

# rules: call.inner, call.closures
# run: -k inner --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])'
# prints: 6
# prints: 2.500000
# prints: 0 3 24
# prints: 1 1 24
# prints: 0 -1 0.500000
# prints: 2 -1 0.500000
# prints: 4 -1 0.500000
# prints: 81 -23
# run: -k closures --grid 1 --block 1 n=4
# prints: 1 101 4
# prints: 3 103 5
# prints: 5 105 6
# prints: 7 107 7
# prints: 9 105
# run: -k defaults --grid 1 --block 1 n=3
# prints: 1 11
# prints: 12 22
# prints: 22 72
# prints: 10 15 10
from numba import cuda


@cuda.jit(device=True)
def each(a, visit):
    for i in range(a.size):
        visit(i, a[i])


@cuda.jit
def inner(a):
    def scaled(x, plus=0):
        return x * scale + plus

    scale = 2
    print(scaled(a[0]))
    scale = 0.5
    print(scaled(a[0], plus=1))
    total = 0

    def add(i, x):
        def really():
            nonlocal total
            total += i * x

        if x == 4:
            return
        really()

    each(a, add)
    each(a[:2], lambda i, x: print(i, x, total))

    def index_of(wanted):
        for i, scale in enumerate(a):
            if scale == wanted:
                return i
        return -1

    for wanted in range(3, 6):
        print(index_of(wanted), index_of(-wanted), scale)

    def power(x, n):
        return 1 if n == 0 else x * power(x, n - 1)

    chosen = (lambda x: x + 1) if a[0] > 5 else (lambda x: x - total)
    print(power(a[0], 4), chosen(1))


@cuda.jit
def closures(n):
    def counter(start):
        def step():
            nonlocal start
            start += 1
            return start

        return step

    def adder(k):
        return lambda x: x + k

    low, high = counter(0), counter(100)
    for i in range(n):
        add = adder(i)
        print(low(), add(high()), adder(n)(i))
        low()
    print(low(), high())


@cuda.jit
def defaults(n):
    for i in range(n):
        now = lambda k=i: k * 10 + i
        if i > 0:
            print(before(), now())  # noqa: F821
        before = now
    print(now(), now(7))
    scalers = tuple((lambda x, k=k: x * k) for k in (2, n))
    print(scalers[0](5), scalers[1](5), scalers[n - 3](5))
