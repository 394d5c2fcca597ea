"""A device function calls itself."""

# rules: call.recursion
# run: -k recurse --grid 1 --block 1 'a=np.array([3, 1, 4, 1, 5])' n=6 --print a
# prints: 8 8 720 14 0.015625 (1, 5) False
# prints: True
# prints: a = [1, 1, 3, 4, 5]
from numba import cuda, int32


@cuda.jit(device=True)
def fibonacci(n):
    if n < 2:
        return n
    return fibonacci(n - 1) + fibonacci(n - 2)


@cuda.jit(device=True)
def factorial(n):
    return n * factorial(n - 1) if n > 1 else 1


@cuda.jit("i8(i8, i8)", device=True)
def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


@cuda.jit(device=True)
def is_sorted(a):
    return a.size < 2 or (a[0] <= a[1] and is_sorted(a[1:]))


@cuda.jit(device=True)
def widening(n):
    if n == 0:
        return 1
    return widening(n - 1) / 2


@cuda.jit(device=True)
def extremes(a):
    if a.size == 1:
        return a[0], a[0]
    low, high = extremes(a[1:])
    return min(low, a[0]), max(high, a[0])


@cuda.jit(device=True)
def sort(a, n):
    if n > 1:
        for i in range(n - 1):
            if a[i] > a[i + 1]:
                a[i], a[i + 1] = a[i + 1], a[i]
        sort(a, n - 1)


@cuda.jit
def recurse(a, n):
    print(fibonacci(n), fibonacci(int32(n)), factorial(n), gcd(n * 7, 28), widening(n), extremes(a), is_sorted(a))
    sort(a, a.size)
    print(is_sorted(a))
